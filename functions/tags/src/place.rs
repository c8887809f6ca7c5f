//! Finds where a resource keeps its tags, and never guesses at a field that its kind may lack.

use crossfn::prelude::*;
use crossfn::{FieldPath, Object};

use crate::cloud::Cloud;
use crate::input::{Input, ItemFields, Rule, any_matches};
use crate::schemas::{Field, field_at};

/// The usual names of the fields of a tag in a list.
const ITEM_FIELDS: [(&str, &str); 4] =
    [("key", "value"), ("Key", "Value"), ("tagKey", "tagValue"), ("name", "value")];

pub struct Place {
    pub path: FieldPath,
    pub shape: Shape,
    pub cloud: Cloud,
}

pub enum Shape {
    Map,
    List(ItemFields),
}

pub enum Finding {
    Place(Place),
    /// It may take tags, but nothing says where. The text says what to do.
    Unknown(String),
    /// It cannot have tags. The text follows the resource's name.
    Untaggable(&'static str),
    /// It is no cloud resource, or it is excluded or held.
    Ignored,
}

pub fn find(
    desired: &Resource,
    observed: Option<&Resource>,
    input: &Input,
    schema: impl FnOnce() -> Option<Object>,
) -> Result<Finding> {
    let rule = input.rules.iter().find(|rule| any_matches(&rule.r#match, desired));
    let cloud = rule.and_then(|rule| rule.cloud).unwrap_or_else(|| Cloud::of(desired));
    // A resource that an earlier step holds may have nothing but its name, and must stay so.
    let is_held = observed.is_some()
        && rule.is_some_and(|rule| !rule.path.starts_with("metadata"))
        && desired.keys()? == ["apiVersion", "kind", "metadata"];
    let is_managed = has(desired, "spec.forProvider") || has(desired, "spec.initProvider");
    if is_held || !is_managed && rule.is_none() || any_matches(&input.exclude, desired) {
        return Ok(Finding::Ignored);
    }
    if desired.field::<Vec<&str>>("spec.managementPolicies").is_ok_and(|it| it == ["Observe"]) {
        return Ok(Finding::Untaggable("is only observed"));
    }

    let examples = [Some(desired), observed.filter(|it| it.kind() == desired.kind())];
    let examples = || examples.into_iter().flatten();
    let schema = schema();
    let field = |path: &FieldPath| schema.as_ref().map_or(Ok(Field::Open), |it| field_at(it, path));
    if let Some(rule) = rule {
        let path = FieldPath::parse(&rule.path)?;
        let example = examples().find_map(|it| shape_in(it, &path));
        return Ok(match shape_by_rule(rule, field(&path)?, example) {
            Some(shape) => Finding::Place(Place { path, shape, cloud }),
            None => {
                Finding::Unknown(format!("its schema has no such tags at {path}; fix the rule"))
            }
        });
    }

    let mut is_ruled_out = true;
    for name in cloud.tag_fields() {
        let path = FieldPath::parse(&format!("spec.forProvider.{name}"))?;
        let initial = FieldPath::parse(&format!("spec.initProvider.{name}"))?;
        let shape = match field(&path)? {
            Field::Declared(schema) => shape_of_schema(&schema),
            Field::Absent => None,
            Field::Open => {
                is_ruled_out = false;
                examples().find_map(|it| shape_in(it, &path).or_else(|| shape_in(it, &initial)))
            }
        };
        if let Some(shape) = shape {
            return Ok(Finding::Place(Place { path, shape, cloud }));
        }
    }
    Ok(match cloud {
        Cloud::Other => Finding::Ignored,
        _ if is_ruled_out => Finding::Untaggable("takes no tags"),
        _ => Finding::Unknown(
            "there is no schema to say whether it takes tags, so add a rule or exclude it".into(),
        ),
    })
}

fn has(resource: &Resource, path: &str) -> bool {
    resource.field::<serde::de::IgnoredAny>(path).is_ok()
}

/// The shape that a rule means, unless the kind's schema contradicts it.
fn shape_by_rule(rule: &Rule, field: Field, example: Option<Shape>) -> Option<Shape> {
    match (field, &rule.list) {
        (Field::Absent, _) => None,
        (Field::Declared(schema), None) => shape_of_schema(&schema),
        (Field::Declared(schema), Some(ItemFields { key, value })) => list_of(&schema, key, value),
        (Field::Open, None) => example.or(Some(Shape::Map)),
        (Field::Open, Some(fields)) => Some(Shape::List(fields.clone())),
    }
}

fn shape_of_schema(schema: &Value) -> Option<Shape> {
    if schema["additionalProperties"]["type"] == "string" {
        return Some(Shape::Map);
    }
    ITEM_FIELDS.into_iter().find_map(|(key, value)| list_of(schema, key, value))
}

/// A list, if an item with just these two fields is valid in it.
fn list_of(schema: &Value, key: &str, value: &str) -> Option<Shape> {
    let item = &schema["items"];
    let mut required = item["required"].as_array().into_iter().flatten();
    let fits = [key, value].iter().all(|name| item["properties"][name]["type"] == "string")
        && required.all(|name| name == key || name == value);
    fits.then(|| list(key, value))
}

fn shape_in(resource: &Resource, path: &FieldPath) -> Option<Shape> {
    match resource.field(path).ok()? {
        Value::Object(tags) => {
            tags.values().all(|it| !it.is_object() && !it.is_array()).then_some(Shape::Map)
        }
        Value::Array(items) => {
            let item = items.first()?.as_object().filter(|item| item.len() == 2)?;
            let has_both =
                |(key, value): &(&str, &str)| item.contains_key(*key) && item.contains_key(*value);
            ITEM_FIELDS.into_iter().find(has_both).map(|(key, value)| list(key, value))
        }
        _ => None,
    }
}

fn list(key: &str, value: &str) -> Shape {
    Shape::List(ItemFields { key: key.into(), value: value.into() })
}
