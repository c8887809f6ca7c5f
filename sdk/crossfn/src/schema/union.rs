//! One structural schema for the variants of a Rust enum.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::structural::{INT_OR_STRING, Node, PRESERVE_UNKNOWN, list};

/// Starts the part of a description that lists an enum's values.
const VALUES: &str = "Values:\n";

/// The narrowest schema that takes whatever any branch takes. With a `junctor`, objects must also
/// have the fields and tag of one of the branches.
pub(super) fn of(mut branches: Vec<Node>, junctor: Option<&str>) -> Node {
    branches.dedup();
    if branches.len() == 1 {
        return branches.remove(0);
    }
    let branches: Vec<_> = branches.into_iter().map(Value::Object).collect();
    let all =
        |types: &[&str]| branches.iter().all(|branch| types.iter().any(|ty| branch["type"] == *ty));
    let mut node = match branches.first().and_then(|first| first["type"].as_str()) {
        Some("object") if all(&["object"]) => objects(&branches, junctor),
        Some("array") if all(&["array"]) => {
            let mut node = shared_keywords(&branches);
            node.insert("items".into(), of_keyword(&branches, "items").into());
            node
        }
        Some(ty) if all(&[ty]) => scalars(&branches),
        _ if all(&["integer", "number"]) => Node::from_iter([("type".into(), "number".into())]),
        _ if all(&["integer", "string"]) => Node::from_iter([(INT_OR_STRING.into(), true.into())]),
        _ => Node::from_iter([(PRESERVE_UNKNOWN.into(), true.into())]),
    };
    if branches.iter().any(|branch| branch["nullable"] == true) {
        node.insert("nullable".into(), true.into());
    }
    node
}

/// Gives an enum its own description, before that of its values.
pub(super) fn describe(node: &mut Node, description: &str) {
    let values = node.get("description").and_then(Value::as_str).filter(|d| d.starts_with(VALUES));
    let text = match values {
        Some(values) => format!("{description}\n\n{values}"),
        None => description.to_owned(),
    };
    node.insert("description".into(), text.into());
}

fn shared_keywords(branches: &[Value]) -> Node {
    let first = branches.first().and_then(Value::as_object).into_iter().flatten();
    first
        .filter(|(keyword, value)| branches.iter().all(|branch| branch[keyword] == **value))
        .map(|(keyword, value)| (keyword.clone(), value.clone()))
        .collect()
}

fn of_keyword(branches: &[Value], keyword: &str) -> Node {
    of(branches.iter().filter_map(|branch| branch[keyword].as_object().cloned()).collect(), None)
}

fn scalars(branches: &[Value]) -> Node {
    let mut node = shared_keywords(branches);
    if branches.iter().any(|branch| branch["enum"].is_null()) {
        return node;
    }
    let mut allowed = Vec::new();
    for value in branches.iter().flat_map(|branch| list(&branch["enum"])) {
        if !allowed.contains(value) {
            allowed.push(value.clone());
        }
    }
    node.insert("enum".into(), allowed.into());
    let documented = branches.iter().filter_map(|branch| {
        let [Value::String(value)] = list(&branch["enum"]) else { return None };
        Some(format!("- `{value}`: {}", branch["description"].as_str()?.replace('\n', " ")))
    });
    let documented = documented.collect::<Vec<_>>().join("\n");
    if !documented.is_empty() {
        node.entry("description").or_insert(format!("{VALUES}{documented}").into());
    }
    node
}

fn objects(branches: &[Value], junctor: Option<&str>) -> Node {
    let mut node = shared_keywords(branches);
    let mut variants_of_field = BTreeMap::<&String, Vec<Node>>::new();
    for (name, field) in branches.iter().flat_map(fields) {
        variants_of_field.entry(name).or_default().extend(field.as_object().cloned());
    }
    let properties = variants_of_field.into_iter().map(|(name, variants)| {
        let is_in_all = variants.len() == branches.len();
        let mut field = of(variants, None);
        // One variant's default would be added to objects of the others.
        if !is_in_all {
            field.remove("default");
        }
        (name.clone(), Value::Object(field))
    });
    let properties: Node = properties.collect();

    let any_has = |keyword| branches.iter().any(|branch| !branch[keyword].is_null());
    if any_has(PRESERVE_UNKNOWN) || (any_has("additionalProperties") && !properties.is_empty()) {
        node.remove("additionalProperties");
        node.insert(PRESERVE_UNKNOWN.into(), true.into());
    } else if any_has("additionalProperties") {
        let values = of_keyword(branches, "additionalProperties");
        node.insert("additionalProperties".into(), values.into());
    }
    if !properties.is_empty() {
        node.insert("properties".into(), properties.into());
    }
    let signs: Vec<_> = branches.iter().map(sign).collect();
    if let Some(junctor) = junctor.filter(|_| signs.iter().all(|sign| *sign != json!({}))) {
        node.insert(junctor.into(), signs.into());
    }
    node
}

/// What tells an object of one variant: its required fields, and the value of its tag.
fn sign(branch: &Value) -> Value {
    let mut sign = json!({});
    if !list(&branch["required"]).is_empty() {
        sign["required"] = branch["required"].clone();
    }
    for (name, field) in fields(branch).filter(|(_, field)| list(&field["enum"]).len() == 1) {
        sign["properties"][name] = json!({"enum": field["enum"]});
    }
    sign
}

fn fields(branch: &Value) -> impl Iterator<Item = (&String, &Value)> {
    branch["properties"].as_object().into_iter().flatten()
}
