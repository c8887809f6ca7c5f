//! The function, called directly.

use crossfn::prelude::*;
use crossfn::schema::assert_fresh;
use function_bucket::function;

fn call(names: Value) -> Result<Response> {
    let request = Request::builder()
        .input(json!({"defaultRegion": "eu-west-1"}))
        .composite(json!({"metadata": {"name": "shop"}, "spec": {"names": names}}));
    Ok(function().call(&request.build()?))
}

#[test]
fn composes_a_bucket_for_each_name() -> Result {
    let buckets = call(json!(["assets", "logs"]))?.desired_resources();
    assert_eq!(buckets.iter().map(Resource::key).collect::<Vec<_>>(), ["assets", "logs"]);
    assert_eq!(buckets[0].field::<&str>("spec.forProvider.region")?, "eu-west-1");
    Ok(())
}

#[test]
fn a_bad_list_is_fatal() -> Result {
    let expected = "XR: spec.names[1]: expected a string, found integer `7`";
    assert_eq!(call(json!(["assets", 7]))?.fatal_message(), Some(expected));
    Ok(())
}

#[test]
fn the_committed_schemas_are_fresh() {
    assert_fresh(function().crd(), "package/input.yaml");
    assert_fresh(function().xrd(), "example/xrd.yaml");
}
