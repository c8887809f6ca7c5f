//! Our verdicts and defaults against those of a real API server.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crossfn_kube::schema::{Kind, Schemas, Violation};
use crossfn_kube::yaml;
use crossfn_test_support::{ApiServer, Sampler, Tools, shared, tools};
use serde_json::{Value, json};

const STRICT_DRY_RUN: &str = "?dryRun=All&fieldValidation=Strict";

#[test]
fn agrees_with_the_api_server() {
    let (Some(tools), Some(shared)) = (tools(), shared("")) else { return };
    let mut run = Run { server: ApiServer::start(&tools), counts: [0; 2], faults: Vec::new() };

    // The server holds up each create for a CRD that is new, so all are installed first.
    let mut examples = corpus(&mut run, &tools, &shared.join("corpus"));
    for path in entries(&shared.join("crds")).filter(|path| path.extension().is_some()) {
        let crd = first_object(&path);
        examples.push((run.install(&crd, Kind::all_of(&crd).unwrap().remove(0)), None));
    }

    let edges = yaml::read("edges.yaml", include_bytes!("schema/edges.yaml")).unwrap();
    edge_cases(&mut run, &edges[0].value);
    formats(&mut run, &edges[0].value);
    built_in_kinds(&mut run, &edges[0].value);
    let on_edges = std::mem::take(&mut run.counts);

    for (subject, example) in &examples {
        run.sample(subject, if example.is_some() { 5 } else { 20 });
        example.iter().for_each(|example| run.create(subject, example));
    }

    println!("valid and invalid: {:?} over real schemas, {on_edges:?} on edge cases", run.counts);
    assert!(run.faults.is_empty(), "{} differ:\n{}", run.faults.len(), run.faults.join("\n"));
    assert!(run.counts.iter().all(|count| *count >= 200), "too few of one verdict");
}

struct Run {
    server: ApiServer,
    /// How many objects the API server took, and how many it refused.
    counts: [usize; 2],
    faults: Vec<String>,
}

/// A kind that both sides know.
struct Subject {
    kind: Kind,
    collection: String,
}

impl Run {
    fn install(&self, crd: &Value, kind: Kind) -> Subject {
        // Without the subresource, a create validates the status too.
        let mut crd = crd.clone();
        crd["metadata"] = json!({"name": crd["metadata"]["name"]});
        for version in crd["spec"]["versions"].as_array_mut().unwrap() {
            version["subresources"] = Value::Null;
        }
        self.server.install_crds(std::slice::from_ref(&crd));
        let scope = if crd["spec"]["scope"] == "Cluster" { "" } else { "/namespaces/default" };
        let plural = crd["spec"]["names"]["plural"].as_str().unwrap();
        Subject { collection: format!("/apis/{}{scope}/{plural}", kind.api_version), kind }
    }

    fn sample(&mut self, subject: &Subject, count: u8) {
        let Kind { api_version, kind, openapi, .. } = &subject.kind;
        let mut sampler = Sampler::new(count.into());
        for round in 1..=count {
            let mut object = sampler.object(api_version, kind, openapi, 100 / count * round);
            self.create(subject, &object);
            sampler.spoil(&mut object["spec"]);
            self.create(subject, &object);
        }
    }

    fn create(&mut self, subject: &Subject, object: &Value) {
        let answer = self.server.create(&format!("{}{STRICT_DRY_RUN}", subject.collection), object);
        self.compare("create", object, answer, |ours| subject.kind.admit(ours, None));
    }

    fn apply(&mut self, subject: &Subject, object: &Value) {
        let path = format!("{}/sample{STRICT_DRY_RUN}&fieldManager=test", subject.collection);
        let answer =
            self.server.request("PATCH", &path, "application/apply-patch+yaml", Some(object));
        self.compare("apply", object, answer, |ours| subject.kind.admit_applied(ours, None));
    }

