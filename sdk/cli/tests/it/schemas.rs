//! `--schemas`.

use crate::support::{Folder, Ran};
use crate::validate::{XRD, database};

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: cloud.example.org
  names: {kind: Instance}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [storage]
            properties:
              storage:
                type: integer
                x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]
              user: {type: string, pattern: '^[a-z]+$'}
";

const COMPOSITION: &str = "\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: databases}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: instance
        base: {apiVersion: cloud.example.org/v1, kind: Instance, spec: {user: admin}}
        patches:
        - {fromFieldPath: spec.size, toFieldPath: spec.storage}
        - {type: ToCompositeFieldPath, fromFieldPath: metadata.name, toFieldPath: status.host}
      - name: secret
        base: {apiVersion: v1, kind: Secret, stringData: {password: Hunter2}}
";

const OBSERVED: &str = "\
apiVersion: cloud.example.org/v1
kind: Instance
metadata:
  name: shop-1
  annotations: {crossplane.io/composition-resource-name: instance}
spec: {storage: 30}
";

fn run(command: &[&str], spec: &str, composition: &str) -> Ran {
    let folder = Folder::new();
    folder.write("apis/xrd.yaml", XRD).write("apis/crd.yaml", CRD).write("observed.yaml", OBSERVED);
    folder.write("xr.yaml", database(spec)).write("c.yaml", composition);
    folder.run([command, &["xr.yaml", "c.yaml", "--schemas", "apis"]].concat())
}

fn render(spec: &str, composition: &str) -> Ran {
    run(&["render", "-o", "observed.yaml"], spec, composition)
}

#[test]
fn a_render_that_fits_its_schemas_passes_and_names_what_has_none() {
    let ran = render("  size: 40", COMPOSITION);
    assert_eq!(ran.expect(0, &["Secret of v1 has no schema"]).documents().len(), 3);
}

#[test]
fn a_render_checks_the_xr_the_inputs_the_resources_and_the_status() {
    render("  size: 40\n  teir: premium", COMPOSITION).expect(1, &["xr.yaml:7: spec.teir"]);
    render("  size: 25", COMPOSITION).expect(1, &["resource \"instance\": spec.storage", "shrink"]);
    for (from, to, expected) in [
        ("patches:", "pathces:", "c.yaml:16: spec.pipeline[0].input.resources[0].pathces"),
        ("user:", "usre:", "did you mean `user`?"),
        ("status.host", "status.endpoint", "the XR: status.endpoint"),
    ] {
        render("  size: 40", &COMPOSITION.replace(from, to)).expect(1, &[expected]);
    }
}

#[test]
fn a_secret_that_was_copied_into_a_refused_field_is_not_shown() {
    let ran = render("  size: 40", &COMPOSITION.replace("admin", "Hunter2"));
    assert!(!ran.expect(1, &["spec.user", "should match"]).stderr.contains("Hunter2"));
}
