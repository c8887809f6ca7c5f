//! JSON data as functions meet it: lazy objects, field paths, merging and secrets.

mod error;
mod object;
mod path;
mod secret;
mod walk;

use serde::{Serialize, Serializer};
use serde_json::Value;

pub use self::error::DataError;
pub(crate) use self::error::Kind;
pub use self::object::Object;
pub use self::path::{FieldPath, Segment, ToPath};
pub use self::secret::{Secret, Secrets};

/// Sends a value exactly as it is.
///
/// Without this, null fields are left out, a composed resource is checked and loses its `status`,
/// and the XR's status loses its empty objects. Wrap a whole resource to turn all of that off, or
/// one field to send a null.
///
/// ```
/// # use crossfn::{Verbatim, prelude::*};
/// let function = Function::from_fn(|_, rsp| {
///     let map = rsp.compose("map", json!({"apiVersion": "v1", "kind": "ConfigMap", "data": null}))?;
///     rsp.set_field(&map, "immutable", Verbatim(Value::Null))
/// });
///
/// let sent: Value = function.call(&Request::builder().build()?).desired("map").unwrap().parse()?;
/// assert_eq!(sent, json!({"apiVersion": "v1", "kind": "ConfigMap", "immutable": null}));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verbatim<T>(pub T);

impl<T: Serialize> Serialize for Verbatim<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(crate::wire::VERBATIM, &self.0)
    }
}

/// Lays one value over another, as composing onto an earlier step's resource does.
///
/// Objects merge key by key. Anything else replaces, be it a list or a null.
pub fn merge(base: &mut Value, overlay: Value) {
    match (base, overlay) {
        (Value::Object(base), Value::Object(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, overlay) => *base = overlay,
    }
}
