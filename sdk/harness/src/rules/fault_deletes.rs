//! A passing fault makes the pipeline drop a resource.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::cluster::Policies;

pub(crate) const RULE: Rule = Rule {
    name: "fault-deletes",
    level: Level::Finding,
    summary: "A passing fault makes the pipeline drop a resource, or its external name.",
    hint: "keep returning a resource that exists, even while what it needs is missing",
    page: r#"
Caches lag, providers restart and backups are restored, so a pipeline can see less than it saw
before. If it then leaves a resource out, Crossplane deletes it. If it drops or changes an external
name, the provider loses what is in the cloud and creates another.

```yaml
template: |
  {{ if $vpc.status.atProvider.id }} ...the database... {{ end }}
```

Keep returning a resource that is observed. A function on the crossfn SDK does that by itself, and
function-guardrails does it for any pipeline. For a resource that is only observed this is a
warning, as nothing outside the cluster goes with it.
"#,
    checks: &[Check::Faults(check)],
};

const OF_NAME: &str = "keep the external name that the observed resource has";

fn check(faulted: &Faulted) -> Vec<Finding> {
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for outcome in faulted.outcomes {
        let deleted = outcome.deleted.iter().map(|key| (key, "is deleted", ""));
        let renamed = outcome.renamed.iter().map(|key| (key, "loses its external name", OF_NAME));
        for harm in deleted.chain(renamed) {
            causes.entry(harm).or_default().push(format!("when {}", outcome.fault));
        }
    }
    let resources = faulted.cluster.resources();
    let entries = causes.into_iter().map(|((key, harm, hint), causes)| {
        let entry = Finding::new(format!("{key} {harm}")).with_details(causes).with_hint(hint);
        let is_observer = resources.get(key).is_some_and(|it| Policies::of(it).only_observe());
        let level = if is_observer { Level::Warning } else { Level::Finding };
        about_key(faulted.cluster, key, entry.at_most(level))
    });
    entries.collect()
}
