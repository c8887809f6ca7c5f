//! Defaults, choices and questions about types.

use crate::template::error::{Error, Result, bail};
use crate::template::value::{Text, Value, Walk};
use crate::template::{Library, Rest, Run};

pub fn add(library: &mut Library) {
    library.add("default", |default: Value, Rest(given): Rest<Value>| {
        given.into_iter().next().filter(Value::is_true).unwrap_or(default)
    });
    library.add("empty", |value: Value| !value.is_true());
    library.add("coalesce", |Rest(values): Rest<Value>| values.into_iter().find(Value::is_true));
    library.add("all", |Rest(values): Rest<Value>| values.iter().all(Value::is_true));
    library.add("any", |Rest(values): Rest<Value>| values.iter().any(Value::is_true));
    library.add("ternary", |yes: Value, no: Value, test: bool| if test { yes } else { no });
    library.add("fail", |message: Text| -> Result<Value> { Err(Error::new(message.to_str())) });

    library.add("typeOf", |value: Value| value.type_name());
    library.add("kindOf", |value: Value| value.kind());
    library.add("typeIs", |name: Text, value: Value| name.to_str() == value.type_name());
    library.add("kindIs", |name: Text, value: Value| name.to_str() == value.kind());
    library.add("typeIsLike", |name: Text, value: Value| {
        [value.type_name(), value.type_name().trim_start_matches('*')].contains(&&*name.to_str())
    });

    library.add("deepEqual", |run: Run, left: Value, right: Value| {
        Walk::new(&run).equal(&left, &right)
    });
    library.add("deepCopy mustDeepCopy", |run: Run, value: Value| {
        if value.is_nil() {
            bail!("there is no value to copy");
        }
        Walk::new(&run).copy(&value)
    });
}
