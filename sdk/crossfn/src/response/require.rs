//! Asking Crossplane for other resources and for schemas.

use std::fmt;

use serde::de::DeserializeOwned;

use super::Response;
use crate::needs::{Source, Unmet};
use crate::wire::pb;
use crate::wire::pb::resource_selector::Match;
use crate::{DataError, Object, Resource};

const UNFINDABLE: &str = "which Crossplane v1 can find only by its labels";

/// Which resources to fetch: every one of a kind, unless narrowed.
#[derive(Clone, Debug)]
#[must_use]
pub struct Selector(pb::ResourceSelector);

impl Selector {
    /// Every resource of this kind.
    pub fn new(api_version: impl Into<String>, kind: impl Into<String>) -> Self {
        Self(pb::ResourceSelector {
            api_version: api_version.into(),
            kind: kind.into(),
            // Crossplane v1 refuses a selector with no match at all.
            r#match: Some(Match::MatchLabels(pb::MatchLabels::default())),
            namespace: None,
        })
    }

    /// Only the one of this name, in place of any labels. A namespaced kind needs its namespace too.
    ///
    /// Crossplane v1 finds namespaced resources only by their labels. There, reading one that was
    /// asked for by name is an unmet need.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.0.r#match = Some(Match::MatchName(name.into()));
        self
    }

    /// Only those with all these labels, in place of any name.
    pub fn labels(
        mut self,
        labels: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let labels = labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        self.0.r#match = Some(Match::MatchLabels(pb::MatchLabels { labels }));
        self
    }

    /// Only those in this namespace. The XR's own is never assumed.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.0.namespace = Some(namespace.into());
        self
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.kind)?;
        match &self.0.r#match {
            Some(Match::MatchName(name)) => write!(f, " {name:?}")?,
            Some(Match::MatchLabels(it)) if !it.labels.is_empty() => {
                write!(f, " with labels {:?}", it.labels)?
            }
            _ => {}
        }
        self.0.namespace.iter().try_for_each(|namespace| write!(f, " in namespace {namespace:?}"))
    }
}

/// The resources that a function asked for, which Crossplane may not have fetched yet.
///
/// `?` on a read is not fatal while the answer is outstanding: the function ends, and Crossplane
/// calls it again with the answer.
#[derive(Clone, Debug)]
pub struct Required {
    selector: Selector,
    found: Option<Vec<Resource>>,
    /// Its name, if this call has asked for something else under it too.
    reused_name: Option<String>,
    /// The answer is empty whether or not the resource exists.
    is_unfindable: bool,
}

impl Required {
    /// The only match. With several it is an error.
    ///
    /// With none it is an unmet need: inside [`Response::compose_with`] and its kin that one
    /// resource waits or is held, and anywhere else it is an error.
    pub fn one<T: DeserializeOwned>(&self) -> Result<T, DataError> {
        let what = format!("{}, which does not exist", self.selector);
        self.optional()?.ok_or_else(|| Unmet { what, source: Source::Other }.into())
    }

    /// The only match, if there is one. With several it is an error.
    pub fn optional<T: DeserializeOwned>(&self) -> Result<Option<T>, DataError> {
        match self.fetched()? {
            [] => Ok(None),
            [only] => only.parse().map(Some),
            many => {
                Err(DataError::new(format!("expected one {}, found {}", self.selector, many.len())))
            }
        }
    }

    /// Every match.
    pub fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>, DataError> {
        self.fetched()?.iter().map(|resource| resource.parse()).collect()
    }

    /// Every match, undecoded, or `None` if they are not fetched yet. This never waits.
    pub fn resources(&self) -> Option<&[Resource]> {
        self.found.as_deref()
    }

    fn fetched(&self) -> Result<&[Resource], DataError> {
        if let Some(name) = &self.reused_name {
            let message = format!("cannot require two things as {name:?}; give each its own name");
            return Err(DataError::new(message));
        }
        if self.is_unfindable {
            let what = format!("{}, {UNFINDABLE}", self.selector);
            return Err(Unmet { what, source: Source::Other }.into());
        }
        self.resources().ok_or_else(|| fetching(&self.selector))
    }
}

