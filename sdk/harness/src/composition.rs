//! Compositions, and choosing one for an XR.

use std::path::{Path, PathBuf};

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::Value;

use crate::engine::Step;
use crate::object::{ObjectId, entries, label, text};
use crate::xrd::{Layout, Xrd};
use crate::{convert, load};

const API_VERSION: &str = "apiextensions.crossplane.io/v1";

/// A Composition, as a pipeline.
#[derive(Clone)]
pub struct Composition {
    /// Its name.
    pub name: String,
    /// The whole object, converted if it was legacy.
    pub object: Value,
    /// Whether it was written in `Resources` mode.
    pub converted: bool,
    /// Its pipeline.
    pub steps: Vec<Step>,
    document: Document,
}

impl Composition {
    /// Reads the first object in a file.
    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        Self::new(load::first(path, "a Composition")?)
    }

    /// Checks that `document` is a Composition, and converts it if it is legacy.
    pub fn new(document: Document) -> Result<Self, Diagnostic> {
        if document.value["kind"] != "Composition" {
            return Err(load::wrong_kind(&document, "a Composition"));
        }
        if document.value["apiVersion"] != API_VERSION {
            let error = document.error("apiVersion", "this is not Crossplane's Composition");
            return Err(error.with_hint(format!("write `apiVersion: {API_VERSION}`")));
        }
        let converted = convert::is_legacy(&document.value);
        let pipeline = if converted { to_pipeline(&document)? } else { document.clone() };
        let mode = &pipeline.value["spec"]["mode"];
        if !mode.is_null() && mode != "Pipeline" {
            return Err(not_a_pipeline(&document));
        }
        Ok(Self {
            name: text(&document.value, "/metadata/name").into(),
            steps: Step::all_of(&pipeline, "spec.pipeline")?,
            object: pipeline.value,
            converted,
            document,
        })
    }

    /// The Composition as it is written.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Refuses a pipeline whose mode is left to default, as `crossplane render` does.
    pub fn require_mode(&self) -> Result<(), Diagnostic> {
        match self.object["spec"]["mode"] {
            Value::Null => Err(not_a_pipeline(&self.document)),
            _ => Ok(()),
        }
    }

    /// Whether this is for XRs with the `apiVersion` and kind of `xr`.
    pub fn composes(&self, xr: &Value) -> bool {
        let wanted = &self.object["spec"]["compositeTypeRef"];
        wanted["apiVersion"] == xr["apiVersion"] && wanted["kind"] == xr["kind"]
    }

    /// Refuses an XR of another type, or one whose selector does not match this Composition.
    pub fn check(&self, xr: &Value) -> Result<(), Diagnostic> {
        for field in ["kind", "apiVersion"] {
            let (wanted, found) = (&self.object["spec"]["compositeTypeRef"][field], &xr[field]);
            if wanted != found {
                let hint = match wanted.as_str().and_then(|kind| kind.strip_prefix('X')) {
                    Some(claim) if found == claim => "if this is a claim, pass its XRD with --xrd",
                    _ => "make compositeTypeRef and the XR agree; a claim needs --xrd",
                };
                let message =
                    format!("the Composition is for {field} {wanted}, but the XR has {found}");
                let field = format!("spec.compositeTypeRef.{field}");
                return Err(self.document.error(&field, message).with_hint(hint));
            }
        }
        match self.missing_label(Layout::Modern.field(xr, "compositionSelector")) {
            None => Ok(()),
            Some((key, value)) => Err(self
                .document
                .error("metadata.labels", format!("the XR selects the label {key}: {value}"))
                .with_hint("give the Composition that label, or change the XR's selector")),
        }
    }

    /// The Composition that a cluster would choose for `xr`, or `None` if none is for its type.
    pub fn select<'a>(
        all: &'a [Self],
        xr: &Value,
        xrd: Option<&Xrd>,
    ) -> Result<Option<&'a Self>, Diagnostic> {
        let mut candidates: Vec<_> = all.iter().filter(|each| each.composes(xr)).collect();
        if candidates.is_empty() {
            return Ok(None);
        }
        // Without the XRD, the XR itself shows which layout it uses.
        let modern = xr["spec"]["crossplane"].is_object();
        let layout = xrd.map_or(if modern { Layout::Modern } else { Layout::Legacy }, Xrd::layout);
        let selector = layout.field(xr, "compositionSelector");
        let of_xrd = |pointer| xrd.map_or("", |xrd| text(&xrd.object, pointer));
        let names = [
            of_xrd("/spec/enforcedCompositionRef/name"),
            text(layout.field(xr, "compositionRef"), "/name"),
            if selector.is_null() { of_xrd("/spec/defaultCompositionRef/name") } else { "" },
        ];
        let name = names.into_iter().find(|name| !name.is_empty());
        candidates.retain(|each| match name {
            Some(name) => each.name == name,
            None => each.missing_label(selector).is_none(),
        });
        let problem = match (candidates.as_slice(), name) {
            ([only], _) => return Ok(Some(only)),
            ([], Some(name)) => format!("needs the Composition {name:?}, which was not given"),
            ([], None) => "selects none of the Compositions that were given".into(),
            ([a, b, ..], _) => format!("matches both {:?} and {:?}", a.name, b.name),
        };
        Err(Diagnostic::new(format!("{} {problem}", ObjectId::of(xr)))
            .with_hint("its compositionRef or compositionSelector must pick exactly one"))
    }

    fn missing_label<'a>(&self, selector: &'a Value) -> Option<(&'a String, &'a Value)> {
        entries(&selector["matchLabels"]).find(|(key, value)| *value != label(&self.object, key))
    }
}

fn to_pipeline(legacy: &Document) -> Result<Document, Diagnostic> {
    let pipeline = convert::to_pipeline(&legacy.value).map_err(|error| {
        legacy.error(&error.path, error.message).with_hint("it cannot be converted to a pipeline")
    })?;
    Ok(Document::from_value(legacy.file(), pipeline))
}

fn not_a_pipeline(document: &Document) -> Diagnostic {
    let error = document.error("spec.mode", "the Composition's mode is not Pipeline");
    error.with_hint("write `mode: Pipeline` under spec")
}

/// The Compositions and XRDs of nested XRs.
#[derive(Clone, Default)]
pub struct Library {
    /// Every Composition found.
    pub compositions: Vec<Composition>,
    /// Every XRD found.
    pub xrds: Vec<Xrd>,
}

impl Library {
    /// Reads files and folders. Objects of other kinds beside them are passed over.
    pub fn load(paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let mut library = Self::default();
        for path in paths {
            let before = library.compositions.len() + library.xrds.len();
            for document in load::documents(path)? {
                library.add(document)?;
            }
            if library.compositions.len() + library.xrds.len() == before {
                return Err(Diagnostic::new("there is no Composition or XRD here")
                    .in_file(path.display())
                    .with_hint("pass the Compositions of the XRs that this one composes"));
            }
        }
        Ok(library)
    }

    /// Adds a Composition or an XRD, and passes over anything else.
    pub fn add(&mut self, document: Document) -> Result<(), Diagnostic> {
        match text(&document.value, "/kind") {
            "Composition" => self.compositions.push(Composition::new(document)?),
            "CompositeResourceDefinition" => self.xrds.push(Xrd::new(document)?),
            _ => {}
        }
        Ok(())
    }
}
