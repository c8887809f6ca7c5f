use serde_json::{Value, json};

use crate::{assert_fatal, call};

/// A request that desires `desired`, none of them ready, of which `existing` exist.
pub fn request(sequences: &[&[&str]], desired: &[&str], existing: &[&str]) -> Value {
    let things = |keys: &[&str]| -> Value {
        let thing = |key| json!({"apiVersion": "e/v1", "kind": "Thing", "metadata": {"name": key}});
        keys.iter().map(|&key| (key, json!({"resource": thing(key)}))).collect()
    };
    let rules: Value = sequences.iter().map(|sequence| json!({"sequence": sequence})).collect();
    json!({
        "input": {"rules": rules, "resetCompositeReadiness": true},
        "desired": {"composite": {}, "resources": things(desired)},
        "observed": {"resources": things(existing)},
    })
}

pub fn keys(response: &Value) -> Vec<&str> {
    response["desired"]["resources"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| &**key)
        .collect()
}

fn reasons(response: &Value) -> Vec<&str> {
    let results = response["results"].as_array().into_iter().flatten();
    results.map(|r| r["message"].as_str().unwrap().split_once(" because ").unwrap().1).collect()
}

#[test]
fn an_observed_ready_condition_is_not_read() {
    let mut request = request(&[&["a", "b"]], &["a", "b"], &["a"]);
    request["observed"]["resources"]["a"]["resource"]["status"] =
        json!({"conditions": [{"type": "Ready", "status": "True"}]});
    let response = call(request);
    assert_eq!(keys(&response), ["a"]);
    assert_eq!(reasons(&response), [r#""a" is not fully ready (0 of 1)"#]);
    assert_eq!(response["desired"]["composite"]["ready"], "READY_FALSE");
}

#[test]
fn any_entry_to_the_left_blocks() {
    let mut request = request(&[&["a", "b", "c"]], &["a", "b", "c"], &["b"]);
    request["desired"]["resources"]["b"]["ready"] = "READY_TRUE".into();
    let response = call(request);
    assert_eq!(keys(&response), ["a", "b"]);
    assert_eq!(reasons(&response), [r#""a" is not fully ready (0 of 1)"#]);
}

#[test]
fn a_predecessor_that_is_not_desired_blocks() {
    let response = call(request(&[&["a", "b"]], &["b"], &[]));
    assert!(keys(&response).is_empty());
    assert_eq!(reasons(&response), [r#""a" does not exist yet"#]);
}

#[test]
fn a_blocked_entry_whose_matches_exist_only_gives_a_result() {
    let response = call(request(&[&["a", "b-.*"]], &["a", "b-1", "b-2"], &["b-1", "b-2"]));
    assert_eq!(keys(&response), ["a", "b-1", "b-2"]);
    assert_eq!(reasons(&response).len(), 1);
    assert_eq!(response["desired"]["composite"], json!({}));
}

#[test]
fn a_later_rule_sees_a_removal() {
    let response = call(request(&[&["a", "b"], &["b", "c"]], &["a", "b", "c"], &[]));
    assert_eq!(keys(&response), ["a"]);
    assert_eq!(reasons(&response)[1], r#""b" does not exist yet"#);
}

#[test]
fn a_pattern_is_anchored_unless_it_has_an_anchor() {
    assert_eq!(keys(&call(request(&[&["a", "db$"]], &["a", "main-db"], &[]))), ["a"]);
    assert_eq!(keys(&call(request(&[&["a", "db"]], &["a", "main-db"], &[]))), ["a", "main-db"]);
}

#[test]
fn one_entry_or_no_rules_change_nothing() {
    for request in [request(&[&["a"]], &["a", "b"], &[]), request(&[], &["a", "b"], &[])] {
        let unchanged = json!({"meta": {"ttl": "60s"}, "desired": request["desired"]});
        assert_eq!(call(request), unchanged);
    }
}

#[test]
fn a_resource_that_exists_is_never_removed() {
    let all = ["a", "b-1", "b-2"];
    let subset =
        |bits: usize| -> Vec<_> { (0..3).filter(|i| bits >> i & 1 == 1).map(|i| all[i]).collect() };
    for sequence in [&["a", "b-.*"][..], &["gone", "*"], &["b-1", "a", "b-2"], &[".*", ".*"]] {
        for (existing, ready) in (0..64).map(|bits| (subset(bits % 8), subset(bits / 8))) {
            let mut request = request(&[sequence], &all, &existing);
            for key in &ready {
                request["desired"]["resources"][key]["ready"] = "READY_TRUE".into();
            }
            let response = call(request);
            let kept = keys(&response);
            assert!(
                existing.iter().all(|key| kept.contains(key)),
                "{sequence:?} {existing:?} {ready:?}"
            );
        }
    }
}

#[test]
fn a_condition_sees_an_earlier_reset_of_readiness() {
    let mut request = request(&[&["a", "b"], &["a", "c"]], &["a", "b", "c"], &[]);
    for rule in request["input"]["rules"].as_array_mut().unwrap() {
        rule["condition"] = "desired.composite.ready == 0".into();
    }
    assert_eq!(keys(&call(request)), ["a", "c"]);
}

#[test]
fn a_condition_tells_an_empty_body_from_none() {
    let mut request = request(&[&["a", "b"]], &["a", "b"], &[]);
    request["input"]["rules"][0]["condition"] = "has(desired.composite.resource)".into();
    assert_eq!(keys(&call(request.clone())), ["a", "b"]);
    request["desired"]["composite"]["resource"] = json!({});
    assert_eq!(keys(&call(request)), ["a"]);
}

#[test]
fn a_failed_condition_does_not_show_a_connection_detail() {
    let secret = "string(observed.resources.a.connection_details.password)";
    for condition in
        ["int(@) > 0", "duration(@) > duration('1s')", "{'a': true}[@]", "''.matches(@)", "dyn(@)"]
    {
        let mut request = request(&[&["a", "b"]], &["a", "b"], &["a"]);
        request["observed"]["resources"]["a"]["connectionDetails"] =
            json!({"password": "aHVudGVyMig="});
        request["input"]["rules"][0]["condition"] = condition.replace('@', secret).into();
        let response = call(request);
        assert_fatal(&response, &["rules[0].condition"]);
        assert!(!response.to_string().contains("hunter2("), "{response}");
    }
}

#[test]
fn errors_name_the_rule() {
    let mut request = request(&[&["a"], &["a", "b["]], &["a"], &[]);
    assert_fatal(&call(request.clone()), &["rules[1].sequence", "b["]);
    request["input"]["rules"][0]["condition"] = "context.absent".into();
    assert_fatal(&call(request), &["rules[0].condition", "absent"]);
}
