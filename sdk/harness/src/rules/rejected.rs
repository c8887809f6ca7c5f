//! The API server refuses a resource.

use super::prelude::*;
use crate::cluster::world::Refusal;
use crate::object::Id;

pub(crate) const RULE: Rule = Rule {
    name: "rejected",
    level: Level::Finding,
    summary: "The API server refuses a resource.",
    hint: "make the resource and its CRD agree",
    page: r#"
A resource that fails validation is not applied. Crossplane applies the others and marks the XR as
not Synced, and the resource is never created or stays as it was.

```yaml
kind: Bucket
spec:
  forProvider: {} # the CRD requires `region`
```

Correct the step that composes it. If the object exists and has another controller, give yours
another name.
"#,
    checks: &[Check::Written(of_document), Check::LastReconcile(of_reconcile)],
};

fn of_document(written: &Written) -> Vec<Finding> {
    let message = || format!("the API server would refuse {}", Id::of(&written.document.value));
    written.refusal(Subject::Other, message).into_iter().collect()
}

fn of_reconcile(reconcile: &Reconcile) -> Vec<Finding> {
    let entry = |(key, refusal): &(String, Refusal)| {
        let (name, reason) = (reconcile.full_key(key), refusal.reason());
        let entry = Finding::new(format!("the API server refuses {name}: {reason}"));
        let entry = match refusal {
            Refusal::Invalid(violations) => entry.caused_by(violations),
            Refusal::Controlled(owner) => {
                let object = Id::of(reconcile.desired(key)?);
                let hint = format!("give it another name, as {owner} already owns {object}");
                entry.in_field("metadata.name").with_hint(hint)
            }
            _ => return None,
        };
        Some(reconcile.about(key, entry))
    };
    reconcile.writes.refused.iter().filter_map(entry).collect()
}
