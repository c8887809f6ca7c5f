//! Finds, starts and calls the functions of a pipeline.

mod cargo;
mod child;
mod container;
mod coverage;
mod grpc;
mod kcl;
mod pool;
mod running;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossfn::Request;
use crossfn::internal::pb;
use crossfn_kube::Diagnostic;
use crossfn_kube::trace::Trace;
use crossfn_kube::yaml::Document;
use function_kcl::Stop;
use prost::Message;

pub use self::cargo::cargo_metadata;
use self::container::Container;

use self::pool::Launch;
pub(crate) use self::pool::Memo;
pub use self::pool::Pool;
use self::running::Running;
use crate::oci::Package;
use crate::project::Step;
use crate::project::builtin::{Builtin, KCL, PATCH_AND_TRANSFORM, UPSTREAM};
use crate::project::manifest::{FunctionManifest, Runtime};

pub(crate) const RUN_ITS_IMAGE: &str =
    "to run that image, annotate its Function with render.crossplane.io/runtime: Docker";

/// Where a function comes from, when the user says so.
#[derive(Clone)]
pub enum Source {
    /// The ready-made function of the same name or package.
    Builtin,
    /// A function in this process.
    InProcess(Arc<crossfn::Function>),
    /// A program to run.
    Binary(PathBuf),
    /// The folder of a crate to build and run.
    Crate(PathBuf),
    /// A package file or OCI layout to run in a container.
    Package(PathBuf),
    /// The gRPC target of a function that is already running, without TLS.
    Address(String),
}

impl Source {
    /// Reads `builtin`, a path or `HOST:PORT`.
    pub fn parse(text: &str, relative_to: &Path) -> Result<Self, Diagnostic> {
        let path = relative_to.join(text);
        let hint = "a source is `builtin`, a binary, a crate's folder, a package file or HOST:PORT";
        let refuse = |problem| Err(Diagnostic::new(format!("{text:?} {problem}")).with_hint(hint));
        match path.canonicalize() {
            _ if text == "builtin" => Ok(Self::Builtin),
            Ok(path) if Package::is_package(&path) => Ok(Self::Package(path)),
            Ok(path) if path.join("Cargo.toml").is_file() => Ok(Self::Crate(path)),
            Ok(path) if path.is_dir() => refuse("is a folder with no Cargo.toml"),
            Ok(path) => Ok(Self::Binary(path)),
            Err(_) if grpc::Target::is_explicit(text) => Ok(Self::Address(text.into())),
            Err(_) => refuse("does not exist"),
        }
    }
}

/// What the user has said about finding functions.
#[derive(Clone, Default)]
pub struct FunctionSetup {
    /// Sources by function name. They come before every other rule.
    pub sources: BTreeMap<String, Source>,
    /// Flags by function name.
    pub args: BTreeMap<String, Vec<String>>,
    /// Annotations to set on every Function.
    pub annotations: BTreeMap<String, String>,
    /// The folder from which to look for a Cargo workspace.
    pub near: PathBuf,
    /// The seed for the random functions of the built-in go-templating.
    pub seed: Option<u64>,
    /// For a project that is not trusted, the only folder that its templates and KCL programs may
    /// read. Its Functions then cannot name an address to call.
    pub confinement: Option<PathBuf>,
    /// A copy of a project, and where Cargo builds the crates that are in it.
    pub built_apart: Option<(PathBuf, PathBuf)>,
}

/// The functions that steps can name. Each starts at its first use.
pub struct Functions {
    pool: Pool,
    setup: FunctionSetup,
    /// The Functions file, if there is one. A step's function must then be in it or have a source.
    manifests: Option<Vec<FunctionManifest>>,
}

impl Functions {
    /// Checks the setup. Functions that share a pool share their processes.
    pub fn new(
        pool: &Pool,
        setup: FunctionSetup,
        mut manifests: Option<Vec<FunctionManifest>>,
    ) -> Result<Self, Diagnostic> {
        for manifest in manifests.iter_mut().flatten() {
            if setup.confinement.is_some() {
                manifest.distrust();
            }
            manifest.annotate(&setup.annotations);
            manifest.runtime()?;
        }
        Ok(Self { pool: pool.clone(), setup, manifests })
    }

    /// Counts what a step of `document` reached, if the pool gathers coverage.
    pub(crate) fn cover(&self, document: &Document, step: &Step, trace: &Trace) {
        self.pool.with_coverage(|gatherer| gatherer.add(document, step, trace));
    }

    /// The functions that were given a source or flags.
    pub(crate) fn configured(&self) -> impl Iterator<Item = &String> {
        self.setup.sources.keys().chain(self.setup.args.keys())
    }

    /// The Function with this name and the built-in that runs in its place, unless the user chose it.
    pub(crate) fn replaced(&self, name: &str) -> Option<(FunctionManifest, Builtin)> {
        let manifest = self.manifest(name).ok()?;
        let by_default =
            !self.setup.sources.contains_key(name) && self.runtime(&manifest).ok()?.is_none();
        let builtin = manifest.builtin().filter(|_| by_default)?;
        Some((manifest, builtin))
    }

