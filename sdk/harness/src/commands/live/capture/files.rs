//! The folder that a capture is written as.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use crossfn_kube::{Diagnostic, yaml};
use serde_json::{Value, json};

use super::scrub::Scrubber;
use crate::commands::live::{Live, Scene, Seen};
use crate::commands::simulate::Simulation;
use crate::object::{Id, PAUSED, RESOURCE_KEY, annotation, conditions, is_paused, object_at, set};

/// The file by which the folder of a capture is known.
pub(crate) const CAPTURED_SUITE: &str = "captured.test.yaml";

pub(super) struct Files {
    /// The objects in each file.
    objects: BTreeMap<&'static str, Vec<Value>>,
    command: String,
    suite: String,
}

impl Files {
    pub fn of(
        live: &Live<'_>,
        scene: &Scene,
        simulation: &Simulation,
        seen: &Seen,
        scrubber: &Scrubber,
    ) -> Self {
        let (snapshot, definitions) = (&scene.snapshot, &simulation.life.cluster.definitions);
        let used = seen.records.iter().map(|record| &record.composition);
        let used = BTreeMap::from_iter(
            used.chain([&definitions.composition]).map(|each| (each.document().file(), each)),
        );
        let steps = used.values().flat_map(|each| &each.steps);
        let called = BTreeSet::from_iter(steps.map(|step| &step.function));
        let functions =
            live.installed.functions.iter().flatten().filter(|it| called.contains(&it.name));

        let own = definitions.composition.document();
        let own_xrd = definitions.xrd.as_ref().map(|xrd| &xrd.object);
        let defined = scene.kinds.values().filter_map(|kind| kind.definition.as_ref());
        let defined = BTreeMap::from_iter(defined.map(|each| (Id::of(each), each)));
        let others = defined.into_values().filter(|each| Some(*each) != own_xrd).map(appliable);
        let (mut nested, crds): (Vec<_>, _) =
            others.partition(|each| each["kind"] != "CustomResourceDefinition");
        nested.iter_mut().for_each(|xrd| *xrd = scrubber.definition(xrd));
        let revisions =
            used.values().map(|each| each.document()).filter(|each| each.file() != own.file());
        nested.extend(revisions.map(|each| scrubber.definition(&each.value)));

        // An XR is often paused while someone looks into it, and here it is to run.
        let running = |object: &Value| {
            let mut object = object.clone();
            if is_paused(&object) && definitions.project.xrd(&object).is_some() {
                object_at(&mut object, &["metadata", "annotations"]).remove(PAUSED);
            }
            object
        };
        let stand_ins = stand_ins(scene, simulation);
        let mut objects = BTreeMap::from([
            ("xr.yaml", vec![running(&snapshot.xr)]),
            ("claim.yaml", Vec::from_iter(snapshot.claim.iter().map(running))),
            ("composition.yaml", vec![scrubber.definition(&own.value)]),
            ("xrd.yaml", Vec::from_iter(own_xrd.map(|xrd| scrubber.definition(&appliable(xrd))))),
            (
                "functions.yaml",
                functions.filter_map(|it| Some(it.document.as_ref()?.value.clone())).collect(),
            ),
            ("observed.yaml", snapshot.composed.iter().map(running).collect()),
            ("required.yaml", scene.outside.values().cloned().collect()),
            ("nested.yaml", nested),
            ("crds.yaml", crds),
            (
                "stand-ins.yaml",
                Vec::from_iter(
                    stand_ins.first().map(|_| json!({"version": 1, "standIns": stand_ins})),
                ),
            ),
        ]);
        objects.retain(|_, objects| !objects.is_empty());

        let (mut words, mut inputs) =
            (Vec::from(["crossfn", "simulate"].map(String::from)), json!({}));
        for (file, input, flag) in [
            ("xr.yaml", "xr", ""),
            ("composition.yaml", "composition", ""),
            ("functions.yaml", "functions", ""),
            ("xrd.yaml", "xrd", "--xrd"),
            ("observed.yaml", "observed", "-o"),
            ("required.yaml", "required", "-e"),
            ("nested.yaml", "compositions", "--compositions"),
            ("crds.yaml", "schemas", "--schemas"),
        ] {
            if objects.contains_key(file) {
                words.extend(
                    [flag, file].into_iter().filter(|word| !word.is_empty()).map(String::from),
                );
                inputs[input] = file.into();
            }
        }
        if !stand_ins.is_empty() {
            words.extend(["--stand-ins", "stand-ins.yaml"].map(String::from));
            inputs["standIns"] = stand_ins.into();
        }
        for (name, flags) in live.flags.iter().filter(|(name, _)| called.contains(name)) {
            let flags = scrubber.definition(&joined(flags).into());
            words.push(format!("--function-args={name}={}", flags.as_str().unwrap_or_default()));
            set(&mut inputs, &["functionArgs", name], flags);
        }
        let case = json!({"name": "becomes Ready, and loses nothing", "expect": {"ready": true}});
        let command = joined(&words);
        let suite = format!(
            "# To see each reconcile: {}\nversion: 1\n{}{}",
            command.replace(char::is_control, " "),
            yaml::to_string(&json!({"inputs": inputs})),
            yaml::to_string(&json!({"cases": [case]})),
        );
        Self { objects, command, suite }
    }

