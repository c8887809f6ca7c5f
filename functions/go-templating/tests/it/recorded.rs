//! The calls that were recorded from upstream's function.

use crossfn::Request;
use crossfn_test_support::calls::Replay;
use function_go_templating::function;

#[test]
fn recorded_calls_get_upstreams_answers() {
    Replay::of("go-templating")
        .differs("data: requiredResources does not mirror extraResources", |response| {
            response["desired"]["resources"]["out"]["resource"]["data"]["a1"] =
                "map[old:map[]]".into();
        })
        .differs("ready: an earlier step's False on the XR, beside a status document", |response| {
            response["desired"]["composite"]["ready"] = "READY_FALSE".into();
        })
        // These differ only in the older field of requirements, which every replay checks.
        .differs("requirements: by name in a namespace", |_| {})
        .differs("requirements: by labels the namespace is dropped", |_| {})
        .run(|args, request| {
            function().with_args(args).unwrap().call(&Request::decode(request).unwrap()).encode()
        });
}