    /// Whether the function with this name comes from this machine, and not from its Function's image.
    pub(crate) fn is_local(&self, name: &str) -> bool {
        let found = || self.manifest(name).and_then(|manifest| self.find(&manifest));
        self.setup.sources.contains_key(name) || matches!(found(), Ok(Launch::Cargo(_)))
    }

    /// The ready-made function that this name or its Function's package is that of.
    pub(crate) fn builtin(&self, name: &str) -> Option<Builtin> {
        require_builtin(&self.manifest(name).ok()?).ok()
    }

    /// Whether the function with this name runs in this process, and so has no effect outside it.
    pub(crate) fn is_in_process(&self, name: &str) -> bool {
        matches!(self.start(name), Ok(Running::InProcess(_) | Running::Kcl(..)))
    }

    /// The function with this name, started if it was not yet.
    pub(crate) fn start(&self, name: &str) -> Result<Running, Diagnostic> {
        self.start_within(name, Duration::MAX)
    }

    /// What answers a step's `request`, in a pipeline that has `timeout`. Downloads happen here, so
    /// that they do not count towards it.
    pub(crate) fn start_for(
        &self,
        name: &str,
        request: &pb::RunFunctionRequest,
        timeout: Duration,
    ) -> Result<Running, Diagnostic> {
        let running = self.start_within(name, timeout)?;
        let Running::Kcl(_, kcl) = &running else { return Ok(running) };
        let (input, credentials) = (request.input.clone(), request.credentials.clone());
        let step = pb::RunFunctionRequest { input, credentials, ..Default::default() };
        let Ok(step) = Request::decode(step.encode_to_vec()) else { return Ok(running) };
        let started = match kcl.prepare(&step) {
            // The call gives the fatal result, as in a cluster.
            Ok(()) | Err(Stop::Fatal(_)) => Ok(running),
            Err(Stop::Unavailable(error)) => Err(error),
            Err(stop @ Stop::NeedsImage(_)) => {
                self.start_image(name).map_err(|it| it.context(stop))
            }
        };
        started.map_err(|error| error.context(format_args!("cannot start function {name:?}")))
    }

    /// For a step that is beyond the built-in function. `None` if a cluster would fail too, as it
    /// runs our image, or if the user asked for the built-in.
    pub(crate) fn start_upstreams(&self, name: &str) -> Option<Result<Running, Diagnostic>> {
        let (manifest, _) = self.replaced(name)?;
        let why = format!("cannot start function {name:?}: its template needs upstream's image");
        (manifest.package.is_empty() || self.stands_in(name).is_some())
            .then(|| self.start_image(name).map_err(|error| error.context(why)))
    }

    /// The image that a built-in function stands in for.
    fn start_image(&self, name: &str) -> Result<Running, Diagnostic> {
        let Some((manifest, _)) = self.replaced(name) else {
            return Err(
                Diagnostic::new("the built-in function was asked for").with_hint(RUN_ITS_IMAGE)
            );
        };
        if manifest.package.is_empty() {
            return Err(Diagnostic::new("no Function gives that image")
                .with_hint("pass a Functions file that has its package"));
        }
        self.pool.start(Launch::Container(Container::of_image(&manifest)?), self.args(name))
    }

    fn args(&self, name: &str) -> Vec<String> {
        self.setup.args.get(name).cloned().unwrap_or_default()
    }

    fn built(&self, binary: &cargo::Binary) -> Launch {
        Launch::Cargo(binary.built_apart(self.setup.built_apart.as_ref()))
    }

    fn built_in(&self, builtin: Builtin) -> Launch {
        Launch::Builtin(builtin, self.setup.confinement.clone())
    }

    fn start_within(&self, name: &str, timeout: Duration) -> Result<Running, Diagnostic> {
        let mut args = self.args(name);
        let manifest = self.manifest(name)?;
        let launch = match self.setup.sources.get(name) {
            Some(Source::InProcess(function)) if args.is_empty() => {
                return Ok(Running::InProcess(function.clone()));
            }
            Some(Source::InProcess(_)) => {
                let message = format!("cannot give flags to {name:?}: a test supplies it");
                return Err(Diagnostic::new(message).with_hint("call `with_args` on that Function"));
            }
            Some(Source::Builtin) => self.built_in(require_builtin(&manifest)?),
            Some(Source::Binary(path)) => Launch::Binary(path.clone()),
            Some(Source::Crate(folder)) => self.find_in_crate(folder, name)?,
            Some(Source::Package(path)) => {
                Launch::Container(Container::of_package(path, &manifest)?)
            }
            Some(Source::Address(target)) => Launch::Address(target.clone()),
            None => self.find(&manifest)?,
        };
        if let (Launch::Builtin(builtin, _), Some(seed)) = (&launch, self.setup.seed)
            && builtin.takes_seed()
        {
            args.insert(0, format!("--seed={seed}"));
        }
        if matches!(&launch, Launch::Builtin(builtin, _) if builtin.name == KCL) {
            args.extend(kcl::time_limit(&args, timeout));
        }
        if self.stands_in(name).is_some_and(|builtin| builtin.name == PATCH_AND_TRANSFORM) {
            args.insert(0, "--upstream-match-integer".into());
        }
        let started = self.pool.start(launch, args);
        started.map_err(|error| error.context(format_args!("cannot start function {name:?}")))
    }

