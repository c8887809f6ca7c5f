//! Tables of expressions. Each is true, or is followed by `=> refused: TEXT` for an error from
//! the compiler or by `=> fails: TEXT` for one from evaluation.

use crossfn_kube::cel::{Budget, Env};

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