    fn update(&mut self, subject: &Subject, old: &Value, new: &Value) {
        let (status, stored) = self.server.create(&subject.collection, old);
        assert_eq!(status, 201, "{stored}");
        let mut new = new.clone();
        new["metadata"] = stored["metadata"].clone();
        let path = format!("{}/sample", subject.collection);
        let answer = self.server.request("PUT", &path, "application/json", Some(&new));
        self.compare("update", &new, answer, |ours| subject.kind.admit(ours, Some(&stored)));
        self.server.request("DELETE", &path, "application/json", None);
    }

    fn compare(
        &mut self,
        verb: &str,
        object: &Value,
        (status, mut theirs): (u16, Value),
        admit: impl FnOnce(&mut Value) -> Vec<Violation>,
    ) {
        assert!(matches!(status, 200 | 201 | 400 | 422 | 500), "{status}: {theirs}");
        let accepted = status < 300;
        self.counts[usize::from(!accepted)] += 1;
        let mut ours = object.clone();
        let violations = admit(&mut ours);
        for stored in [&mut ours, &mut theirs] {
            stored["metadata"].take();
        }
        if accepted != violations.is_empty() {
            let message = &theirs["message"];
            self.faults
                .push(format!("{verb} {object}\n  server: {message}\n  ours: {violations:?}"));
        } else if accepted && ours != theirs {
            self.faults.push(format!("{verb} {object}\n  server: {theirs}\n  ours: {ours}"));
        }
    }
}

fn install_with_fields(run: &Run, kind: &str, fields: Value) -> Subject {
    let plural = format!("{}s", kind.to_lowercase());
    let spec = json!({"type": "object", "properties": fields});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.org")},
        "spec": {
            "group": "example.org", "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}}],
        },
    });
    run.install(&crd, Kind::all_of(&crd).unwrap().remove(0))
}

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.org/v1", "kind": kind, "metadata": {"name": "sample"}, "spec": spec})
}

fn edge_cases(run: &mut Run, edges: &Value) {
    let cases =
        || list(&edges["cases"]).zip(0..).map(|(case, number)| (format!("f{number}"), case));
    let fields = cases().map(|(field, case)| (field, case["schema"].clone())).collect();
    let subject = install_with_fields(run, "Edge", fields);
    for (field, case) in cases() {
        let holding = |value: &Value| object("Edge", json!({&field: value}));
        for value in list(&case["values"]) {
            run.create(&subject, &holding(value));
            if case["createOnly"] != true {
                run.apply(&subject, &holding(value));
            }
        }
        for pair in list(&case["updates"]) {
            run.update(&subject, &holding(&pair[0]), &holding(&pair[1]));
        }
    }
    for metadata in list(&edges["metadata"]) {
        let mut object = object("Edge", json!({}));
        object["metadata"] = metadata.clone();
        run.create(&subject, &object);
    }
}

fn formats(run: &mut Run, edges: &Value) {
    let names = || list(&edges["formats"]).map(|name| name.as_str().unwrap());
    let fields = names().map(|name| (name, json!({"type": "string", "format": name}))).collect();
    let subject = install_with_fields(run, "Format", fields);
    for text in list(&edges["texts"]) {
        let mut object = object("Format", names().map(|name| (name, text.clone())).collect());
        let (_, answer) =
            run.server.create(&format!("{}{STRICT_DRY_RUN}", subject.collection), &object);
        let causes = list(&answer["details"]["causes"]);
        let theirs: BTreeSet<_> = causes.map(|cause| cause["field"].as_str().unwrap()).collect();
        let violations = subject.kind.admit(&mut object, None);
        let ours: BTreeSet<_> =
            violations.iter().map(|violation| violation.path.as_str()).collect();
        for field in ours.symmetric_difference(&theirs) {
            let refuses = if ours.contains(field) { "only we refuse" } else { "only we accept" };
            run.faults.push(format!("{refuses} {text} as {field}"));
        }
    }
}