    /// The built-in that runs for the function with this name, if a cluster runs upstream's.
    pub(crate) fn stands_in(&self, name: &str) -> Option<Builtin> {
        let manifest = self.manifest(name).ok()?;
        let is_built_in = match self.setup.sources.get(name) {
            Some(source) => matches!(source, Source::Builtin),
            None => matches!(self.runtime(&manifest), Ok(None | Some(Runtime::Builtin))),
        };
        let builtin =
            manifest.builtin().filter(|it| is_built_in && it.upstream_version.is_some())?;
        let is_upstreams = manifest.publisher().is_some_and(|it| UPSTREAM.contains(&it));
        // There is no image of our KCL function.
        (is_upstreams || builtin.name == KCL).then_some(builtin)
    }

    /// What a Function's annotations ask for, as far as they are obeyed.
    fn runtime(&self, manifest: &FunctionManifest) -> Result<Option<Runtime>, Diagnostic> {
        let is_confined = self.setup.confinement.is_some();
        Ok(manifest.runtime()?.filter(|it| !(is_confined && matches!(it, Runtime::Development))))
    }

    /// Says so if a built-in function stands in for another version of it.
    pub(crate) fn version_note(&self, name: &str) -> Option<String> {
        let (manifest, builtin) = (self.manifest(name).ok()?, self.stands_in(name)?);
        let (pinned, matched) = (manifest.tag()?, builtin.upstream_version?);
        (pinned != matched).then(|| {
            format!(
                "the pinned version of {}, {pinned}, is not the one built in, which behaves as \
                 {matched}; {RUN_ITS_IMAGE}",
                builtin.name,
            )
        })
    }

    /// How to run a function for which the user has named no source.
    fn find(&self, manifest: &FunctionManifest) -> Result<Launch, Diagnostic> {
        match self.runtime(manifest)? {
            Some(Runtime::Builtin) => return Ok(self.built_in(require_builtin(manifest)?)),
            Some(Runtime::Development) => {
                return Ok(Launch::Address(manifest.target().into()));
            }
            Some(Runtime::Docker) => return Container::of_image(manifest).map(Launch::Container),
            None => {}
        }
        if let Some(builtin) = manifest.builtin() {
            return Ok(self.built_in(builtin));
        }
        let names = [manifest.name.as_str(), manifest.repository()];
        if let Some(workspace) = self.pool.workspace_around(&self.setup.near)?
            && let Some(binary) = names.iter().find_map(|name| workspace.binary(name))
        {
            return Ok(self.built(binary));
        }
        Container::of_image(manifest).map(Launch::Container)
    }

    fn find_in_crate(&self, folder: &Path, name: &str) -> Result<Launch, Diagnostic> {
        let workspace = self.pool.workspace_around(folder)?;
        let binary = workspace.as_ref().and_then(|workspace| workspace.binary_in(folder, name));
        binary.map(|binary| self.built(binary)).ok_or_else(|| {
            Diagnostic::new(format!("cannot tell which binary is {name:?}"))
                .in_file(folder.display())
                .with_hint("the crate must have one binary, or one of that name")
        })
    }

    /// The function's entry in the Functions file, or one that stands in for it.
    fn manifest(&self, name: &str) -> Result<FunctionManifest, Diagnostic> {
        let listed = self.manifests.as_deref().unwrap_or_default();
        if let Some(manifest) = listed.iter().rfind(|manifest| manifest.name == name) {
            return Ok(manifest.clone());
        }
        if self.manifests.is_some() && !self.setup.sources.contains_key(name) {
            return Err(Diagnostic::new(format!("function {name:?} is not among the Functions"))
                .with_hint(format!("add it to that file, or pass --function {name}=SOURCE"))
                .suggest(name, listed.iter().map(|manifest| manifest.name.as_str())));
        }
        let mut manifest = FunctionManifest::unlisted(name);
        manifest.annotate(&self.setup.annotations);
        Ok(manifest)
    }
}

/// Whether `name` is that of a ready-made function.
pub fn is_builtin(name: &str) -> bool {
    Builtin::named(name).is_some()
}

fn require_builtin(manifest: &FunctionManifest) -> Result<Builtin, Diagnostic> {
    manifest.builtin().or(Builtin::named(&manifest.name)).ok_or_else(|| {
        Diagnostic::new(format!("function {:?} is not built in", manifest.name))
            .with_hint(format!("the built-in functions are {}", Builtin::names()))
    })
}
