//! The function, called directly. The suite in `example/` covers a claim's life.

use crossfn::prelude::*;
use function_postgres::function;

#[test]
fn an_unknown_tier_is_named() -> Result {
    let request = Request::builder()
        .input(json!({"cloud": "aws", "region": "r", "network": "n", "secretNamespace": "s"}))
        .composite(json!({"metadata": {"name": "a"}, "spec": {"storageGB": 20, "version": "17", "tier": "prod"}}));
    let expected = "XR: spec.tier: unknown variant `prod`, expected `development` or `production`";
    assert_eq!(function().call(&request.build()?).fatal_message(), Some(expected));
    Ok(())
}

#[test]
fn the_committed_crd_is_fresh() {
    crossfn::schema::assert_fresh(function().crd(), "package/input.yaml");
}
