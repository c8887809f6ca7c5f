//! The module of one kind: its own type, with constructors, and then the types within it.

use std::collections::BTreeMap;

use crossfn_kube::schema::{Kind, Schema};

use super::docs;
use super::names::{self, Scope};
use super::types::{Position, Presence, STRUCT_HEAD, Types, is_struct};

const SPEC: &[&str] = &["spec"];
const FOR_PROVIDER: &[&str] = &["spec", "forProvider"];
const AT_PROVIDER: &[&str] = &["status", "atProvider"];

/// These are named after the kind, as in Crossplane's providers.
const SUFFIXES: [(&[&str], &str); 5] = [
    (SPEC, "Spec"),
    (FOR_PROVIDER, "Parameters"),
    (&["spec", "initProvider"], "InitParameters"),
    (&["status"], "Status"),
    (AT_PROVIDER, "Observation"),
];

pub struct Code {
    pub docs: String,
    pub body: String,
}

pub fn module(kind: &Kind) -> Code {
    let mut scope = Scope::of_types();
    let name = scope.take_numbered(&names::upper_camel(&kind.kind), "Resource");
    let fixed: BTreeMap<_, _> = SUFFIXES
        .iter()
        .filter(|(path, _)| kind.schema.at(path.iter().copied()).is_some_and(is_struct))
        .map(|(path, suffix)| (path.to_vec(), scope.take_numbered(&format!("{name}{suffix}"), "")))
        .collect();
    let methods = constructor(&kind.schema, &fixed) + &observation(&kind.schema, &fixed);
    let mut types = Types::new(scope, fixed);
    let fields = types.fields(&kind.schema, &Position::default());
    let inner_types: String = types.items.iter().rev().map(|item| format!("\n{item}")).collect();

    let Kind { api_version, kind: kind_name, schema, .. } = kind;
    let title = format!("`{kind_name}` of `{api_version}`.");
    let description = docs::comment(schema.description.as_deref().unwrap_or(&title), "");
    let body = format!(
        "\
use super::common::*;

{description}{STRUCT_HEAD}pub struct {name} {{
    /// Always sent. An object of another version is read as if it were of this one.
    #[serde(deserialize_with = \"ignored\")]
    pub api_version: ApiVersion,
    /// Always sent. An object of another kind cannot be read.
    pub kind: Kind,
{fields}}}

impl {name} {{
    /// The group and version.
    pub const API_VERSION: &'static str = {api_version:?};
    /// The kind.
    pub const KIND: &'static str = {kind_name:?};
{methods}
    /// Sets `metadata.name`. Without one, Crossplane makes a name up.
    pub fn named(mut self, name: impl Into<String>) -> Self {{
        self.metadata.name = Some(name.into());
        self
    }}
}}
{inner_types}
{}
{}",
        constant("ApiVersion", "apiVersion", api_version),
        constant("Kind", "kind", kind_name),
    );
    Code { docs: docs::comment(&title, ""), body }
}

fn constant(name: &str, field: &str, value: &str) -> String {
    format!(
        "\
/// The one value of `{field}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum {name} {{
    /// That of this model.
    #[default]
    #[serde(rename = {value:?})]
    This,
}}
"
    )
}

fn presence(root: &Schema, path: &[&str]) -> Option<Presence> {
    let (name, above) = path.split_last()?;
    let parent = root.at(above.iter().copied())?;
    parent.properties.contains_key(*name).then(|| Presence::of(parent, name, false))
}

/// `value` as the field at `path` holds it.
fn held(root: &Schema, path: &[&str], value: &str) -> Option<String> {
    Some(match presence(root, path)? {
        Presence::Always | Presence::UnlessEmpty => value.to_owned(),
        Presence::Optional => format!("Some({value})"),
        Presence::Nullable => format!("Some(Some({value}))"),
    })
}

/// `new` takes the provider's parameters of a managed resource, and the spec of any other.
fn constructor(root: &Schema, types: &BTreeMap<Vec<&str>, String>) -> String {
    let (Some(spec_type), Some(spec)) = (types.get(SPEC), held(root, SPEC, "spec")) else {
        return String::new();
    };
    let (argument, prelude) = match types.get(FOR_PROVIDER).zip(held(
        root,
        FOR_PROVIDER,
        "parameters",
    )) {
        Some((ty, value)) => (
            format!("parameters: {ty}"),
            format!(
                "        let spec = {spec_type} {{ for_provider: {value}, ..Default::default() }};\n"
            ),
        ),
        None => (format!("spec: {spec_type}"), String::new()),
    };
    let spec = if spec == "spec" { spec } else { format!("spec: {spec}") };
    format!(
        "
    /// An object with nothing else set.
    pub fn new({argument}) -> Self {{
{prelude}        Self {{ {spec}, ..Default::default() }}
    }}
"
    )
}

fn observation(root: &Schema, types: &BTreeMap<Vec<&str>, String>) -> String {
    let is_optional = |path| presence(root, path) == Some(Presence::Optional);
    match types.get(AT_PROVIDER) {
        Some(ty) if is_optional(&["status"]) && is_optional(AT_PROVIDER) => format!(
            "
    /// What the provider has observed, once it has.
    pub fn at_provider(&self) -> Option<&{ty}> {{
        self.status.as_ref()?.at_provider.as_ref()
    }}
"
        ),
        _ => String::new(),
    }
}
