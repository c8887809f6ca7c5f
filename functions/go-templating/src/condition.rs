//! A status condition, with the Go types that `getResourceCondition` gives it.

use crossfn_kube::go::{self, Data};

use crate::template::{Arguments, Format, Object, Result, Text, Time, Value};

pub struct Condition {
    pub kind: Text,
    pub status: Text,
    pub reason: Text,
    pub message: Text,
    last_transition_time: TransitionTime,
    observed_generation: i64,
}

impl Condition {
    /// The first condition of a type in a resource or in its `{resource: …}` wrapper. Its status
    /// is `Unknown` if there is none, or if any condition is malformed.
    pub fn find(kind: Text, resource: &Value) -> Self {
        let statuses =
            [resource.get("resource").and_then(|it| it.get("status")), resource.get("status")];
        let conditions =
            statuses.into_iter().flatten().find_map(|status| match status.get("conditions") {
                None | Some(Value::Nil) => {
                    matches!(status, Value::Map(_) | Value::Nil).then(Vec::new)
                }
                Some(list) => list.items()?.iter().map(|entry| Self::read(entry).ok()).collect(),
            });
        conditions.into_iter().flatten().find(|condition| condition.kind == kind).unwrap_or(Self {
            kind,
            status: "Unknown".into(),
            reason: Text::default(),
            message: Text::default(),
            last_transition_time: TransitionTime(Time::zero()),
            observed_generation: 0,
        })
    }

    /// Reads an entry of `conditions`, in which what is absent or null is empty. The error says
    /// what is malformed.
    pub fn read(entry: &Value) -> Result<Self, String> {
        if !matches!(entry, Value::Map(_) | Value::Nil) {
            return Err("a condition must be an object".into());
        }
        let field =
            |name: &str| entry.get(name).filter(|value| !value.is_nil()).map(|value| value.plain());
        let text = |name| match field(name) {
            None => Ok(Text::default()),
            Some(Value::String(text)) => Ok(text),
            Some(_) => Err(format!("{name} must be a string")),
        };
        let time = match field("lastTransitionTime") {
            None => Some(Time::zero()),
            Some(Value::String(text)) => Time::from_rfc3339(&text.to_str()),
            Some(other) => other.downcast().cloned(),
        };
        let generation = match field("observedGeneration") {
            None => Some(0),
            Some(Value::Float(number)) => go::whole(number),
            Some(other) => other.as_integer().and_then(|number| number.try_into().ok()),
        };
        Ok(Self {
            kind: text("type")?,
            status: text("status")?,
            reason: text("reason")?,
            message: text("message")?,
            last_transition_time: TransitionTime(
                time.ok_or("lastTransitionTime must be an RFC 3339 time")?.in_utc(),
            ),
            observed_generation: generation.ok_or("observedGeneration must be an integer")?,
        })
    }
}

impl Object for Condition {
    fn type_name(&self) -> &'static str {
        "v1.Condition"
    }

    fn data(&self, format: Format) -> Data<'static> {
        let text = |text: &Text| go::Value::new("string", Data::String(text.to_vec().into()));
        let time = go::Value::new("v1.Time", self.last_transition_time.data(format));
        let fields = [
            (["Type", "type", "type"], text(&self.kind), true),
            (["Status", "status", "status"], text(&self.status), true),
            (["LastTransitionTime", "lastTransitionTime", "lasttransitiontime"], time, true),
            (["Reason", "reason", "reason"], text(&self.reason), true),
            (["Message", "message", "message"], text(&self.message), !self.message.is_empty()),
            (
                ["ObservedGeneration", "observedGeneration", "observedgeneration"],
                self.observed_generation.into(),
                self.observed_generation != 0,
            ),
        ];
        let fields =
            fields.into_iter().filter_map(|([go, json, yaml], value, in_json)| match format {
                Format::Text => Some((go, value)),
                Format::Json => in_json.then_some((json, value)),
                Format::Yaml => Some((yaml, value)),
            });
        Data::Struct(fields.collect())
    }

    fn member(&self, name: &str, _: &mut Arguments) -> Result<Option<Value>> {
        Ok(Some(match name {
            "Type" => NamedString("v1.ConditionType", self.kind.clone()).into(),
            "Status" => NamedString("v1.ConditionStatus", self.status.clone()).into(),
            "Reason" => NamedString("v1.ConditionReason", self.reason.clone()).into(),
            "Message" => self.message.clone().into(),
            "LastTransitionTime" => self.last_transition_time.clone().into(),
            "ObservedGeneration" => Value::Int64(self.observed_generation),
            _ => return Ok(None),
        }))
    }
}

/// A string with a type of its own. It compares and prints as a string, but `lower` refuses it.
struct NamedString(&'static str, Text);

impl Object for NamedString {
    fn type_name(&self) -> &'static str {
        self.0
    }

    fn data(&self, _: Format) -> Data<'static> {
        Data::String(self.1.to_vec().into())
    }

    fn underlying(&self) -> Option<Value> {
        Some(self.1.clone().into())
    }
}

/// Kubernetes' wrapper around a time, which has that time's methods.
#[derive(Clone)]
struct TransitionTime(Time);

impl Object for TransitionTime {
    fn type_name(&self) -> &'static str {
        "v1.Time"
    }

    fn data(&self, format: Format) -> Data<'static> {
        let text = |layout| Data::String(self.0.format(layout).into_bytes().into());
        match format {
            Format::Text => self.0.data(format),
            Format::Json if self.0.is_zero() => Data::Nil,
            Format::Json => text("2006-01-02T15:04:05Z07:00"),
            Format::Yaml => text("2006-01-02T15:04:05.999999999Z07:00"),
        }
    }

    fn member(&self, name: &str, arguments: &mut Arguments) -> Result<Option<Value>> {
        match name {
            "Time" => Ok(Some(self.0.clone().into())),
            _ => self.0.member(name, arguments),
        }
    }
}