/// The OpenAPI schema that a function asked for, which Crossplane may not have fetched yet.
#[derive(Clone, Debug)]
pub struct RequiredSchema {
    kind: String,
    answer: Option<Option<Object>>,
}

impl RequiredSchema {
    /// The schema, or `None` for an unknown kind. `?` waits for it, as with [`Required`].
    ///
    /// Crossplane serves schemas from v2.2 on: check
    /// [`Request::supports`](crate::Request::supports), or an older one leaves this waiting.
    pub fn get(&self) -> Result<Option<Object>, DataError> {
        self.answer.clone().ok_or_else(|| fetching(format_args!("the schema of {}", self.kind)))
    }

    /// Whether Crossplane has answered.
    pub fn is_fetched(&self) -> bool {
        self.answer.is_some()
    }
}

fn fetching(what: impl fmt::Display) -> DataError {
    Unmet { what: format!("Crossplane to fetch {what}"), source: Source::Fetching }.into()
}

impl Response {
    /// Asks for resources under a name of your choice. Ask on every call, in the same way.
    ///
    /// A step is called at most six times, so ask for everything that you can before the first read.
    ///
    /// ```
    /// # use crossfn::prelude::*;
    /// fn compose(_: &Request, rsp: &mut Response) -> Result {
    ///     let defaults = rsp.require("defaults", Selector::new("v1", "ConfigMap").named("defaults").namespace("infra"));
    ///     let teams = rsp.require("teams", Selector::new("v1", "Namespace").labels([("tier", "team")]));
    ///     let (defaults, teams): (Value, Vec<Value>) = (defaults.one()?, teams.all()?);
    ///     rsp.set_status(json!({"region": defaults["data"]["region"], "teams": teams.len()}))
    /// }
    ///
    /// let first_call = Function::from_fn(compose).call(&Request::builder().composite(json!({})).build()?);
    /// assert_eq!(first_call.fatal_message(), None);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn require(&mut self, name: &str, selector: Selector) -> Required {
        self.plan.needs_condition.can_wait = true;
        let requirements = self.requirements.get_or_insert_default();
        let earlier = requirements.resources.insert(name.into(), selector.0.clone());
        let reused_name = earlier.filter(|earlier| *earlier != selector.0).map(|_| name.into());
        requirements.extra_resources.insert(name.into(), selector.0.clone());

        // Crossplane v1 ignores the namespace.
        let wanted = selector.0.namespace.as_deref().filter(|namespace| !namespace.is_empty());
        let is_wanted = |it: &&Resource| {
            it.namespace().zip(wanted).is_none_or(|(found, wanted)| found == wanted)
        };
        let found = self
            .request
            .required(name)
            .map(|found| found.iter().filter(is_wanted).cloned().collect());

        // So it looks a name up outside every namespace. Only v1 leaves the newer field unanswered.
        let wire = self.request.wire();
        let is_unfindable = wanted.is_some()
            && matches!(selector.0.r#match, Some(Match::MatchName(_)))
            && wire.extra_resources.get(name).is_some_and(|answer| answer.items.is_empty())
            && !wire.required_resources.contains_key(name);
        if is_unfindable {
            self.warn_once(format!("requirement {name:?} names {selector}, {UNFINDABLE}"));
        }
        Required { selector, found, reused_name, is_unfindable }
    }

    /// Asks for a kind's OpenAPI schema under a name of your choice.
    pub fn require_schema(&mut self, name: &str, api_version: &str, kind: &str) -> RequiredSchema {
        self.plan.needs_condition.can_wait = true;
        let selector = pb::SchemaSelector { api_version: api_version.into(), kind: kind.into() };
        self.requirements.get_or_insert_default().schemas.insert(name.into(), selector);

        let object = |schema| Object::new(schema, "required schema", Some(name.into()));
        let answer = self.request.wire().required_schemas.get(name);
        RequiredSchema {
            kind: kind.into(),
            answer: answer.map(|it| it.openapi_v3.clone().map(object)),
        }
    }

    pub(super) fn awaits_an_answer(&self) -> bool {
        let schemas = &self.request.wire().required_schemas;
        self.requirements.iter().any(|asked| {
            asked.resources.keys().any(|name| self.request.required(name).is_none())
                || asked.schemas.keys().any(|name| !schemas.contains_key(name))
        })
    }
}
