//! A request in protobuf's JSON form.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::{Map, Value, json};

use super::Request;
use crate::Object;
use crate::wire::pb;

impl Request {
    /// The whole request in protobuf's JSON form, secrets included, for a function that hands it
    /// to a template or an expression.
    ///
    /// `object` gives the value for each embedded JSON object. It can decode it, or keep it for
    /// later and return a number that stands for it: the outline has no numbers of its own.
    ///
    /// ```
    /// # use crossfn::prelude::*;
    /// let req = Request::builder().observed("vpc", json!({"kind": "VPC"})).build()?;
    /// let json = req.outline(|object| object.parse().unwrap_or_default());
    /// assert_eq!(json["observed"]["resources"]["vpc"]["resource"]["kind"], "VPC");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn outline(&self, mut object: impl FnMut(&Object) -> Value) -> Value {
        let wire = self.wire();
        let mut outline = Outline(&mut object);
        let credentials = map(&wire.credentials, |_, credentials| match &credentials.source {
            Some(pb::credentials::Source::CredentialData(credentials)) => {
                json!({"credentialData": message([("data", secrets(&credentials.data))])})
            }
            None => json!({}),
        });
        let schemas = map(&wire.required_schemas, |name, schema| {
            message([(
                "openapiV3",
                outline.object(&schema.openapi_v3, "required schema", Some(name)),
            )])
        });
        message([
            ("meta", wire.meta.as_ref().map(meta)),
            (
                "observed",
                wire.observed.as_ref().map(|it| outline.state(it, "XR", "observed resource")),
            ),
            (
                "desired",
                wire.desired.as_ref().map(|it| outline.state(it, "desired XR", "desired resource")),
            ),
            ("input", outline.object(&wire.input, "input", None)),
            ("context", outline.object(&wire.context, "context", None)),
            ("credentials", credentials),
            ("extraResources", outline.answers(&wire.extra_resources)),
            ("requiredResources", outline.answers(&wire.required_resources)),
            ("requiredSchemas", schemas),
        ])
    }
}

struct Outline<'f>(&'f mut dyn FnMut(&Object) -> Value);

impl Outline<'_> {
    fn object(
        &mut self,
        bytes: &Option<Bytes>,
        noun: &'static str,
        name: Option<&str>,
    ) -> Option<Value> {
        Some(self.0(&Object::new(bytes.clone()?, noun, name.map(Into::into))))
    }

    fn resource(
        &mut self,
        resource: &pb::Resource,
        noun: &'static str,
        key: Option<&str>,
    ) -> Value {
        let ready =
            pb::Ready::try_from(resource.ready).ok().filter(|it| *it != pb::Ready::Unspecified);
        message([
            ("resource", self.object(&resource.resource, noun, key)),
            ("connectionDetails", secrets(&resource.connection_details)),
            ("ready", ready.map(|ready| ready.as_str_name().into())),
        ])
    }

    fn state(&mut self, state: &pb::State, xr: &'static str, noun: &'static str) -> Value {
        message([
            ("composite", state.composite.as_ref().map(|it| self.resource(it, xr, None))),
            ("resources", map(&state.resources, |key, it| self.resource(it, noun, Some(key)))),
        ])
    }

    fn answers(&mut self, answers: &BTreeMap<String, pb::Resources>) -> Option<Value> {
        map(answers, |name, answer| {
            let item = |item| self.resource(item, "required resource", Some(name));
            message([("items", list(answer.items.iter().map(item).collect()))])
        })
    }
}

fn meta(meta: &pb::RequestMeta) -> Value {
    let capabilities = meta.capabilities().map(|capability| capability.as_str_name().into());
    let tag = Some(&*meta.tag).filter(|tag| !tag.is_empty());
    message([("tag", tag.map(Value::from)), ("capabilities", list(capabilities.collect()))])
}

fn secrets(values: &BTreeMap<String, Bytes>) -> Option<Value> {
    map(values, |_, value| BASE64_STANDARD.encode(value).into())
}

fn message<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    Value::Object(
        fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect(),
    )
}

/// Protobuf cannot tell an empty map or list from an absent one.
fn map<'a, T>(
    entries: &'a BTreeMap<String, T>,
    mut value: impl FnMut(&'a str, &'a T) -> Value,
) -> Option<Value> {
    let entries: Map<_, _> =
        entries.iter().map(|(key, it)| (key.clone(), value(key, it))).collect();
    (!entries.is_empty()).then_some(entries.into())
}

fn list(items: Vec<Value>) -> Option<Value> {
    (!items.is_empty()).then_some(items.into())
}
