//! Merges the wanted tags into those that a resource has.

use std::collections::BTreeMap;

use crossfn::prelude::*;

use crate::cloud::Limits;
use crate::input::{Input, OnInvalid};
use crate::place::{Place, Shape};
use crate::source::Wanted;

pub struct Tagger<'a> {
    pub input: &'a Input,
    pub tags: BTreeMap<String, Wanted>,
}

impl Tagger<'_> {
    /// The resource's new tags, `None` if they are right already, or all that is wrong with them.
    pub fn tagged(&self, desired: &Resource, place: &Place) -> Result<Option<Value>, Vec<String>> {
        let before: Option<Value> = desired.get(&place.path).map_err(|it| vec![it.to_string()])?;
        let mut tags = Tags::new(before.clone(), &place.shape).ok_or_else(|| {
            vec![format!("{} does not hold tags of the expected form", place.path)]
        })?;
        let limits = place.cloud.limits(desired);
        let mut problems = self.add(&mut tags, &limits);

        let entries = tags.entries();
        for key in &self.input.required {
            let is_set = |(found, value): &(&str, &Value)| {
                limits.is_same_key(found, &limits.key(key)) && has_text(value)
            };
            // An invalid tag is reported as such, and not as missing too.
            if !entries.iter().any(is_set)
                && self.tags.get(key).is_none_or(|it| it.value.is_empty())
            {
                problems.push(format!("the required tag {key:?} has no value"));
            }
        }
        if entries.len() > limits.count {
            problems.push(format!(
                "it has {} tags, and its cloud takes {}",
                entries.len(),
                limits.count
            ));
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let is_changed = !entries.is_empty() && before.as_ref() != Some(&tags.value);
        Ok(is_changed.then_some(tags.value))
    }

    fn add(&self, tags: &mut Tags<'_>, limits: &Limits) -> Vec<String> {
        let (mut problems, mut added) = (Vec::new(), Vec::<(&String, String)>::new());
        for (written, wanted) in &self.tags {
            let (key, value) = (limits.key(written), limits.value(&wanted.value));
            if let Some((other, _)) = added.iter().find(|(_, it)| limits.is_same_key(it, &key)) {
                problems
                    .push(format!("the tags {other:?} and {written:?} are one tag in its cloud"));
                continue;
            }
            added.push((written, key.clone()));

            let entries = tags.entries();
            let existing = entries.iter().find(|(found, _)| limits.is_same_key(found, &key));
            if !wanted.overwrites && existing.is_some_and(|(_, value)| has_text(value)) {
                continue;
            }
            let is_valid = key == *written && value == wanted.value && !key.is_empty();
            if !is_valid && (key.is_empty() || self.input.on_invalid != Some(OnInvalid::Normalize))
            {
                problems.push(format!(
                    "the tag {written:?} is not valid: {} (change it, or set onInvalid: Normalize)",
                    limits.rule()
                ));
                continue;
            }
            let key = existing.map_or(key, |(found, _)| (*found).to_owned());
            tags.set(&key, value);
        }
        problems
    }
}

fn has_text(value: &Value) -> bool {
    !value.is_null() && value != ""
}

/// Tags as a resource has them. Items of a list keep their order and their other fields.
struct Tags<'a> {
    value: Value,
    shape: &'a Shape,
}

impl<'a> Tags<'a> {
    fn new(value: Option<Value>, shape: &'a Shape) -> Option<Self> {
        let value = match (shape, value) {
            (Shape::Map, None) => json!({}),
            (Shape::List(_), None) => json!([]),
            (Shape::Map, Some(map @ Value::Object(_))) => map,
            (Shape::List(fields), Some(Value::Array(items))) => {
                items.iter().all(|item| item[&fields.key].is_string()).then_some(items)?.into()
            }
            _ => return None,
        };
        Some(Self { value, shape })
    }

    fn entries(&self) -> Vec<(&str, &Value)> {
        match (&self.value, self.shape) {
            (Value::Object(map), _) => {
                map.iter().map(|(key, value)| (key.as_str(), value)).collect()
            }
            (Value::Array(items), Shape::List(fields)) => items
                .iter()
                .filter_map(|item| Some((item[&fields.key].as_str()?, &item[&fields.value])))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn set(&mut self, key: &str, value: String) {
        match (&mut self.value, self.shape) {
            (Value::Array(items), Shape::List(fields)) => {
                match items.iter_mut().find(|item| item[&fields.key] == key) {
                    Some(item) => item[&fields.value] = value.into(),
                    None => items.push(json!({&fields.key: key, &fields.value: value})),
                }
            }
            (map, _) => map[key] = value.into(),
        }
    }
}
