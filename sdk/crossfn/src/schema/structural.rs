//! Rewrites JSON Schema, as schemars writes it, into the structural schema that Kubernetes takes:
//! no references, one type for each node, and only validations inside `oneOf` and its kin.

use serde_json::{Map, Value, json};

use super::union;

/// The keywords of one schema.
pub(super) type Node = Map<String, Value>;

pub(super) const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

const SAME_IN_BOTH: [&str; 15] = [
    "description",
    "example",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "not",
    "nullable",
    "pattern",
    "required",
];

pub(super) fn rewrite(root: &Value) -> Node {
    Rewriter { root, open: vec!["#"] }.node(root)
}

struct Rewriter<'a> {
    root: &'a Value,
    /// The references that are being inlined.
    open: Vec<&'a str>,
}

impl<'a> Rewriter<'a> {
    fn node(&mut self, schema: &'a Value) -> Node {
        let mut node = self.partial(schema);
        let has = |node: &Node, keyword| node.contains_key(keyword);
        if has(&node, INT_OR_STRING) {
            node.remove("type");
        } else if !has(&node, "type") {
            node.insert(PRESERVE_UNKNOWN.into(), true.into());
        }
        // A struct with a flattened map. Kubernetes takes named fields or a map, not both.
        if has(&node, "properties") && node.remove("additionalProperties").is_some() {
            node.insert(PRESERVE_UNKNOWN.into(), true.into());
        }
        node
    }

    /// A node that may still be joined with others, so it need not have a type.
    fn partial(&mut self, schema: &'a Value) -> Node {
        let mut node = Node::new();
        if let Some(reference) = schema["$ref"].as_str() {
            node = self.inline(reference);
        }
        for part in list(&schema["allOf"]) {
            join(&mut node, self.partial(part));
        }
        for junctor in ["oneOf", "anyOf"] {
            let branches = list(&schema[junctor]).iter().filter(|branch| !is_null(branch));
            let branches: Vec<_> = branches.map(|branch| self.partial(branch)).collect();
            if !branches.is_empty() {
                let mut either = union::of(branches, Some(junctor));
                if let Some(description) = schema["description"].as_str() {
                    union::describe(&mut either, description);
                }
                join(&mut node, either);
            }
        }
        let mut own = self.own_keywords(schema);
        if schema["$ref"].is_null() && node.contains_key("description") {
            own.remove("description");
        }
        join(&mut node, own);
        node
    }

    fn inline(&mut self, reference: &'a str) -> Node {
        let Some(target) = self.target(reference) else { return Node::new() };
        if self.open.contains(&reference) {
            // A structural schema cannot be recursive, so below here anything goes.
            let mut node = Node::from_iter([(PRESERVE_UNKNOWN.to_owned(), true.into())]);
            if target["type"] == "object" {
                node.insert("type".into(), "object".into());
            }
            return node;
        }
        self.open.push(reference);
        let node = self.partial(target);
        self.open.pop();
        node
    }

