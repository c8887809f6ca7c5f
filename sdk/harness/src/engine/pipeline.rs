//! Runs the steps of a pipeline, each until its requirements settle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use crossfn::internal::pb;
use crossfn_kube::Diagnostic;
use crossfn_kube::go::strconv::quote;
use crossfn_kube::trace::{Fact, Place, Trace};
use crossfn_kube::yaml::Document;
use prost::Message;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::store::{missing_secret_hint, secret_data};
use super::upstream::Sent;
use super::{Selectors, Store, encode, hex, requirements};
use crate::functions::Functions;
use crate::object::ObjectId;
use crate::object::conditions::Condition;
use crate::project::Step;

/// How often Crossplane calls a step before it gives up on its requirements.
const MOST_CALLS: usize = 6;

/// The most bytes that Crossplane takes in a response.
pub const LARGEST_RESPONSE: usize = 4 << 20;

const CAPABILITIES: [pb::Capability; 5] = [
    pb::Capability::Capabilities,
    pb::Capability::RequiredResources,
    pb::Capability::Credentials,
    pb::Capability::Conditions,
    pb::Capability::RequiredSchemas,
];

/// A Kubernetes event that the reconcile records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Whether it is a `Warning` and not `Normal`.
    pub warning: bool,
    /// One word for what happened.
    pub reason: String,
    /// What happened.
    pub message: String,
    /// The step whose result this is, if it is one.
    pub step: Option<String>,
    /// Whether the claim gets it too.
    pub to_claim: bool,
}

impl Event {
    pub(super) fn normal(reason: &str, message: impl Into<String>) -> Self {
        let (reason, message) = (reason.into(), message.into());
        Self { warning: false, reason, message, step: None, to_claim: false }
    }

    pub(crate) fn warning(reason: &str, message: impl Into<String>) -> Self {
        Self { warning: true, ..Self::normal(reason, message) }
    }
}

/// Why a reconcile applied nothing.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The cause.
    pub error: Diagnostic,
    /// Whether a function said so, with a fatal result.
    pub fatal_result: bool,
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self { error, fatal_result: false }
    }
}

/// One call of a function.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// How long it took.
    pub elapsed: Duration,
    /// The size of the request.
    pub request_bytes: usize,
    /// The size of the response.
    pub response_bytes: usize,
}

/// What one step was asked and what it last answered.
#[derive(Clone, Default)]
pub struct StepTrace {
    /// The step's name.
    pub step: String,
    /// Its function's name.
    pub function: String,
    /// Whether its function cannot run on this machine, which says nothing about a cluster.
    pub could_not_start: bool,
    /// Each call that was answered.
    pub calls: Vec<Call>,
    /// What a ready-made function read and wrote in the last of them.
    pub trace: Option<Arc<Trace>>,
    /// Whether it gave a last response, which the fields from `desired` on come from.
    pub finished: bool,
    /// The objects that its selectors found.
    pub found: Vec<ObjectId>,
    /// Its selectors that found nothing, by the requirement's name.
    pub unmatched: BTreeMap<String, pb::ResourceSelector>,
    /// The selectors of its last response, by the requirement's name.
    pub asked: BTreeMap<String, pb::ResourceSelector>,
    /// The `apiVersion` and kind of each schema that it asked for.
    pub schemas: Vec<(String, String)>,
    /// The messages of its results and conditions.
    pub messages: Vec<String>,
    /// The desired state that it returned.
    pub desired: Option<pb::State>,
    /// The context that it returned.
    pub context: Option<Bytes>,
    /// The conditions that it returned.
    pub conditions: Vec<Condition>,
    /// The types of those conditions that are for the claim too.
    pub claim_conditions: Vec<String>,
    /// Its output, which only an Operation keeps.
    pub output: Option<Bytes>,
}

/// A pipeline and what it runs against.
pub struct Pipeline<'a> {
    /// The steps.
    pub steps: &'a [Step],
    /// Their functions.
    pub functions: &'a Functions,
    /// Where credentials and requirements are looked up.
    pub store: &'a dyn Store,
    /// The context of the first step.
    pub context: &'a Map<String, Value>,
    /// What to fetch before each step's first call, as Crossplane remembers it.
    pub remembered: &'a Selectors,
    /// How long all calls may take together.
    pub timeout: Duration,
}

