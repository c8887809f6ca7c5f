//! Field paths behave as Crossplane's do.

use crossfn::{FieldPath, Segment, child_name};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn path(text: &str) -> FieldPath {
    FieldPath::parse(text).unwrap()
}

#[test]
fn syntax() {
    let printed = [
        ("a.b[2][0].c", "a.b[2][0].c"),
        ("[3]", "[3]"),
        ("a['x.y/z']", "a[x.y/z]"),
        ("a[007]", "a[7]"),
        ("a['7']", "a.7"),
        ("a[-1]", "a.-1"),
        ("a[+1]", "a.+1"),
        ("a[4294967296]", "a.4294967296"),
        ("a[0]b", "a[0].b"),
        ("a.*", "a[*]"),
        ("\"'a'", "a"),
        ("", ""),
    ];
    for (text, expected) in printed {
        assert_eq!(path(text).to_string(), expected);
    }
    let refused = [
        (".a", "unexpected '.' at position 0"),
        ("a.", "unexpected '.' at position 1"),
        ("a..b", "unexpected '.' at position 2"),
        ("a.[0]", "unexpected '[' at position 2"),
        ("a[b[c]", "unexpected '[' at position 3"),
        ("a[]", "unexpected ']' at position 2"),
        ("a]", "unexpected ']' at position 1"),
        ("é[0", "unterminated '[' at position 2"),
    ];
    for (text, expected) in refused {
        assert_eq!(
            FieldPath::parse(text).unwrap_err().to_string(),
            format!("cannot parse path {text:?}: {expected}")
        );
    }
}

#[test]
fn not_found_is_a_class_of_its_own() {
    let object = json!({"list": [1], "null": null});
    let cases = [
        ("nope.x", "nope: no such field", true),
        ("list[1]", "list[1]: no such element", true),
        ("null.x", "null: expected map, got nil", true),
        ("null[0]", "null: not an array", false),
        ("list.x", "list: not an object", false),
        ("list[0][0]", "list[0]: not an array", false),
    ];
    for (text, message, not_found) in cases {
        let error = path(text).field(&object).unwrap_err();
        assert_eq!((&*error.to_string(), error.is_not_found()), (message, not_found));
    }
    assert_eq!(path("").field(&object).unwrap(), &Value::Null);
}

#[test]
fn writing_makes_containers_and_deleting_closes_gaps() {
    let mut object = json!({"null": null});
    path("a[2]").set(&mut object, json!("c")).unwrap();
    path("a[0].b").set(&mut object, json!(1)).unwrap();
    path("").set(&mut object, json!(1)).unwrap();
    for refused in ["null.x", "b[1025]", "a[2].x", &["x"; 300].join(".")] {
        assert!(path(refused).set(&mut object, json!(1)).is_err(), "{refused}");
    }
    for deleted in ["a[1]", "a[9]", "nope.x", "null"] {
        path(deleted).remove(&mut object).unwrap();
    }
    assert_eq!(object, json!({"a": [{"b": 1}, "c"]}));
}

#[test]
fn wildcards_expand_to_what_exists() {
    let object =
        json!({"rules": [{"cidr": ""}, {}], "map": {"a": [1], "*": [2]}, "null": null, "n": 1});
    let expand = |text| {
        path(text)
            .expand(&object)
            .map(|paths| paths.iter().map(FieldPath::to_string).collect::<Vec<_>>())
    };
    assert_eq!(expand("rules[*].cidr").unwrap(), ["rules[0].cidr"]);
    assert_eq!(expand("map[*][*]").unwrap(), ["map[*][0]", "map.a[0]"]);
    assert!(expand("nope[*]").unwrap().is_empty());
    assert!(expand("null[*]").unwrap_err().is_not_found());
    assert!(!expand("n[*]").unwrap_err().is_not_found());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_is_read_and_what_is_printed_is_parsed(
        rest in prop::collection::vec(prop_oneof!["[a-c][a-c./é]{0,3}".prop_map(Segment::Field), (0..4_u32).prop_map(Segment::Index)], 0..6),
    ) {
        let written: FieldPath = [Segment::Field("root".into())].into_iter().chain(rest).collect();
        prop_assert_eq!(&path(&written.to_string()), &written);
        let mut object = json!({});
        written.set(&mut object, json!(7)).unwrap();
        prop_assert_eq!(written.field(&object).unwrap(), 7);
    }

    #[test]
    fn any_text_is_a_path_or_an_error_with_a_position(text in "[a.'\"*0é\\[\\]]{0,10}") {
        prop_assert!(FieldPath::parse(&text).err().is_none_or(|error| error.to_string().contains("at position")));
    }

    #[test]
    fn child_names_are_valid_and_stay_apart(stem in "[a-zA-Z0-9._é-]{0,90}") {
        let names = ["a", "A"].map(|last| child_name(&[&*stem, last]));
        prop_assert_ne!(&names[0], &names[1]);
        for name in names {
            prop_assert!((1..=63).contains(&name.len()) && !name.starts_with('-') && !name.ends_with('-'));
            prop_assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
        }
    }
}
