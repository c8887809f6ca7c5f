//! The functions that a template can call, and how arguments reach them.
//!
//! A function is a plain Rust function. The types of its parameters stand for Go's, and arguments
//! are checked against them as strictly as Go does.

use std::collections::HashMap;

use super::error::{Error, Result, bail};
use super::functions;
use super::run::Run;
use super::value::{Map, MapType, Text, Value};

pub struct Library {
    functions: HashMap<&'static str, Function>,
}

pub struct Function {
    pub name: &'static str,
    pub body: Body,
}

type Native = dyn Fn(&mut Arguments) -> Result<Value> + Send + Sync;

pub enum Body {
    Native(Box<Native>),
    /// `and` or `or`, which give the first argument whose truth is `stop_at` and skip the rest.
    ShortCircuit {
        stop_at: bool,
    },
    /// Runs a named template and gives its output.
    Include,
}

impl Library {
    /// Go's built-in functions, Sprig's, and `include`, `toYaml` and `fromYaml`.
    pub fn standard() -> Self {
        let mut library = Self { functions: HashMap::new() };
        library.insert("and", Body::ShortCircuit { stop_at: false });
        library.insert("or", Body::ShortCircuit { stop_at: true });
        library.insert("include", Body::Include);
        functions::add_all(&mut library);
        library
    }

    /// Adds a function under each of `names`, which are parted by spaces.
    pub fn add<Signature>(&mut self, names: &'static str, function: impl Callable<Signature>) {
        for name in names.split(' ') {
            self.insert(name, Body::Native(Box::new(move |arguments| function.call(arguments))));
        }
    }

    fn insert(&mut self, name: &'static str, body: Body) {
        self.functions.insert(name, Function { name, body });
    }

    pub(super) fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.functions.keys().copied().collect();
        names.sort_unstable();
        names
    }

    pub(super) fn find(&self, name: &str) -> Result<&Function> {
        self.functions.get(name).ok_or_else(|| {
            let error = Error::new(format!("function {name:?} not defined"));
            match name {
                "env" | "expandenv" => {
                    error.with_hint("templates cannot read environment variables")
                }
                "required" | "tpl" | "lookup" | "toToml" | "fromYamlArray" | "fromJsonArray" => {
                    error.with_hint("Helm has this function, but go-templating does not")
                }
                _ => error.suggest(name, self.names()),
            }
        })
    }
}

pub struct Argument {
    pub value: Value,
    /// A constant takes the type of its parameter if it can: `2.0` suits an `int`.
    pub is_constant: bool,
}

/// The arguments of one call.
pub struct Arguments<'r> {
    run: &'r Run,
    given: usize,
    rest: std::vec::IntoIter<Argument>,
}

impl<'r> Arguments<'r> {
    pub(super) fn new(run: &'r Run, arguments: Vec<Argument>) -> Self {
        Self { run, given: arguments.len(), rest: arguments.into_iter() }
    }

    pub fn take<T: Parameter>(&mut self) -> Result<T> {
        T::take(self)
    }

    /// Takes the next argument as a `wanted`, or says that it is not one.
    pub fn convert<T>(
        &mut self,
        wanted: &str,
        convert: impl FnOnce(&Argument) -> Option<T>,
    ) -> Result<T> {
        let Some(argument) = self.rest.next() else {
            bail!("too few arguments: got {}", self.given)
        };
        convert(&argument).ok_or_else(|| {
            let (position, got) = (self.given - self.rest.len(), argument.value.described());
            let error = Error::new(format!(
                "wrong type for argument {position}: expected {wanted}; got {got}"
            ));
            match (wanted, &argument.value) {
                (_, Value::Missing | Value::Nil) => {
                    error.with_hint("guard it with `if`, or give it a `default`")
                }
                ("int", _) => error.with_hint("convert it with `int`"),
                ("string", _) => error.with_hint("convert it with `toString`"),
                _ => error,
            }
        })
    }

    /// Fails if an argument is left.
    pub fn finish(&self) -> Result {
        match self.rest.len() {
            0 => Ok(()),
            extra => bail!("too many arguments: want {}, got {}", self.given - extra, self.given),
        }
    }
}

/// A type that a function's parameter can have.
pub trait Parameter: Sized {
    fn take(arguments: &mut Arguments) -> Result<Self>;
}

/// Go's `interface{}`.
impl Parameter for Value {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("any value", |Argument { value, .. }| {
            Some(if value.is_nil() { Self::Nil } else { value.clone() })
        })
    }
}

impl Parameter for Text {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("string", |argument| match &argument.value {
            Value::String(text) => Some(text.clone()),
            _ => None,
        })
    }
}

impl Parameter for bool {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("bool", |argument| match argument.value {
            Value::Bool(boolean) => Some(boolean),
            _ => None,
        })
    }
}

/// Go's `int`, which an `int64` does not suit.
impl Parameter for i64 {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("int", |argument| match argument.value {
            Value::Int(number) => Some(number),
            Value::Float(number) if argument.is_constant => crossfn_kube::go::whole(number),
            _ => None,
        })
    }
}

impl Parameter for f64 {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("float64", |argument| match argument.value {
            Value::Float(number) => Some(number),
            Value::Int(number) if argument.is_constant => Some(number as f64),
            _ => None,
        })
    }
}

/// Go's `map[string]interface{}`. No value at all counts as a nil map, but a null does not.
impl Parameter for Map {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("map[string]interface {}", |argument| match &argument.value {
            Value::Map(map) if map.item_type() == MapType::Any => Some(map.clone()),
            Value::Missing => Some(Self::nil(MapType::Any)),
            _ => None,
        })
    }
}

/// Takes up no argument.
impl Parameter for Run {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        Ok(arguments.run.clone())
    }
}

/// Go's `...T`.
pub struct Rest<T>(pub Vec<T>);

impl<T: Parameter> Parameter for Rest<T> {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        (0..arguments.rest.len()).map(|_| arguments.take()).collect::<Result<_>>().map(Self)
    }
}

/// What a function can return.
pub trait Outcome {
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// A Rust function that a template can call.
pub trait Callable<Signature>: Copy + Send + Sync + 'static {
    fn call(&self, arguments: &mut Arguments) -> Result<Value>;
}

macro_rules! callable {
    ($($name:ident: $parameter:ident),*) => {
        impl<F, R: Outcome, $($parameter: Parameter),*> Callable<($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> R + Copy + Send + Sync + 'static,
        {
            fn call(&self, arguments: &mut Arguments) -> Result<Value> {
                $(let $name = arguments.take()?;)*
                arguments.finish()?;
                self($($name),*).into_result()
            }
        }
    };
}

callable!();
callable!(a: A);
callable!(a: A, b: B);
callable!(a: A, b: B, c: C);
callable!(a: A, b: B, c: C, d: D);