    fn target(&self, reference: &str) -> Option<&'a Value> {
        self.root.pointer(&percent_decoded(reference.strip_prefix('#')?)?)
    }

    fn own_keywords(&mut self, schema: &'a Value) -> Node {
        let keywords = schema.as_object().into_iter().flatten();
        let mut node: Node = keywords
            .filter(|(key, _)| {
                SAME_IN_BOTH.contains(&key.as_str()) || key.starts_with("x-kubernetes-")
            })
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        if !schema["default"].is_null() {
            node.insert("default".into(), without_nulls(&schema["default"]));
        }
        if let Some(example) = list(&schema["examples"]).first() {
            node.insert("example".into(), example.clone());
        }
        let allowed = list(&schema["enum"]).iter().chain([&schema["const"]]);
        let allowed: Vec<_> = allowed.filter(|value| !value.is_null()).cloned().collect();
        if !allowed.is_empty() {
            node.insert("enum".into(), allowed.into());
        }
        bounds_and_format(schema, &mut node);

        let mut types: Vec<_> = list(&schema["type"]).iter().chain([&schema["type"]]).collect();
        types.retain(|ty| ty.is_string() && *ty != "null");
        types.sort_by_key(|ty| ty.as_str());
        match types.as_slice() {
            [ty] => node.insert("type".into(), (*ty).clone()),
            [a, b] if *a == "integer" && *b == "string" => {
                node.insert(INT_OR_STRING.into(), true.into())
            }
            _ => None,
        };
        if types == ["array"] {
            self.items(schema, &mut node);
        }
        self.fields(schema, &mut node);
        node
    }

    fn items(&mut self, schema: &'a Value, node: &mut Node) {
        let items = match list(&schema["prefixItems"]) {
            [] => self.element(&schema["items"]),
            tuple => union::of(tuple.iter().map(|item| self.element(item)).collect(), None),
        };
        let is_scalar = items.get("type").is_some_and(|ty| ty != "object" && ty != "array");
        if schema["uniqueItems"] == true && is_scalar && !items.contains_key("nullable") {
            node.entry("x-kubernetes-list-type").or_insert("set".into());
        }
        node.insert("items".into(), items.into());
    }

    fn fields(&mut self, schema: &'a Value, node: &mut Node) {
        if let Some(fields) = schema["properties"].as_object().filter(|fields| !fields.is_empty()) {
            let fields = fields.iter().map(|(name, field)| (name, self.node(field)));
            node.insert("properties".into(), fields.collect());
        }
        // A map with numbers for keys has a pattern for them.
        let by_pattern =
            schema["patternProperties"].as_object().and_then(|map| map.values().next());
        match by_pattern
            .or(schema.get("additionalProperties"))
            .or(schema.get("unevaluatedProperties"))
        {
            None | Some(Value::Bool(false)) => None,
            Some(Value::Bool(true)) => node.insert(PRESERVE_UNKNOWN.into(), true.into()),
            Some(values) => node.insert("additionalProperties".into(), self.element(values).into()),
        };
    }

    /// An item of a list or a value of a map. Unlike a field, it cannot be left out for `None`.
    fn element(&mut self, schema: &'a Value) -> Node {
        let mut node = self.node(schema);
        if list(&schema["type"]).contains(&json!("null"))
            || list(&schema["anyOf"]).iter().any(is_null)
        {
            node.insert("nullable".into(), true.into());
        }
        node
    }
}

/// Makes `node` describe values that `other` describes too. Single keywords come from `other`.
fn join(node: &mut Node, other: Node) {
    for (keyword, value) in other {
        match (keyword.as_str(), node.get_mut(&keyword), value) {
            ("properties", Some(Value::Object(fields)), Value::Object(more)) => fields.extend(more),
            (
                "required" | "allOf" | "x-kubernetes-validations",
                Some(Value::Array(all)),
                Value::Array(mut more),
            ) => {
                more.retain(|item| !all.contains(item));
                all.extend(more);
            }
            ("oneOf" | "anyOf", Some(_), branches) => {
                join(node, Node::from_iter([("allOf".to_owned(), json!([{keyword: branches}]))]));
            }
            (.., value) => drop(node.insert(keyword, value)),
        }
    }
}

fn bounds_and_format(schema: &Value, node: &mut Node) {
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema[exclusive].is_number() {
            node.insert(bound.into(), schema[exclusive].clone());
            node.insert(exclusive.into(), true.into());
        }
    }
    let Some(format) = schema["format"].as_str() else { return };
    // The API server takes any 64-bit integer whatever the format, and the Rust type would not.
    if format == "int32" {
        node.entry("minimum").or_insert(i32::MIN.into());
        node.entry("maximum").or_insert(i32::MAX.into());
    } else if format == "uint32" {
        node.entry("maximum").or_insert(u32::MAX.into());
    }
    let is_rust_integer = format.trim_start_matches('u').starts_with("int");
    if !is_rust_integer || matches!(format, "int32" | "int64") {
        node.insert("format".into(), format.into());
    }
}

/// A default must be valid itself, and the `None`s of a struct's are not nullable.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let present = fields.iter().filter(|(_, value)| !value.is_null());
            present.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        scalar => scalar.clone(),
    }
}

fn percent_decoded(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

fn is_null(schema: &Value) -> bool {
    schema["type"] == "null"
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
