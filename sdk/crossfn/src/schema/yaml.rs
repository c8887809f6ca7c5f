//! Just enough YAML to print a definition, so that a function's build needs no YAML library.

use serde_json::Value;

/// Kubernetes reads these as booleans or null, in any of their usual cases.
const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub(super) fn document(value: &Value) -> String {
    lines(value).iter().fold("---\n".to_owned(), |text, line| text + line + "\n")
}

fn lines(value: &Value) -> Vec<String> {
    let indented = |line: String| if line.is_empty() { line } else { format!("  {line}") };
    let mut all = Vec::new();
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            // Sorted here, since another crate may have turned on serde_json's `preserve_order`.
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(name, _)| *name);
            for (name, value) in fields {
                let (name, mut nested) = (string(name), lines(value).into_iter());
                match value {
                    Value::Object(fields) if !fields.is_empty() => {
                        all.push(format!("{name}:"));
                        all.extend(nested.map(indented));
                    }
                    Value::Array(items) if !items.is_empty() => {
                        all.push(format!("{name}:"));
                        all.extend(nested);
                    }
                    _ => {
                        all.extend(nested.next().map(|first| format!("{name}: {first}")));
                        all.extend(nested.map(indented));
                    }
                }
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                let mut nested = lines(item).into_iter();
                all.extend(nested.next().map(|first| format!("- {first}")));
                all.extend(nested.map(indented));
            }
        }
        Value::String(text) if suits_a_block(text) => {
            all.push("|-".to_owned());
            all.extend(text.lines().map(str::to_owned));
        }
        Value::String(text) => all.push(string(text)),
        other => all.push(other.to_string()),
    }
    all
}

fn suits_a_block(text: &str) -> bool {
    text.contains('\n')
        && text.trim() == text
        && !text.contains(" \n")
        && text.chars().all(|c| c == '\n' || !needs_escape(c))
}

fn string(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " ./_-,;()'`".contains(c))
        && !RESERVED.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.to_owned();
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        c if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
