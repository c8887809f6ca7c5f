//! Tells that an XR's next reconcile would do nothing.
//!
//! A reconcile follows from the XR and from what it reads. If it wrote nothing, and none of that has
//! been written since, the next one gets the same requests and writes nothing either.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::Value;

use super::world::World;
use crate::engine::Store;
use crate::object::{Id, ObjectId};

/// The world as a store that notes what it is asked for.
pub(super) struct Noting<'a> {
    world: &'a World,
    asked: RefCell<Asked>,
}

pub(super) struct Asked {
    objects: BTreeSet<Id>,
    /// The `apiVersion` and kind of each list.
    kinds: BTreeSet<(String, String)>,
}

/// What a reconcile read that wrote nothing.
pub(super) struct Rest {
    asked: Asked,
    answers: Vec<Option<Arc<Value>>>,
}

impl<'a> Noting<'a> {
    pub fn new(world: &'a World, xr: &Id) -> Self {
        let asked = Asked { objects: BTreeSet::from([xr.clone()]), kinds: BTreeSet::new() };
        Self { world, asked: asked.into() }
    }

    pub fn into_asked(self) -> Asked {
        self.asked.into_inner()
    }
}

impl Store for Noting<'_> {
    fn get(&self, id: &ObjectId) -> Option<Value> {
        self.asked.borrow_mut().objects.insert(Id::from(id));
        Store::get(self.world, id)
    }

    fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        self.asked.borrow_mut().kinds.insert((api_version.into(), kind.into()));
        Store::list(self.world, api_version, kind)
    }

    fn schema(&self, api_version: &str, kind: &str) -> Result<Option<Value>, Diagnostic> {
        self.world.schema(api_version, kind)
    }
}

impl Asked {
    fn answers<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Option<&'a Arc<Value>>> {
        let listed = self.kinds.iter().flat_map(|(version, kind)| world.list(version, kind));
        let listed = listed.map(|object| world.get(&Id::of(object)));
        self.objects.iter().map(|id| world.get(id)).chain(listed)
    }
}

impl Rest {
    pub fn new(asked: Asked, world: &World) -> Self {
        let answers = asked.answers(world).map(Option::<&_>::cloned).collect();
        Self { asked, answers }
    }

    /// Each write stores a new object, so comparing addresses is enough.
    pub fn lasts_in(&self, world: &World) -> bool {
        let then = self.answers.iter().map(|answer| answer.as_ref().map(Arc::as_ptr));
        then.eq(self.asked.answers(world).map(|answer| answer.map(Arc::as_ptr)))
    }
}
