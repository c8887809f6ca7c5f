//! The CRDs that Crossplane derives from an XRD.

use serde_json::{Map, Value, json};

use super::kind::{self, Kind, Role};
use super::parse::{self, Part, Result};

/// An XR's name becomes a label value.
const MAX_NAME_LENGTH: u64 = 63;

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Namespaced,
    Cluster,
    LegacyCluster,
}

type Fields = Map<String, Value>;

/// The XR and any claim, for each version of the XRD whose `spec` this is.
pub(super) fn kinds(spec: &Part, xrd_version: &str) -> Result<Vec<Kind>> {
    let scope = match spec.text("scope")? {
        None if xrd_version == "v1" => Scope::LegacyCluster,
        None | Some("Namespaced") => Scope::Namespaced,
        Some("Cluster") => Scope::Cluster,
        Some("LegacyCluster") => Scope::LegacyCluster,
        Some(_) => {
            return Err(spec.get("scope").error("must be Namespaced, Cluster or LegacyCluster"));
        }
    };
    let legacy = scope == Scope::LegacyCluster;
    let composite = spec.get("names").required_text("kind")?;
    let claim = spec.get("claimNames").text("kind")?;

    let mut kinds = Vec::new();
    for version in kind::versions(spec)? {
        // Read once as written, so that a fault is reported even in a part that is not carried over.
        parse::node(&version.schema, 0)?;
        let own = version.schema.value;
        let schema = derive(own, composite_spec(spec.value, scope), status(legacy));
        let namespaced = scope == Scope::Namespaced;
        kinds.push(Kind::new(&version, composite, namespaced, Role::Composite { legacy }, schema)?);
        if let Some(claim) = claim {
            let schema = derive(own, claim_spec(spec.value), status(true));
            let role = Role::Claim { composite: composite.to_owned() };
            kinds.push(Kind::new(&version, claim, true, role, schema)?);
        }
    }
    Ok(kinds)
}

fn derive(own: &Value, spec_fields: Fields, status_fields: Fields) -> Value {
    let properties = &own["properties"];
    let own_limit = properties["metadata"]["properties"]["name"]["maxLength"].as_u64();
    let name_limit = own_limit.map_or(MAX_NAME_LENGTH, |limit| limit.min(MAX_NAME_LENGTH));
    let mut spec = section(&properties["spec"], spec_fields);
    carry_over(&properties["spec"], &["x-kubernetes-preserve-unknown-fields"], &mut spec);
    let mut schema = json!({
        "type": "object",
        "required": ["spec"],
        "properties": {
            "apiVersion": string(),
            "kind": string(),
            "metadata": {
                "type": "object",
                "properties": {"name": {"type": "string", "maxLength": name_limit}},
            },
            "spec": spec,
            "status": section(&properties["status"], status_fields),
        },
    });
    carry_over(own, &["description", "x-kubernetes-validations"], &mut schema);
    schema
}

/// `spec` or `status`: the author's fields, with Crossplane's over them.
fn section(own: &Value, crossplane_fields: Fields) -> Value {
    let mut properties = own["properties"].as_object().cloned().unwrap_or_default();
    properties.extend(crossplane_fields);
    let mut section = json!({"type": "object", "properties": properties});
    carry_over(
        own,
        &["description", "required", "oneOf", "x-kubernetes-validations"],
        &mut section,
    );
    section
}

fn carry_over(from: &Value, keywords: &[&str], to: &mut Value) {
    for keyword in keywords.iter().filter(|keyword| !from[keyword].is_null()) {
        to[keyword] = from[keyword].clone();
    }
}

fn composite_spec(xrd: &Value, scope: Scope) -> Fields {
    let mut fields = composition_choice(&xrd["defaultCompositionUpdatePolicy"]);
    let mut reference = strings(&["apiVersion", "kind"]);
    reference["properties"]["name"] = string();
    if scope != Scope::Namespaced {
        reference["properties"]["namespace"] = string();
    }
    let references =
        json!({"type": "array", "items": reference, "x-kubernetes-list-type": "atomic"});
    fields.insert("resourceRefs".into(), references);
    if scope != Scope::LegacyCluster {
        let crossplane = json!({
            "type": "object",
            "description": "Configures how Crossplane reconciles this composite resource.",
            "properties": fields,
        });
        return Fields::from_iter([("crossplane".to_owned(), crossplane)]);
    }
    fields.insert("claimRef".into(), strings(&["apiVersion", "kind", "namespace", "name"]));
    fields.insert("writeConnectionSecretToRef".into(), strings(&["name", "namespace"]));
    fields
}

fn claim_spec(xrd: &Value) -> Fields {
    let mut fields = composition_choice(&Value::Null);
    let delete_policy = choice(["Background", "Foreground"], &xrd["defaultCompositeDeletePolicy"]);
    fields.insert("compositeDeletePolicy".into(), delete_policy);
    fields.insert("resourceRef".into(), strings(&["apiVersion", "kind", "name"]));
    fields.insert("writeConnectionSecretToRef".into(), strings(&["name"]));
    fields
}

fn composition_choice(default_policy: &Value) -> Fields {
    let selector = json!({
        "type": "object",
        "required": ["matchLabels"],
        "properties": {"matchLabels": {"type": "object", "additionalProperties": string()}},
    });
    let fields = [
        ("compositionRef", strings(&["name"])),
        ("compositionSelector", selector.clone()),
        ("compositionRevisionRef", strings(&["name"])),
        ("compositionRevisionSelector", selector),
        ("compositionUpdatePolicy", choice(["Automatic", "Manual"], default_policy)),
    ];
    fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect()
}

fn status(legacy: bool) -> Fields {
    let time = json!({"type": "string", "format": "date-time"});
    let mut condition = strings(&["lastTransitionTime", "reason", "status", "type"]);
    condition["properties"]["lastTransitionTime"] = time.clone();
    condition["properties"]["message"] = string();
    condition["properties"]["observedGeneration"] = json!({"type": "integer", "format": "int64"});
    let conditions = json!({
        "type": "array",
        "description": "Conditions of the resource.",
        "items": condition,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    });
    let mut fields = Fields::new();
    fields.insert("conditions".into(), conditions);
    if legacy {
        let details = json!({"type": "object", "properties": {"lastPublishedTime": time}});
        fields.insert("connectionDetails".into(), details);
        let types = json!({"type": "array", "items": string(), "x-kubernetes-list-type": "set"});
        fields.insert("claimConditionTypes".into(), types);
    }
    fields
}

fn string() -> Value {
    json!({"type": "string"})
}

/// An object of required strings.
fn strings(names: &[&str]) -> Value {
    let properties = Value::from_iter(names.iter().map(|name| (*name, string())));
    json!({"type": "object", "required": names, "properties": properties})
}

fn choice(values: [&str; 2], default: &Value) -> Value {
    let mut schema = json!({"type": "string", "enum": values});
    if !default.is_null() {
        schema["default"] = default.clone();
    }
    schema
}
