//! The verbs for integers and floats.

use super::printer::Printer;
use crate::go::strconv;

impl Printer<'_> {
    pub(super) fn unsigned(&mut self, number: u64, verb: char) {
        if self.spec.go_syntax {
            let spec = super::Spec { sharp: true, ..self.spec };
            Printer::new(self.out, spec).integer(number.into(), 'x');
        } else {
            self.integer(number.into(), verb);
        }
    }

    pub(super) fn integer(&mut self, number: i128, verb: char) {
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        let text = || character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match verb {
            'c' => self.pad(text().as_bytes()),
            'q' => self.pad(strconv::quote_with(text().as_bytes(), '\'', self.escape()).as_bytes()),
            'U' => {
                let digits = zero_padded(
                    format!("{:X}", number as u64),
                    self.spec.precision.unwrap_or(0).max(4),
                );
                let text = match character.filter(|&c| self.spec.sharp && strconv::is_print(c)) {
                    Some(character) => format!("U+{digits} '{character}'"),
                    None => format!("U+{digits}"),
                };
                self.pad_with(text.as_bytes(), b' ');
            }
            _ => self.digits(number, verb),
        }
    }

    fn digits(&mut self, number: i128, verb: char) {
        let sign = self.sign(number < 0);
        let least = match self.spec.precision {
            Some(0) if number == 0 => return self.pad_with(b"", b' '),
            Some(precision) => precision,
            None => self.zero_filled_width().saturating_sub(sign.len()),
        };
        let magnitude = number.unsigned_abs();
        let (prefix, digits) = match verb {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' | 'O' => ("0", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let digits = zero_padded(digits, least);
        let has_prefix = self.spec.sharp && !(prefix == "0" && digits.starts_with('0'));
        let prefix = if has_prefix { prefix } else { "" };
        let octal = if verb == 'O' { "0o" } else { "" };
        self.pad_with([sign, octal, prefix, &digits].concat().as_bytes(), b' ');
    }

    pub(super) fn complex(&mut self, real: f64, imaginary: f64, verb: char) {
        self.write("(");
        self.float(real, verb);
        Printer::new(self.out, super::Spec { plus: true, ..self.spec }).float(imaginary, verb);
        self.write("i)");
    }

    pub(super) fn float(&mut self, number: f64, verb: char) {
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let sign = if sign.is_empty() && !number.is_nan() { "+" } else { sign };
            let name = if number.is_nan() { "NaN" } else { "Inf" };
            return self.pad_with([sign, name].concat().as_bytes(), b' ');
        }

        let (magnitude, precision) = (number.abs(), self.spec.precision);
        let mut text = match verb.to_ascii_lowercase() {
            'e' => strconv::scientific(magnitude, precision.or(Some(6))),
            'f' => strconv::fixed(magnitude, precision.unwrap_or(6)),
            'b' => binary(magnitude),
            'x' => hexadecimal(magnitude, precision),
            _ => strconv::general(magnitude, precision),
        };
        if self.spec.sharp && verb != 'b' {
            let significant =
                if matches!(verb, 'v' | 'g' | 'G' | 'x') { precision.unwrap_or(6) } else { 0 };
            text =
                with_point(&text, significant, if matches!(verb, 'x' | 'X') { 'p' } else { 'e' });
        }
        if verb.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        let text = zero_padded(text, self.zero_filled_width().saturating_sub(sign.len()));
        self.pad_with([sign, &text].concat().as_bytes(), b' ');
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.spec.plus, self.spec.space) {
            (true, _, _) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    fn zero_filled_width(&self) -> usize {
        self.spec.width.filter(|_| self.spec.zero && !self.spec.minus).unwrap_or(0)
    }
}

fn zero_padded(digits: String, length: usize) -> String {
    match length.saturating_sub(digits.len()) {
        0 => digits,
        missing => "0".repeat(missing) + &digits,
    }
}

/// The `#` flag: always a point, and trailing zeros up to `significant` digits.
fn with_point(text: &str, significant: usize, exponent_mark: char) -> String {
    let (mantissa, exponent) = text.split_at(text.find(exponent_mark).unwrap_or(text.len()));
    let present = mantissa.chars().filter(|&c| c != '.').skip_while(|&c| c == '0').count();
    let present = present + usize::from(mantissa == "0");
    let point = if mantissa.contains('.') { "" } else { "." };
    [mantissa, point, &"0".repeat(significant.saturating_sub(present)), exponent].concat()
}

/// The mantissa and exponent of `mantissa × 2^exponent`.
fn decompose(magnitude: f64) -> (u64, i32) {
    let bits = magnitude.to_bits();
    match (bits >> 52) as i32 {
        0 => (bits, -1074),
        biased => (bits & ((1 << 52) - 1) | 1 << 52, biased - 1075),
    }
}

fn binary(magnitude: f64) -> String {
    let (mantissa, exponent) = decompose(magnitude);
    format!("{mantissa}p{exponent:+}")
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    const FRACTION_DIGITS: usize = 13;
    let (mut mantissa, mut exponent) = decompose(magnitude);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = mantissa.leading_zeros() - 11;
        mantissa <<= shift;
        exponent += 52 - shift as i32;
    }
    if let Some(precision) = precision.filter(|&precision| precision < FRACTION_DIGITS) {
        let dropped = 4 * (FRACTION_DIGITS - precision);
        let half_to_even = (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
        mantissa = (mantissa + half_to_even) >> dropped << dropped;
        if mantissa >> 53 == 1 {
            mantissa >>= 1;
            exponent += 1;
        }
    }
    let digits = format!("{mantissa:014x}");
    let (lead, fraction) = digits.split_at(1);
    let fraction = fraction.trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() { "" } else { "." };
    format!("0x{lead}{point}{fraction}{zeros}p{exponent:+03}")
}