impl Pipeline<'_> {
    /// Runs every step. The last of `traces` then holds the desired state.
    pub(super) fn run(
        &self,
        observed: Option<&pb::State>,
        traces: &mut Vec<StepTrace>,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        let mut desired = Some(pb::State::default());
        let mut context = Some(encode(&self.context.clone().into())?);
        let mut time_left = self.timeout;
        let earlier_events = events.len();
        for step in self.steps {
            let request = pb::RunFunctionRequest {
                observed: observed.cloned(),
                desired,
                context,
                ..Default::default()
            };
            let (name, function) = (step.name.clone(), step.function.clone());
            let mut trace = StepTrace { step: name, function, ..Default::default() };
            let response = self.run_step(step, request, &mut time_left, &mut trace);
            let results = response.map(|response| trace.finish(response));
            (desired, context) = (trace.desired.clone(), trace.context.clone());
            let unmatched = trace.unmatched.values().next().map(|selector| selector.kind.clone());
            traces.push(trace);
            let results = results.map_err(|error| {
                events.truncate(earlier_events);
                error.context(format_args!("cannot run pipeline step {:?}", step.name))
            })?;
            for result in results {
                events.push(self.to_event(step, result, unmatched.as_deref())?);
            }
        }
        Ok(())
    }

    /// Counts what the steps reached, which are `written` in `document`, if coverage is gathered.
    pub(crate) fn cover(&self, document: &Document, written: &[Step], ran: &[StepTrace]) {
        for (step, ran) in written.iter().zip(ran) {
            ran.trace.iter().for_each(|trace| self.functions.cover(document, step, trace));
        }
    }

    fn run_step(
        &self,
        step: &Step,
        mut first: pb::RunFunctionRequest,
        time_left: &mut Duration,
        trace: &mut StepTrace,
    ) -> Result<pb::RunFunctionResponse, Diagnostic> {
        first.input = step.input.as_ref().map(encode).transpose()?;
        for (name, secret) in &step.credentials {
            first.credentials.insert(name.clone(), self.credentials(name, secret)?);
        }
        if let Some(resources) = self.remembered.get(&step.name).cloned() {
            // These may answer an older selector, so they say nothing of what the step found.
            let seeds = pb::Requirements { resources, ..Default::default() };
            requirements::answer(&seeds, self.store, &mut first, &mut StepTrace::default())?;
        }
        requirements::answer(&step.bootstrap, self.store, &mut first, trace)?;
        let tag = hex(&Sha256::digest(first.encode_to_vec()));
        first.meta =
            Some(pb::RequestMeta { tag, capabilities: CAPABILITIES.map(i32::from).into() });

        let function = self.functions.start_for(&step.function, &first, self.timeout);
        trace.could_not_start = function.is_err();
        let mut function = function?;
        let mut standing_in = self.functions.stands_in(&step.function);
        let mut request = first.clone();
        let mut asked = None;
        loop {
            let sent = Sent::new(&request, standing_in)?;
            let (encoded, started) = (Bytes::from(sent.request.encode_to_vec()), Instant::now());
            let request_bytes = encoded.len();
            let (answer, reported) = function.call(encoded, *time_left)?;
            if reported.as_ref().is_some_and(|it| it.needs_image)
                && let Some(image) = self.functions.start_upstreams(&step.function)
            {
                trace.could_not_start = image.is_err();
                (function, standing_in) = (image?, None);
                continue;
            }
            trace.trace = reported.map(Arc::new);
            let elapsed = started.elapsed();
            *time_left = time_left.saturating_sub(elapsed);
            trace.calls.push(Call { elapsed, request_bytes, response_bytes: answer.len() });

            let mut response = pb::RunFunctionResponse::decode(answer).map_err(|error| {
                Diagnostic::new(format!("cannot decode the response: {error}"))
                    .with_hint("check that the server is a composition function")
            })?;
            sent.restore(&mut response)?;
            let fatal = response.results.iter().any(|r| r.severity() == pb::Severity::Fatal);
            if fatal || response.requirements == asked {
                return Ok(response);
            }
            if trace.calls.len() == MOST_CALLS {
                return Err(unsettled(asked.as_ref(), response.requirements.as_ref()));
            }
            asked = response.requirements.clone();
            request = pb::RunFunctionRequest { context: response.context.clone(), ..first.clone() };
            if let Some(asked) = &asked {
                requirements::answer(asked, self.store, &mut request, trace)?;
            }
            let had_its_answers = request.required_resources == first.required_resources
                && request.extra_resources == first.extra_resources
                && request.required_schemas == first.required_schemas;
            if trace.calls.len() == 1 && had_its_answers {
                return Ok(response);
            }
        }
    }

    fn credentials(&self, name: &str, id: &ObjectId) -> Result<pb::Credentials, Diagnostic> {
        let secret = self.store.get(id).ok_or_else(|| {
            Diagnostic::new(format!("cannot get credential {name:?}: {id} does not exist"))
                .with_hint(missing_secret_hint(self.store, id))
        })?;
        let data = pb::CredentialData { data: secret_data(&secret)? };
        Ok(pb::Credentials { source: Some(pb::credentials::Source::CredentialData(data)) })
    }

    /// `unmatched` is a kind that the step required in vain.
    fn to_event(
        &self,
        step: &Step,
        result: pb::Result,
        unmatched: Option<&str>,
    ) -> Result<Event, Failure> {
        let (name, text) = (quote(step.name.as_bytes()), &result.message);
        let message = match result.severity() {
            pb::Severity::Fatal => {
                let message = format!("pipeline step {name} returned a fatal result: {text}");
                let supply = |kind| {
                    format!("it requires a {kind} that is not among the required resources (-e)")
                };
                let hint = unmatched
                    .filter(|kind| text.contains(kind))
                    .map(supply)
                    .or_else(|| self.functions.version_note(&step.function))
                    .unwrap_or_else(|| "check the step's input, and what it reads".into());
                let error = Diagnostic::new(message).with_hint(hint);
                return Err(Failure { error, fatal_result: true });
            }
            pb::Severity::Normal | pb::Severity::Warning => {
                format!("Pipeline step {name}: {text}")
            }
            pb::Severity::Unspecified => format!(
                "Pipeline step {name} returned a result of unknown severity (assuming warning): {text}"
            ),
        };
        Ok(Event {
            warning: result.severity() != pb::Severity::Normal,
            reason: match result.reason() {
                "" => "ComposeResources".into(),
                reason => reason.into(),
            },
            message,
            step: Some(step.name.clone()),
            to_claim: result.target() == pb::Target::CompositeAndClaim,
        })
    }
}

