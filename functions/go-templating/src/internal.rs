//! Ways into the template engine for fuzz targets.

use std::time::Duration;

use crate::helpers::LIBRARY;
use crate::template::{Delimiters, Limits, Options, Template, Value};

/// Whether `text` parses with these delimiters. An empty one means the usual one.
pub fn parses(text: &str, left: &str, right: &str) -> bool {
    Template::parse(text, Delimiters::new(left, right), &LIBRARY).is_ok()
}

/// What `text` renders from `data`, under limits that keep each run short.
pub fn render(text: &str, data: &serde_json::Value) -> Option<Vec<u8>> {
    let limits =
        Limits { depth: 500, size: 1 << 16, allocation: 1 << 20, time: Duration::from_secs(1) };
    let options = Options { seed: Some(0), limits, ..Options::default() };
    let template = Template::parse(text, Delimiters::default(), &LIBRARY).ok()?;
    let output = template.execute(options, || Value::from_json(data, &mut Value::whole_or_float));
    Some(output.ok()?.text().to_vec())
}
