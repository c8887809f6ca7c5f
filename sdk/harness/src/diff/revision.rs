//! Which XRs a new revision reaches.

use serde_json::Value;

use crate::composition::Composition;
use crate::object::{entries, label, text};
use crate::simulate::Definitions;
use crate::xrd::Layout;

const COMPOSITION_NAME_LABEL: &str = "crossplane.io/composition-name";

/// Says so if the XR is composed by neither `old` nor `new`.
pub(super) fn uses_another(xr: &Value, old: &Definitions, new: &Composition) -> Option<String> {
    let selector = field(xr, "compositionSelector");
    let names = [
        text(of_xrd(old, "enforcedCompositionRef"), "/name"),
        text(field(xr, "compositionRef"), "/name"),
        if selector.is_null() { text(of_xrd(old, "defaultCompositionRef"), "/name") } else { "" },
    ];
    match names.into_iter().find(|name| !name.is_empty()) {
        Some(name) if name == old.composition.name || name == new.name => None,
        Some(name) => Some(format!("it uses the Composition {name}")),
        None => unmatched(selector, &old.composition)
            .map(|label| format!("it selects a Composition with {label}")),
    }
}

/// Says so if the XR stays at the revision that it has.
pub(super) fn stays(xr: &Value, new: &Definitions) -> Option<String> {
    let setting = |own, default| {
        Some(field(xr, own)).filter(|value| !value.is_null()).unwrap_or(of_xrd(new, default))
    };
    if setting("compositionUpdatePolicy", "defaultCompositionUpdatePolicy") == "Manual" {
        return Some("its update policy is Manual".to_owned());
    }
    let selector = setting("compositionRevisionSelector", "defaultCompositionRevisionSelector");
    unmatched(selector, &new.composition).map(|label| format!("it selects revisions with {label}"))
}

/// A label that the selector asks for and that a revision of the Composition lacks.
fn unmatched(selector: &Value, composition: &Composition) -> Option<String> {
    let actual = |key: &str| {
        if key == COMPOSITION_NAME_LABEL {
            &composition.name
        } else {
            label(&composition.object, key)
        }
    };
    let (key, value) =
        entries(&selector["matchLabels"]).find(|(key, value)| *value != actual(key))?;
    Some(format!("{key}={}", value.as_str().unwrap_or_default()))
}

/// One of Crossplane's fields, in whichever layout the XR has.
fn field<'a>(xr: &'a Value, name: &str) -> &'a Value {
    let layout = if xr["spec"]["crossplane"].is_object() { Layout::Modern } else { Layout::Legacy };
    layout.field(xr, name)
}

fn of_xrd<'a>(definitions: &'a Definitions, name: &str) -> &'a Value {
    definitions.xrd.as_ref().map_or(&Value::Null, |xrd| &xrd.object["spec"][name])
}
