//! Kubernetes' quantities, such as `500m` and `1.5Gi`.

use std::cmp::Ordering;

use super::{Call, Extension, Library};
use crate::cel::Type::{Bool, Double, Int, String as Text};
use crate::cel::{Result, Type, Value};

pub(super) const NAME: &str = "kubernetes.Quantity";
const QUANTITY: Type = Type::Named(NAME);
const NANOS: i128 = 1_000_000_000;
const TOO_LARGE: &str = "the quantity is beyond 1e29, or has more than 38 digits";

#[derive(Clone, Copy)]
pub struct Quantity {
    nanos: i128,
    /// Kubernetes goes by how it was written: `1.5k` is an integer, but `1000m` and `1.5Ki` are not.
    is_written_whole: bool,
}

pub(super) fn add_to(library: &mut Library) {
    library
        .function("isQuantity", &[Text], Bool, |c| Ok(Written::parse(c.text(0)?).is_some().into()));
    library.function("quantity", &[Text], QUANTITY, |call| {
        let written = Written::parse(call.text(0)?)
            .ok_or_else(|| call.error("the string is no quantity, such as 500m or 1.5Gi"))?;
        Ok(Extension::Quantity(written.value().ok_or_else(|| call.error(TOO_LARGE))?).into())
    });
    let sign: super::Run = |call| Ok(Value::Int(operand(call, 0)?.nanos.signum() as i64));
    library.function("sign", &[QUANTITY], Int, sign);
    library.method("sign", &[QUANTITY], Int, sign);
    library
        .method("isInteger", &[QUANTITY], Bool, |c| Ok(operand(c, 0)?.integer().is_some().into()));
    library.method("asInteger", &[QUANTITY], Int, |call| {
        let integer = operand(call, 0)?.integer();
        integer.map(Value::Int).ok_or_else(|| call.error("the quantity is no integer"))
    });
    library.method("asApproximateFloat", &[QUANTITY], Double, |call| {
        let nanos = operand(call, 0)?.nanos;
        Ok(((nanos / NANOS) as f64 + (nanos % NANOS) as f64 / 1e9).into())
    });
    for other in [QUANTITY, Int] {
        let parameters = [QUANTITY, other];
        library.method("add", &parameters, QUANTITY, |call| combine(call, i128::checked_add));
        library.method("sub", &parameters, QUANTITY, |call| combine(call, i128::checked_sub));
    }
    library.comparisons(&QUANTITY);
}

fn operand(call: &Call<'_>, index: usize) -> Result<Quantity> {
    if let Value::Int(number) = call.args[index] {
        return Ok(Quantity { nanos: i128::from(number) * NANOS, is_written_whole: true });
    }
    let Extension::Quantity(quantity) = call.extension(index)? else {
        return Err(call.no_overload());
    };
    Ok(*quantity)
}

fn combine(call: &Call<'_>, operation: fn(i128, i128) -> Option<i128>) -> Result<Value> {
    let (a, b) = (operand(call, 0)?, operand(call, 1)?);
    let nanos = operation(a.nanos, b.nanos).ok_or_else(|| call.error(TOO_LARGE))?;
    let is_written_whole = a.is_written_whole && b.is_written_whole;
    Ok(Extension::Quantity(Quantity { nanos, is_written_whole }).into())
}

impl Quantity {
    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }

    fn integer(self) -> Option<i64> {
        i64::try_from(self.nanos / NANOS).ok().filter(|_| self.is_written_whole)
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

/// The parts of a quantity's text.
struct Written<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    power_of_ten: i64,
    power_of_1024: u32,
}

impl<'a> Written<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let digits = |text: &'a str| {
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
        };
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let place = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let binary = place(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
        let power_of_ten = match place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            Some(place) => place as i64 * 3 - 9,
            None if binary.is_some() => 0,
            None => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
        };
        (!text.is_empty()).then(|| Self {
            is_negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            power_of_ten,
            power_of_1024: binary.unwrap_or(0) as u32,
        })
    }

    /// Rounded up to a whole number of nanounits. With a binary suffix it stops at 2^63 - 1.
    fn value(&self) -> Option<Quantity> {
        let digits: u128 = format!("0{}{}", self.whole, self.fraction).parse().ok()?;
        let digits = digits.checked_mul(1024u128.pow(self.power_of_1024))?;
        let scale = self.power_of_ten - self.fraction.len() as i64;
        let shift = u32::try_from((scale + 9).abs()).ok().and_then(|by| 10u128.checked_pow(by));
        let nanos = match shift {
            _ if digits == 0 => 0,
            _ if scale < -9 => digits.div_ceil(shift.unwrap_or(u128::MAX)),
            shift => digits.checked_mul(shift?)?,
        };
        let mut nanos = i128::try_from(nanos).ok()?;
        let mut most_digits = 18;
        if self.power_of_1024 > 0 {
            nanos = nanos.min(i128::from(i64::MAX) * NANOS);
            most_digits = 14usize.saturating_sub(3 * self.power_of_1024 as usize);
        }
        Some(Quantity {
            nanos: if self.is_negative { -nanos } else { nanos },
            is_written_whole: scale >= 0
                && self.whole.len().max(1) + self.fraction.len() <= most_digits,
        })
    }
}
