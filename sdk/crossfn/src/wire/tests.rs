//! The codec against prost-types and serde_json.

use std::collections::{BTreeMap, HashMap};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;
use prost_types::value::Kind;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::*;
use crate::{FieldPath, Object, Request, Segment, Verbatim};

fn any_value() -> impl Strategy<Value = Value> {
    let exact = MAX_EXACT_INTEGER as i64;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-exact..=exact).prop_map(Value::from),
        (-3..3).prop_map(Value::from),
        prop::num::f64::NORMAL.prop_filter("whole", |n| n.fract() != 0.0).prop_map(Value::from),
        ".{0,4}|x{120,200}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            object_of(inner),
        ]
    })
}

fn object_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::btree_map("[abé]{0,2}", values, 0..5).prop_map(|fields| json!(fields))
}

fn to_prost(value: &Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value) => Kind::BoolValue(*value),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => {
            Kind::ListValue(prost_types::ListValue { values: items.iter().map(to_prost).collect() })
        }
        Value::Object(_) => Kind::StructValue(prost_struct(value)),
    };
    prost_types::Value { kind: Some(kind) }
}

fn prost_struct(object: &Value) -> prost_types::Struct {
    let fields = object.as_object().unwrap().iter();
    prost_types::Struct {
        fields: fields.map(|(key, value)| (key.clone(), to_prost(value))).collect(),
    }
}

fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    encode(value).unwrap().into_struct().unwrap().into()
}

fn json_of(bytes: &[u8]) -> Value {
    deserialize_root(bytes).unwrap()
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, value)| !value.is_null());
            set.map(|(key, value)| (key.clone(), without_nulls(value))).collect()
        }
        other => other.clone(),
    }
}

