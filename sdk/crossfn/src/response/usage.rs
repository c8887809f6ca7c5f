//! Usages, which order or prevent deletion.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::edges::Edges;
use super::{Key, Response};
use crate::resource::hashed_name;
use crate::{Capability, Error, Resource, Result, bail};

const V1_API: &str = "apiextensions.crossplane.io/v1beta1";
const V2_API: &str = "protection.crossplane.io/v1beta1";
const DELETION_ATTEMPT: &str = "usage.crossplane.io/deletion-attempt-with-policy";
const USES: &str = "-uses-";

#[derive(Default)]
pub(super) struct Usages {
    pairs: Edges,
    reasons: BTreeMap<Key, String>,
    for_needs: bool,
}

impl Response {
    /// Makes `of` outlive `by`: Crossplane refuses to delete `of` until `by` is gone.
    ///
    /// The Usage is composed under the key `<by>-uses-<of>` once both exist, and kept while both
    /// do. It is an error if one is namespaced and the other is not, as no Usage can say that.
    ///
    /// ```
    /// # use crossfn::prelude::*;
    /// fn compose(_: &Request, rsp: &mut Response) -> Result {
    ///     let vpc = rsp.compose("vpc", json!({"apiVersion": "ec2.aws.m.upbound.io/v1beta1", "kind": "VPC"}))?;
    ///     let db = rsp.compose("db", json!({"apiVersion": "rds.aws.m.upbound.io/v1beta1", "kind": "Instance"}))?;
    ///     rsp.usage(&db, &vpc)?;
    ///     rsp.protect(&db, "it holds production data")
    /// }
    /// ```
    pub fn usage(&mut self, by: impl AsRef<str>, of: impl AsRef<str>) -> Result {
        let (by, of) = (Key::new(by.as_ref()), Key::new(of.as_ref()));
        if by == of {
            bail!("{by:?} cannot use itself");
        }
        self.plan.usages.pairs.add(&by, [of]);
        Ok(())
    }

    /// Makes every resource outlive those that need it, as if by [`Response::usage`].
    pub fn usages_for_needs(&mut self) {
        self.plan.usages.for_needs = true;
    }

    /// Has Crossplane refuse to delete a resource for as long as this is called.
    ///
    /// The Usage is composed under the key `<key>-protection` once the resource exists. It goes
    /// with the XR, so it guards against deleting the resource, not against deleting the XR.
    pub fn protect(&mut self, key: impl AsRef<str>, reason: &str) -> Result {
        let key = Key::new(key.as_ref());
        if reason.is_empty() {
            bail!("cannot protect {key:?} without a reason");
        }
        self.plan.usages.reasons.insert(key, reason.into());
        Ok(())
    }

    pub(super) fn compose_usages(&mut self) -> Result {
        let Usages { mut pairs, reasons, for_needs } = std::mem::take(&mut self.plan.usages);
        let request = self.request.clone();
        if for_needs {
            self.plan.edges.iter().for_each(|(by, of)| pairs.add(by, [of.clone()]));
            for by in &self.plan.waiting {
                pairs.add(by, self.used_before(by));
            }
        }
        for key in pairs.iter().flat_map(|(by, of)| [by, of]).chain(reasons.keys()) {
            if !self.is_composed(key.as_ref()) {
                self.warn_once(format!("a Usage names {key:?}, which nothing composes"));
            }
        }
        // Crossplane would try to delete it, be refused, and apply nothing any more, silently.
        let is_removed = |key: &&Key| {
            !self.is_composed(key.as_ref())
                && request.desired(key).is_some()
                && request.observed(key).is_some()
        };
        if let Some(key) = pairs.iter().map(|(_, of)| of).chain(reasons.keys()).find(is_removed) {
            bail!("cannot remove {key:?} while a Usage protects it");
        }
        if let Some(cycle) = pairs.cycle("uses") {
            bail!("these Usages would block deletion for ever: {cycle}");
        }

        for (by, of) in pairs.iter() {
            if let (Some(by), Some(of)) = (request.observed(by), request.observed(of)) {
                let attempted = of.annotation(DELETION_ATTEMPT).is_some();
                if attempted {
                    self.warn_once(format!(
                        "a deletion of {:?} was refused, so its Usage will not replay deletions; \
                         remove its annotation {DELETION_ATTEMPT} to undo that",
                        of.key()
                    ));
                }
                let spec = json!({"by": reference(by), "replayDeletion": !attempted});
                self.compose_usage(&format!("{}{USES}{}", by.key(), of.key()), Some(by), of, spec)?;
            }
        }
        for (key, reason) in &reasons {
            if let Some(of) = request.observed(key) {
                self.compose_usage(
                    &format!("{key}-protection"),
                    None,
                    of,
                    json!({"reason": reason}),
                )?;
            }
        }
        Ok(())
    }

