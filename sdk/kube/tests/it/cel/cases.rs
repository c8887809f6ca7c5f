//! Tables of expressions. Each is true, or is followed by `=> refused: TEXT` for an error from
//! the compiler or by `=> fails: TEXT` for one from evaluation.

use crossfn_kube::cel::{Budget, Env};
use crossfn_test_support::{ApiServer, tools};
use serde_json::{Map, Value, json};

const STANDARD: &str = include_str!("standard.txt");
const KUBERNETES: &str = include_str!("kubernetes.txt");
const ADDITIONS: &str = include_str!("additions.txt");

/// Each expression with its outcome, and text that the error must have.
fn cases(table: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (expression, expected) = line.split_once(" => ").unwrap_or((line, "true"));
        let (outcome, text) = expected.split_once(": ").unwrap_or((expected, ""));
        (expression, outcome, text)
    })
}

pub fn all_expressions() -> Vec<&'static str> {
    [STANDARD, KUBERNETES, ADDITIONS].into_iter().flat_map(cases).map(|case| case.0).collect()
}

pub fn outcome(env: &Env, expression: &str) -> String {
    match env.compile(expression).map(|program| program.test(&[], &mut Budget::default())) {
        Ok(Ok(verdict)) => verdict.to_string(),
        Ok(Err(error)) => format!("fails: {error}"),
        Err(error) => format!("refused: {error}"),
    }
}

fn check(env: &Env, table: &str) {
    let wrong: Vec<_> = cases(table)
        .filter_map(|(expression, expected, text)| {
            let found = outcome(env, expression);
            let agrees = found.starts_with(expected) && found.contains(text);
            (!agrees).then(|| format!("{expression}\n    {found}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_standard_library() {
    check(&Env::standard(), STANDARD);
}

#[test]
fn kubernetes_libraries() {
    [STANDARD, KUBERNETES, ADDITIONS].iter().for_each(|table| check(&Env::kubernetes(), table));
}

#[test]
fn the_standard_dialect_has_no_extensions() {
    let table = "
'a'.upperAscii() == 'A' => refused: only CEL's standard library is here
{'a': 1}.?a.hasValue() => refused: optional syntax is not available
[1].all(i, v, true) => refused: undeclared reference
cel.bind(a, true, a) => refused: undeclared reference
1 < 1.5 => refused: no matching overload
[1, 'a'].size() == 2";
    check(&Env::standard(), table);
}

#[test]
fn an_api_server_gives_the_same_outcomes() {
    let Some(tools) = tools() else { return };
    let server = ApiServer::start(&tools);
    let cases: Vec<_> = cases(STANDARD).chain(cases(KUBERNETES)).collect();

    // Each expression is the rule of a field of its own, so that an error's path names it.
    let mut fields: Map<_, _> = (0..cases.len())
        .map(|index| {
            let rules = json!([{"rule": cases[index].0, "message": "is false"}]);
            (format!("case{index}x"), json!({"type": "integer", "x-kubernetes-validations": rules}))
        })
        .collect();
    let crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let (_, refusals) = server.create(crds, &crd(&fields));
    fields.retain(|field, _| cause(&refusals, field).is_none());
    server.install_crds(&[crd(&fields)]);

    let mut object =
        json!({"apiVersion": "example.org/v1", "kind": "Case", "metadata": {"name": "a"}});
    fields.keys().for_each(|field| object[field] = json!(1));
    let (_, failures) = server.create("/apis/example.org/v1/cases", &object);

    let mut wrong = Vec::new();
    for (index, (expression, expected, _)) in cases.iter().enumerate() {
        let field = format!("case{index}x");
        let found = match (cause(&refusals, &field), cause(&failures, &field)) {
            (Some(message), _) => format!("refused: {message}"),
            (_, Some(message)) if message.ends_with("\": is false") => "false".to_owned(),
            (_, Some(message)) => format!("fails: {message}"),
            (None, None) => "true".to_owned(),
        };
        if !found.starts_with(expected) {
            wrong.push(format!("{expression}\n    {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn crd(fields: &Map<String, Value>) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "cases.example.org"},
        "spec": {
            "group": "example.org",
            "scope": "Cluster",
            "names": {"kind": "Case", "plural": "cases"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": fields}},
            }],
        },
    })
}

/// What a Status says about a field.
fn cause<'a>(status: &'a Value, field: &str) -> Option<&'a str> {
    let mut causes = status["details"]["causes"].as_array().unwrap().iter();
    causes.find(|cause| cause["field"].as_str().unwrap().contains(field))?["message"].as_str()
}
