//! From what a function did and returned, to the response that is sent.

use super::wait::Subject;
use super::{Key, Response};
use crate::needs::{Source, Unmet};
use crate::{Error, Result, bail};

impl Response {
    pub(crate) fn finish(mut self, outcome: Result) -> Self {
        if self.fatal_message().is_some() {
            let conditions = std::mem::take(&mut self.conditions);
            return Self { conditions, ..self.unchanged() };
        }
        let settled = match outcome {
            Ok(()) => self.settle(),
            Err(error) => match error.unmet() {
                Some(unmet @ Unmet { source: Source::Fetching, .. }) => {
                    self = self.restarted();
                    self.hold_step(unmet.clone())
                }
                // To hold would not be safe: later steps would run without this one's context,
                // and earlier steps' resources would be created without its changes.
                Some(unmet) => Err(Error::msg(format!("the step needs {}", unmet.what))),
                None => Err(error),
            },
        };
        let Err(error) = settled else { return self };
        let mut failed = self.unchanged();
        failed.fatal(error.to_string());
        failed
    }

    fn settle(&mut self) -> Result {
        if let Some(cycle) = self.plan.edges.cycle("needs") {
            bail!("these resources need each other: {cycle}");
        }
        self.publish_connection_details()?;
        self.close_status_lists()?;
        self.compose_usages()?;
        self.settle_readiness();
        self.mark_unready();
        self.report_failures();
        self.report_waits()?;
        self.relay_waits()
    }

    /// The function stopped to ask, so nobody knows what it would have composed. If the caller
    /// never answers, this response counts, and all that exists must be in it.
    fn hold_step(&mut self, unmet: Unmet) -> Result {
        for observed in self.request.clone().observed_resources() {
            if self.desired_wire(observed.key()).is_none() {
                self.plan.composed.insert(Key::new(observed.key()));
            }
            self.keep_as_applied(observed.key())?;
        }
        self.hold_status()?;
        if let Some(xr) = self.request.clone().observed_composite() {
            for (name, value) in xr.connection_details().iter() {
                self.composite_mut()
                    .connection_details
                    .entry(name.into())
                    .or_insert_with(|| value.0.clone());
            }
        }
        self.wait(Subject::Other("the step".into()), false, unmet);
        self.mark_unready();
        self.report_waits()
    }

    /// The incoming state, with the results so far.
    fn unchanged(self) -> Self {
        Self { results: self.results, ..Self::new(&self.request, self.ttl) }
    }

    /// The incoming state, with the requirements so far.
    fn restarted(self) -> Self {
        let mut restarted =
            Self { requirements: self.requirements, ..Self::new(&self.request, self.ttl) };
        restarted.plan.needs_condition = self.plan.needs_condition;
        restarted
    }
}
