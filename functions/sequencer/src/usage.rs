//! Usages between the neighbours of a sequence, which make deletion run backwards through it.

use std::collections::BTreeMap;

use crossfn::{Readiness, Request, Resource, Response, Result, Verbatim, bail};
use crossfn_kube::go::strings;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::input::Input;
use crate::pattern;

/// Two broad patterns make a Usage of every pair. More than this fit in no response.
const MAX_USAGES: usize = 10_000;

pub struct Usages<'r> {
    req: &'r Request,
    v1: bool,
    replay_deletion: bool,
    pairs: BTreeMap<String, Pair<'r>>,
}

struct Pair<'r> {
    by: &'r Resource,
    of: &'r Resource,
}

impl<'r> Usages<'r> {
    pub fn new(input: &Input, req: &'r Request) -> Self {
        Self {
            req,
            v1: input.usage_version.as_deref() == Some("v1"),
            replay_deletion: input.replay_deletion == Some(true),
            pairs: BTreeMap::new(),
        }
    }

    /// Adds a Usage for each two neighbours that exist, whether they are ready or not.
    pub fn add(&mut self, sequence: &[String]) -> Result {
        for neighbours in sequence.windows(2) {
            let mut used = self.existing(&neighbours[0])?;
            used.retain(|resource| self.req.desired(resource.key()).is_some());
            for by in self.existing(&neighbours[1])? {
                for &of in &used {
                    self.pairs.insert(format!("{}-{}-usage", by.key(), of.key()), Pair { by, of });
                }
                if self.pairs.len() > MAX_USAGES {
                    bail!("the rules make more than {MAX_USAGES} Usages: narrow the patterns");
                }
            }
        }
        Ok(())
    }

    pub fn compose(self, rsp: &mut Response) -> Result {
        rsp.set_default_readiness(Readiness::Ready);
        for (key, pair) in &self.pairs {
            rsp.replace(key, Verbatim(self.usage(pair)))?;
        }
        Ok(())
    }

    fn existing(&self, entry: &str) -> Result<Vec<&'r Resource>> {
        let pattern = pattern::compile(entry)?;
        let observed = self.req.observed_resources().iter();
        Ok(observed.filter(|found| pattern.is_match(found.key()) && !is_usage(found)).collect())
    }

    fn usage(&self, &Pair { by, of }: &Pair) -> Value {
        let base = [by.kind(), by.name(), of.kind(), of.name()].map(Option::unwrap_or_default);
        let mut metadata = json!({"name": name(&base.join("-"))});
        let (api_version, kind) = match of.namespace().filter(|namespace| !namespace.is_empty()) {
            _ if self.v1 => ("apiextensions.crossplane.io/v1beta1", "Usage"),
            None => ("protection.crossplane.io/v1beta1", "ClusterUsage"),
            Some(namespace) => {
                metadata["namespace"] = namespace.into();
                ("protection.crossplane.io/v1beta1", "Usage")
            }
        };
        json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": metadata,
            "spec": {
                "by": reference(by),
                "of": reference(of),
                "reason": "dependency",
                "replayDeletion": self.replay_deletion,
            },
        })
    }
}

fn is_usage(resource: &Resource) -> bool {
    let group = resource.api_version().and_then(|version| version.split('/').next());
    matches!(resource.kind(), Some("Usage" | "ClusterUsage"))
        && matches!(group, Some("protection.crossplane.io" | "apiextensions.crossplane.io"))
}

fn reference(resource: &Resource) -> Value {
    json!({
        "apiVersion": resource.api_version().unwrap_or_default(),
        "kind": resource.kind().unwrap_or_default(),
        "resourceRef": {"name": resource.name().unwrap_or_default()},
    })
}

/// Upstream's name, to the byte: under any other, Crossplane would replace the Usages that exist.
fn name(base: &str) -> String {
    let base: String = base.chars().map(strings::lower).collect();
    let hash = Sha256::digest(&base);
    let tail = format!("{:02x}{:02x}{:02x}-dependency", hash[0], hash[1], hash[2]);
    let room = 62 - tail.len();
    if base.len() <= room {
        return format!("{base}-{tail}");
    }
    let head = &base[..base.floor_char_boundary(room)];
    format!("{}-{tail}", head.strip_suffix('-').unwrap_or(head))
}
