//! The ways to write an object.

use std::sync::Arc;

use crossfn_kube::schema::Violation;
use serde_json::{Value, json};
use uuid::Uuid;

use super::shape::Shape;
use super::{
    Happened, Id, Refusal, World, admission, finalizers, is_terminating, owners, ownership, secret,
    stored, uid,
};
use crate::object::{
    ObjectId, SERVER_METADATA, controller, object_at, set, text, without_bookkeeping,
};

impl World {
    /// Creates an object that nobody owns any field of.
    pub fn create(&mut self, object: Value) {
        self.commit(without_bookkeeping(&object));
    }

    /// Creates an object, or replaces all but the bookkeeping of the one that exists.
    pub fn replace(&mut self, mut object: Value, manager: &str) {
        let id = Id::of(&object);
        let Some(live) = self.get(&id) else { return self.create(object) };
        let bookkeeping =
            SERVER_METADATA.iter().filter_map(|name| Some((name, live["metadata"].get(name)?)));
        bookkeeping.for_each(|(name, value)| set(&mut object, &["metadata", name], value.clone()));
        self.update(&id, manager, |live| *live = object);
    }

    /// A forced server-side apply. Returns the validation rules that could not be evaluated.
    pub fn apply(&mut self, config: &Value, manager: &str) -> Result<Vec<Violation>, Refusal> {
        self.check_config(config)?;
        let object = self.applied(config, manager);
        if self.get(&Id::of(config)).is_some_and(|live| **live == object) {
            return Ok(Vec::new());
        }
        let (object, unchecked) = self.admit(object)?;
        self.commit(object);
        Ok(unchecked)
    }

    /// The same with no validation.
    pub fn apply_unchecked(&mut self, config: &Value, manager: &str) {
        let mut object = self.applied(config, manager);
        self.kinds.schema(config).inspect(|kind| kind.apply_defaults(&mut object));
        self.commit(object);
    }

    /// What [`World::apply`] would return.
    pub fn dry_run(&self, config: &Value, manager: &str) -> Result<Vec<Violation>, Refusal> {
        self.check_config(config)?;
        let is_new = self.get(&Id::of(config)).is_none();
        let object = if is_new { applicable(config) } else { self.applied(config, manager) };
        self.admit(object).map(|(_, unchecked)| unchecked)
    }

    fn check_config(&self, config: &Value) -> Result<(), Refusal> {
        let id = Id::of(config);
        if let Some(problem) = id.is_secret().then(|| secret::malformed_key(config)).flatten() {
            return Err(admission::malformed("", &problem));
        }
        admission::check_config(config, &self.kinds)?;
        let based_on = &config["metadata"]["resourceVersion"];
        let is_stale = |live: &Arc<Value>| live["metadata"]["resourceVersion"] != *based_on;
        match based_on.is_string() && self.get(&id).is_some_and(is_stale) {
            true => Err(Refusal::Stale),
            false => Ok(()),
        }
    }

    fn applied(&self, config: &Value, manager: &str) -> Value {
        let empty = json!({});
        let live = self.get(&Id::of(config)).map_or(&empty, Arc::as_ref);
        ownership::apply(live, &applicable(config), manager, self.shape(config))
    }

    /// The object with its defaults, if it may take the place of the one that exists.
    fn admit(&self, mut object: Value) -> Result<(Value, Vec<Violation>), Refusal> {
        let live = self.get(&Id::of(&object)).map(Arc::as_ref);
        let controllers = owners(&object).iter().filter(|owner| owner["controller"] == true);
        if let Some(owner) = live.and_then(controller).filter(|_| controllers.count() > 1) {
            return Err(Refusal::Controlled(Id::from(&ObjectId::referred_to(owner))));
        }
        let Some(kind) = self.kinds.schema(&object) else { return Ok((object, Vec::new())) };
        let old = live.filter(|_| !self.ignores_transition_rules);
        let unchecked = admission::admit(&mut object, old, kind, &self.kinds)?;
        Ok((object, unchecked))
    }

