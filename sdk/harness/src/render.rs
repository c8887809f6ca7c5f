//! One reconcile against files, with the checks and the output of `crossplane render`.

mod check;
mod errors;
mod explain;
mod nested;
mod operation;
mod output;
mod store;
mod warnings;

use std::time::Duration;

use crossfn_kube::Diagnostic;
use serde_json::{Map, Value};

pub use self::check::SchemaFindings;
pub use self::errors::offer_explain;
pub use self::operation::{OperationRender, RenderedOperation};
pub use self::output::Include;
use self::store::MemoryStore;
pub use self::store::SchemaFiles;
use crate::composition::{Composition, Library};
use crate::engine::{self, Engine, Outcome, Reconciled};
use crate::functions::Functions;
use crate::object::{ObjectId, controller, set, text};
use crate::redact::Secrets;
use crate::xrd::{Layout, Xrd};
use crate::{claim, load};

/// The time of every condition, so that the same input gives the same output.
const NOW: &str = "2024-01-01T00:00:00Z";

/// What every pipeline of a render runs against.
#[derive(Clone)]
pub struct Surroundings {
    /// What selectors can find, credentials included. Of two with one identity the later counts.
    pub objects: Vec<Value>,
    /// What answers schema requirements.
    pub schemas: SchemaFiles,
    /// The context of the first step.
    pub context: Map<String, Value>,
    /// How long all calls of functions may take together.
    pub timeout: Duration,
}

impl Default for Surroundings {
    fn default() -> Self {
        let timeout = Duration::from_secs(60);
        Self { objects: Vec::new(), schemas: SchemaFiles::default(), context: Map::new(), timeout }
    }
}

/// The inputs of a render.
#[derive(Clone)]
pub struct Render {
    /// The XR, or a claim that `xrd` defines.
    pub xr: Value,
    /// Its Composition.
    pub composition: Composition,
    /// Its definition, for defaults and the layout.
    pub xrd: Option<Xrd>,
    /// The composed resources that exist.
    pub observed: Vec<Value>,
    /// What renders the XRs that it composes.
    pub library: Library,
    /// Everything else.
    pub surroundings: Surroundings,
}

/// The result of a render.
pub struct Rendered {
    /// The XR that was rendered, with its defaults.
    pub input: Value,
    /// What the reconcile saw and would write.
    pub reconciled: Reconciled,
    /// The XRs among the composed resources that were rendered in turn, by key.
    pub nested: Vec<(String, Rendered)>,
    /// What a cluster would do that the output does not show.
    pub warnings: Vec<String>,
    layout: Layout,
    context: Map<String, Value>,
    secrets: Secrets,
}

impl Render {
    /// A render with nothing observed and nothing else in existence.
    pub fn new(xr: Value, composition: Composition) -> Self {
        let (library, surroundings) = Default::default();
        Self { xr, composition, xrd: None, observed: Vec::new(), library, surroundings }
    }

    /// Renders. A pipeline that fails is no error here, so that it can be explained: see `check`.
    pub fn attempt(&self, functions: &Functions) -> Result<Rendered, Diagnostic> {
        self.composition.require_mode()?;
        let mut xr = self.composite();
        self.composition.check(&xr)?;
        if let Some(xrd) = &self.xrd {
            xrd.check(&xr)?;
            xrd.apply_defaults(&mut xr);
        }
        let mut observed = self.observed.clone();
        observed.retain(|object| ObjectId::of(object) != ObjectId::of(&self.xr));
        let mut run = Run { render: self, functions, time_left: self.surroundings.timeout };
        run.render(xr, &self.composition, self.xrd.as_ref(), observed, 0)
    }

    /// The XR itself, or the one that Crossplane keeps for the claim.
    fn composite(&self) -> Value {
        let Some(xrd) = self.xrd.as_ref().filter(|xrd| xrd.defines_claim(&self.xr)) else {
            return self.xr.clone();
        };
        let mut claim = self.xr.clone();
        xrd.apply_defaults(&mut claim);
        let new = claim::to_composite(&claim, xrd, None);
        let is_bound =
            |xr: &&Value| xrd.defines(xr) && xr["spec"]["claimRef"] == new["spec"]["claimRef"];
        claim::to_composite(&claim, xrd, self.observed.iter().find(is_bound))
    }
}

/// A render under way.
struct Run<'a> {
    render: &'a Render,
    functions: &'a Functions,
    time_left: Duration,
}

