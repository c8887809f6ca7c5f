//! Reads XRs from a real cluster, with all that their pipelines need.

mod capture;
mod needs;
mod placeholder;
mod reader;
mod scene;
mod snapshot;
mod unexplained;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml::Document;
use serde_json::{Value, json};

pub(crate) use self::capture::CAPTURED_SUITE;
pub use self::capture::Capture;
pub(crate) use self::needs::Seen;
pub(crate) use self::placeholder::PLACEHOLDER;
pub use self::reader::Api;
use self::reader::Reader;
pub(crate) use self::scene::Scene;
use crate::cluster::world::usage;
use crate::functions::{FunctionSetup, Memo};
use crate::object::{
    Id, ObjectId, controller, is_secret, items, label, object_at, text, without_bookkeeping,
};
use crate::project::composition::Composition;
use crate::project::manifest::FunctionManifest;
use crate::project::revision::COMPOSITION_NAME_LABEL;
use crate::project::xrd::Xrd;
use crate::project::{Project, schemas};
use crate::report::credentials;

const COMPOSITIONS: &str = "apiextensions.crossplane.io/v1";
const PACKAGES: &str = "pkg.crossplane.io/v1";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

const USAGES: [(&str, &str); 3] = [
    ("protection.crossplane.io/v1beta1", "Usage"),
    ("protection.crossplane.io/v1beta1", "ClusterUsage"),
    ("apiextensions.crossplane.io/v1beta1", "Usage"),
];

/// A real cluster, and what is installed in it.
pub struct Live<'a> {
    reader: Reader<'a>,
    /// The namespace of an object that names none.
    pub(crate) namespace: String,
    /// Its XRDs and Functions.
    pub(crate) installed: Project,
    /// The flags that each function runs with.
    flags: BTreeMap<String, Vec<String>>,
    kinds: Memo<(String, String), Arc<Defined>>,
    /// The Usages, by what they protect.
    usages: OnceLock<Result<BTreeMap<Id, Vec<Value>>, Diagnostic>>,
}

/// What a cluster has for one kind.
#[derive(Default)]
struct Defined {
    /// Its XRD, or else its CRD.
    definition: Option<Value>,
    schemas: Schemas,
    /// For an XR, the revisions of all its Compositions.
    revisions: Vec<Arc<Composition>>,
    /// The words that its XRD and those revisions are written with.
    words: BTreeSet<String>,
    /// The credentials that are written into those revisions.
    credentials: BTreeSet<String>,
}

impl<'a> Live<'a> {
    /// Reads the XRDs and Functions. Unless `reads_secrets`, no Secret is ever asked for.
    pub fn open(
        api: &'a dyn Api,
        namespace: &str,
        reads_secrets: bool,
    ) -> Result<Self, Diagnostic> {
        const XRD: &str = "CompositeResourceDefinition";
        let reader = Reader::new(api, reads_secrets);
        let version = match "apiextensions.crossplane.io/v2" {
            newest if reader.serves(newest, XRD)? => newest,
            _ if reader.serves(COMPOSITIONS, XRD)? => COMPOSITIONS,
            _ => {
                return Err(Diagnostic::new("Crossplane is not installed in this cluster")
                    .with_hint("choose another with --cluster=CONTEXT"));
            }
        };
        let mut installed = Project::default();
        for xrd in items(&*reader.all(version, XRD)?) {
            // One that cannot be read has given the cluster no kind either.
            installed.xrds.extend(Xrd::new(definition(xrd)).map(Arc::new));
        }
        let (mut functions, mut flags) = (Vec::new(), BTreeMap::new());
        for revision in items(&*reader.all(PACKAGES, "FunctionRevision")?) {
            if revision["spec"]["desiredState"] == "Active" {
                let function = function_of(revision)?;
                flags.insert(function.name.clone(), flags_of(&reader, revision)?);
                functions.push(function);
            }
        }
        installed.functions = Some(functions);
        flags.retain(|_, flags| !flags.is_empty());
        let (kinds, usages) = Default::default();
        Ok(Self { reader, namespace: namespace.into(), installed, flags, kinds, usages })
    }

    /// Every XR of a kind, in the version that Compositions are for.
    pub(crate) fn xrs(&self, xrd: &Xrd) -> Result<Arc<Value>, Diagnostic> {
        self.reader.all(&referenceable(xrd), text(&xrd.object, "/spec/names/kind"))
    }

    /// An object that many XRs may require.
    pub(crate) fn shared(&self, id: &ObjectId) -> Result<Option<Value>, Diagnostic> {
        self.reader.get_shared(id)
    }

    /// The revisions of all the Compositions for this XR's type.
    pub(crate) fn revisions(&self, xr: &Value) -> Result<Vec<Arc<Composition>>, Diagnostic> {
        Ok(self.defined(text(xr, "/apiVersion"), text(xr, "/kind"))?.revisions.clone())
    }

    /// The same for the XRs of an XRD.
    pub(crate) fn revisions_for(&self, xrd: &Xrd) -> Result<Vec<Arc<Composition>>, Diagnostic> {
        Ok(self
            .defined(&referenceable(xrd), text(&xrd.object, "/spec/names/kind"))?
            .revisions
            .clone())
    }

    /// `setup` with the flags that the cluster gives each function for which it has none.
    pub(crate) fn with_flags(&self, mut setup: FunctionSetup) -> FunctionSetup {
        setup.args = self.flags.clone().into_iter().chain(setup.args).collect();
        setup
    }

