//! Compares the engine with the answers that `tests/oracle` recorded from Go and Sprig.

use std::collections::HashSet;
use std::path::Path;

use crossfn_kube::go::strconv::quote;

use super::functions::UNSUPPORTED;
use super::tests::LIBRARY;
use super::{Delimiters, Options, Template, Value};

const ANSWER_MARK: &str = "    => ";

/// Each template, with Go's answer.
pub fn cases() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/oracle/cases");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(path).unwrap();
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        while let Some(template) = lines.next() {
            let answer = lines.next().and_then(|line| line.strip_prefix(ANSWER_MARK));
            let answer = answer.unwrap_or_else(|| panic!("no answer is recorded for {template}"));
            cases.push((template.replace('␤', "\n"), answer.to_owned()));
        }
    }
    cases
}

pub fn data() -> Value {
    let json = serde_json::from_str(include_str!("../../tests/oracle/data.json")).unwrap();
    Value::from_json(&json, &mut Value::whole_or_float)
}

/// Our answer in the form of the recorded ones, and the reason if it is a failure.
fn answer(text: &str) -> (String, String) {
    match Template::parse(text, Delimiters::default(), &LIBRARY) {
        Err(error) => ("does not parse".into(), error.message().into()),
        Ok(template) => match template.execute(Options::default(), data) {
            Err(error) => ("fails".into(), error.message().into()),
            Ok(output) => (quote(output.text()), String::new()),
        },
    }
}

#[test]
fn templates_give_what_go_gives() {
    let cases = cases();
    assert!(cases.len() >= 500, "only {} cases", cases.len());
    let mut failures = Vec::new();
    for (template, expected) in &cases {
        let (actual, reason) = answer(template);
        if actual != *expected {
            failures.push(format!("{template}\n    Go:   {expected}\n    ours: {actual} {reason}"));
        }
    }
    assert!(failures.is_empty(), "{} cases differ:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_function_is_called_by_a_case_that_succeeds() {
    let cases = cases();
    let successes = cases.iter().filter(|(_, answer)| answer.starts_with('"'));
    let words: HashSet<_> = successes
        .flat_map(|(text, _)| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .collect();
    // `call` never succeeds, as no value is a function. `include` is not Sprig's.
    let exempt: Vec<_> = UNSUPPORTED.split(' ').chain(["call", "include"]).collect();
    let mut uncovered = LIBRARY.names();
    uncovered.retain(|name| !words.contains(name) && !exempt.contains(name));
    assert_eq!(uncovered, [""; 0]);
}
