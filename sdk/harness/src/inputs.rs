//! What a render, a simulation or a diff starts from, before any of it is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml::Document;
use serde_json::{Map, Value};

use crate::composition::{Composition, Library};
use crate::functions::{FunctionManifest, FunctionSetup, Functions, Pool};
use crate::object::text;
use crate::simulate::{Definitions, Installation, Redactor, Simulation, StandIn, merge_patch};
use crate::xrd::Xrd;
use crate::{load, schemas};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Where objects come from.
#[derive(Clone)]
pub enum Input {
    /// A file, or a folder of them.
    Path(PathBuf),
    /// One object.
    Inline(Document),
}

impl Input {
    /// An object that was not read from a file.
    pub fn object(object: Value) -> Self {
        Self::Inline(Document::from_value("object", object))
    }

    pub(crate) fn documents(inputs: &[Self]) -> Result<Vec<Document>, Diagnostic> {
        let mut documents = Vec::new();
        for input in inputs {
            match input {
                Self::Path(path) => documents.extend(load::documents(path)?),
                Self::Inline(document) => documents.push(load::require_object(document.clone())?),
            }
        }
        Ok(documents)
    }

    pub(crate) fn objects(inputs: &[Self]) -> Result<Vec<Value>, Diagnostic> {
        Ok(Self::documents(inputs)?.into_iter().map(|document| document.value).collect())
    }

    pub(crate) fn first(&self, expected: &str) -> Result<Document, Diagnostic> {
        match self {
            Self::Path(path) => load::first(path, expected),
            Self::Inline(document) => load::require_object(document.clone()),
        }
    }
}

/// Everything that is given, with paths still unread.
#[derive(Clone, Default)]
pub struct Inputs {
    /// The XR or claim.
    pub xr: Option<Input>,
    /// Merge patches for it.
    pub xr_patches: Vec<Value>,
    /// Its Composition.
    pub composition: Option<Input>,
    /// Its XRD.
    pub xrd: Option<Input>,
    /// Function manifests. With none, those of `setup` count.
    pub functions: Vec<Input>,
    /// Composed resources that exist.
    pub observed: Vec<Input>,
    /// Other objects that exist.
    pub required: Vec<Input>,
    /// Secrets for the steps' credentials.
    pub credentials: Vec<Input>,
    /// The Compositions and XRDs of nested XRs.
    pub compositions: Vec<Input>,
    /// CRDs, XRDs, OpenAPI documents and packages.
    pub schemas: Vec<PathBuf>,
    /// The context of the first step.
    pub context: Map<String, Value>,
    /// Overrides for the stand-in providers.
    pub stand_ins: Vec<StandIn>,
    /// How to find functions.
    pub setup: FunctionSetup,
    /// The functions that are running.
    pub pool: Pool,
    /// How long the calls of one reconcile may take.
    pub timeout: Option<Duration>,
}

impl Inputs {
    /// The files of a folder that is laid out like a function's `example`.
    pub(crate) fn in_folder(folder: &Path) -> Self {
        let path = |name| Input::Path(folder.join(name));
        let optional = |name| folder.join(name).exists().then(|| path(name));
        Self {
            xr: Some(path("xr.yaml")),
            composition: Some(path("composition.yaml")),
            xrd: optional("xrd.yaml"),
            functions: optional("functions.yaml").into_iter().collect(),
            required: optional("required.yaml").into_iter().collect(),
            setup: FunctionSetup { near: folder.to_owned(), ..FunctionSetup::default() },
            ..Self::default()
        }
    }

    /// Reads everything, and reconciles nothing yet.
    pub fn start(&self) -> Result<Simulation, Diagnostic> {
        let xr = self.read_xr()?;
        self.install()?.start(xr, Input::objects(&self.observed)?)
    }

    pub(crate) fn read_xr(&self) -> Result<Value, Diagnostic> {
        let mut document = needed(self.xr.as_ref(), "an XR")?;
        self.xr_patches.iter().for_each(|patch| merge_patch(&mut document.value, patch));
        load::require_composite(load::require_object(document)?)
    }

    pub(crate) fn read_definitions(&self) -> Result<Definitions, Diagnostic> {
        let composition = Composition::new(needed(self.composition.as_ref(), "a Composition")?)?;
        let mut library = Library::default();
        let xrd = self.xrd.as_ref().map(|xrd| Xrd::new(xrd.first("an XRD")?)).transpose()?;
        library.xrds.extend(xrd.clone());
        for document in Input::documents(&self.compositions)? {
            library.add(document)?;
        }
        Ok(Definitions {
            composition,
            xrd,
            library,
            functions: Arc::new(self.read_functions()?),
            context: self.context.clone(),
            timeout: self.timeout(),
        })
    }

    pub(crate) fn read_functions(&self) -> Result<Functions, Diagnostic> {
        let mut setup = self.setup.clone();
        if !self.functions.is_empty() {
            let documents = Input::documents(&self.functions)?;
            setup.manifests =
                Some(documents.iter().map(FunctionManifest::new).collect::<Result<_, _>>()?);
        }
        Functions::new(&self.pool, setup)
    }

    /// The required objects, and then the credentials.
    pub(crate) fn read_surroundings(&self) -> Result<Vec<Value>, Diagnostic> {
        let mut objects = Input::objects(&self.required)?;
        for input in &self.credentials {
            objects.extend(match input {
                Input::Path(path) => load::credentials(path)?,
                Input::Inline(_) => vec![input.first("a Secret")?.value],
            });
        }
        Ok(objects)
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    fn install(&self) -> Result<Installation, Diagnostic> {
        let installation = self.install_with(self.read_definitions()?, Vec::new())?;
        self.check_compositions(&installation.schemas, &installation.definitions)?;
        Ok(installation)
    }

    pub(crate) fn install_with(
        &self,
        definitions: Definitions,
        mut objects: Vec<Value>,
    ) -> Result<Installation, Diagnostic> {
        let schemas = self.read_schemas(&definitions)?;
        objects.extend(self.read_surroundings()?);
        Ok(Installation {
            definitions: Arc::new(definitions),
            schemas: Arc::new(schemas),
            redactor: Redactor::of(&objects),
            surroundings: objects.into_iter().collect(),
            stand_ins: self.stand_ins.clone(),
        })
    }

    /// The schemas that were given, and the XRDs.
    pub(crate) fn read_schemas(&self, definitions: &Definitions) -> Result<Schemas, Diagnostic> {
        let mut schemas = schemas::load(&self.schemas)?;
        for xrd in &definitions.library.xrds {
            let name = text(&xrd.object, "/metadata/name");
            schemas
                .add(&xrd.object)
                .map_err(|error| Diagnostic::new(format!("XRD {name}: {error}")))?;
        }
        Ok(schemas)
    }

    /// Refuses Compositions that a cluster would, if schemas were given.
    pub(crate) fn check_compositions(
        &self,
        schemas: &Schemas,
        definitions: &Definitions,
    ) -> Result<(), Diagnostic> {
        let all = [&definitions.composition].into_iter().chain(&definitions.library.compositions);
        let mut errors = Vec::new();
        for composition in all.filter(|_| !self.schemas.is_empty()) {
            errors.extend(schemas::check_composition(schemas, composition)?);
        }
        schemas::refuse(errors)
    }
}

fn needed(input: Option<&Input>, expected: &str) -> Result<Document, Diagnostic> {
    input
        .ok_or_else(|| Diagnostic::new(format!("{expected} is needed, but none is given")))?
        .first(expected)
}
