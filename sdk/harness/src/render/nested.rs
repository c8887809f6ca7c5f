//! Renders the XRs that an XR composes.

use std::collections::{BTreeMap, HashMap};

use crossfn_kube::Diagnostic;
use serde_json::Value;

use super::{Rendered, Run};
use crate::composition::{Composition, Library};
use crate::engine::{Outcome, Reconciled};
use crate::object::{ObjectId, controller, set};

/// How deep XRs may be nested, which also ends a Composition that composes its own kind.
const DEEPEST: usize = 16;

/// Observed resources that belong to nested XRs, by the XR directly below this one.
type Below = BTreeMap<ObjectId, Vec<Value>>;

/// Parts an XR's own observed resources from those of the nested XRs that `library` can render.
pub(super) fn split(observed: Vec<Value>, library: &Library) -> (Vec<Value>, Below) {
    let is_xr = |object: &&Value| library.compositions.iter().any(|each| each.composes(object));
    let xrs: HashMap<_, _> =
        observed.iter().filter(is_xr).map(|xr| (ObjectId::of(xr), xr)).collect();
    let parent = |object: &Value| {
        let mut id = ObjectId::referred_to(controller(object)?);
        let cluster_scoped = xrs.get(&id).copied();
        id.namespace = ObjectId::of(object).namespace;
        xrs.get(&id).copied().or(cluster_scoped)
    };
    let topmost =
        |object| std::iter::successors(parent(object), |xr| parent(xr)).take(DEEPEST).last();
    let owners: Vec<_> = observed.iter().map(|object| topmost(object).map(ObjectId::of)).collect();

    let (mut own, mut below) = (Vec::new(), Below::new());
    for (object, owner) in observed.into_iter().zip(owners) {
        match owner {
            Some(owner) => below.entry(owner).or_default().push(object),
            None => own.push(object),
        }
    }
    (own, below)
}

impl Run<'_> {
    pub(super) fn render_nested(
        &mut self,
        parent: &Reconciled,
        mut below: Below,
        depth: usize,
    ) -> Result<Vec<(String, Rendered)>, Diagnostic> {
        let Outcome::Composed(composed) = &parent.outcome else { return Ok(Vec::new()) };
        let library = &self.render.library;
        let mut nested = Vec::new();
        for (key, desired) in &composed.resources {
            let xrd = library.xrds.iter().find(|xrd| xrd.defines(&desired.object));
            let Some(composition) =
                Composition::select(&library.compositions, &desired.object, xrd)?
            else {
                continue;
            };
            let mut xr = desired.object.clone();
            if depth == DEEPEST {
                let message =
                    format!("XRs are nested more than {DEEPEST} deep at {}", ObjectId::of(&xr));
                return Err(
                    Diagnostic::new(message).with_hint("look for an XR that composes itself")
                );
            }
            if let Some(existing) = parent.observed.get(key) {
                for (path, value) in [
                    (&["metadata", "uid"][..], &existing["metadata"]["uid"]),
                    (&["status"][..], &existing["status"]),
                ] {
                    if !value.is_null() {
                        set(&mut xr, path, value.clone());
                    }
                }
            }
            if let Some(xrd) = xrd {
                xrd.apply_defaults(&mut xr);
            }
            let observed = below.remove(&ObjectId::of(&xr)).unwrap_or_default();
            let rendered = self.render(xr, composition, xrd, observed, depth + 1)?;
            nested.push((key.clone(), rendered));
        }
        Ok(nested)
    }
}
