//! `crossfn operation render`.

use std::path::{Path, PathBuf};

use crossfn_harness::internal::functions::Pool;
use crossfn_harness::internal::load;
use crossfn_harness::internal::render::OperationRender;
use crossfn_kube::Diagnostic;
use serde_json::Value;

use super::common::{self, Common};
use super::watch;
use crate::flags;
use crate::outcome::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// An Operation, a CronOperation or a WatchOperation.
    operation: PathBuf,

    /// The Functions: a YAML file, or a folder of them.
    functions: Option<PathBuf>,

    /// The object that every step is given as the watched resource.
    #[arg(short = 'w', long, value_name = "FILE")]
    watched_resource: Option<PathBuf>,

    /// Accepted as `crossplane` accepts it: the Operation's spec is printed in any case.
    #[arg(short = 'o', long)]
    include_full_operation: bool,

    #[command(flatten)]
    common: Common,

    /// Render again whenever an input or a function's source changes.
    #[arg(long, help_heading = "Output")]
    watch: bool,
}

pub fn run(args: Args) -> Outcome {
    common::require_files([&args.operation])?;
    args.common.note_ignored_flags();
    let pool = flags::pool();
    if !args.watch {
        return render(&args, &pool);
    }
    let own = [&args.operation].into_iter().chain(&args.functions).chain(&args.watched_resource);
    watch::repeat(args.common.inputs(own), &pool, || render(&args, &pool))
}

fn render(args: &Args, pool: &Pool) -> Outcome {
    let mut check = args.common.schema_check()?;
    let render = OperationRender {
        operation: load::first(&args.operation, "an Operation")?,
        watched: args.watched_resource.as_deref().map(only_object).transpose()?,
        surroundings: args.common.surroundings(&check)?,
    };
    check.object(&render.operation);
    check.inputs(&render.operation);
    let steps = render.steps()?;
    let steps = Vec::from_iter(&steps);
    let functions =
        args.common.functions(pool, args.functions.as_deref(), &args.operation, &steps)?;
    let rendered = render.attempt(&functions)?;
    args.common.comment(|| rendered.explain(), &rendered.warnings);
    rendered.check().map_err(args.common.advice())?;
    args.common.print(&rendered.documents(args.common.include(args.include_full_operation)))?;
    Ok(check.finish(|schemas| rendered.check_against(schemas)))
}

fn only_object(path: &Path) -> Result<Value, Diagnostic> {
    let [object] = load::objects(path)?.try_into().map_err(|objects: Vec<_>| {
        Diagnostic::new(format!("expected one watched resource, but found {}", objects.len()))
            .in_file(path.display())
            .with_hint("an Operation is started by a change to one object")
    })?;
    Ok(object)
}
