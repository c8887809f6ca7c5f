//! The app-environment example, tagged by the schemas of real AWS CRDs.

use std::path::Path;

use crossfn::prelude::*;
use crossfn_harness::{Scenario, Simulation};
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml;
use crossfn_test_support::{checkout, shared};

const WITH_CRD: [&str; 7] =
    ["bucket", "database", "role", "security-group", "subnet-a", "subnet-b", "vpc"];

/// The example sets tags of its own. A step between it and ours may take them off again.
fn simulate(crds: &Path, untags: bool) -> Simulation {
    let untag = Function::from_fn(move |req, rsp| {
        let mut resources = req.desired_resources().iter().filter(|_| untags);
        resources.try_for_each(|it| rsp.remove_field(it.key(), "spec.forProvider.tags"))
    });
    let example = checkout().join("examples/app-environment/example");
    let simulation = Scenario::new(example.join("xr.yaml"), "tests/it/app-environment.yaml")
        .xrd(example.join("xrd.yaml"))
        .required(example.join("required.yaml"))
        .schemas(crds)
        .function("function-app-environment", function_app_environment::function())
        .function("function-untag", untag)
        .simulate()
        .unwrap();
    simulation.check().unwrap();
    simulation
}

fn tags<'a>(simulation: &'a Simulation, key: &str) -> &'a Value {
    &simulation.resource(key).unwrap()["spec"]["forProvider"]["tags"]
}

#[test]
fn all_that_is_tagged_validates_and_the_usage_and_the_secret_are_untouched() {
    let Some(crds) = shared("crds") else { return };
    let simulation = simulate(&crds, false);
    assert!(simulation.results().is_empty());

    let mut schemas = Schemas::default();
    for path in crds.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "yaml") {
            assert!(schemas.add(&yaml::read_file(&path).unwrap()[0].value).unwrap());
        }
    }
    for key in WITH_CRD {
        let expected = json!({
            "namespace": "default", "environment": "staging", "team": "payments", "project": "shop",
        });
        assert_eq!(tags(&simulation, key), &expected, "{key}");
        let mut object = simulation.resource(key).unwrap().clone();
        let violations = schemas.of(&object).unwrap().admit(&mut object, None);
        assert!(violations.is_empty(), "{key}: {violations:?}");
    }

    let keys = simulation.keys();
    let objects = keys.iter().map(|key| simulation.resource(key).unwrap());
    let others: Vec<_> = objects.filter(|it| it["spec"]["forProvider"].is_null()).collect();
    assert_eq!(others.iter().map(|it| &it["kind"]).collect::<Vec<_>>(), ["Secret", "Usage"]);
    assert!(others.iter().all(|it| !it.to_string().contains("tags")));
}

#[test]
fn schemas_alone_say_where_tags_go_and_the_kind_without_one_is_named() {
    let Some(crds) = shared("crds") else { return };
    let simulation = simulate(&crds, true);
    for key in WITH_CRD {
        assert_eq!(tags(&simulation, key), &json!({"namespace": "default"}), "{key}");
    }
    assert!(tags(&simulation, "subnet-group").is_null());
    let message = simulation.condition("Tagged").unwrap()["message"].as_str().unwrap();
    assert!(message.starts_with(r#"cannot tag "subnet-group" (SubnetGroup)"#), "{message}");
}
