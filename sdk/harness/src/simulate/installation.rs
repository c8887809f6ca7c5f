//! What a cluster has before any XR, and how an XR is put into it.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use serde_json::Value;

use super::{Cluster, Definitions, Redactor, Simulation, StandIn};
use crate::object::{ObjectId, RESOURCE_KEY, annotation, controller, is_secret, set, text};
use crate::world::{Id, Surroundings, World, uid};
use crate::xrd::Layout;
use crate::{claim, engine, load, render};

/// Any number of simulations can start from one, at little cost each.
pub(crate) struct Installation {
    pub definitions: Arc<Definitions>,
    pub schemas: Arc<Schemas>,
    pub surroundings: Surroundings,
    pub redactor: Redactor,
    pub stand_ins: Vec<StandIn>,
}

impl Installation {
    /// `input` is an XR or a claim, and `observed` is what exists of its resources.
    pub fn start(&self, input: Value, mut observed: Vec<Value>) -> Result<Simulation, Diagnostic> {
        observed.retain(|object| Id::of(object) != Id::of(&input));
        let (mut xr, claim) = self.composite(input, &observed)?;
        self.definitions.composition.check(&xr)?;
        let observed = load::observed(observed, &mut xr);
        if uid(&xr).is_empty() {
            let uid = engine::generated_uid(&xr);
            set(&mut xr, &["metadata", "uid"], uid);
        }
        if !observed.is_empty() {
            let references = references(&observed, &xr)?;
            Layout::of(self.definitions.xrd.as_ref()).set(&mut xr, "resourceRefs", references);
        }

        let mut world = World::new(&self.surroundings, Arc::clone(&self.schemas));
        let mut redactor = self.redactor.clone();
        let (root, claim_id) = (Id::of(&xr), claim.as_ref().map(Id::of));
        for object in observed.into_iter().chain([xr]).chain(claim) {
            redactor.learn_from(&object);
            world.load(object);
        }
        let mut cluster =
            Cluster::new(world, Arc::clone(&self.definitions), root, claim_id, redactor);
        self.stand_ins.iter().for_each(|stand_in| cluster.add_stand_in(stand_in.clone()));
        Ok(Simulation::new(cluster))
    }

    /// The XR with its defaults, and its claim if `input` is one.
    pub fn composite(
        &self,
        mut input: Value,
        observed: &[Value],
    ) -> Result<(Value, Option<Value>), Diagnostic> {
        let Some(xrd) = &self.definitions.xrd else { return Ok((input, None)) };
        xrd.apply_defaults(&mut input);
        if !xrd.defines_claim(&input) {
            xrd.check(&input)?;
            return Ok((input, None));
        }
        if text(&input, "/metadata/namespace").is_empty() {
            set(&mut input, &["metadata", "namespace"], "default");
        }
        let reference = ObjectId::of(&input).to_reference();
        let bound =
            observed.iter().find(|xr| xrd.defines(xr) && xr["spec"]["claimRef"] == reference);
        let mut xr = claim::to_composite(&input, xrd, bound);
        xrd.apply_defaults(&mut xr);
        Ok((xr, Some(input)))
    }
}

/// References to those of `observed` that are the XR's own resources, and not those of a nested
/// XR or a connection Secret.
fn references(observed: &[Value], xr: &Value) -> Result<Value, Diagnostic> {
    let named: BTreeSet<_> =
        observed.iter().map(|each| (text(each, "/kind"), text(each, "/metadata/name"))).collect();
    let is_below = |object: &Value| {
        let owner = controller(object).filter(|owner| owner["uid"] != uid(xr));
        let is_connection_secret = is_secret(object) && annotation(object, RESOURCE_KEY).is_empty();
        is_connection_secret
            || owner
                .is_some_and(|owner| named.contains(&(text(owner, "/kind"), text(owner, "/name"))))
    };
    observed
        .iter()
        .filter(|object| !is_below(object))
        .map(|object| render::reference(object, xr))
        .collect()
}
