//! Whether Crossplane can decode a CRD. One that it cannot makes the whole package uninstallable.

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::Value;

pub fn check(crd: &Document) -> Result<(), Diagnostic> {
    let api_version = crd.value["apiVersion"].as_str().unwrap_or("");
    if !matches!(api_version, "apiextensions.k8s.io/v1" | "apiextensions.k8s.io/v1beta1") {
        let error = crd.error("apiVersion", "this is not the apiVersion of a CRD");
        return Err(error.with_hint("use apiextensions.k8s.io/v1"));
    }
    crd.decode_at::<String>("metadata.name")?;
    let versions: Option<Vec<Value>> = crd.decode_at("spec.versions")?;
    for (index, version) in versions.iter().flatten().enumerate() {
        let path = format!("spec.versions[{index}].schema.openAPIV3Schema");
        check_schema(&version["schema"]["openAPIV3Schema"], &path).map_err(
            |(path, expected)| {
                crd.error(&path, format!("Crossplane can only read {expected} here"))
                    .with_hint("a CRD takes OpenAPI 3.0, not a later JSON Schema")
            },
        )?;
    }
    Ok(())
}

/// The path of the first keyword of the wrong type, and what it should be.
type Mismatch = (String, &'static str);

fn check_schema(schema: &Value, path: &str) -> Result<(), Mismatch> {
    if schema.is_null() {
        return Ok(());
    }
    let keywords = schema.as_object().ok_or_else(|| (path.to_owned(), "an object"))?;
    for (keyword, value) in keywords.iter().filter(|(_, value)| !value.is_null()) {
        let path = format!("{path}.{keyword}");
        let expect =
            |fits: bool, expected| if fits { Ok(()) } else { Err((path.clone(), expected)) };
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "definitions", Value::Object(schemas)) => schemas
                .iter()
                .try_for_each(|(name, schema)| check_schema(schema, &format!("{path}.{name}"))),
            ("items" | "allOf" | "anyOf" | "oneOf", Value::Array(schemas)) => schemas
                .iter()
                .enumerate()
                .try_for_each(|(at, schema)| check_schema(schema, &format!("{path}[{at}]"))),
            ("additionalProperties" | "additionalItems", Value::Bool(_)) => Ok(()),
            ("items" | "not" | "additionalProperties" | "additionalItems", _) => {
                check_schema(value, &path)
            }
            ("properties" | "patternProperties" | "definitions", _) => expect(false, "an object"),
            ("allOf" | "anyOf" | "oneOf" | "enum" | "x-kubernetes-validations", _) => {
                expect(value.is_array(), "a list")
            }
            ("required" | "x-kubernetes-list-map-keys", _) => expect(
                value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
                "a list of strings",
            ),
            (
                "type"
                | "format"
                | "title"
                | "description"
                | "pattern"
                | "x-kubernetes-list-type"
                | "x-kubernetes-map-type",
                _,
            ) => expect(value.is_string(), "a string"),
            ("minimum" | "maximum" | "multipleOf", _) => expect(value.is_number(), "a number"),
            (
                "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
                | "maxProperties",
                _,
            ) => expect(value.is_i64(), "an integer"),
            (
                "exclusiveMinimum"
                | "exclusiveMaximum"
                | "uniqueItems"
                | "nullable"
                | "x-kubernetes-int-or-string"
                | "x-kubernetes-embedded-resource"
                | "x-kubernetes-preserve-unknown-fields",
                _,
            ) => expect(value.is_boolean(), "a boolean"),
            _ => Ok(()),
        }?;
    }
    Ok(())
}
