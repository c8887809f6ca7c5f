//! Flags that a function declares for itself.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use clap::{Arg, ArgAction};

use super::options;

/// A command-line flag of your own.
///
/// Keep a clone in the handler and give the flag to [`Function::flag`](crate::Function::flag).
/// Its value is there before the first call. A value that does not parse stops start-up.
///
/// ```
/// use crossfn::{Flag, Function};
///
/// let region = Flag::<String>::new("region", "Where to put buckets").env("AWS_REGION");
/// let function = Function::from_fn(|_, _| Ok(())).flag(&region);
///
/// function.with_args(["--region", "eu-west-1"])?;
/// assert_eq!(region.get().map(String::as_str), Some("eu-west-1"));
/// # Ok::<(), crossfn::Error>(())
/// ```
pub struct Flag<T> {
    name: &'static str,
    help: &'static str,
    variable: Option<&'static str>,
    is_switch: bool,
    parse: fn(&str) -> Result<T, String>,
    values: Arc<OnceLock<Vec<T>>>,
}

impl<T> Flag<T> {
    /// The flag `--name VALUE`. `help` is its line in `--help`.
    pub fn new(name: &'static str, help: &'static str) -> Self
    where
        T: FromStr<Err: Display>,
    {
        let parse = |text: &str| text.parse().map_err(|error: T::Err| error.to_string());
        Self { name, help, variable: None, is_switch: false, parse, values: Arc::default() }
    }

    /// Takes the value from an environment variable when the flag is not given.
    /// An empty variable counts as unset.
    #[must_use]
    pub fn env(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    /// The value, or the last one if the flag was repeated.
    pub fn get(&self) -> Option<&T> {
        self.all().last()
    }

    /// Every value, in the order given.
    pub fn all(&self) -> &[T] {
        self.values.get().map_or(&[], Vec::as_slice)
    }
}

impl Flag<bool> {
    /// The flag `--name`, which needs no value but takes `--name=false` too.
    pub fn switch(name: &'static str, help: &'static str) -> Self {
        Self { is_switch: true, parse: options::parse_bool, ..Self::new(name, help) }
    }
}

impl<T> Clone for Flag<T> {
    fn clone(&self) -> Self {
        Self { values: Arc::clone(&self.values), ..*self }
    }
}

/// Shows no value, which may be a secret.
impl<T> fmt::Debug for Flag<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flag").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A [`Flag`] of any type.
pub(super) trait AnyFlag: Send + Sync {
    fn arg(&self) -> Arg;
    fn set(&self, texts: &[&String]) -> Result<(), String>;
}

impl<T: Send + Sync> AnyFlag for Flag<T> {
    fn arg(&self) -> Arg {
        let arg = options::flag(self.name, self.help, self.variable.as_slice());
        let arg = if self.is_switch { options::as_switch(arg) } else { arg.value_name("VALUE") };
        arg.action(ArgAction::Append)
    }

    fn set(&self, texts: &[&String]) -> Result<(), String> {
        let name = self.name;
        let values = texts.iter().map(|text| (self.parse)(text)).collect::<Result<_, _>>();
        let values = values.map_err(|error| format!("invalid value for '--{name}': {error}"))?;
        self.values.set(values).map_err(|_| format!("'--{name}' already has its value"))
    }
}
