//! The function, called directly.

use crossfn::prelude::*;
use function_operation::function;

const WATCHED: &str = "ops.crossplane.io/watched-resource";

fn checksum(theme: &str, salt: &str) -> Result<String> {
    let config =
        json!({"metadata": {"name": "settings", "namespace": "a"}, "data": {"theme": theme}});
    let request = Request::builder()
        .required(WATCHED, [config])
        .required("deployments", [json!({"metadata": {"name": "web"}})])
        .credential("checksum", "salt", salt);
    let rsp = function().call(&request.build()?);
    assert_eq!(rsp.output()?, Some(json!({"restarted": ["web"]})));
    let web = rsp.desired("web").context("nothing was restarted")?;
    Ok(web.field("spec.template.metadata.annotations[example.org/config-checksum]")?)
}

#[test]
fn the_checksum_follows_the_data_and_the_salt() -> Result {
    assert_eq!(checksum("dark", "a")?, checksum("dark", "a")?);
    assert_ne!(checksum("dark", "a")?, checksum("light", "a")?);
    assert_ne!(checksum("dark", "a")?, checksum("dark", "b")?);
    Ok(())
}

#[test]
fn a_deletion_restarts_nothing() -> Result {
    let rsp = function().call(&Request::builder().required(WATCHED, [(); 0]).build()?);
    assert_eq!(rsp.output()?, Some(json!({"restarted": []})));
    Ok(())
}