    pub fn write(&self, folder: &Path) -> Result<String, Diagnostic> {
        if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Diagnostic::new("this exists already, so it is left alone")
                .in_file(folder.display())
                .with_hint("name a new folder with --out"));
        }
        let write = || -> io::Result<()> {
            let folder = std::path::absolute(folder)?;
            let parent = folder.parent().filter(|_| !folder.exists()).unwrap_or(&folder);
            fs::create_dir_all(parent)?;
            let staging = tempfile::Builder::new().prefix(".crossfn-").tempdir_in(parent)?;
            let new = staging.path().join("new");
            fs::create_dir(&new)?;
            for (name, objects) in &self.objects {
                let documents = Vec::from_iter(objects.iter().map(yaml::to_string));
                fs::write(new.join(name), documents.join("---\n"))?;
            }
            fs::write(new.join(CAPTURED_SUITE), &self.suite)?;
            if !folder.exists() {
                return fs::rename(new, folder);
            }
            // It may be the working folder, which a rename would take from under the shell.
            self.objects
                .keys()
                .chain([&CAPTURED_SUITE])
                .try_for_each(|name| fs::rename(new.join(name), folder.join(name)))
        };
        write().map_err(|error| Diagnostic::io("write", folder, &error))?;
        Ok(self.command.clone())
    }
}

/// Overrides that keep each resource as unwell as it is in the cluster.
fn stand_ins(scene: &Scene, simulation: &Simulation) -> Vec<Value> {
    let cluster = &simulation.life.cluster;
    let plain = scene
        .snapshot
        .composed
        .iter()
        .filter(|each| cluster.definitions.project.xrd(each).is_none());
    let unwell =
        plain.filter(|each| !annotation(each, RESOURCE_KEY).is_empty()).filter_map(|object| {
            let (state, condition) = [("failing", "Synced"), ("stuck", "Ready")]
                .into_iter()
                .find_map(|(state, kind)| {
                    Some((state, conditions::get(object, kind).filter(|it| it.status == "False")?))
                })?;
            let key = cluster.keys.get(&Id::of(object))?;
            Some(json!({"resource": key, "state": state, "message": condition.message}))
        });
    unwell.collect()
}

fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// A cluster shows a legacy XRD as one of v2, but takes it only as one of v1.
fn appliable(definition: &Value) -> Value {
    let mut definition = definition.clone();
    if definition["spec"]["scope"] == "LegacyCluster" {
        definition["apiVersion"] = "apiextensions.crossplane.io/v1".into();
    }
    definition
}
