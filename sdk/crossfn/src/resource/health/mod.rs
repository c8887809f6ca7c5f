//! Whether an observed resource is ready, and if it is failing, why.

mod built_in;

use super::Resource;

/// The XR's condition that carries failing resources' messages.
pub(crate) const RESOURCES_HEALTHY: &str = "ResourcesHealthy";

/// The type and status of each condition that reports a failure, most telling first.
const FAILURES: [(&str, &str); 7] = [
    (RESOURCES_HEALTHY, "False"),
    ("Synced", "False"),
    ("LastAsyncOperation", "False"),
    ("Failed", "True"),
    ("ReplicaFailure", "True"),
    ("Progressing", "False"),
    ("Ready", "False"),
];

/// Reasons that are part of a normal life.
const NOT_FAILURES: [&str; 3] = ["Creating", "Deleting", "ReconcilePaused"];

impl Resource {
    /// Whether it is ready for use. This is what composed resources' readiness follows by default.
    ///
    /// It is ready if it is not being deleted, and [is healthy](Resource::is_healthy) or is of a
    /// kind that never reports readiness, such as a Role, a ProviderConfig or an
    /// EnvironmentConfig. Packages must be `Healthy`, and XRDs and CRDs `Established`.
    pub fn is_ready(&self) -> bool {
        !self.is_deleting() && (self.is_healthy() || self.is_ready_without_condition())
    }

    /// Whether its `Ready` condition is `True`, or it passes the check for a built-in kind such as
    /// a Deployment or a Service. This is exactly function-auto-ready's rule.
    pub fn is_healthy(&self) -> bool {
        self.condition_is_true("Ready") || built_in::is_healthy(self)
    }

    /// Whether its `Synced` condition is `True`.
    pub fn is_synced(&self) -> bool {
        self.condition_is_true("Synced")
    }

    fn is_ready_without_condition(&self) -> bool {
        match (self.group(), self.kind().unwrap_or_default()) {
            ("rbac.authorization.k8s.io" | "admissionregistration.k8s.io", _)
            | ("storage.k8s.io" | "scheduling.k8s.io" | "policy", _)
            | ("networking.k8s.io", "NetworkPolicy" | "IngressClass")
            | ("", "LimitRange" | "ResourceQuota")
            | ("apiextensions.crossplane.io", "EnvironmentConfig" | "Composition")
            | ("pkg.crossplane.io", "DeploymentRuntimeConfig" | "ImageConfig") => true,
            ("pkg.crossplane.io", _) => self.condition_is_true("Healthy"),
            (_, "CustomResourceDefinition" | "CompositeResourceDefinition") => {
                self.condition_is_true("Established")
            }
            (_, "ProviderConfig" | "ClusterProviderConfig") => self.condition("Ready").is_none(),
            _ => false,
        }
    }

    /// What a failing resource says is wrong.
    pub(crate) fn failure(&self) -> Option<&str> {
        let conditions = self.stored_conditions().ok()?;
        FAILURES.iter().find_map(|&(kind, status)| {
            let condition = conditions.iter().find(|condition| condition.kind == Some(kind))?;
            let reason = condition.reason.unwrap_or_default();
            let message = condition.message.filter(|message| !message.is_empty());
            let fails = condition.status == Some(status) && !NOT_FAILURES.contains(&reason);
            // Plenty of resources are unready for a while without anything being wrong.
            let text = if kind == "Ready" { message? } else { message.unwrap_or(reason) };
            fails.then_some(text)
        })
    }
}
