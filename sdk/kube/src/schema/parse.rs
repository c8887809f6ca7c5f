//! Reads an OpenAPI v3 schema into a [`Schema`].

use serde_json::Value;

use super::metadata;
use super::node::{Bound, Constraints, ListType, Pattern, Schema, Size, Type};
use super::rules::Rule;
use super::violation::field_path;

/// Bounds the recursion of everything that walks a schema.
pub(super) const MAX_DEPTH: usize = 64;

const CONSTRAINTS: [&str; 14] = [
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "pattern",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
];

/// A definition that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{field}: {message}")]
pub struct SchemaError {
    /// Where in the definition, such as `spec.versions[0].name`.
    pub field: String,
    /// What is wrong there.
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, SchemaError>;

/// A part of a definition that knows where it is. A part that is absent holds null.
pub(super) struct Part<'a> {
    pub value: &'a Value,
    field: String,
}

impl<'a> Part<'a> {
    pub fn new(value: &'a Value, field: impl Into<String>) -> Self {
        Self { value, field: field.into() }
    }

    /// Another value in this one's place, for errors to point at.
    pub fn replaced_by<'b>(&self, value: &'b Value) -> Part<'b> {
        Part::new(value, &self.field)
    }

    pub fn get(&self, key: &str) -> Part<'a> {
        Part::new(&self.value[key], field_path(&self.field, key))
    }

    pub fn error(&self, message: impl Into<String>) -> SchemaError {
        SchemaError { field: self.field.clone(), message: message.into() }
    }

    fn read<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        match &self.value[key] {
            Value::Null => Ok(None),
            value => convert(value)
                .map(Some)
                .ok_or_else(|| self.get(key).error(format!("must be {expected}"))),
        }
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Value::as_str)
    }

    pub fn required_text(&self, key: &str) -> Result<&'a str> {
        let text = self.text(key)?.filter(|text| !text.is_empty());
        text.ok_or_else(|| self.get(key).error("is required"))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.read(key, "true or false", Value::as_bool)
    }

    pub fn list(&self, key: &str) -> Result<Vec<Part<'a>>> {
        let Some(items) = self.read(key, "a list", Value::as_array)? else { return Ok(Vec::new()) };
        let field = field_path(&self.field, key);
        let part = |(index, item)| Part::new(item, format!("{field}[{index}]"));
        Ok(items.iter().enumerate().map(part).collect())
    }

    fn texts(&self, key: &str) -> Result<Vec<String>> {
        let text = |item: &Part| match item.value.as_str() {
            Some(text) => Ok(text.to_owned()),
            None => Err(item.error("must be a string (quote words such as `on`, `no` and `y`)")),
        };
        self.list(key)?.iter().map(text).collect()
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        self.read(key, "a number", Value::as_f64)
    }

    fn bound(&self, key: &str, exclusive: &str) -> Result<Option<Bound>> {
        let exclusive = self.flag(exclusive)?.unwrap_or(false);
        Ok(self.number(key)?.map(|value| Bound { value, exclusive }))
    }

    fn size(&self, min: &str, max: &str) -> Result<Size> {
        let count = |key| {
            self.read(key, "a whole number, zero or more", |value| {
                usize::try_from(value.as_u64()?).ok()
            })
        };
        Ok(Size { min: count(min)?, max: count(max)? })
    }
}

/// The schema of a whole object.
pub(super) fn resource(part: &Part) -> Result<Schema> {
    let mut schema = node(part, 0)?;
    metadata::declare(&mut schema)?;
    Ok(schema)
}

