//! app-environment's life under real Crossplane, held against what `simulate` predicts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crossfn_kube::yaml;
use crossfn_test_support::{
    ControlPlane, Release, Runtime, Tools, binary, checkout, in_own_network, shared, tools,
};
use serde_json::{Value, json};

use super::provider::{Composed, composed_in, open_crd};
use super::{apply_file, await_condition, condition};
use crate::support::Folder;

const XR: &str = "/apis/example.org/v1/namespaces/default/appenvironments/shop";
const FUNCTIONS: [&str; 4] = [
    "function-app-environment",
    "function-patch-and-transform",
    "function-auto-ready",
    "function-tags",
];
const COLLECTIONS: [(&str, &str); 9] = [
    ("apis/ec2.aws.m.upbound.io/v1beta1", "vpcs"),
    ("apis/ec2.aws.m.upbound.io/v1beta1", "subnets"),
    ("apis/ec2.aws.m.upbound.io/v1beta1", "securitygroups"),
    ("apis/rds.aws.m.upbound.io/v1beta1", "subnetgroups"),
    ("apis/rds.aws.m.upbound.io/v1beta1", "instances"),
    ("apis/s3.aws.m.upbound.io/v1beta1", "buckets"),
    ("apis/iam.aws.m.upbound.io/v1beta1", "roles"),
    ("apis/protection.crossplane.io/v1beta1", "usages"),
    ("api/v1", "secrets"),
];

/// The resources that something happened to, for each reconcile in which it did.
type Waves = Vec<BTreeSet<String>>;

#[test]
fn app_environment_lives_and_dies_as_simulated() {
    let (Some(tools), Some(crds)) = (tools(), shared("crds")) else { return };
    let binaries = FUNCTIONS.map(binary);
    in_own_network(|| {
        let (created, deleted) = predict(&binaries[0]);
        let plane = install(&tools, &crds, &binaries);
        create(&plane, &created);
        lose_an_id(&plane);
        roll_out_a_revision(&plane);
        lose_an_id(&plane);
        delete(&plane, &deleted);
    });
}

fn example(file: &str) -> PathBuf {
    checkout().join("examples/app-environment/example").join(file)
}

fn composed(plane: &ControlPlane) -> BTreeMap<String, Composed> {
    composed_in(plane, &COLLECTIONS)
}

fn predict(function: &Path) -> (Waves, Waves) {
    let mut simulate = Folder::new().command();
    simulate.current_dir(example("")).args([
        "simulate",
        "xr.yaml",
        "composition.yaml",
        "-e",
        "required.yaml",
    ]);
    simulate.args([
        "--delete",
        "--format=json",
        &format!("--function={}={}", FUNCTIONS[0], function.display()),
    ]);
    let output = simulate.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();

    let waves = |reconciles: &Value, verb: &str| -> Waves {
        let wave = |reconcile: &Value| -> BTreeSet<String> {
            let actions =
                reconcile["actions"].as_array().unwrap().iter().filter(|it| it["action"] == verb);
            actions.map(|action| action["resource"].as_str().unwrap().into()).collect()
        };
        reconciles.as_array().unwrap().iter().map(wave).filter(|wave| !wave.is_empty()).collect()
    };
    (waves(&report["reconciles"], "created"), waves(&report["teardown"]["reconciles"], "deleted"))
}

fn install(tools: &Tools, crds: &Path, binaries: &[PathBuf]) -> ControlPlane {
    let mut plane = ControlPlane::start(tools, Release::V2, Runtime::External);
    plane.kubectl(&["create", "-f", crds.to_str().unwrap()]);
    plane.api.install_crds(&[open_crd(
        "rds.aws.m.upbound.io/v1beta1",
        "SubnetGroup",
        "Namespaced",
    )]);
    FUNCTIONS.iter().zip(binaries).for_each(|(name, binary)| plane.serve(name, binary));
    ["xrd.yaml", "composition.yaml", "required.yaml"]
        .iter()
        .for_each(|file| apply_file(&plane, &example(file)));
    plane.kubectl(&["wait", "--timeout=4m", "--for=condition=Established", "xrd", "--all"]);
    plane.collect_garbage();
    plane
}

fn managed(all: &BTreeMap<String, Composed>) -> impl Iterator<Item = (&String, &Composed)> {
    all.iter().filter(|(_, resource)| resource.is_managed())
}

