//! The health of Kubernetes' own kinds, most of which have no `Ready` condition.
//!
//! Some checks read a field of the wrong type as absent, and others fail on it. Which do which
//! follows function-auto-ready, so that both judge a resource alike.

use serde::Deserialize;

use crate::Resource;
use crate::resource::time::Time;
use crate::wire::{Items, Node};

pub(super) fn is_healthy(resource: &Resource) -> bool {
    let (Some(api_version), Some(kind)) = (resource.api_version(), resource.kind()) else {
        return false;
    };
    let check: fn(&Resource) -> Option<bool> = match (api_version, kind) {
        ("v1", "ConfigMap" | "Secret" | "Namespace" | "ServiceAccount") => return true,
        ("v1", "Service") => service,
        ("v1", "PersistentVolumeClaim") => volume_claim,
        ("v1", "Pod") => pod,
        ("apps/v1", "Deployment") => deployment,
        ("apps/v1", "StatefulSet") => stateful_set,
        ("apps/v1", "DaemonSet") => daemon_set,
        ("apps/v1", "ReplicaSet") => replica_set,
        ("batch/v1", "Job") => job,
        ("batch/v1", "CronJob") => cron_job,
        ("autoscaling/v2", "HorizontalPodAutoscaler") => autoscaler,
        ("networking.k8s.io/v1", "Ingress") => has_load_balancer,
        _ => return false,
    };
    check(resource).unwrap_or(false)
}

fn service(service: &Resource) -> Option<bool> {
    if service.text_at(&["spec", "type"]) == Some("LoadBalancer") {
        return has_load_balancer(service);
    }
    Some(true)
}

fn has_load_balancer(resource: &Resource) -> Option<bool> {
    Some(list(resource, &["status", "loadBalancer", "ingress"]).next().is_some())
}

fn volume_claim(claim: &Resource) -> Option<bool> {
    Some(claim.text_at(&["status", "phase"])? == "Bound")
}

fn pod(pod: &Resource) -> Option<bool> {
    let ready = true_conditions(pod)?.contains(&"Ready");
    let restarts = strict::<&str>(pod, "spec.restartPolicy")? == Some("Always");
    let phase = pod.text_at(&["status", "phase"])?;
    Some(phase == "Succeeded" || (phase == "Running" && restarts && ready))
}

fn deployment(deployment: &Resource) -> Option<bool> {
    let available = list(deployment, &["status", "conditions"]).any(|condition| {
        let text = |key| condition.at(&[key]).and_then(Node::as_str);
        text("type") == Some("Available") && text("status") == Some("True")
    });
    let counts = ["updatedReplicas", "availableReplicas"];
    Some(available && counts_equal(deployment, &counts, wanted_replicas(deployment)))
}

fn stateful_set(set: &Resource) -> Option<bool> {
    let revision = |key| set.text_at(&["status", key]);
    let updated = revision("currentRevision")? == revision("updateRevision")?;
    Some(updated && counts_equal(set, &["readyReplicas", "currentReplicas"], wanted_replicas(set)))
}

fn daemon_set(set: &Resource) -> Option<bool> {
    let wanted = count(set, &["status", "desiredNumberScheduled"])?;
    Some(counts_equal(set, &["numberReady", "updatedNumberScheduled", "numberAvailable"], wanted))
}

fn replica_set(set: &Resource) -> Option<bool> {
    let generation = |path| Some(strict::<i64>(set, path)?.unwrap_or(0));
    let current = generation("status.observedGeneration")? >= generation("metadata.generation")?;
    let available = strict::<i32>(set, "status.availableReplicas")?.unwrap_or(0);
    let wanted = strict::<i32>(set, "spec.replicas")?.unwrap_or(1);
    Some(current && available >= wanted && !true_conditions(set)?.contains(&"ReplicaFailure"))
}

fn job(job: &Resource) -> Option<bool> {
    comes_first(job, &["Complete"], &["Failed", "Suspended"])
}

fn cron_job(job: &Resource) -> Option<bool> {
    let time = |path| Some(strict::<Time>(job, path)?.map(|time| time.instant));
    let scheduled = time("status.lastScheduleTime")?;
    let succeeded = time("status.lastSuccessfulTime")?;
    let active = strict::<Vec<Option<Reference>>>(job, "status.active")?.unwrap_or_default();
    let suspended = strict(job, "spec.suspend")? == Some(true);
    Some(suspended || (scheduled.is_some() && (!active.is_empty() || succeeded >= scheduled)))
}

#[derive(Deserialize)]
struct Reference {}

fn autoscaler(autoscaler: &Resource) -> Option<bool> {
    let failures =
        ["FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector"];
    comes_first(autoscaler, &["ScalingActive", "ScalingLimited"], &failures)
}

/// Whether a good condition is true before any bad one is.
fn comes_first(resource: &Resource, good: &[&str], bad: &[&str]) -> Option<bool> {
    let conditions = true_conditions(resource)?;
    let first = conditions.iter().find(|kind| good.contains(kind) || bad.contains(kind))?;
    Some(good.contains(first))
}

fn true_conditions(resource: &Resource) -> Option<Vec<&str>> {
    let conditions = resource.stored_conditions().ok()?.into_iter();
    Some(conditions.filter(|it| it.status == Some("True")).filter_map(|it| it.kind).collect())
}

/// The outer `None` is a field of the wrong type.
fn strict<'a, T: Deserialize<'a>>(resource: &'a Resource, path: &str) -> Option<Option<T>> {
    resource.get(path).ok()
}

fn wanted_replicas(resource: &Resource) -> i64 {
    count(resource, &["spec", "replicas"]).unwrap_or(1)
}

fn counts_equal(resource: &Resource, fields: &[&str], wanted: i64) -> bool {
    fields.iter().all(|field| count(resource, &["status", field]) == Some(wanted))
}

fn count(resource: &Resource, keys: &[&str]) -> Option<i64> {
    match resource.node().at(keys)? {
        Node::Number(number) => Some(number as i64),
        _ => None,
    }
}

fn list<'a>(resource: &'a Resource, keys: &[&str]) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let items = match resource.node().at(keys) {
        Some(Node::List(items)) => items,
        _ => &[],
    };
    Items(items).flatten()
}
