//! An Operation function that restarts Deployments when a ConfigMap or Secret that they use changes.
//!
//! A Deployment opts in with the label `example.org/config: <the object's name>`.

use std::collections::BTreeMap;
use std::time::Duration;

use crossfn::prelude::*;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

const LABEL: &str = "example.org/config";
const CHECKSUM: &str = "example.org/config-checksum";

/// The least time between two calls that restart something.
const SPACING: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Deployment {
    metadata: crossfn::Metadata,
}

/// Shared by all calls, so that a burst of changes does not restart everything at once.
struct Restarter {
    next_turn: Mutex<Instant>,
}

impl Restarter {
    async fn run(&self, req: &Request, rsp: &mut Response) -> Result {
        let Some(config) = req.watched_resource() else {
            return rsp.set_output(json!({"restarted": []}));
        };
        let name = config.name().context("the watched object has no name")?;
        let namespace = config.namespace().context("the watched object has no namespace")?;
        let users =
            Selector::new("apps/v1", "Deployment").labels([(LABEL, name)]).namespace(namespace);
        let users: Vec<Deployment> = rsp.require("deployments", users).all()?;

        // Anyone can read the annotation. Without the salt they could test guesses at a Secret.
        let salt = req.credential("checksum", "salt")?;
        let data: Option<BTreeMap<String, String>> = config.get("data")?;
        let digest =
            Sha256::new().chain_update(salt).chain_update(json!(data).to_string()).finalize();
        let checksum: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();

        let names: Vec<_> = users.iter().map(|user| &user.metadata.name).collect();
        for name in &names {
            let patch = json!({
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": name, "namespace": namespace},
                "spec": {"template": {"metadata": {"annotations": {CHECKSUM: checksum}}}},
            });
            rsp.compose(name, patch)?;
        }
        if !names.is_empty() {
            self.wait_for_turn().await;
        }
        rsp.set_output(json!({"restarted": names}))
    }

    async fn wait_for_turn(&self) {
        let mut next_turn = self.next_turn.lock().await;
        sleep_until(*next_turn).await;
        *next_turn = Instant::now() + SPACING;
    }
}

/// The function.
pub fn function() -> Function {
    let restarter = Restarter { next_turn: Mutex::new(Instant::now()) };
    Function::from_async_fn(async move |req, rsp| restarter.run(req, rsp).await)
}