    /// Edits an object, if it exists, as a controller or `kubectl edit` does.
    pub fn update(&mut self, id: &Id, manager: &str, edit: impl FnOnce(&mut Value)) {
        let Some(live) = self.get(id) else { return };
        let mut object = Value::clone(live);
        edit(&mut object);
        if object != **live {
            for field in ["apiVersion", "kind"] {
                set(&mut object, &[field], live[field].clone());
            }
            for field in ["name", "namespace", "uid"] {
                let metadata = object_at(&mut object, &["metadata"]);
                match live["metadata"].get(field) {
                    Some(value) => metadata.insert(field.to_owned(), value.clone()),
                    None => metadata.remove(field),
                };
            }
            ownership::update(live, &mut object, manager, self.shape(live));
            self.commit(object);
        }
    }

    /// Clears `managedFields`, as Crossplane does before it first applies to an existing object.
    pub fn forget_managers(&mut self, id: &Id) {
        if let Some(mut object) = self.get(id).map(|live| Value::clone(live)) {
            object_at(&mut object, &["metadata"]).remove("managedFields");
            self.commit(object);
        }
    }

    /// Takes `config` to be what `manager` last applied, for an object saved without that record.
    pub fn assume_applied(&mut self, config: &Value, manager: &str) {
        let unrecorded = |live: &&Arc<Value>| live["metadata"]["managedFields"].is_null();
        let Some(live) = self.get(&Id::of(config)).filter(unrecorded) else { return };
        let mut object = Value::clone(live);
        ownership::assume_applied(&mut object, &applicable(config), manager, self.shape(config));
        self.load(object);
    }

    /// Stores an object if it differs, or removes it if nothing holds up its deletion any more.
    pub(super) fn commit(&mut self, mut object: Value) {
        let id = Id::of(&object);
        if id.is_secret() {
            secret::fold_string_data(&mut object);
        }
        if is_terminating(&object) && finalizers(&object).is_empty() {
            return self.remove(&id);
        }
        let old = self.get(&id).cloned();
        match &old {
            Some(old) if **old == object => return,
            Some(old) => {
                let generation = old["metadata"]["generation"].as_u64().unwrap_or(1);
                let generation = generation.saturating_add(intent(old).ne(intent(&object)).into());
                set(&mut object, &["metadata", "generation"], generation);
            }
            None => object = self.newborn(object),
        }
        self.wake_usages(&id);
        self.version += 1;
        // Loaded objects are at version 1.
        let version = (self.version + 1).to_string();
        set(&mut object, &["metadata", "resourceVersion"], version);
        let new = Arc::new(object);
        self.objects.insert(id.clone(), Arc::clone(&new));
        let happened = match old {
            Some(old) => Happened::Changed { old, new },
            None => Happened::Created,
        };
        self.record(&id, happened);
    }

    /// An object that takes the name of a deleted one must not inherit its dependents.
    fn newborn(&self, object: Value) -> Value {
        let mut object = stored(object);
        while self.deleted_uids.contains(uid(&object)) {
            let next = Uuid::new_v5(&Uuid::nil(), uid(&object).as_bytes());
            set(&mut object, &["metadata", "uid"], next.to_string());
        }
        allocate_address(&mut object);
        object
    }

    fn shape(&self, object: &Value) -> Shape<'_> {
        Shape::of(self.kinds.schema(object))
    }
}

/// The API server gives a new Service an address, which pipelines then pass on.
fn allocate_address(object: &mut Value) {
    let is_service = object["apiVersion"] == "v1" && object["kind"] == "Service";
    let has_none =
        text(object, "/spec/clusterIP").is_empty() && object["spec"]["clusterIPs"].is_null();
    if is_service && has_none && object["spec"]["type"] != "ExternalName" {
        let [high, low, ..] = Uuid::new_v5(&Uuid::nil(), uid(object).as_bytes()).into_bytes();
        set(object, &["spec", "clusterIP"], format!("10.96.{high}.{}", low.clamp(1, 254)));
    }
}

/// What of `config` an apply to the main resource can write.
fn applicable(config: &Value) -> Value {
    let mut config = without_bookkeeping(config);
    object_at(&mut config, &[]).remove("status");
    config
}

/// The fields whose change makes a new generation.
fn intent(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let fields = object.as_object().into_iter().flatten();
    fields.filter(|(name, _)| !matches!(name.as_str(), "apiVersion" | "metadata" | "status"))
}
