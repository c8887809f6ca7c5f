//! What a ready-made function read and wrote in one call, and which part of its input did it.
//!
//! The harness makes the call inside [`record`]. The function reports through [`note`], which does
//! nothing anywhere else, so a served function builds no trace.

mod path;
mod place;
mod rendering;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

pub use self::path::{Path, Subject};
pub use self::place::{Place, Source, Templates};
pub use self::rendering::{Rendering, Span};

thread_local! {
    static CURRENT: RefCell<Option<Trace>> = const { RefCell::new(None) };
}

/// Runs `call`, and gives what it reported on this thread.
pub fn record<T>(call: impl FnOnce() -> T) -> (T, Trace) {
    let outer = CURRENT.replace(Some(Trace::default()));
    let result = call();
    (result, CURRENT.replace(outer).unwrap_or_default())
}

/// Whether this thread is inside [`record`].
pub fn is_recording() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

/// Adds to the trace, if one is being recorded. `add` must not report in turn.
pub fn note(add: impl FnOnce(&mut Trace)) {
    CURRENT.with_borrow_mut(|trace| trace.as_mut().map(add));
}

/// One call of a function. It may hold secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Trace {
    /// What the function looked for in its request.
    pub reads: Vec<Read>,
    /// Whether `reads` has all that the function's own code took from the observed state.
    pub has_all_observed_reads: bool,
    /// What it wrote or tried to write, in order.
    pub writes: Vec<Write>,
    /// Whether `writes` has all that the function could ever put in the XR's status or in the
    /// environment, whatever the observed state.
    pub has_all_shared_writes: bool,
    /// Each part of the input that a call may or may not reach.
    pub parts: BTreeMap<Place, Part>,
    /// What only the function can know.
    pub facts: Vec<(Place, Fact)>,
    /// Whether it stopped at something that only upstream's function can do.
    pub needs_image: bool,
    /// The text that a template gave.
    pub rendering: Option<Rendering>,
}

/// A field of the request that a function looked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    /// The field.
    pub field: Path,
    /// How much of it the function took in.
    pub extent: Extent,
    /// What asked for it, unless the function did so by itself.
    pub place: Option<Place>,
}

/// How much of a field was read. Each takes in more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// It, or one of its parents, was not there.
    Absent,
    /// Only that it is there.
    Presence,
    /// The keys of an object.
    Keys,
    /// All of it.
    Whole,
}

/// Something that a part of the input puts in the response.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// The part.
    pub place: Place,
    /// What sort of part it is.
    pub writer: Writer,
    /// Where the value goes.
    pub field: Path,
    /// The fields that the value is made from.
    pub sources: Vec<Path>,
    /// Whether it was written. It is not while a source is absent.
    pub applied: bool,
}

/// What can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// A resource's `base`, which replaces all that its key held, or a list of EnvironmentConfigs.
    Base,
    /// A patch.
    Patch,
    /// An entry of `connectionDetails`.
    ConnectionDetail,
    /// A template.
    Template,
}

/// A part of the input that a call may or may not reach.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// What it is called in the input, such as `patch`, `policy`, `if` or `else`.
    pub kind: &'static str,
    /// Whether it took effect.
    pub reached: bool,
    /// For a branch that was not taken, the fields that its condition read.
    pub condition: Vec<Path>,
    /// For a branch, its bytes in [`Templates::text`].
    pub body: Range<usize>,
    /// For a branch that was not taken, what it would have done.
    pub outline: Outline,
}

/// What a branch of a template would do, as far as can be told without running it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// The key of each resource in it, or nothing for a key that is computed.
    pub composes: Vec<Option<String>>,
    /// The names of the fields that it may write, at any depth.
    pub field_names: BTreeSet<String>,
    /// Whether it says if something is ready.
    pub marks_readiness: bool,
}

impl Part {
    /// One that has not been reached so far.
    pub fn new(kind: &'static str) -> Self {
        Self {
            kind,
            reached: false,
            condition: Vec::new(),
            body: 0..0,
            outline: Outline::default(),
        }
    }
}

