//! Reads one `%` directive and picks its operands.

use super::printer::Printer;
use crate::go::strings::{first_char, push_char};
use crate::go::{Data, Value};

/// Go refuses a larger width or precision.
const MAX_NUMBER: usize = 1_000_000;

/// The flags, width and precision of a directive.
#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// `%+v`
    pub field_names: bool,
    /// `%#v`
    pub go_syntax: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

/// The operands, and which of them comes next.
pub(super) struct Arguments<'a> {
    all: &'a [Value<'a>],
    next: usize,
    /// Whether any directive had a `[n]`.
    indexed: bool,
}

impl<'a> Arguments<'a> {
    pub fn new(all: &'a [Value<'a>]) -> Self {
        Self { all, next: 0, indexed: false }
    }

    /// The operands that Go reports as extra.
    pub fn unused(&self) -> &'a [Value<'a>] {
        if self.indexed { &[] } else { &self.all[self.next..] }
    }

    fn take(&mut self) -> Option<&'a Value<'a>> {
        self.all.get(self.next).inspect(|_| self.next += 1)
    }

    /// The operand of a `*`.
    fn take_number(&mut self) -> Option<i64> {
        let number = match self.take()?.data {
            Data::Int(number) => number,
            Data::Uint(number) => i64::try_from(number).ok()?,
            _ => return None,
        };
        (number.unsigned_abs() <= MAX_NUMBER as u64).then_some(number)
    }
}

/// Prints the directive at the start of `format`, which follows a `%`, and returns the rest.
pub(super) fn apply<'f>(format: &'f [u8], args: &mut Arguments, out: &mut Vec<u8>) -> &'f [u8] {
    let mut reader = Reader { rest: format, args, after_index: false, bad_index: false };
    let mut spec = reader.flags();
    reader.width(&mut spec, out);
    reader.precision(&mut spec, out);
    if !reader.after_index {
        reader.index();
    }

    let Some((verb, length)) = first_char(reader.rest) else {
        out.extend_from_slice(b"%!(NOVERB)");
        return &[];
    };
    if verb == '%' {
        out.push(b'%');
    } else if reader.bad_index {
        mistake(out, verb, "(BADINDEX)");
    } else if let Some(operand) = reader.args.take() {
        if verb == 'v' {
            spec.go_syntax = std::mem::take(&mut spec.sharp);
            spec.field_names = std::mem::take(&mut spec.plus);
        }
        Printer::new(out, spec).operand(operand, verb);
    } else {
        mistake(out, verb, "(MISSING)");
    }
    &reader.rest[length..]
}

fn mistake(out: &mut Vec<u8>, verb: char, what: &str) {
    out.extend_from_slice(b"%!");
    push_char(out, verb);
    out.extend_from_slice(what.as_bytes());
}

struct Reader<'f, 'r, 'a> {
    rest: &'f [u8],
    args: &'r mut Arguments<'a>,
    after_index: bool,
    bad_index: bool,
}

impl Reader<'_, '_, '_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).inspect(|rest| self.rest = rest).is_some()
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            match self.rest.first() {
                Some(b'+') => spec.plus = true,
                Some(b'-') => spec.minus = true,
                Some(b'#') => spec.sharp = true,
                Some(b' ') => spec.space = true,
                Some(b'0') => spec.zero = true,
                _ => return spec,
            }
            self.rest = &self.rest[1..];
        }
    }

    fn width(&mut self, spec: &mut Spec, out: &mut Vec<u8>) {
        self.index();
        if self.eat(b'*') {
            self.after_index = false;
            match self.args.take_number() {
                Some(width) => {
                    spec.minus |= width < 0;
                    spec.width = Some(width.unsigned_abs() as usize);
                }
                None => out.extend_from_slice(b"%!(BADWIDTH)"),
            }
        } else {
            spec.width = number(&mut self.rest);
            self.bad_index |= self.after_index && spec.width.is_some();
        }
    }

    fn precision(&mut self, spec: &mut Spec, out: &mut Vec<u8>) {
        // A dot that ends the format is the verb.
        if self.rest.len() < 2 || !self.eat(b'.') {
            return;
        }
        self.bad_index |= self.after_index;
        self.index();
        if self.eat(b'*') {
            self.after_index = false;
            spec.precision = self.args.take_number().and_then(|number| number.try_into().ok());
            if spec.precision.is_none() {
                out.extend_from_slice(b"%!(BADPREC)");
            }
        } else {
            spec.precision = Some(number(&mut self.rest).unwrap_or(0));
        }
    }

    /// Reads a `[n]`, if there is one.
    fn index(&mut self) {
        self.after_index = false;
        if !self.eat(b'[') {
            return;
        }
        self.args.indexed = true;
        let close = self.rest.iter().position(|&byte| byte == b']');
        let Some(close) = close.filter(|_| self.rest.len() > 1) else {
            self.bad_index = true;
            return;
        };
        let mut digits = &self.rest[..close];
        self.rest = &self.rest[close + 1..];
        let index = number(&mut digits).filter(|_| digits.is_empty());
        self.after_index = index.is_some();
        match index {
            Some(index) if (1..=self.args.all.len()).contains(&index) => self.args.next = index - 1,
            _ => self.bad_index = true,
        }
    }
}

/// Reads decimal digits. A number that is far too long swallows the rest of the text.
fn number(text: &mut &[u8]) -> Option<usize> {
    let mut number = None;
    while let Some((digit @ b'0'..=b'9', rest)) = text.split_first() {
        let so_far = number.unwrap_or(0);
        if so_far > MAX_NUMBER {
            *text = &[];
            return None;
        }
        number = Some(so_far * 10 + usize::from(digit - b'0'));
        *text = rest;
    }
    number
}