pub(super) fn node(part: &Part, depth: usize) -> Result<Schema> {
    if depth > MAX_DEPTH {
        return Err(part.error(format!("schemas may be nested at most {MAX_DEPTH} deep")));
    }
    if !(part.value.is_object() || part.value.is_null()) {
        return Err(part.error("must be a schema, such as `type: string`"));
    }
    if part.value.get("$ref").is_some() {
        return Err(part.get("$ref").error("is not allowed in a structural schema"));
    }
    let child = |key| match &part.value[key] {
        Value::Bool(false) if part.value["properties"].is_null() => {
            let not = Constraints { not: Some(Schema::default()), ..Constraints::default() };
            Ok(Some(Box::new(Schema { constraints: Some(Box::new(not)), ..Schema::default() })))
        }
        Value::Null | Value::Bool(false) => Ok(None),
        Value::Bool(true) => Ok(Some(Box::new(Schema { nullable: true, ..Schema::default() }))),
        _ => node(&part.get(key), depth + 1).map(|schema| Some(Box::new(schema))),
    };
    let mut schema = Schema {
        ty: type_of(part)?,
        format: part.text("format")?.map(str::to_owned),
        description: part.text("description")?.map(str::to_owned),
        default: part.value.get("default").filter(|value| !value.is_null()).cloned(),
        allowed: part.list("enum")?.iter().map(|item| item.value.clone()).collect(),
        nullable: part.flag("nullable")?.unwrap_or(false),
        required: part.texts("required")?,
        values: child("additionalProperties")?,
        items: child("items")?,
        list_type: list_type(part)?,
        atomic_map: part.text("x-kubernetes-map-type")? == Some("atomic"),
        preserves_unknown: part.flag("x-kubernetes-preserve-unknown-fields")?.unwrap_or(false),
        constraints: constraints(part, depth)?,
        ..Schema::default()
    };
    for rule in part.list("x-kubernetes-validations")? {
        schema.rules.push(Rule::parse(&rule)?);
    }
    if let Some(fields) = part.read("properties", "a map of schemas", Value::as_object)? {
        let properties = part.get("properties");
        for name in fields.keys() {
            schema.properties.insert(name.clone(), node(&properties.get(name), depth + 1)?);
        }
    }
    if part.flag("x-kubernetes-embedded-resource")? == Some(true) {
        metadata::declare(&mut schema)?;
    }
    Ok(schema)
}

fn type_of(part: &Part) -> Result<Option<Type>> {
    if part.flag("x-kubernetes-int-or-string")? == Some(true) {
        return Ok(Some(Type::IntOrString));
    }
    let Some(name) = part.text("type")?.filter(|name| !name.is_empty()) else { return Ok(None) };
    let types =
        [Type::Object, Type::Array, Type::String, Type::Integer, Type::Number, Type::Boolean];
    let known = types.into_iter().find(|ty| ty.name() == name);
    known.map(Some).ok_or_else(|| {
        let names = types.map(Type::name).join(", ");
        part.get("type").error(format!("is {name:?}, but must be one of {names}"))
    })
}

fn list_type(part: &Part) -> Result<ListType> {
    match part.text("x-kubernetes-list-type")? {
        None | Some("atomic") => Ok(ListType::Atomic),
        Some("set") => Ok(ListType::Set),
        Some("map") => match part.texts("x-kubernetes-list-map-keys")? {
            keys if keys.is_empty() => Err(part.error("needs x-kubernetes-list-map-keys")),
            keys => Ok(ListType::Map(keys)),
        },
        Some(_) => Err(part.get("x-kubernetes-list-type").error("must be atomic, set or map")),
    }
}

fn constraints(part: &Part, depth: usize) -> Result<Option<Box<Constraints>>> {
    if CONSTRAINTS.iter().all(|key| part.value[key].is_null()) {
        return Ok(None);
    }
    let branches = |key| -> Result<Vec<Schema>> {
        part.list(key)?.iter().map(|branch| node(branch, depth + 1)).collect()
    };
    let not = part.get("not");
    Ok(Some(Box::new(Constraints {
        minimum: part.bound("minimum", "exclusiveMinimum")?,
        maximum: part.bound("maximum", "exclusiveMaximum")?,
        multiple_of: part.number("multipleOf")?,
        length: part.size("minLength", "maxLength")?,
        item_count: part.size("minItems", "maxItems")?,
        property_count: part.size("minProperties", "maxProperties")?,
        pattern: part.text("pattern")?.map(|source| Pattern::new(source.to_owned())),
        all_of: branches("allOf")?,
        any_of: branches("anyOf")?,
        one_of: branches("oneOf")?,
        not: (!not.value.is_null()).then(|| node(&not, depth + 1)).transpose()?,
    })))
}
