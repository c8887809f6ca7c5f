//! An object that patches write to: a composed resource, the desired XR or the environment.

use crossfn::{DataError, FieldPath, Resource, Result, bail};
use crossfn_kube::go::Numbers;
use serde_json::{Map, Value};

use crate::merge::Policy;

#[derive(Clone)]
pub struct Document {
    value: Value,
    /// The Go type of its whole numbers upstream, which shows in formats and in merges: `float64`
    /// as received, and `int64` in a base or once any patch has written to the object.
    numbers: Numbers,
}

impl Document {
    /// An object from the request.
    pub fn received(object: Map<String, Value>) -> Self {
        Self { value: object.into(), numbers: Numbers::Float64 }
    }

    /// A resource's `base`.
    pub fn base(object: Map<String, Value>) -> Result<Self> {
        let base = Self { value: object.into(), numbers: Numbers::WholeAsInt64 };
        base.check_type()?;
        Ok(base)
    }

    pub fn numbers(&self) -> Numbers {
        self.numbers
    }

    pub fn get(&self, path: &FieldPath) -> Result<&Value, DataError> {
        path.field(&self.value)
    }

    pub fn expand(&self, path: &FieldPath) -> Result<Vec<FieldPath>, DataError> {
        path.expand(&self.value)
    }

    /// A top-level string.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.value[key].as_str()
    }

    /// Takes the name and namespace of the resource that exists, or its lack of them.
    pub fn identify_as(&mut self, observed: &Resource) {
        for (key, value) in [("name", observed.name()), ("namespace", observed.namespace())] {
            let value = value.filter(|value| !value.is_empty());
            if value.is_some() && self.value.get("metadata").is_none() {
                self.value["metadata"] = Map::new().into();
            }
            if let Some(Value::Object(metadata)) = self.value.get_mut("metadata") {
                match value {
                    Some(value) => metadata.insert(key.into(), value.into()),
                    None => metadata.remove(key),
                };
            }
        }
    }

    /// Writes `value`, whose whole numbers have the Go type `numbers`.
    pub fn write(
        &mut self,
        path: &FieldPath,
        mut value: Value,
        numbers: Numbers,
        policy: Option<Policy>,
    ) -> Result {
        if let Some(policy) = policy {
            match self.get(path) {
                Ok(old) => value = policy.merge(old, value, numbers == self.numbers)?,
                Err(error) if error.is_not_found() => {}
                Err(error) => return Err(error.into()),
            }
        }
        path.set(&mut self.value, value)?;
        self.numbers = Numbers::WholeAsInt64;
        self.check_type()
    }

    /// The object as it is sent, where every number is a double.
    pub fn into_value(mut self) -> Value {
        round_large_integers(&mut self.value);
        self.value
    }

    fn check_type(&self) -> Result {
        if self.text("kind").is_none_or(str::is_empty) {
            bail!("the object has no kind");
        }
        if self.text("apiVersion").is_some_and(|version| version.matches('/').count() > 1) {
            bail!("the object's apiVersion has more than one slash");
        }
        Ok(())
    }
}

/// The SDK refuses to round an integer past 2^53 unasked.
fn round_large_integers(value: &mut Value) {
    match value {
        Value::Number(number) => {
            if let Some(large) = number.as_i64().filter(|n| n.unsigned_abs() >= 1 << 53) {
                *value = (large as f64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(round_large_integers),
        Value::Object(fields) => fields.values_mut().for_each(round_large_integers),
        _ => {}
    }
}
