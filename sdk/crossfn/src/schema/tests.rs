//! That the API server takes what is generated here is tested with the CLI.

use super::*;
use crate::{Request, Response};

/// A disk.
#[derive(schemars::JsonSchema)]
#[allow(dead_code, reason = "only its schema is used")]
struct Disk {
    /// In GiB.
    #[schemars(range(min = 20))]
    size: u8,
}

fn function(definitions: impl IntoIterator<Item = Definition>) -> Function {
    fn nothing(_: &Request, _: &mut Response) -> Result {
        Ok(())
    }
    definitions.into_iter().fold(Function::from_fn(nothing), Function::define)
}

#[test]
fn an_xrd_requires_fields_of_the_spec_and_not_of_the_status() {
    let function = function([Definition::composite::<Disk, Disk>("example.org/v1", "Policy")]);
    let size = "properties:
              size:
                description: In GiB.
                maximum: 255
                minimum: 20
                type: integer";
    let expected = format!(
        "---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: policies.example.org
spec:
  group: example.org
  names:
    kind: Policy
    plural: policies
  scope: Namespaced
  versions:
  - name: v1
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec:
            description: A disk.
            {size}
            required:
            - size
            type: object
          status:
            description: A disk.
            {size}
            type: object
        type: object
    served: true
"
    );
    assert_eq!(function.xrd().unwrap(), expected);
    assert_eq!(function.crd().unwrap(), "");
}

#[test]
fn versions_of_a_kind_share_a_crd() {
    let input = |api_version| Definition::input::<Disk>(api_version, "Input");
    let crd = function([input("a.org/v2"), input("a.org/v1"), input("b.org/v1")]).crd().unwrap();
    let stored: Vec<_> =
        crd.lines().filter_map(|line| line.strip_prefix("    storage: ")).collect();
    assert_eq!((crd.matches("---\n").count(), stored), (2, vec!["true", "false", "true"]));
}

#[test]
fn what_cannot_be_a_crd_is_refused() {
    let input = |api_version| Definition::input::<Disk>(api_version, "Input");
    let cases = [
        (vec![input("v1")], "must be like \"example.org/v1\""),
        (vec![input("a.org/v1"), input("a.org/v1")], "is defined twice"),
        (vec![Definition::input::<bool>("a.org/v1", "Input")], "must be a struct or a map"),
    ];
    for (definitions, expected) in cases {
        let error = function(definitions).crd().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn drift_is_reported_by_line_until_the_file_is_updated() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("xrd.yaml");
    assert!(check("a\n", &path, false).unwrap_err().starts_with("cannot read"));
    std::fs::write(&path, "a\r\nb\r\n").unwrap();
    assert_eq!(check("a\nb\n", &path, false), Ok(()));
    for generated in ["a\n", "a\nc\n"] {
        assert!(check(generated, &path, false).unwrap_err().starts_with("line 2 has drifted"));
    }
    check("c\n", &path, true).unwrap();
    assert_eq!(check("c\n", &path, false), Ok(()));
    assert!(check("", &path, true).is_err());
}