/// The provider acts once for each predicted wave, so the next cannot come any earlier.
fn create(plane: &ControlPlane, waves: &Waves) {
    apply_file(plane, &example("xr.yaml"));
    let mut provisioned = BTreeSet::new();
    for wave in waves {
        let existing = plane.wait_for(&format!("{wave:?}"), || {
            Some(composed(plane))
                .filter(|existing| wave.iter().all(|key| existing.contains_key(key)))
        });
        let new: Vec<_> =
            managed(&existing).filter(|(key, _)| provisioned.insert((*key).clone())).collect();
        for (key, _) in &new {
            assert!(wave.contains(*key), "{key} came earlier than predicted: {waves:?}");
            assert_ne!(condition(plane, XR, "Ready")["status"], "True", "Ready before {key} is");
        }
        new.iter().for_each(|(key, resource)| resource.provision(plane, key));
    }
    await_condition(plane, XR, "Ready", "Available");
    await_condition(plane, XR, "NeedsMet", "NothingWaiting");
    assert_eq!(
        composed(plane).into_keys().collect::<BTreeSet<_>>(),
        waves.iter().flatten().cloned().collect()
    );
    assert_eq!(provisioned.len(), 8);
    assert_eq!(plane.api.get(XR).1["status"]["vpcId"], "vpc-0123");
}

/// Not even a `resourceVersion` may change.
fn lose_an_id(plane: &ControlPlane) {
    let sources = ["vpc", "security-group"];
    let others = || {
        let others =
            composed(plane).into_iter().filter(|(key, _)| !sources.contains(&key.as_str()));
        others.map(|(key, resource)| (key, resource.object)).collect::<BTreeMap<_, _>>()
    };
    let before = others();
    for source in sources {
        let resource = &composed(plane)[source];
        resource.set_id(plane, None);
        let held = await_condition(plane, XR, "NeedsMet", "Held");
        assert!(held.contains(&format!("status.atProvider.id of {source:?}")));
        assert_eq!(others(), before);
        assert_eq!(condition(plane, XR, "Synced")["status"], "True");
        assert_eq!(plane.api.get(XR).1["status"]["vpcId"], "vpc-0123");

        resource.set_id(plane, Some(format!("{source}-0123")));
        await_condition(plane, XR, "NeedsMet", "NothingWaiting");
        assert_eq!(others(), before);
    }
}

fn roll_out_a_revision(plane: &ControlPlane) {
    let uids = || {
        composed(plane)
            .into_values()
            .map(|mut it| it.object["metadata"]["uid"].take())
            .collect::<Vec<_>>()
    };
    let before = uids();
    let mut composition = yaml::read_file(&example("composition.yaml")).unwrap().remove(0).value;
    let patch =
        json!({"fromFieldPath": "spec.environment", "toFieldPath": "metadata.labels.environment"});
    let input = json!({
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [{"name": "bucket", "patches": [patch]}],
    });
    let tags = json!({
        "apiVersion": "tags.fn.crossplane.io/v1",
        "kind": "Tags",
        "tags": [{"key": "namespace", "from": "Namespace", "label": "kubernetes.io/metadata.name"}],
    });
    composition["spec"]["pipeline"].as_array_mut().unwrap().extend([
        json!({"step": "label", "functionRef": {"name": FUNCTIONS[1]}, "input": input}),
        json!({"step": "ready", "functionRef": {"name": FUNCTIONS[2]}}),
        json!({"step": "tags", "functionRef": {"name": FUNCTIONS[3]}, "input": tags}),
    ]);
    plane.apply(&composition);
    plane.wait_for("the new revision's label", || {
        (composed(plane)["bucket"].object["metadata"]["labels"]["environment"] == "staging")
            .then_some(())
    });
    await_condition(plane, XR, "Tagged", "AllTagged");
    for (key, resource) in managed(&composed(plane)) {
        assert_eq!(resource.object["spec"]["forProvider"]["tags"]["namespace"], "default", "{key}");
    }
    await_condition(plane, XR, "Ready", "Available");
    assert_eq!(uids(), before);
}

fn delete(plane: &ControlPlane, waves: &Waves) {
    let all = composed(plane);
    let is_managed = |key: &&String| all.get(*key).is_some_and(Composed::is_managed);
    let waves = waves.iter().map(|wave| wave.iter().filter(is_managed).collect::<Vec<_>>());
    let waves: Vec<_> = waves.filter(|wave| !wave.is_empty()).collect();
    assert_eq!(waves.last().unwrap(), &["vpc"]);

    plane.kubectl(&["delete", "appenvironment", "shop", "--wait=false"]);
    plane.wait_for("the VPC's deletion to be refused", || {
        composed(plane)["vpc"].was_refused_deletion().then_some(())
    });
    for wave in waves {
        let existing = plane.wait_for(&format!("{wave:?} to be deleted"), || {
            Some(composed(plane))
                .filter(|existing| wave.iter().all(|key| existing[*key].is_deleting()))
        });
        let deleting: Vec<_> =
            managed(&existing).filter(|(_, it)| it.is_deleting()).map(|(key, _)| key).collect();
        assert_eq!(deleting, wave);
        wave.iter().for_each(|key| existing[*key].finish_deleting(plane));
    }
    plane.wait_for("everything to be gone", || composed(plane).is_empty().then_some(()));
}
