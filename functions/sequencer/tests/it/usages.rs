use serde_json::{Value, json};

use crate::order::{keys, request};
use crate::{assert_fatal, call};

fn with_usages(sequence: &[&str], desired: &[&str], existing: &[&str]) -> Value {
    let mut request = request(&[sequence], desired, existing);
    request["input"]["enableDeletionSequencing"] = true.into();
    request
}

#[test]
fn a_cluster_scoped_pair_gets_a_cluster_usage() {
    let mut request = with_usages(&["net", "sub"], &["net", "sub"], &[]);
    let object =
        |kind, name| json!({"apiVersion": "e/v1", "kind": kind, "metadata": {"name": name}});
    request["observed"]["resources"] = json!({"net": {"resource": object("VPC", "v")}, "sub": {"resource": object("Subnet", "s")}});
    let usage = json!({
        "apiVersion": "protection.crossplane.io/v1beta1",
        "kind": "ClusterUsage",
        "metadata": {"name": "subnet-s-vpc-v-09775f-dependency"},
        "spec": {
            "by": {"apiVersion": "e/v1", "kind": "Subnet", "resourceRef": {"name": "s"}},
            "of": {"apiVersion": "e/v1", "kind": "VPC", "resourceRef": {"name": "v"}},
            "reason": "dependency",
            "replayDeletion": false,
        },
    });
    let expected = json!({"resource": usage, "ready": "READY_TRUE"});
    assert_eq!(call(request)["desired"]["resources"]["sub-net-usage"], expected);
}

#[test]
fn there_are_no_usages_of_usages() {
    let all = ["a", "a-guard", "b", "b-guard"];
    for api in ["protection.crossplane.io/v1beta1", "apiextensions.crossplane.io/v1beta1"] {
        for version in ["v1", "v2"] {
            let mut request = with_usages(&["a.*", "b.*"], &all, &all);
            request["input"]["usageVersion"] = version.into();
            for key in ["a-guard", "b-guard"] {
                request["observed"]["resources"][key]["resource"] =
                    json!({"apiVersion": api, "kind": "Usage"});
            }
            assert_eq!(keys(&call(request)), ["a", "a-guard", "b", "b-a-usage", "b-guard"]);
        }
    }
}

#[test]
fn a_usage_stays_when_the_predecessor_turns_unready() {
    let mut request = with_usages(&["a", "b.*"], &["a", "b"], &["a", "b"]);
    request["desired"]["resources"]["a"]["ready"] = "READY_TRUE".into();
    let usage = call(request.clone())["desired"]["resources"]["b-a-usage"].clone();
    assert_eq!(usage["resource"]["kind"], "ClusterUsage");

    request["observed"]["resources"]["b-a-usage"] = usage.clone();
    request["desired"]["resources"]["a"]["ready"] = "READY_FALSE".into();
    let response = call(request);
    assert_eq!(keys(&response), ["a", "b", "b-a-usage"]);
    assert_eq!(response["desired"]["resources"]["b-a-usage"], usage);
}

#[test]
fn a_predecessor_that_is_desired_but_not_observed_gets_no_usage() {
    let response = call(with_usages(&["a", "b"], &["a", "b"], &["b"]));
    assert_eq!(keys(&response), ["a", "b"]);
    assert_eq!(response["results"], Value::Null);
}

#[test]
fn a_usage_has_a_name_when_the_cut_falls_inside_a_character() {
    let mut request = with_usages(&["a", "b"], &["a", "b"], &["a", "b"]);
    request["observed"]["resources"]["b"]["resource"]["metadata"]["name"] = "é".repeat(30).into();
    let response = call(request);
    let name =
        response["desired"]["resources"]["b-a-usage"]["resource"]["metadata"]["name"].as_str();
    assert!(name.unwrap().starts_with(&format!("thing-{}-", "é".repeat(19))));
}

#[test]
fn too_many_usages_are_refused() {
    let keys: Vec<_> = (0..101).map(|n| n.to_string()).collect();
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    assert_fatal(&call(with_usages(&[".*", ".*"], &keys, &keys)), &["more than 10000 Usages"]);
}
