//! The checks of the input that are made before any work.

use std::fmt;

use crate::input::{Combine, Input, Patch, PatchSet, Template, items, or_empty};
use crate::patch::{Kind, Party};
use crate::{connection, merge, readiness, transform};

/// A field of the input that is missing or has a wrong value.
#[derive(Debug)]
pub struct Invalid {
    field: String,
    problem: String,
}

impl Invalid {
    pub fn required(field: &str) -> Self {
        Self { field: field.into(), problem: "Required value".into() }
    }

    pub fn value(field: &str, value: &str, why: impl fmt::Display) -> Self {
        if value.is_empty() {
            return Self { field: field.into(), problem: format!("Required value: {why}") };
        }
        Self { field: field.into(), problem: format!("Invalid value: {value:?}: {why}") }
    }

    /// The same fault, seen from the object that holds `parent`.
    pub fn within(self, parent: impl fmt::Display) -> Self {
        Self { field: format!("{parent}.{}", self.field), ..self }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.problem)
    }
}

impl std::error::Error for Invalid {}

pub type Checked<T = ()> = Result<T, Invalid>;

/// A field that must be there.
pub fn present<'a, T>(field: &str, value: &'a Option<T>) -> Checked<&'a T> {
    value.as_ref().ok_or_else(|| Invalid::required(field))
}

/// Refuses a field that is empty.
pub fn filled(field: &str, is_empty: bool) -> Checked {
    if is_empty { Err(Invalid::required(field)) } else { Ok(()) }
}

/// Checks each item of the list `field`.
pub fn each<T>(field: &str, list: &Option<Vec<T>>, check: impl Fn(&T) -> Checked) -> Checked {
    items(list).iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|invalid| invalid.within(format_args!("{field}[{index}]")))
    })
}

pub fn input(input: &Input) -> Checked {
    each("patchSets", &input.patch_sets, patch_set)?;
    let environment = input.environment.as_ref().map_or(&None, |environment| &environment.patches);
    filled("resources", items(&input.resources).is_empty() && items(environment).is_empty())?;
    each("resources", &input.resources, template)?;
    each("environment.patches", environment, environment_patch)?;
    let secret = input.write_connection_secret_to_ref.as_ref();
    each("writeConnectionSecretToRef.patches", secret.map_or(&None, |s| &s.patches), names_no_set)
}

fn patch_set(set: &PatchSet) -> Checked {
    filled("name", set.name.is_empty())?;
    each("patches", &set.patches, |member| names_no_set(member).and_then(|()| patch(member)))
}

fn template(template: &Template) -> Checked {
    filled("name", template.name.is_empty())?;
    each("patches", &template.patches, patch)?;
    each("connectionDetails", &template.connection_details, |detail| {
        filled("name", detail.name.is_empty())?;
        connection::Origin::of(detail).map(drop)
    })?;
    each("readinessChecks", &template.readiness_checks, |c| readiness::Check::of(c).map(drop))
}

fn environment_patch(member: &Patch) -> Checked {
    names_no_set(member)?;
    match member.parsed_kind()? {
        Kind::Set | Kind::Combine(_, Party::Environment) => {
            Err(Invalid::value("type", member.type_name(), "not allowed in environment.patches"))
        }
        _ => patch(member),
    }
}

fn names_no_set(patch: &Patch) -> Checked {
    let why = "only a resource's own patches can name a patch set";
    patch.patch_set_name.as_ref().map_or(Ok(()), |n| Err(Invalid::value("patchSetName", n, why)))
}

fn patch(patch: &Patch) -> Checked {
    match patch.parsed_kind()? {
        Kind::Set => filled("patchSetName", or_empty(&patch.patch_set_name).is_empty())?,
        Kind::Field(..) => filled("fromFieldPath", or_empty(&patch.from_field_path).is_empty())?,
        // A combine patch's transforms and policy are faulty only once the patch gets that far.
        Kind::Combine(..) => {
            let variables = present("combine", &patch.combine)?;
            filled("toFieldPath", patch.destination().is_empty())?;
            return combine(variables).map(drop).map_err(|invalid| invalid.within("combine"));
        }
    }
    each("transforms", &patch.transforms, transform::check)?;
    if let Some(policy) = patch.source_policy().filter(|p| !["Optional", "Required"].contains(p)) {
        return Err(Invalid::value("policy.fromFieldPath", policy, "use Optional or Required"));
    }
    merge::Policy::of(patch).map(drop)
}

/// Checks a `combine`, and returns its format.
pub fn combine(combine: &Combine) -> Checked<&str> {
    let strategy = or_empty(&combine.strategy);
    if strategy != "string" {
        return Err(Invalid::value("strategy", strategy, "use string"));
    }
    filled("variables", items(&combine.variables).is_empty())?;
    each("variables", &combine.variables, |variable| {
        filled("fromFieldPath", or_empty(&variable.from_field_path).is_empty())
    })?;
    Ok(or_empty(&present("string", &combine.string)?.fmt))
}
