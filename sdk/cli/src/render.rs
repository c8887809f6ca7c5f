//! `crossfn render` and `crossfn operation render`.

mod common;
pub mod operation;
mod schemas;
mod watch;

use std::path::{Path, PathBuf};

use crossfn_harness::internal::composition::{Composition, Library};
use crossfn_harness::internal::functions::Pool;
use crossfn_harness::internal::load;
use crossfn_harness::internal::object::ObjectId;
use crossfn_harness::internal::render::Render;
use crossfn_harness::internal::xrd::Xrd;
use crossfn_kube::{Diagnostic, yaml};

use self::common::Common;
use self::schemas::SchemaCheck;
use crate::outcome::Outcome;
use crate::{console, flags};

#[derive(clap::Args)]
pub struct Args {
    /// The XR, or a claim that --xrd defines.
    xr: PathBuf,

    /// Its Composition.
    composition: PathBuf,

    /// The Functions: a YAML file, or a folder of them.
    functions: Option<PathBuf>,

    /// Composed resources that exist: a YAML file, or a folder of them.
    #[arg(short = 'o', long, value_name = "PATH")]
    observed_resources: Option<PathBuf>,

    /// The XR's definition, which gives it defaults and its layout.
    #[arg(long, value_name = "FILE")]
    xrd: Option<PathBuf>,

    /// Compositions and XRDs with which to render the XRs that this one composes.
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    compositions: Vec<PathBuf>,

    /// Print the XR's spec and metadata too.
    #[arg(short = 'x', long)]
    include_full_xr: bool,

    #[command(flatten)]
    common: Common,

    /// Render again whenever an input or a function's source changes.
    #[arg(long, help_heading = "Output")]
    watch: bool,
}

pub fn run(args: Args) -> Outcome {
    common::require_files([&args.xr, &args.composition].into_iter().chain(&args.xrd))?;
    args.common.note_ignored_flags();
    let pool = flags::pool();
    if !args.watch {
        return render(&args, &pool);
    }
    let optional = [&args.functions, &args.observed_resources, &args.xrd].into_iter().flatten();
    let own = [&args.xr, &args.composition].into_iter().chain(optional).chain(&args.compositions);
    watch::repeat(args.common.inputs(own), &pool, || render(&args, &pool))
}

fn render(args: &Args, pool: &Pool) -> Outcome {
    let mut check = args.common.schema_check()?;
    // Each file is read once, since it may be a pipe.
    let xr = load::first(&args.xr, "an XR")?;
    let render = Render {
        xr: load::require_composite(xr.clone())?,
        composition: Composition::load(&args.composition)?,
        xrd: args.xrd.as_deref().map(|path| load_xrd(path, &mut check)).transpose()?,
        observed: args
            .observed_resources
            .as_deref()
            .map(load::objects)
            .transpose()?
            .unwrap_or_default(),
        library: Library::load(&args.compositions)?,
        surroundings: args.common.surroundings(&check)?,
    };
    let compositions = || std::iter::once(&render.composition).chain(&render.library.compositions);
    check.object(&xr);
    compositions().try_for_each(|composition| check.composition(composition))?;
    let steps: Vec<_> = compositions().flat_map(|composition| &composition.steps).collect();
    let functions =
        args.common.functions(pool, args.functions.as_deref(), &args.composition, &steps)?;
    for legacy in compositions().filter(|composition| composition.converted) {
        console::note(format_args!(
            "converted the legacy Composition {:?} to a pipeline",
            legacy.name
        ));
    }

    let rendered = render.attempt(&functions)?;
    if rendered.input["kind"] != render.xr["kind"] {
        let (claim, xr) = (ObjectId::of(&render.xr), ObjectId::of(&rendered.input));
        console::note(format_args!("rendered the claim {claim} as its XR, {xr}"));
    }
    args.common.comment(|| rendered.explain(), &rendered.all_warnings());
    rendered.check().map_err(args.common.advice())?;
    args.common.print(&rendered.documents(args.common.include(args.include_full_xr))?)?;
    Ok(check.finish(|schemas| rendered.check_against(schemas)))
}

/// What the file of `--xrd` defines need not be named again in `--schemas`.
fn load_xrd(path: &Path, check: &mut SchemaCheck) -> Result<Xrd, Diagnostic> {
    let documents = yaml::read_file(path)?;
    check.add(&documents)?;
    Xrd::new(load::first_of(documents, path, "a CompositeResourceDefinition")?)
}