fn delimited(tag: u8, payload: &[u8]) -> Vec<u8> {
    let mut buffer = ser::Buffer(Vec::new());
    buffer.delimited(tag, payload);
    buffer.0
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn we_read_what_prost_writes(object in object_of(any_value())) {
        let bytes = prost_struct(&object).encode_to_vec();
        prop_assert_eq!(validate(&bytes), Ok(()));
        prop_assert_eq!(json_of(&bytes), object);
    }

    #[test]
    fn prost_reads_what_we_write(object in object_of(any_value())) {
        let decode = |bytes: Vec<u8>| prost_types::Struct::decode(&*bytes).unwrap();
        prop_assert_eq!(decode(bytes_of(&Verbatim(&object))), prost_struct(&object));
        prop_assert_eq!(decode(bytes_of(&object)), prost_struct(&without_nulls(&object)));
    }

    #[test]
    fn the_last_of_a_repeated_key_wins(first in object_of(any_value()), last in object_of(any_value())) {
        let bytes = [&first, &last].map(|part| prost_struct(part).encode_to_vec()).concat();
        prop_assert_eq!(prost_struct(&json_of(&bytes)), prost_types::Struct::decode(&*bytes).unwrap());
    }

    #[test]
    fn merging_bytes_is_merging_values(mut base in object_of(any_value()), overlay in object_of(any_value())) {
        let merged = merge(&prost_struct(&base).encode_to_vec(), &bytes_of(&Verbatim(&overlay))).unwrap();
        crate::merge(&mut base, overlay);
        prop_assert_eq!(json_of(&merged), base);
    }

    #[test]
    fn a_path_reads_bytes_as_it_reads_values(
        object in object_of(any_value()),
        segments in prop::collection::vec(
            prop_oneof!["[ab]?".prop_map(Segment::Field), (0..3_u32).prop_map(Segment::Index)], 0..4),
    ) {
        let path: FieldPath = segments.into_iter().collect();
        let lazy = Object::new(bytes_of(&Verbatim(&object)).into(), "test", None);
        let class = |error: crate::DataError| error.is_not_found();
        prop_assert_eq!(lazy.field::<Value>(&path).map_err(class), path.field(&object).cloned().map_err(class));
    }

    #[test]
    fn damaged_bytes_never_panic_and_valid_ones_suit_prost(
        object in object_of(any_value()),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
        keep in any::<prop::sample::Index>(),
    ) {
        let request = Request::builder().observed("a", &object).desired("a", &object).context("a", &object);
        for whole in [bytes_of(&Verbatim(&object)), request.build().unwrap().encode()] {
            let mut altered = whole.clone();
            for (index, byte) in changes.iter().filter(|_| !whole.is_empty()) {
                altered[index.index(whole.len())] = *byte;
            }
            for bytes in [&altered[..], &whole[..keep.index(whole.len() + 1)]] {
                let (ours, theirs) = (deserialize_root::<Value>(bytes), prost_types::Struct::decode(bytes));
                if let (Ok(ours), Ok(theirs)) = (ours, theirs) {
                    prop_assert!(ours.as_object().unwrap().keys().eq(theirs.fields.keys()));
                }
                let _ = (validate(bytes), merge(bytes, &bytes_of(&object)));
                if let Ok(request) = Request::decode(bytes) {
                    request.outline(|object| object.parse().unwrap_or_default());
                    request.observed_resources().iter().for_each(|it| drop((it.is_ready(), it.held(None))));
                }
            }
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f32),
    Line(i8, u16),
    Box { width: u64, label: Option<char> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum IntOrString {
    Int(i32),
    String(String),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    shapes: Vec<Shape>,
    ports: BTreeMap<u16, IntOrString>,
    #[serde(flatten)]
    rest: HashMap<String, bool>,
}

#[test]
fn typed_values_agree_with_serde_json() {
    let value = Everything {
        shapes: vec![
            Shape::Point,
            Shape::Circle(0.1),
            Shape::Line(-1, 2),
            Shape::Box { width: 3, label: Some('é') },
        ],
        ports: [(80, IntOrString::Int(8080)), (443, IntOrString::String("https".into()))].into(),
        rest: (0..50).map(|n| (format!("flag{n}"), n % 2 == 0)).collect(),
    };
    let bytes = bytes_of(&value);
    let through_text: Value =
        serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap();
    assert_eq!(json_of(&bytes), through_text);

    let again: Everything = deserialize_root(&bytes).unwrap();
    assert_eq!(again, value);
    assert_eq!(bytes_of(&again), bytes, "a hash map's order must not show");
}

#[test]
fn an_entry_may_have_its_value_first_repeat_or_hold_unknown_fields() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct One {
        a: String,
    }
    let key = delimited(tag::FIRST, b"a");
    let wrong_type = [key.clone(), delimited(tag::ENTRY_VALUE, &[tag::BOOL, 1])].concat();
    let value_first =
        [delimited(tag::ENTRY_VALUE, &delimited(tag::STRING, b"last")), vec![0x78, 1], key]
            .concat();
    let bytes = [delimited(tag::FIRST, &wrong_type), delimited(tag::FIRST, &value_first)].concat();
    assert_eq!(deserialize_root::<One>(&bytes).unwrap(), One { a: "last".into() });
}

#[test]
fn damage_cannot_hide_behind_a_second_key_value_or_kind() {
    let (key, value) =
        (|it| delimited(tag::FIRST, it), |it: &[u8]| delimited(tag::ENTRY_VALUE, it));
    let (sound, damaged) = (delimited(tag::STRING, b"a"), delimited(tag::STRUCT, &[0]));
    let check = |parts: &[Vec<u8>]| validate(&delimited(tag::FIRST, &parts.concat()));
    assert_eq!(check(&[key(b"a"), value(&sound)]), Ok(()));
    for parts in [
        &[key(b"\xff"), key(b"a"), value(&sound)][..],
        &[key(b"a"), value(&damaged), value(&sound)],
        &[key(b"a"), value(&[&damaged[..], &sound].concat())],
    ] {
        assert_eq!(check(parts), Err(Malformed::Protobuf));
    }
}

#[test]
fn an_unknown_field_needs_a_number_that_protobuf_allows() {
    assert_eq!(validate(&[0xf8, 0xff, 0xff, 0xff, 0x0f, 0]), Ok(()));
    assert_eq!(validate(&[0x80, 0x80, 0x80, 0x80, 0x10, 0]), Err(Malformed::Protobuf));
}

#[test]
fn a_number_is_never_silently_another() {
    let read = |number| deserialize::<i64>(Node::Number(number)).map_err(|error| error.to_string());
    assert_eq!(read(-9007199254740992.0), Ok(-9007199254740992));
    assert_eq!(read(-0.0), Ok(0));
    assert!(read(9007199254740994.0).unwrap_err().contains("past 2^53"));
    assert!(read(1.5).unwrap_err().contains("1.5"));
    assert!(deserialize::<u8>(Node::Number(256.0)).is_err());
    assert!(deserialize::<Value>(Node::Number(f64::NAN)).is_err());

    let error = encode(&json!({"ids": [9007199254740993_u64]})).err().unwrap();
    assert_eq!(
        error.to_string(),
        "ids[0]: an integer past 2^53 would be rounded; send it as a string"
    );
    assert!(encode(&[f64::NAN]).is_err() && encode(&[f32::INFINITY]).is_err());
}

#[test]
fn numbers_of_arbitrary_precision_are_numbers() {
    #[derive(Serialize)]
    #[serde(rename = "$serde_json::private::Number")]
    struct Number {
        #[serde(rename = "$serde_json::private::Number")]
        text: &'static str,
    }
    let write = |text| encode(&[Number { text }]).and_then(|encoded| encoded.to_json());
    assert_eq!(write("-12").unwrap(), json!([-12]));
    assert_eq!(write("1.5e0").unwrap(), json!([1.5]));
    assert!(write("123456789012345678901234567890123456789012345").is_err());
    assert!(write("1e999").is_err());
}

#[test]
fn nesting_stops_at_the_limit() {
    let nest = |inner: Vec<u8>| {
        let value = delimited(tag::ENTRY_VALUE, &delimited(tag::STRUCT, &inner));
        delimited(tag::FIRST, &[delimited(tag::FIRST, b"a"), value].concat())
    };
    let deepest = (1..MAX_DEPTH).fold(Vec::new(), |inner, _| nest(inner));
    assert_eq!(validate(&deepest), Ok(()));
    assert_eq!(bytes_of(&json_of(&deepest)), deepest);
    assert!(encode(&json!({"a": json_of(&deepest)})).is_err());

    let too_deep = nest(deepest);
    assert_eq!(validate(&too_deep), Err(Malformed::TooDeep));
    let error = deserialize_root::<Value>(&too_deep).unwrap_err().to_string();
    assert!(error.ends_with("...: nested more than 256 levels deep"), "{error}");
}
