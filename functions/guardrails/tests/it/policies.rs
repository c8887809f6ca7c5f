use crossfn::prelude::*;
use crossfn::{ENVIRONMENT_KEY, RequestBuilder, Severity};

use crate::{assert_fatal, call, database, object, request};

fn check(request: RequestBuilder, mut policy: Value) -> Response {
    policy["name"] = "p".into();
    call(request, json!({"policies": [policy]}))
}

fn one_database() -> RequestBuilder {
    request(json!({})).desired("db", database("a", 20))
}

#[test]
fn expressions_see_the_resource_its_past_the_xr_and_the_environment() {
    let request = request(json!({"spec": {"tier": "gold"}}))
        .desired("db", database("a", 20))
        .observed("db", database("a", 10))
        .context(ENVIRONMENT_KEY, json!({"limit": 30}));
    let expression = "key == 'db' && object.spec.size + oldObject.spec.size == environment.limit
        && xr.spec.tier == 'gold' && resources[key] == object";
    let rsp = check(request, json!({"validations": [{"expression": expression}]}));
    assert!(rsp.results().is_empty() && rsp.conditions().is_empty(), "{rsp:?}");

    let expression = "oldObject == null && environment == {}";
    let rsp = check(one_database(), json!({"validations": [{"expression": expression}]}));
    assert!(rsp.results().is_empty(), "{rsp:?}");
}

#[test]
fn match_exclude_and_when_each_narrow_a_policy() {
    let mut labelled = object("v1", "ConfigMap", "c");
    labelled["metadata"]["labels"] = json!({"tier": "gold"});
    let request = one_database()
        .desired("db-small", database("b", 1))
        .desired("db-test", database("c", 20))
        .desired("gold", labelled)
        .desired("other", object("v1", "ConfigMap", "d"));
    let policy = json!({
        "match": [{"group": "*.example.org", "kind": "Database"}, {"labels": {"tier": "gold"}}],
        "exclude": [{"key": "*-test"}],
        "when": "object.?spec.size.orValue(2) > 1",
        "validations": [{"expression": "1 >\n  2"}],
    });
    assert_eq!(
        check(request, policy).fatal_message().unwrap(),
        r#"policy "p" on "db": expected 1 > 2; policy "p" on "gold": expected 1 > 2"#
    );
}

#[test]
fn warnings_come_with_denials() {
    let policy = |name, action| json!({"name": name, "action": action, "validations": [{"expression": "false"}]});
    let rsp = call(one_database(), json!({"policies": [policy("a", "Deny"), policy("b", "Warn")]}));
    let results: Vec<_> = rsp.results().iter().map(|it| (it.severity(), it.message())).collect();
    let warning = (Severity::Warning, r#"policy "b" on "db": expected false"#);
    assert_eq!(results, [warning, (Severity::Fatal, r#"policy "a" on "db": expected false"#)]);
}

#[test]
fn an_expression_that_fails_denies_even_in_a_policy_that_warns() {
    let variables = json!([{"name": "a", "expression": "object.absent"}]);
    for (when, expression, message) in [
        ("true", "object.spec.ok", "cannot evaluate validations[0]: no such key: ok (guard"),
        ("true", "object.spec.size", "expected a bool, found int"),
        ("true", "variables.a", "validations[0]: variables.a: no such key: absent"),
        ("xr.spec.ok", "true", "cannot evaluate when: no such key: spec"),
    ] {
        let validations = json!([{"expression": expression}]);
        let policy = json!({"action": "Warn", "when": when, "variables": variables, "validations": validations});
        assert_fatal(&check(one_database(), policy), message);
    }
    let unread = json!({"variables": variables, "validations": [{"expression": "true"}]});
    assert!(check(one_database(), unread).results().is_empty());
}

#[test]
fn a_message_expression_that_gives_no_text_falls_back() {
    for (expression, message) in [
        ("'size ' + string(object.spec.size)", "size 20"),
        ("' '", "fixed"),
        ("object.spec.size", "fixed"),
        ("string(1 / 0)", "fixed, and cannot evaluate messageExpression: division by zero"),
    ] {
        let validation =
            json!({"expression": "false", "message": "fixed", "messageExpression": expression});
        let rsp = check(one_database(), json!({"validations": [validation]}));
        assert_eq!(rsp.fatal_message().unwrap(), format!(r#"policy "p" on "db": {message}"#));
    }
}

#[test]
fn a_runaway_policy_is_stopped_once() {
    let expression = format!("size(['ab']{}) > 0 || true", ".map(s, s + s)".repeat(60));
    let request = one_database().desired("other", database("b", 1));
    let rsp = check(request, json!({"validations": [{"expression": expression}]}));
    assert_eq!(rsp.fatal_message().unwrap().matches("passed its cost limit").count(), 1);
}

#[test]
fn a_secrets_values_never_reach_a_message() {
    let mut secret = object("v1", "Secret", "login");
    secret["stringData"] = json!({"password": "correct horse"});
    secret["data"] = json!({"token": "c3RhcGxl"});
    let validations = json!([
        {"expression": "{'a': true}[object.stringData.password]"},
        {"expression": "false", "messageExpression": "object.data.token + ' is staple'"},
    ]);
    let rsp =
        check(request(json!({})).desired("login", secret), json!({"validations": validations}));
    assert_fatal(&rsp, "no such key: (computed) (guard");
    assert_fatal(&rsp, ": (redacted) is (redacted)");
}