impl StepTrace {
    /// The part of its input at which a ready-made function stopped with an error.
    pub(crate) fn failed_at(&self) -> Option<&Place> {
        let mut facts = self.trace.iter().flat_map(|trace| &trace.facts);
        facts.find(|(_, fact)| *fact == Fact::Failed).map(|(place, _)| place)
    }

    /// The environment in the context that it returned.
    pub(crate) fn environment(&self) -> Option<Value> {
        let mut context = super::decode(self.context.as_ref()).ok()?;
        context.get_mut(crossfn::ENVIRONMENT_KEY).map(Value::take)
    }

    /// Keeps what counts of the step's last response, and returns its results.
    fn finish(&mut self, response: pb::RunFunctionResponse) -> Vec<pb::Result> {
        for returned in &response.conditions {
            let status = match returned.status() {
                pb::Status::ConditionTrue => "True",
                pb::Status::ConditionFalse => "False",
                pb::Status::ConditionUnknown | pb::Status::ConditionUnspecified => "Unknown",
            };
            let condition = Condition::new(&returned.r#type, status, &returned.reason);
            if returned.target() == pb::Target::CompositeAndClaim && !condition.is_system() {
                self.claim_conditions.push(condition.kind.clone());
            }
            self.conditions.push(condition.with_message(returned.message()));
        }

        let asked = response.requirements.unwrap_or_default();
        self.asked = asked.extra_resources.into_iter().chain(asked.resources).collect();
        let of_results = response.results.iter().map(|result| &result.message);
        let of_conditions = self.conditions.iter().map(|condition| &condition.message);
        self.messages = of_results.chain(of_conditions).cloned().collect();
        self.finished = true;
        self.desired = response.desired;
        self.context = response.context;
        self.output = response.output;
        response.results
    }
}

fn unsettled(before: Option<&pb::Requirements>, after: Option<&pb::Requirements>) -> Diagnostic {
    Diagnostic::new(format!(
        "requirements did not stabilize in {MOST_CALLS} calls; the last two differ in:\n  {}",
        requirements::difference(before, after).join("\n  ")
    ))
    .with_hint("a step ends once its function asks for the same things twice in a row")
}
