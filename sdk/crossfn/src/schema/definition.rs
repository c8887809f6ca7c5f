//! A kind that a Rust type defines, and the CRD or XRD around its schema.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::structural::{self, Node, PRESERVE_UNKNOWN};
use crate::{Error, Result};

/// The Rust types of a function's input or of an XR, for [`Function::define`](crate::Function::define).
#[derive(Clone, Debug)]
pub struct Definition {
    target: Target,
    api_version: String,
    kind: String,
    plural: Option<String>,
    cluster_scoped: bool,
    /// Not run until it is asked for: a function that only serves never pays for its schemas.
    schema: fn() -> Result<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    Input,
    Composite,
}

impl Definition {
    /// The input of a pipeline step. `T` need not have `apiVersion`, `kind` or `metadata`.
    pub fn input<T: JsonSchema>(api_version: impl Into<String>, kind: impl Into<String>) -> Self {
        Self::new(Target::Input, api_version.into(), kind.into(), input_schema::<T>)
    }

    /// A namespaced XR. `Status` is `()` if the function writes none. No field of the status is
    /// required or defaulted, since a function fills them in as they become known.
    pub fn composite<Spec: JsonSchema, Status: JsonSchema>(
        api_version: impl Into<String>,
        kind: impl Into<String>,
    ) -> Self {
        let schema = composite_schema::<Spec, Status>;
        Self::new(Target::Composite, api_version.into(), kind.into(), schema)
    }

    /// Sets the plural, where the regular English one of the kind is wrong.
    #[must_use]
    pub fn plural(self, plural: impl Into<String>) -> Self {
        Self { plural: Some(plural.into()), ..self }
    }

    /// Makes the kind cluster scoped.
    #[must_use]
    pub fn cluster_scoped(self) -> Self {
        Self { cluster_scoped: true, ..self }
    }

    fn new(
        target: Target,
        api_version: String,
        kind: String,
        schema: fn() -> Result<Value>,
    ) -> Self {
        Self { target, api_version, kind, plural: None, cluster_scoped: false, schema }
    }

    fn group_and_version(&self) -> Result<(&str, &str)> {
        let parts = self.api_version.split_once('/');
        parts.filter(|(group, version)| group.contains('.') && !version.is_empty()).ok_or_else(
            || {
                Error::msg(format!(
                    "the apiVersion of {} is {:?}, but must be like \"example.org/v1\"",
                    self.kind, self.api_version
                ))
            },
        )
    }

    fn manifest(&self, group: &str) -> Value {
        let plural = self.plural.clone().unwrap_or_else(|| regular_plural(&self.kind));
        let (api_version, kind) = match self.target {
            Target::Input => ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
            Target::Composite => ("apiextensions.crossplane.io/v2", "CompositeResourceDefinition"),
        };
        json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group,
                "names": {"kind": self.kind, "plural": plural},
                "scope": if self.cluster_scoped { "Cluster" } else { "Namespaced" },
            },
        })
    }
}

/// One manifest for each group and kind, with all of its versions.
pub(super) fn manifests(definitions: &[Definition], target: Target) -> Result<Vec<Value>> {
    let stored = if target == Target::Input { "storage" } else { "referenceable" };
    let mut manifests = Vec::<Value>::new();
    for definition in definitions.iter().filter(|definition| definition.target == target) {
        let (group, version) = definition.group_and_version()?;
        let schema = json!({"openAPIV3Schema": (definition.schema)()?});
        let entry =
            |first| json!({"name": version, "served": true, stored: first, "schema": schema});
        let mut specs = manifests.iter_mut().map(|manifest| &mut manifest["spec"]);
        let same =
            specs.find(|spec| spec["group"] == group && spec["names"]["kind"] == definition.kind);
        match same.and_then(|spec| spec["versions"].as_array_mut()) {
            Some(versions) if versions.iter().any(|other| other["name"] == version) => {
                let Definition { kind, api_version, .. } = definition;
                return Err(Error::msg(format!("{kind} of {api_version} is defined twice")));
            }
            Some(versions) => versions.push(entry(false)),
            None => {
                let mut manifest = definition.manifest(group);
                manifest["spec"]["versions"] = json!([entry(true)]);
                manifests.push(manifest);
            }
        }
    }
    Ok(manifests)
}

fn input_schema<T: JsonSchema>() -> Result<Value> {
    let mut schema =
        object_schema::<T>(SchemaSettings::draft2020_12())?.unwrap_or_else(empty_object);
    let standard = [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")];
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name != "metadata");
    }
    let mut schema = Value::Object(schema);
    for (name, ty) in standard {
        schema["properties"][name] = json!({"type": ty});
    }
    Ok(schema)
}

fn composite_schema<Spec: JsonSchema, Status: JsonSchema>() -> Result<Value> {
    let spec = object_schema::<Spec>(SchemaSettings::draft2020_12())?.unwrap_or_else(empty_object);
    let mut schema = json!({"type": "object", "properties": {"spec": spec}});
    if let Some(status) = object_schema::<Status>(SchemaSettings::draft2020_12().for_serialize())? {
        schema["properties"]["status"] = Value::Object(status);
        allow_partial(&mut schema["properties"]["status"]);
    }
    Ok(schema)
}

/// The schema of a type that other fields will join, or `None` for `()`.
fn object_schema<T: JsonSchema>(settings: SchemaSettings) -> Result<Option<Node>> {
    let generated = settings.into_generator().into_root_schema_for::<T>().to_value();
    if generated["type"] == "null" {
        return Ok(None);
    }
    let mut schema = structural::rewrite(&generated);
    if schema.entry("type").or_insert("object".into()) != "object" {
        return Err(Error::msg(format!("{} must be a struct or a map", T::schema_name())));
    }
    schema.remove("default");
    if schema.remove("additionalProperties").is_some() {
        schema.insert(PRESERVE_UNKNOWN.into(), true.into());
    }
    Ok(Some(schema))
}

fn empty_object() -> Node {
    Node::from_iter([("type".to_owned(), "object".into())])
}

/// One missing field would make the API server refuse the whole status. Lists are written whole.
fn allow_partial(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    for keyword in ["required", "default", "oneOf", "anyOf", "allOf"] {
        keywords.remove(keyword);
    }
    if let Some(Value::Object(fields)) = keywords.get_mut("properties") {
        fields.values_mut().for_each(allow_partial);
    }
    keywords.get_mut("additionalProperties").into_iter().for_each(allow_partial);
}

fn regular_plural(kind: &str) -> String {
    let name = kind.to_lowercase();
    let before_y = name.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
    if let Some(stem) = before_y {
        format!("{stem}ies")
    } else if ["ss", "us", "is", "x", "ch", "sh"].iter().any(|end| name.ends_with(end)) {
        name + "es"
    } else if name.ends_with('s') {
        name
    } else {
        name + "s"
    }
}
