//! Seeded objects for an OpenAPI v3 schema: ones that have its shape, and spoilt copies of them.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Makes the same values for the same seed.
pub struct Sampler(Rng);

impl Sampler {
    /// Starts from `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    /// An object with the required fields and about `percent` of the others, all of the right
    /// types. It may still break a pattern or a rule.
    pub fn object(&mut self, api_version: &str, kind: &str, schema: &Value, percent: u8) -> Value {
        let mut object = self.value(schema, percent);
        object["apiVersion"] = api_version.into();
        object["kind"] = kind.into();
        object["metadata"] = json!({"name": "sample"});
        object
    }

    /// Removes, renames or replaces one value somewhere in `value`.
    pub fn spoil(&mut self, value: &mut Value) {
        let mut places = Vec::new();
        pointers(value, "", &mut places);
        let Some(place) = self.0.choice(places) else { return };
        let (parent, name) = place.rsplit_once('/').unwrap();
        let parent = value.pointer_mut(parent).unwrap();
        match (self.0.u8(..6), parent) {
            (0, Value::Object(fields)) => drop(fields.remove(name)),
            (1, Value::Object(fields)) => {
                let moved = fields.remove(name).unwrap_or_default();
                fields.insert(format!("{name}s"), moved);
            }
            (0 | 1, Value::Array(items)) => items.push(items[0].clone()),
            _ => {
                let others =
                    json!([null, "", "Other", -1, 1.5, 100_000, true, [], [1], {}, {"a": 1}]);
                let other = self.0.choice(others.as_array().unwrap()).unwrap();
                *value.pointer_mut(&place).unwrap() = other.clone();
            }
        }
    }

    fn value(&mut self, schema: &Value, percent: u8) -> Value {
        if let Some(allowed) = schema["enum"].as_array() {
            return self.0.choice(allowed).unwrap().clone();
        }
        if schema["x-kubernetes-int-or-string"] == true {
            return if self.0.bool() { json!(8) } else { json!("50%") };
        }
        match schema["type"].as_str() {
            Some("object") => self.fields(schema, percent).into(),
            Some("array") => json!([self.value(&schema["items"], percent)]),
            Some("boolean") => self.0.bool().into(),
            Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(2)),
            Some(_) if schema["format"] == "date-time" => json!("2025-01-02T03:04:05Z"),
            Some(_) if schema["pattern"].is_string() && schema["default"].is_string() => {
                schema["default"].clone()
            }
            Some(_) => format!("text{}", self.0.u8(..)).into(),
            None => json!({"any": [1, "two"]}),
        }
    }

    fn fields(&mut self, schema: &Value, percent: u8) -> Map<String, Value> {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let mut fields = Map::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_needed = required.contains(&json!(name)) && field["default"].is_null();
            if is_needed || self.0.u8(..100) < percent {
                fields.insert(name.clone(), self.value(field, percent));
            }
        }
        let values = &schema["additionalProperties"];
        if values.is_object() || schema["x-kubernetes-preserve-unknown-fields"] == true {
            fields.insert("extra".into(), self.value(values, percent));
        }
        fields
    }
}

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten();
    let fields = fields.map(|(name, field)| (name.replace('~', "~0").replace('/', "~1"), field));
    let items = value.as_array().into_iter().flatten().enumerate();
    for (step, child) in fields.chain(items.map(|(index, item)| (index.to_string(), item))) {
        all.push(format!("{at}/{step}"));
        pointers(child, &format!("{at}/{step}"), all);
    }
}
