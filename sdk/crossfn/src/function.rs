//! A handler, ready to be called or served.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use crate::response::DEFAULT_TTL;
use crate::{Error, Request, Response, Result};

/// A function with state of its own, shared by all calls.
pub trait Handler: Send + Sync + 'static {
    /// Answers one request. It may block.
    fn run(&self, req: &Request, rsp: &mut Response) -> Result;
}

type Run = dyn Fn(&Request, &mut Response) -> Result + Send + Sync;

/// A composition or operation function.
pub struct Function {
    run: Box<Run>,
}

impl Function {
    /// A function that calls `run`.
    pub fn from_fn(
        run: impl Fn(&Request, &mut Response) -> Result + Send + Sync + 'static,
    ) -> Self {
        Self { run: Box::new(run) }
    }

    /// A function that awaits `run` on a Tokio runtime.
    pub fn from_async_fn(
        run: impl AsyncFn(&Request, &mut Response) -> Result + Send + Sync + 'static,
    ) -> Self {
        static RUNTIME: LazyLock<std::io::Result<tokio::runtime::Runtime>> = LazyLock::new(|| {
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
        });
        Self::from_fn(move |req, rsp| {
            let runtime = RUNTIME.as_ref().map_err(Error::msg)?;
            // A thread of its own, as the caller may be inside another runtime.
            let outcome =
                std::thread::scope(|scope| scope.spawn(|| runtime.block_on(run(req, rsp))).join());
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// A function that calls a [`Handler`].
    pub fn new(handler: impl Handler) -> Self {
        Self::from_fn(move |req, rsp| handler.run(req, rsp))
    }

    /// Runs the function in this process. An error or a panic gives a fatal result.
    pub fn call(&self, req: &Request) -> Response {
        let mut rsp = Response::new(req, Some(DEFAULT_TTL));
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.run)(req, &mut rsp)));
        rsp.finish(outcome.unwrap_or_else(|_| Err(Error::msg("the function panicked"))))
    }
}