    /// A closure stops at its first unmet need, so the later ones show only in existing Usages.
    fn used_before(&self, by: &Key) -> Vec<Key> {
        let prefix = format!("{by}{USES}");
        let observed = self.request.observed_resources();
        let from_prefix = observed[observed.partition_point(|it| it.key() < &*prefix)..].iter();
        let usages =
            from_prefix.map_while(|usage| Some((usage, usage.key().strip_prefix(&prefix)?)));
        let is_usage = |usage: &Resource| matches!(usage.kind(), Some("Usage" | "ClusterUsage"));
        usages
            .filter(|(usage, of)| is_usage(usage) && self.is_composed(of))
            .map(|(_, of)| Key::new(of))
            .collect()
    }

    fn compose_usage(
        &mut self,
        key: &str,
        by: Option<&Resource>,
        of: &Resource,
        mut spec: Value,
    ) -> Result {
        let xr_namespace = self.request.observed_composite().and_then(Resource::namespace);
        let of_namespace = of.namespace().or(xr_namespace);
        let namespace = by.map_or(of_namespace, |by| by.namespace().or(xr_namespace));
        let (api_version, kind) = self
            .usage_type(key, namespace.is_some(), of_namespace.is_some())
            .map_err(|error| error.context(format_args!("cannot compose the Usage {key:?}")))?;

        spec["of"] = reference(of);
        if of_namespace != namespace {
            spec["of"]["resourceRef"]["namespace"] = of_namespace.into();
        }
        let usage = json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": usage_name(by, of), "namespace": namespace},
            "spec": spec,
        });
        self.compose(key, usage).map(drop)
    }

    fn usage_type(
        &self,
        key: &str,
        namespaced: bool,
        of_namespaced: bool,
    ) -> Result<(&str, &'static str)> {
        let is_v2 = self.request.supports(Capability::RequiredResources).is_some()
            || self.request.observed_composite().is_some_and(|xr| !xr.is_legacy_composite());
        // Another type under the same key would leave the existing Usage behind.
        let existing =
            self.request.observed(key).filter(|it| it.group() == "apiextensions.crossplane.io");
        match (namespaced, of_namespaced, existing.and_then(Resource::api_version)) {
            (true, true, _) if is_v2 => Ok((V2_API, "Usage")),
            (true, true, _) => {
                Err(Error::msg("Crossplane v1 has no Usage for namespaced resources"))
            }
            (false, false, Some(api_version)) => Ok((api_version, "Usage")),
            (false, false, None) if is_v2 => Ok((V2_API, "ClusterUsage")),
            (false, false, None) => Ok((V1_API, "Usage")),
            _ => {
                Err(Error::msg("no Usage can join a namespaced resource and a cluster-scoped one"))
            }
        }
    }

    pub(super) fn warn_once(&mut self, message: String) {
        if !self.results.iter().any(|result| result.message() == message) {
            self.warning(message);
        }
    }
}

fn reference(resource: &Resource) -> Value {
    json!({"apiVersion": resource.api_version(), "kind": resource.kind(), "resourceRef": {"name": resource.name()}})
}

/// The hash covers what a Usage matches on, so it tells API groups apart and ignores versions.
fn usage_name(by: Option<&Resource>, of: &Resource) -> String {
    let identity = |it: &Resource| json!([it.group(), it.kind(), it.namespace(), it.name()]);
    let of_kind = of.kind().unwrap_or_default();
    let readable = match by {
        Some(by) => format!("{}{USES}{of_kind}", by.name().unwrap_or_default()),
        None => format!("protect-{of_kind}-{}", of.name().unwrap_or_default()),
    };
    hashed_name(&readable, &json!([by.map(identity), identity(of)]).to_string())
}