/// Only verdicts are compared: Kubernetes does not publish the defaults of its own kinds.
fn built_in_kinds(run: &mut Run, edges: &Value) {
    let mut schemas = Schemas::default();
    schemas.add(&run.server.get("/openapi/v3/api/v1").1).unwrap();
    let core = "/api/v1/namespaces/default";
    run.server
        .create(&format!("{core}/serviceaccounts"), &json!({"metadata": {"name": "default"}}));
    for (plural, kind) in [("configmaps", "ConfigMap"), ("pods", "Pod")] {
        for mut object in list(&edges["builtIn"][plural]).cloned() {
            object["metadata"] = json!({"name": "sample"});
            let (status, answer) =
                run.server.create(&format!("{core}/{plural}{STRICT_DRY_RUN}"), &object);
            let violations = schemas.get("v1", kind).unwrap().admit(&mut object, None);
            if (status == 201) != violations.is_empty() {
                run.faults.push(format!("{object}\n  server: {answer}\n  ours: {violations:?}"));
            }
        }
    }
}

/// The API server gets the CRDs that Crossplane derives from each XRD, and we get the XRD.
fn corpus(run: &mut Run, tools: &Tools, corpus: &Path) -> Vec<(Subject, Option<Value>)> {
    let (mut seen, mut examples) = (Vec::new(), Vec::new());
    for case in entries(corpus).filter(|case| case.join("xrd.yaml").exists()) {
        let mut xrd = first_object(&case.join("xrd.yaml"));
        if seen.contains(&xrd) {
            continue;
        }
        seen.push(xrd.clone());
        xrd["spec"]["group"] = format!("case{}.example.org", seen.len()).into();
        let plural = xrd["spec"]["names"]["plural"].as_str().unwrap();
        xrd["metadata"]["name"] = format!("{plural}.case{}.example.org", seen.len()).into();
        let kinds = Kind::all_of(&xrd).unwrap();

        for crd in derived_crds(tools, xrd, run.server.folder()) {
            let derived = Kind::all_of(&crd).unwrap().remove(0);
            let same = |kind: &&Kind| {
                (&kind.api_version, &kind.kind) == (&derived.api_version, &derived.kind)
            };
            let subject = run.install(&crd, kinds.iter().find(same).unwrap().clone());
            let [ours, theirs] = [&subject.kind, &derived].map(|kind| keywords(&kind.openapi));
            if ours != theirs {
                run.faults.push(format!("{}:\n  theirs: {theirs}\n  ours: {ours}", case.display()));
            }
            let mut xr = first_object(&case.join("xr.yaml"));
            xr["apiVersion"] = derived.api_version.into();
            xr["kind"] = derived.kind.into();
            xr["metadata"] = json!({"name": "sample"});
            examples.push((subject, Some(xr)));
        }
    }
    examples
}

fn derived_crds(tools: &Tools, mut xrd: Value, scratch: &Path) -> Vec<Value> {
    // A cluster applies this default, and Crossplane's CLI does not.
    if xrd["apiVersion"] == "apiextensions.crossplane.io/v2" && xrd["spec"]["scope"].is_null() {
        xrd["spec"]["scope"] = "Namespaced".into();
    }
    let path = scratch.join("xrd.yaml");
    std::fs::write(&path, xrd.to_string()).unwrap();
    let mut convert = Command::new(tools.path("bin/crossplane"));
    let output = convert.args(["xrd", "convert"]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    yaml::read("crds", &output.stdout).unwrap().into_iter().map(|crd| crd.value).collect()
}

/// A schema without its descriptions, and without the stray `name` of some public XRDs.
fn keywords(schema: &Value) -> Value {
    let Some(all) = schema.as_object() else { return schema.clone() };
    let kept = all.iter().filter(|(key, _)| !matches!(key.as_str(), "description" | "name"));
    kept.map(|(key, value)| match (key.as_str(), value) {
        ("properties", Value::Object(fields)) => {
            (key, fields.iter().map(|(name, field)| (name, keywords(field))).collect())
        }
        ("items" | "additionalProperties", _) => (key, keywords(value)),
        _ => (key, value.clone()),
    })
    .collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.collect::<BTreeSet<_>>().into_iter()
}

fn first_object(path: &Path) -> Value {
    yaml::read_file(path).unwrap().remove(0).value
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
