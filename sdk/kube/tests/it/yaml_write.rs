use std::net::TcpListener;
use std::process::Command;

use crossfn_kube::yaml;
use crossfn_test_support::{Tools, tools};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use proptest::{collection, sample};
use serde_json::{Value, json};

const PIECES: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "\n",
    "\t",
    "\r",
    "#",
    ":",
    "-",
    "---",
    "...",
    "?",
    "'",
    "\"",
    "\\",
    "/",
    "[",
    "}",
    ",",
    "&",
    "*",
    "!",
    "|",
    ">",
    "%",
    "@",
    "<<",
    "~",
    "=",
    "yes",
    "n",
    "null",
    "0",
    "1",
    "9",
    ".",
    "_",
    "e",
    "+",
    "0x",
    "0b",
    "0o",
    "inf",
    "2024-01-02",
    "T03:04:05Z",
    "é",
    "😀",
    "\u{a0}",
    "\u{1}",
    "word",
    "several words that make a line long enough to fold",
];

fn text() -> impl Strategy<Value = String> {
    let pieces =
        |most| collection::vec(sample::select(PIECES), 0..most).prop_map(|all| all.concat());
    prop_oneof![pieces(4), pieces(12), "[a-c '#]{70,200}"]
}

fn value(key: BoxedStrategy<String>, text: BoxedStrategy<String>) -> impl Strategy<Value = Value> {
    let fraction = (any::<i32>(), -12..3).prop_map(|(n, e)| (f64::from(n) + 0.5) * 3f64.powi(e));
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => fraction.prop_map(Value::from),
        12 => text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            collection::btree_map(key.clone(), inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn samples(strategy: impl Strategy<Value = Value>, count: usize) -> Vec<Value> {
    let mut runner = TestRunner::deterministic();
    let metadata = json!({"name": "a", "labels": {"a": "b"}});
    let object = |v| json!({"apiVersion": "a.b/v1", "kind": "T", "metadata": metadata, "v": v});
    (0..count).map(|_| object(strategy.new_tree(&mut runner).unwrap().current())).collect()
}

/// What kubectl prints after reading `objects` as we write them.
fn through_kubectl(tools: &Tools, objects: &[Value], format: &str) -> String {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("objects.yaml");
    std::fs::write(&file, yaml::to_stream(objects)).unwrap();
    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    let output = Command::new(tools.path("bin/kubectl"))
        .env_clear()
        .env("HOME", home.path())
        .arg(format!("--server=http://{}", unused.local_addr().unwrap()))
        .args(["label", "--local", "--overwrite", "a=b", "--output", format, "--filename"])
        .arg(file)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn we_read_back_what_we_write() {
    let text =
        prop_oneof![4 => text(), 1 => "(?s).{0,8}", 1 => "[\u{85}\u{2028}\u{feff}a \n]{1,4}"];
    for object in samples(value(text.clone().boxed(), text.boxed()), 2000) {
        let written = yaml::to_string(&object);
        let read = yaml::read_value("written", written.as_bytes());
        assert_eq!(read.map(|read| read.value), Ok(object), "{written}");
    }
}

#[test]
fn kubectl_reads_back_what_we_write() {
    let Some(tools) = tools() else { return };
    let objects = samples(value(text().boxed(), text().boxed()), 1500);
    let printed = through_kubectl(&tools, &objects, "json");
    let read = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
    let read: Vec<Value> = read.map(Result::unwrap).collect();
    assert_eq!(read.len(), objects.len());
    for (read, object) in read.iter().zip(&objects) {
        assert_eq!(read, object, "{}", yaml::to_string(object));
    }
}

#[test]
fn we_write_the_bytes_that_kubectl_writes() {
    const FIRST_LINE: &str = "apiVersion: a.b/v1\n";
    let Some(tools) = tools() else { return };
    // kubectl leaves this key bare, and so cannot read its own output.
    let key = prop_oneof![text().prop_filter("merge key", |key| key != "<<"), "[aB0-2._]{1,4}"];
    let objects = samples(value(key.boxed(), text().boxed()), 1500);
    let printed = through_kubectl(&tools, &objects, "yaml");
    let printed: Vec<&str> = printed.split(FIRST_LINE).skip(1).collect();
    assert_eq!(printed.len(), objects.len());
    for (printed, object) in printed.iter().zip(&objects) {
        assert_eq!(yaml::to_string(object), format!("{FIRST_LINE}{printed}"));
    }
}

#[test]
fn lays_a_document_out_as_kubernetes_does() {
    let object =
        json!({"a10": [{"b": "x\ny", "c": []}], "a2": 1e20, "a02": 3.0, "on": "*", "_": 1e-5});
    let expected =
        "_: 1e-05\na2: 1e+20\na02: 3\na10:\n- b: |-\n    x\n    y\n  c: []\n\"on\": '*'\n";
    assert_eq!(yaml::to_string(&object), expected);
}
