//! Keeps new resources out of the desired state until those before them are ready.

use crossfn::{Request, Resource, Response, Result};
use crossfn_kube::go::strconv::quote;

use crate::pattern;

pub struct Gate<'r> {
    req: &'r Request,
    /// The desired resources that no rule has removed so far.
    desired: Vec<&'r Resource>,
}

impl<'r> Gate<'r> {
    pub fn new(req: &'r Request) -> Self {
        Self { req, desired: req.desired_resources().iter().collect() }
    }

    /// Applies one sequence, and says whether it removed anything.
    pub fn withhold(&mut self, sequence: &[String], rsp: &mut Response) -> Result<bool> {
        let before = self.desired.len();
        for (position, entry) in sequence.iter().enumerate().skip(1) {
            if self.req.observed(entry).is_some() {
                continue;
            }
            let blocked = pattern::compile(entry)?;
            let Some(reason) = self.blocker(&sequence[..position])? else { continue };
            let is_withheld = |key| blocked.is_match(key) && self.req.observed(key).is_none();
            for withheld in self.desired.extract_if(.., |resource| is_withheld(resource.key())) {
                rsp.remove(withheld.key());
            }
            let entry = quote(entry.as_bytes());
            rsp.normal(format!(
                "Delaying creation of resource(s) matching {entry} because {reason}"
            ));
        }
        Ok(self.desired.len() < before)
    }

    /// Describes the first of these entries that is not satisfied.
    fn blocker(&self, entries: &[String]) -> Result<Option<String>> {
        for entry in entries {
            let pattern = pattern::compile(entry)?;
            let (mut all, mut ready) = (0, 0);
            for resource in self.desired.iter().filter(|resource| pattern.is_match(resource.key()))
            {
                all += 1;
                ready += usize::from(resource.desired_ready() == Some(true));
            }
            let state = match all {
                0 => "does not exist yet".to_owned(),
                _ if ready < all => format!("is not fully ready ({ready} of {all})"),
                _ => continue,
            };
            return Ok(Some(format!("{} {state}", quote(entry.as_bytes()))));
        }
        Ok(None)
    }
}
