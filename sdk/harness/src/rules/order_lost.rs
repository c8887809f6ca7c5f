//! The deletion of a resource begins while something that needs it still exists.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::cluster::Overtaken;
use crate::object::conditions::name_list;

pub(crate) const RULE: Rule = Rule {
    name: "order-lost",
    level: Level::Finding,
    summary: "The deletion of a resource begins while something that needs it still exists.",
    hint: "keep the Usage, and what it protects, until a required resource shows that the user is gone",
    page: r#"
A Usage orders two deletions only while it exists, and it waits only for the object that it names.
A dropped resource leaves the observed state at once, though its deletion has only begun. A nested
XR that is deleted in the background is gone at once, though its resources are not.

```yaml
kind: Usage
spec:
  of: {kind: VPC, resourceRef: {name: vpc}}
  by: {kind: Store, resourceRef: {name: store}} # a nested XR, with a database in it
```

Give the nested XR `metadata.finalizers: [foregroundDeletion]`. In a living XR, drop the user first,
and the rest once a required resource shows that the user is gone.

It is a warning when a resource is deleted at the same time as the one whose connection Secret its
ProviderConfig reads, such as a Release and its cluster. If the cluster goes first, the Release is stuck.
"#,
    checks: &[Check::History(of_usages), Check::History(of_credentials)],
};

fn of_usages(life: &Life) -> Vec<Finding> {
    let entries = life.cluster.uses.overtaken.iter().map(|Overtaken { used, user, left }| {
        let entry = if left.is_empty() {
            Finding::new(format!("{used} is deleted while {user}, which uses it, still exists"))
        } else {
            let left = name_list(left.iter().map(String::as_str));
            Finding::new(format!(
                "{used} is deleted before {left}: its Usage waits only for {user}"
            ))
            .with_hint(format!("give {user} the finalizer foregroundDeletion"))
        };
        about_key(&life.cluster, used, entry)
    });
    entries.collect()
}

fn of_credentials(life: &Life) -> Vec<Finding> {
    let cluster = &life.cluster;
    // `stuck` reports one that has lost the race.
    let gone = cluster.remarks().filter(|(id, _)| cluster.world.get(id).is_none());
    let mut racing = BTreeMap::<_, Vec<_>>::new();
    for (id, source) in gone.filter_map(|(id, remarks)| Some((id, remarks.raced_with.as_ref()?))) {
        racing.entry(cluster.name(source)).or_default().push(cluster.name(id));
    }
    let entries = racing.into_iter().map(|(source, users)| {
        let users = name_list(users.iter().map(String::as_str));
        let entry = Finding::new(format!(
            "{source} may be deleted before {users}, whose provider logs in with its Secret"
        ));
        let entry = entry.with_hint(format!("compose a Usage of {source} by each of them"));
        about_key(cluster, &source, entry.at_most(Level::Warning))
    });
    entries.collect()
}