    /// Whether objects of this one's `apiVersion` and kind can be created.
    pub(crate) fn serves(&self, object: &Value) -> Result<bool, Diagnostic> {
        Ok(is_secret(object)
            || self.reader.serves(text(object, "/apiVersion"), text(object, "/kind"))?)
    }

    fn usages_of(&self, id: &Id) -> Result<Vec<Value>, Diagnostic> {
        let all = self.usages.get_or_init(|| {
            let mut all = BTreeMap::<_, Vec<_>>::new();
            for (api_version, kind) in USAGES {
                for each in items(&*self.reader.all(api_version, kind)?) {
                    if let Some(protected) = usage::end(each, "of") {
                        all.entry(protected).or_default().push(each.clone());
                    }
                }
            }
            Ok(all)
        });
        Ok(all.as_ref().map_err(Clone::clone)?.get(id).cloned().unwrap_or_default())
    }

    fn defined(&self, api_version: &str, kind: &str) -> Result<Arc<Defined>, Diagnostic> {
        self.kinds.get((api_version.into(), kind.into()), || {
            let sample = json!({"apiVersion": api_version, "kind": kind});
            let mut defined = Defined::default();
            let document = match self.installed.xrd(&sample) {
                Some(xrd) => {
                    defined.revisions = self.read_revisions(&sample)?;
                    let written = defined.revisions.iter().map(|each| &each.object);
                    let in_revision = |each: &Value| credentials::take(&mut each.clone());
                    defined.credentials = written.clone().flat_map(in_revision).collect();
                    // A default such as `postgres` is an ordinary word wherever else it stands.
                    defined.credentials.retain(|it| !it.bytes().all(|c| c.is_ascii_lowercase()));
                    defined.words = unexplained::words_in(written.chain([&xrd.object]));
                    Some(xrd.document().clone())
                }
                None => self.reader.crd(api_version, kind)?.as_ref().map(definition),
            };
            if let Some(document) = document {
                schemas::add(&mut defined.schemas, &document)?;
                defined.definition = Some(document.value);
            }
            Ok(defined.into())
        })
    }

    fn read_revisions(&self, xr: &Value) -> Result<Vec<Arc<Composition>>, Diagnostic> {
        let mut revisions = Vec::new();
        for composition in items(&*self.reader.all(COMPOSITIONS, "Composition")?) {
            if !Id::of(&composition["spec"]["compositeTypeRef"]).has_kind_of(&Id::of(xr)) {
                continue;
            }
            let name = text(composition, "/metadata/name").to_owned();
            let labels = BTreeMap::from([(COMPOSITION_NAME_LABEL.to_owned(), name)]);
            let listed = self.reader.list(COMPOSITIONS, "CompositionRevision", "", &labels)?;
            let is_its = |revision: &&Value| {
                controller(revision).is_none_or(|by| by["uid"] == composition["metadata"]["uid"])
            };
            let own = items(&listed).iter().filter(is_its).map(definition);
            revisions.extend(own.map(|document| Arc::new(Composition::or_broken(document))));
        }
        Ok(revisions)
    }
}

/// A definition as its author would have written it.
fn definition(object: &Value) -> Document {
    let mut written = without_bookkeeping(object);
    object_at(&mut written, &[]).remove("status");
    let metadata = object_at(&mut written, &["metadata"]);
    metadata.retain(|field, _| field != "ownerReferences" && field != "finalizers");
    metadata
        .get_mut("annotations")
        .and_then(Value::as_object_mut)
        .map(|all| all.remove(LAST_APPLIED));
    Document::from_value(&format!("{} in the cluster", ObjectId::of(object)), written)
}

fn referenceable(xrd: &Xrd) -> String {
    let versions = items(&xrd.object["spec"]["versions"]);
    let version = versions.iter().find(|each| each["referenceable"] == true);
    let version = version.map_or("", |version| text(version, "/name"));
    format!("{}/{version}", text(&xrd.object, "/spec/group"))
}

/// Only the name and the image are taken: no annotation in a cluster says what runs on a laptop.
fn function_of(revision: &Value) -> Result<FunctionManifest, Diagnostic> {
    let image = match text(revision, "/status/resolvedImage") {
        "" => text(revision, "/spec/image"),
        resolved => resolved,
    };
    FunctionManifest::new(&definition(&json!({
        "apiVersion": PACKAGES,
        "kind": "Function",
        "metadata": {"name": label(revision, "pkg.crossplane.io/package")},
        "spec": {"package": image},
    })))
}

fn flags_of(reader: &Reader<'_>, revision: &Value) -> Result<Vec<String>, Diagnostic> {
    let config = reader.get_shared(&ObjectId {
        api_version: "pkg.crossplane.io/v1beta1".into(),
        kind: "DeploymentRuntimeConfig".into(),
        namespace: String::new(),
        name: text(revision, "/spec/runtimeConfigRef/name").into(),
    })?;
    let config = config.unwrap_or_default();
    let containers =
        &config["spec"]["deploymentTemplate"]["spec"]["template"]["spec"]["containers"];
    let own = items(containers).iter().filter(|each| each["name"] == "package-runtime");
    Ok(own
        .flat_map(|each| items(&each["args"]))
        .filter_map(Value::as_str)
        .map(Into::into)
        .collect())
}
