//! Variables: their declared types, and JSON as their values.

use crossfn_kube::cel::{Budget, Env, Numbers, Type, Value};
use serde_json::json;

fn fields<const N: usize>(fields: [(&str, Type); N]) -> [(String, Type); N] {
    fields.map(|(name, ty)| (name.to_owned(), ty))
}

fn test(ty: &Type, value: &Value, expression: &str) -> Result<bool, String> {
    Env::kubernetes()
        .variable("self", ty.clone())
        .compile(expression)
        .and_then(|program| program.test(&[("self", value.clone())], &mut Budget::default()))
        .map_err(|error| error.to_string())
}

#[test]
fn numbers_are_doubles_or_ints_by_choice() {
    let json = json!([3, 3.0, 0.5]);
    let types = |numbers, expected: &str| {
        let expression = format!("self.map(n, type(n)) == {expected}");
        test(&Type::Dyn, &Value::from_json(&json, numbers), &expression)
    };
    assert_eq!(types(Numbers::Double, "[double, double, double]"), Ok(true));
    assert_eq!(types(Numbers::WholeAsInt, "[int, int, double]"), Ok(true));
}

#[test]
fn a_schema_gives_values_their_types_and_fields_their_escapes() {
    let ty = Type::object(
        "Spec",
        fields([
            ("ratio", Type::Double),
            ("data", Type::Bytes),
            ("day", Type::Timestamp),
            ("ttl", Type::Duration),
            ("unset", Type::String),
            ("a-b.c/d__e", Type::Int),
            ("namespace", Type::Int),
        ]),
    );
    let json = json!({
        "ratio": 1, "data": "YQ==", "day": "1970-01-02", "ttl": "1h", "unset": null,
        "a-b.c/d__e": 1, "namespace": 2,
    });
    let value = Value::typed(&json, &ty);
    for expression in [
        "self.ratio / 2.0 == 0.5 && self.data == b'a' && !has(self.unset)",
        "self.day + self.ttl == timestamp(90000)",
        "self.a__dash__b__dot__c__slash__d__underscores__e == 1",
        "self.__namespace__ == 2 && self.namespace == 2",
    ] {
        assert_eq!(test(&ty, &value, expression), Ok(true), "{expression}");
    }
    assert_eq!(
        test(&ty, &value, "true ||\n  self.ration > 0.0").unwrap_err(),
        "line 2, column 8: undefined field 'ration'; did you mean ratio?"
    );
}

#[test]
fn sets_and_keyed_lists_ignore_order_and_merge() {
    let set = Type::set(Type::Int);
    let value = Value::typed(&json!([1, 2]), &set);
    let expression = "self == [2, 1] && self != [1, 3] && (self + [2, 3]).map(n, n) == [1, 2, 3]";
    assert_eq!(test(&set, &value, expression), Ok(true));

    let keyed = Type::keyed_list(Type::map(Type::Int), vec!["id".to_owned()]);
    let value = Value::typed(&json!([{"id": 1, "n": 1}, {"id": 2, "n": 2}]), &keyed);
    let expression = "self == [self[1], self[0]]
        && (self + [{'id': 3, 'n': 3}, {'id': 1, 'n': 9}]).map(item, item.n) == [9, 2, 3]";
    assert_eq!(test(&keyed, &value, expression), Ok(true));
}

#[test]
fn unset_fields_of_a_message_read_as_zero() {
    let inner = Type::message("Inner", fields([("ready", Type::Int)]));
    let outer = Type::message("Outer", fields([("inner", inner)]));
    let empty = Value::from_json(&json!({}), Numbers::Double);
    assert_eq!(test(&outer, &empty, "!has(self.inner) && self.inner.ready == 0"), Ok(true));
}

#[test]
fn a_program_knows_its_type_and_its_variables() {
    let env = Env::standard().variable("a", Type::Dyn).variable("b", Type::Dyn).constant("x.Y", 1);
    for (expression, ty) in [
        ("a.ok", "dyn"),
        ("!a.ok", "bool"),
        ("has(a.ok) ? a.ok : false", "dyn"),
        ("a.n + x.Y", "int"),
        ("a.n + a.n", "dyn"),
        ("[a].map(b, size(b))", "list(int)"),
    ] {
        let program = env.compile(expression).unwrap();
        assert_eq!(program.result_type().to_string(), ty, "{expression}");
        assert!(program.uses("a") && !program.uses("b"));
    }
}

#[test]
fn errors_do_not_show_values() {
    let secret = Value::from("hunter2");
    assert_eq!(format!("{secret:?}"), "Value(string)");
    for call in
        ["int", "double", "bool", "duration", "timestamp", "quantity", "ip", "url", "semver"]
    {
        let error = test(&Type::String, &secret, &format!("dyn({call}(self)) == 1")).unwrap_err();
        assert!(error.starts_with(call) && !error.contains("hunter2"), "{error}");
    }
    for (expression, expected) in [
        ("{'a': true}[self]", "no such key: (computed)"),
        ("[true][size(self)]", "index out of bounds: (computed)"),
        ("'a'.matches('(' + self)", "matches(): the computed pattern is no regular expression"),
    ] {
        assert_eq!(test(&Type::String, &secret, expression).unwrap_err(), expected);
    }
}
