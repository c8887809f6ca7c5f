//! Prints one operand under one verb.

use super::MAX_LENGTH;
use super::directive::Spec;
use crate::go::strconv::{self, Escape};
use crate::go::strings::{self, push_char};
use crate::go::{Data, Value};

pub(super) struct Printer<'o> {
    pub out: &'o mut Vec<u8>,
    pub spec: Spec,
}

impl<'o> Printer<'o> {
    pub fn new(out: &'o mut Vec<u8>, spec: Spec) -> Self {
        Self { out, spec }
    }

    pub fn operand(&mut self, value: &Value, verb: char) {
        match verb {
            _ if self.out.len() > MAX_LENGTH => {}
            'T' if value.data == Data::Nil => self.pad(b"<nil>"),
            'T' => self.pad(self.truncated(value.type_name.as_bytes())),
            'p' | 'w' => self.bad_verb(value.type_name, &value.data, verb),
            _ => self.data(value.type_name, &value.data, verb),
        }
    }

    /// Prints `type=value`, as mistakes quote an operand.
    pub fn typed(&mut self, type_name: &str, data: &Data) {
        if *data == Data::Nil {
            return self.write("<nil>");
        }
        self.write(type_name);
        self.write("=");
        self.data(type_name, data, 'v');
    }

    fn data(&mut self, type_name: &str, data: &Data, verb: char) {
        let takes_string = matches!(verb, 'v' | 's' | 'q' | 'x' | 'X');
        let takes_integer =
            matches!(verb, 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X' | 'c' | 'q' | 'U');
        let takes_float = matches!(verb, 'v' | 'b' | 'e'..='g' | 'E'..='G' | 'x' | 'X');
        match data {
            Data::Nil if verb == 'v' => self.pad(b"<nil>"),
            Data::Bool(boolean) if matches!(verb, 'v' | 't') => {
                self.pad(if *boolean { b"true" } else { b"false" });
            }
            Data::Int(number) if takes_integer => self.integer((*number).into(), verb),
            Data::Uint(number) if takes_integer => self.unsigned(*number, verb),
            Data::Float(number) if takes_float => self.float(*number, verb),
            Data::Complex(real, imaginary) if takes_float => self.complex(*real, *imaginary, verb),
            Data::String(text) if takes_string => self.string(text, verb),
            Data::Bytes(bytes) if takes_string && verb != 'v' => self.string(bytes, verb),
            Data::Bytes(bytes) => self.sequence("[]byte", ["[", "]"], bytes, |printer, byte| {
                printer.data("uint8", &Data::Uint((*byte).into()), verb);
            }),
            Data::NilList | Data::NilMap if self.spec.go_syntax => {
                self.write(type_name);
                self.write("(nil)");
            }
            Data::NilList => self.write("[]"),
            Data::NilMap => self.write("map[]"),
            Data::List(items) => self.sequence(type_name, ["[", "]"], items, |printer, item| {
                printer.element(item, verb);
            }),
            Data::Map(entries) => {
                self.sequence(type_name, ["map[", "]"], entries, |printer, (key, item)| {
                    printer.element(&Value::from(&**key), verb);
                    printer.write(":");
                    printer.element(item, verb);
                });
            }
            Data::Struct(fields) => {
                self.sequence(type_name, ["{", "}"], fields, |printer, (name, field)| {
                    if printer.spec.field_names || printer.spec.go_syntax {
                        printer.write(name);
                        printer.write(":");
                    }
                    printer.element(field, verb);
                });
            }
            Data::Stringer(text, _) if takes_string && !self.spec.go_syntax => {
                self.string(text.as_bytes(), verb);
            }
            Data::Stringer(_, inner) => self.data(type_name, inner, verb),
            _ => self.bad_verb(type_name, data, verb),
        }
    }

    fn element(&mut self, value: &Value, verb: char) {
        match value.data {
            Data::Nil if self.spec.go_syntax => self.write("interface {}(nil)"),
            Data::Nil => self.write("<nil>"),
            _ => self.operand(value, verb),
        }
    }

    fn sequence<T>(
        &mut self,
        type_name: &str,
        [open, close]: [&str; 2],
        items: &[T],
        print: impl Fn(&mut Self, &T),
    ) {
        let [open, separator, close] = if self.spec.go_syntax {
            self.write(type_name);
            ["{", ", ", "}"]
        } else {
            [open, " ", close]
        };
        self.write(open);
        for (index, item) in items.iter().enumerate() {
            if self.out.len() > MAX_LENGTH {
                break;
            }
            if index > 0 {
                self.write(separator);
            }
            print(self, item);
        }
        self.write(close);
    }

    fn bad_verb(&mut self, type_name: &str, data: &Data, verb: char) {
        self.write("%!");
        push_char(self.out, verb);
        self.write("(");
        self.typed(type_name, data);
        self.write(")");
    }

    fn string(&mut self, text: &[u8], verb: char) {
        match verb {
            'x' | 'X' => self.hex(text, verb),
            'q' => self.quoted(text),
            _ if self.spec.go_syntax => self.quoted(text),
            _ => self.pad(self.truncated(text)),
        }
    }

    fn quoted(&mut self, text: &[u8]) {
        let text = self.truncated(text);
        if self.spec.sharp && strconv::can_backquote(text) {
            self.pad(&[b"`", text, b"`"].concat());
        } else {
            self.pad(strconv::quote_with(text, '"', self.escape()).as_bytes());
        }
    }

    pub fn escape(&self) -> Escape {
        if self.spec.plus { Escape::NonAscii } else { Escape::Unprintable }
    }

    fn hex(&mut self, bytes: &[u8], verb: char) {
        let mut text = String::new();
        for (index, byte) in
            bytes.iter().take(self.spec.precision.unwrap_or(usize::MAX)).enumerate()
        {
            if self.spec.space && index > 0 {
                text.push(' ');
            }
            if self.spec.sharp && (self.spec.space || index == 0) {
                text.push_str("0x");
            }
            text.push_str(&format!("{byte:02x}"));
        }
        if verb == 'X' {
            text.make_ascii_uppercase();
        }
        self.pad(text.as_bytes());
    }

    /// The precision of a string counts characters.
    fn truncated<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        self.spec.precision.map_or(text, |precision| {
            &text[..strings::pieces(text).take(precision).map(<[u8]>::len).sum()]
        })
    }

    pub fn pad(&mut self, text: &[u8]) {
        self.pad_with(text, if self.spec.zero { b'0' } else { b' ' });
    }

    pub fn pad_with(&mut self, text: &[u8], fill: u8) {
        let missing =
            self.spec.width.map_or(0, |width| width.saturating_sub(strings::pieces(text).count()));
        let (before, after) = if self.spec.minus { (0, missing) } else { (missing, 0) };
        self.out.extend(std::iter::repeat_n(fill, before));
        self.out.extend_from_slice(text);
        self.out.extend(std::iter::repeat_n(b' ', after));
    }

    pub fn write(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}