/// Something that a function noticed, and that its response does not show.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// The program stopped here with an error.
    Failed,
    /// A value was turned into text in Go's own notation. The text may have been dropped since.
    GoNotation {
        /// What the value was: `map`, `list`, `byte string` or `number`.
        of: &'static str,
        /// The text, such as `map[a:b]`.
        text: String,
    },
    /// A field comes out differently at another time.
    FollowsClock {
        /// The field.
        field: Path,
        /// Whether the clock stood in for an argument that is not a time.
        is_fallback: bool,
    },
    /// The function kept a surprising behaviour of upstream's, which changed the result.
    Quirk {
        /// What happened, in words that follow the step's name.
        effect: &'static str,
        /// How to avoid it.
        cure: &'static str,
    },
    /// Appending left an item in this list a second time.
    RepeatedItem(Path),
    /// A resource that does not exist yet was left out of the desired state.
    Withheld {
        /// Its key.
        key: String,
        /// What it waits for.
        until: Wait,
    },
    /// A resource exists, and fails a readiness check.
    FailedCheck {
        /// Its key.
        key: String,
        /// What would pass.
        wanted: Wanted,
    },
    /// A resource exists, and is left unmarked because it has no `Ready` condition and fails or
    /// lacks a check for its kind.
    Unjudged {
        /// Its key.
        key: String,
        /// Whether it is ready for use all the same, and so will get no such condition.
        is_usable: bool,
    },
}

/// What a withheld resource waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    /// These sources of a required patch.
    Fields(Vec<Path>),
    /// A desired resource whose key fits this entry of a sequence.
    Match(String),
    /// An earlier step's mark that the resources with these keys are ready.
    Ready(Vec<String>),
}

/// What a readiness check asks of a resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// This field of the resource, with this value or else with any.
    Field(Path, Option<Value>),
    /// A condition of this type and status.
    Condition(String, String),
}

impl Trace {
    /// Whether the function reported nothing, as one that is not ready-made does.
    pub fn is_empty(&self) -> bool {
        !self.has_all_observed_reads
            && self.reads.is_empty()
            && self.writes.is_empty()
            && self.parts.is_empty()
            && self.facts.is_empty()
    }

    /// Notes a read.
    pub fn read(&mut self, field: Path, extent: Extent, place: Option<&Place>) {
        self.reads.push(Read { field, extent, place: place.cloned() });
    }

    /// Notes that a part which is listed in `parts` took effect.
    pub fn reach(&mut self, place: &Place) {
        if let Some(part) = self.parts.get_mut(place) {
            part.reached = true;
        }
    }

    /// Whether the call could have ended otherwise had this field of the observed state been
    /// changed, added or removed. Name the outermost field that comes or goes.
    pub fn may_depend_on(&self, changed: &Path) -> bool {
        !self.has_all_observed_reads
            || self.reads.iter().any(|Read { field, extent, .. }| {
                field.starts_with(changed)
                    || changed.starts_with(field)
                        && match extent {
                            Extent::Presence => false,
                            Extent::Keys => changed.keys().len() == field.keys().len() + 1,
                            Extent::Absent | Extent::Whole => true,
                        }
            })
    }

    /// Whether the function looked for this field, and it was not there.
    pub fn found_absent(&self, field: &Path) -> bool {
        let mut reads = self.reads.iter().filter(|read| read.field == *field);
        reads.any(|read| read.extent == Extent::Absent)
    }

    /// Each branch of a template that did not run, and is not inside another such branch.
    pub fn branches_not_taken(&self) -> impl Iterator<Item = (&Place, &Part)> {
        let mut outer = 0..0;
        self.parts.iter().filter(move |(place, part)| {
            let counts = !part.reached && place.position.is_some();
            let is_outermost = counts && !outer.contains(&part.body.start);
            if is_outermost {
                outer = part.body.clone();
            }
            is_outermost
        })
    }

    /// What wrote a field of the response, a field in it or an object around it, in order. For a
    /// template this parses the rendered text, once.
    pub fn writes_to(&self, field: &Path) -> Vec<Write> {
        let listed = self.writes.iter().filter(|write| write.field.overlaps(field)).cloned();
        listed.chain(self.rendering.iter().flat_map(|it| it.writes_to(field))).collect()
    }
}
