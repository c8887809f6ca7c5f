//! Legacy Compositions: `crossfn convert`, and rendering them as they are.

use serde_json::{Value, json};

use crate::support::{Folder, Ran};

const COMPOSITION: &str = include_str!("legacy/composition.yaml");
const XRD: &str = include_str!("legacy/xrd.yaml");

fn render(composition: &str) -> Ran {
    Folder::new()
        .write("claim.yaml", include_str!("legacy/claim.yaml"))
        .write("xrd.yaml", XRD)
        .write("composition.yaml", composition)
        .run(["render", "claim.yaml", "composition.yaml", "--xrd", "xrd.yaml"])
}

fn convert(text: &str) -> Ran {
    Folder::new().write("in.yaml", text).run(["convert", "in.yaml"])
}

#[test]
fn a_claim_and_a_legacy_composition_give_the_right_instance() {
    let documents = render(COMPOSITION).expect(0, &["converted"]).documents();
    let instance = documents.iter().find(|document| document["kind"] == "Instance").unwrap();
    assert_eq!(instance["apiVersion"], "rds.aws.upbound.io/v1beta1");
    assert_eq!(instance["metadata"]["labels"]["crossplane.io/claim-name"], "orders");
    let expected = json!({"forProvider": {
        "engine": "postgres",
        "allocatedStorage": 50,
        "region": "eu-west-1",
        "identifier": "orders-db",
        "dbName": "shop_orders",
        "tags": {"managed-by": "crossplane", "team": "checkout"},
    }});
    assert_eq!(instance["spec"], expected);
}

#[test]
fn the_pipeline_renders_as_the_legacy_composition_does() {
    let pipeline = convert(COMPOSITION);
    assert_eq!(pipeline.stderr, "");
    assert_eq!(pipeline.documents()[0]["spec"]["mode"], "Pipeline");
    assert_eq!(render(&pipeline.stdout).documents(), render(COMPOSITION).documents());
}

#[test]
fn converting_again_changes_nothing() {
    let once = convert(COMPOSITION).stdout;
    assert_eq!(convert(&once).expect(0, &["is a pipeline already"]).stdout, once);
}

#[test]
fn every_composition_is_converted_and_other_documents_stay() {
    let documents = convert(&[COMPOSITION, XRD, COMPOSITION].join("---\n")).documents();
    let modes: Value = documents.iter().map(|document| document["spec"]["mode"].clone()).collect();
    assert_eq!(modes, json!(["Pipeline", null, "Pipeline"]));
    assert_eq!(documents[1], crossfn_kube::yaml::values(XRD).unwrap()[0]);
}

#[test]
fn a_change_of_behaviour_is_a_warning_with_its_line() {
    convert(&COMPOSITION.replace("%s-db", "%d-db")).expect(0, &["warning: in.yaml:27", "%.0f"]);
}

#[test]
fn a_field_that_the_function_will_refuse_is_a_warning() {
    let misspelt = COMPOSITION.replace("policy:", "polcy:").replace("mergeOptions", "other");
    convert(&misspelt).expect(0, &["warning: ", "resources[0].patches[4].polcy"]);
}

#[test]
fn what_cannot_be_converted_is_an_error_with_its_place() {
    let misspelt = convert(&COMPOSITION.replace("keepMapValues", "keepValues"));
    misspelt.expect(1, &["in.yaml:39", "mergeOptions.keepValues", "hint:"]);
    assert_eq!(misspelt.stdout, "");
    convert(XRD).expect(1, &["in.yaml:2", "expected a Composition", "hint:"]);
    convert("# nothing\n").expect(1, &["in.yaml", "holds no object"]);
}
