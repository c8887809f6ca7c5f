//! An XR whose change has not reached a held resource is not ready until the hold ends.

use crossfn::prelude::*;

use crate::fixtures::*;

fn network(_: &Request, rsp: &mut Response) -> Result {
    rsp.compose("vpc", widget(json!({})))?;
    needing(rsp, "db", &["vpc"])
}

/// An XR, and what Crossplane writes to it.
struct Life {
    xr: Value,
    function: Function,
}

impl Life {
    fn of(run: fn(&Request, &mut Response) -> Result) -> Self {
        let xr = with(xr(json!({})), json!({"metadata": {"generation": 1}, "spec": {"size": 1}}));
        let mut life = Self { xr, function: Function::from_fn(run) };
        assert!(life.is_ready(true));
        life
    }

    fn edit(&mut self, spec: Value) {
        crossfn::merge(&mut self.xr["spec"], spec);
        self.xr["metadata"]["generation"] = json!(self.generation() + 1);
    }

    fn generation(&self) -> u64 {
        self.xr["metadata"]["generation"].as_u64().unwrap()
    }

    fn call(&self, has_id: bool) -> Response {
        let id = json!({"status": {"atProvider": {"id": has_id.then_some("v")}}});
        let request = Request::builder().composite(&self.xr).observed("db", live("db"));
        self.function.call(&request.observed("vpc", with(live("v"), id)).build().unwrap())
    }

    /// Reconciles once.
    fn is_ready(&mut self, has_id: bool) -> bool {
        let rsp = self.call(has_id);
        let is_ready = xr_ready(&rsp) != Some(false);
        assert_eq!(ready(&rsp, "db"), Some(is_ready), "upstream's steps erase the XR's own mark");
        self.record(&rsp);
        self.set("Synced", "True", "");
        self.set("Ready", if is_ready { "True" } else { "False" }, "");
        is_ready
    }

    fn record(&mut self, rsp: &Response) {
        rsp.conditions().iter().for_each(|it| self.set(it.kind(), it.status(), it.message()));
    }

    fn set(&mut self, kind: &str, status: &str, message: &str) {
        let mut all = self.xr["status"]["conditions"].as_array().cloned().unwrap_or_default();
        all.retain(|it| it["type"] != kind);
        all.push(json!({"type": kind, "status": status, "message": message, "observedGeneration": self.generation()}));
        self.xr["status"]["conditions"] = all.into();
    }
}

#[test]
fn a_change_during_a_hold_or_at_its_start_lasts_until_the_hold_ends() {
    for is_held_before in [true, false] {
        let mut life = Life::of(network);
        assert!(life.is_ready(!is_held_before));
        life.edit(json!({"size": 2}));
        assert_eq!([(); 3].map(|()| life.is_ready(false)), [false; 3]);
        let message = condition(&life.call(false), "NeedsMet").unwrap().2.to_owned();
        assert!(message.ends_with("; a change to the XR has not reached what is held"));
        assert!(life.is_ready(true));
        assert!(life.is_ready(false), "the next hold starts afresh");
    }
}

#[test]
fn crossplanes_own_writes_to_resource_refs_are_no_change() {
    let mut life = Life::of(network);
    for spec in [json!({"crossplane": {"resourceRefs": [1]}}), json!({"resourceRefs": [2]})] {
        life.edit(spec);
        assert!(life.is_ready(false));
    }
    life.edit(json!({"crossplane": {"compositionRevisionRef": {"name": "new"}}}));
    assert!(!life.is_ready(false));
}

#[test]
fn a_label_or_annotation_is_a_change_unless_a_tool_keeps_it_for_itself() {
    for (part, key, is_change) in [
        ("labels", "team", true),
        ("annotations", "example.org/backup", true),
        ("annotations", "crossplane.io/external-name", true),
        ("labels", "crossplane.io/in-use", false),
        ("annotations", "crossfn/release", false),
        ("annotations", "argocd.argoproj.io/tracking-id", false),
    ] {
        let mut life = Life::of(network);
        assert!(life.is_ready(false));
        life.xr["metadata"][part][key] = "new".into();
        assert_eq!([(); 2].map(|()| life.is_ready(false)), [!is_change; 2], "{key}");
        assert!(life.is_ready(true));
    }
}

#[test]
fn a_failed_reconcile_does_not_make_it_forget() {
    let mut wiped = Life::of(network);
    wiped.edit(json!({"size": 2}));
    assert!(!wiped.is_ready(false));
    wiped.set("NeedsMet", "Unknown", "A fatal error occurred");
    assert!(!wiped.is_ready(false));

    let mut failed_later = Life::of(network);
    failed_later.edit(json!({"size": 2}));
    failed_later.record(&failed_later.call(true));
    failed_later.set("Synced", "False", "");
    assert!(!failed_later.is_ready(false));
}

#[test]
fn it_works_without_the_needs_condition() {
    let mut life = Life::of(|req, rsp| {
        rsp.set_needs_condition(None);
        network(req, rsp)
    });
    assert!(life.is_ready(false));
    life.edit(json!({"size": 2}));
    assert_eq!([false, false, true].map(|has_id| life.is_ready(has_id)), [false, false, true]);
}

#[test]
fn a_change_is_not_meant_for_what_is_only_kept() {
    let mut life = Life::of(|_, rsp| rsp.keep("db", "approval"));
    life.edit(json!({"size": 2}));
    assert!(life.is_ready(true));
}