impl Run<'_> {
    fn render(
        &mut self,
        input: Value,
        composition: &Composition,
        xrd: Option<&Xrd>,
        observed: Vec<Value>,
        depth: usize,
    ) -> Result<Rendered, Diagnostic> {
        let (surroundings, layout) = (&self.render.surroundings, Layout::of(xrd));
        let mut xr = input.clone();
        let observed = load::observed(observed, &mut xr);
        let (observed, below) = nested::split(observed, &self.render.library);
        if text(&xr, "/metadata/uid").is_empty() {
            let uid = engine::generated_uid(&xr);
            set(&mut xr, &["metadata", "uid"], uid);
        }
        set(&mut xr, &["metadata", "resourceVersion"], "999");
        if !observed.is_empty() {
            let references = observed.iter().map(|object| reference(object, &xr));
            let references = references.collect::<Result<_, _>>()?;
            layout.set(&mut xr, "resourceRefs", references);
        }

        let objects = [&xr].into_iter().chain(&observed).chain(&surroundings.objects);
        let store = MemoryStore::new(objects, &surroundings.schemas);
        let engine = Engine {
            composition,
            xrd,
            functions: self.functions,
            store: &store,
            context: &surroundings.context,
            now: NOW,
            timeout: self.time_left,
        };
        let id = ObjectId::of(&xr);
        let copy = surroundings.objects.iter().rfind(|object| ObjectId::of(object) == id);
        let mut reconciled = engine.reconcile(copy.unwrap_or(&xr).clone());
        if let Outcome::Failed(failure) = &mut reconciled.outcome {
            errors::hide_secrets(&mut failure.error, &store, &reconciled.steps);
        }
        let mut warnings = warnings::of_observed(&observed);
        warnings.extend(warnings::of_composite(&reconciled, layout, &store));
        warnings.extend(copy.map(|_| {
            format!("{id} is among the required resources too, and that copy is the one rendered")
        }));
        let spent = reconciled.steps.iter().flat_map(|step| &step.calls).map(|call| call.elapsed);
        self.time_left = self.time_left.saturating_sub(spent.sum());

        Ok(Rendered {
            input,
            nested: self.render_nested(&reconciled, below, depth)?,
            warnings,
            reconciled,
            layout,
            context: surroundings.context.clone(),
            secrets: store.secrets(),
        })
    }
}

/// The XR's reference to an observed resource, which must be one that it could have composed.
pub(crate) fn reference(object: &Value, xr: &Value) -> Result<Value, Diagnostic> {
    let mut id = ObjectId::of(object);
    if let Some(owner) = controller(object).filter(|owner| owner["uid"] != xr["metadata"]["uid"]) {
        let hint = if load::is_owner(owner, &ObjectId::of(xr)) {
            format!("its owner's uid must be the XR's, {}", xr["metadata"]["uid"])
        } else {
            "remove it or its ownerReferences; if a nested XR controls it, pass --compositions"
                .into()
        };
        let owner = ObjectId::referred_to(owner);
        let message =
            format!("observed resource {id} is controlled by {owner}, which is not this XR");
        return Err(Diagnostic::new(message).with_hint(hint));
    }
    match text(xr, "/metadata/namespace") {
        "" => {}
        namespace if namespace == id.namespace => id.namespace.clear(),
        namespace => {
            return Err(Diagnostic::new(format!(
                "observed resource {id} is not in the XR's namespace"
            ))
            .with_hint(format!("give it `namespace: {namespace}`")));
        }
    }
    Ok(id.to_reference())
}

impl Rendered {
    /// The error of the first pipeline that failed, if one did.
    pub fn check(&self) -> Result<(), Diagnostic> {
        if let Outcome::Failed(failure) = &self.reconciled.outcome {
            return Err(failure.error.clone());
        }
        self.nested.iter().try_for_each(|(key, nested)| {
            nested.check().map_err(|error| error.context(format_args!("nested XR {key:?}")))
        })
    }

    /// For each step, its time, its sizes and what it changed, with secrets redacted.
    pub fn explain(&self) -> String {
        let mut text = explain::steps(&self.reconciled.steps, &self.context, &self.secrets);
        for (key, nested) in &self.nested {
            text += &format!("nested XR {key:?}, {}\n", ObjectId::of(&nested.input));
            text.extend(nested.explain().lines().map(|line| format!("  {line}\n")));
        }
        text
    }

    /// The warnings of this XR and of those nested in it.
    pub fn all_warnings(&self) -> Vec<String> {
        let nested = self.nested.iter().flat_map(|(key, nested)| {
            nested.all_warnings().into_iter().map(move |text| format!("nested XR {key:?}: {text}"))
        });
        self.warnings.iter().cloned().chain(nested).collect()
    }
}
