//! Exact decimal arithmetic, in which `addf 0.1 0.2` is 0.3.

use std::cmp::Ordering;

use crossfn_kube::go::strconv;

use crate::template::error::{Result, bail};

/// A quotient is rounded to this many decimals.
const QUOTIENT_DECIMALS: i64 = 16;

/// Far more than a few floats can need, and few enough for schoolbook methods.
const MAX_DIGITS: usize = 2000;

/// `digits × 10^exponent`.
pub struct Decimal {
    negative: bool,
    digits: Digits,
    exponent: i64,
}

/// Least significant first, with no leading zeros.
type Digits = Vec<i32>;

impl Decimal {
    /// The shortest decimal that reads back as `number`.
    pub fn from_float(number: f64) -> Result<Self> {
        let text = strconv::shortest(number.abs()).replace('.', "");
        let Some((mantissa, exponent)) = text.split_once('e') else {
            bail!("NaN and infinities are not decimals")
        };
        Ok(Self {
            negative: number < 0.0,
            digits: carried(mantissa.bytes().rev().map(|digit| i32::from(digit - b'0')).collect()),
            exponent: exponent.parse().unwrap_or(0) + 1 - mantissa.len() as i64,
        })
    }

    pub fn to_float(&self) -> f64 {
        let sign = if self.negative && !self.digits.is_empty() { "-" } else { "" };
        let digits: String = self.digits.iter().rev().map(i32::to_string).collect();
        format!("{sign}0{digits}e{}", self.exponent).parse().unwrap_or(f64::NAN)
    }

    pub fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        let mut terms = [
            (self.scaled_to(exponent)?, self.negative),
            (other.scaled_to(exponent)?, other.negative),
        ];
        terms.sort_by(|(left, _), (right, _)| compare(left, right));
        let [(smaller, _), (larger, negative)] = terms;
        let digits = plus(larger, &smaller, if self.negative == other.negative { 1 } else { -1 });
        Ok(Self { negative, digits, exponent })
    }

    pub fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self { negative: !other.negative, ..other })
    }

    pub fn multiply(self, other: Self) -> Result<Self> {
        let left = self.scaled_to(self.exponent)?;
        let mut product = vec![0; left.len() + other.digits.len()];
        for (i, left) in left.iter().enumerate() {
            for (j, right) in other.digits.iter().enumerate() {
                product[i + j] += left * right;
            }
        }
        Ok(Self {
            negative: self.negative != other.negative,
            digits: carried(product),
            exponent: self.exponent + other.exponent,
        })
    }

    /// Rounds half away from zero.
    pub fn divide(self, other: Self) -> Result<Self> {
        if other.digits.is_empty() {
            bail!("division by zero");
        }
        let common = (self.exponent + QUOTIENT_DECIMALS).min(other.exponent);
        let (mut quotient, divisor) =
            (self.scaled_to(common - QUOTIENT_DECIMALS)?, other.scaled_to(common)?);
        let mut remainder = Vec::new();
        for digit in quotient.iter_mut().rev() {
            remainder.insert(0, std::mem::take(digit));
            remainder = carried(remainder);
            while compare(&remainder, &divisor).is_ge() {
                remainder = plus(remainder, &divisor, -1);
                *digit += 1;
            }
        }
        let rounds_up = compare(&plus(remainder.clone(), &remainder, 1), &divisor).is_ge();
        Ok(Self {
            negative: self.negative != other.negative,
            digits: plus(quotient, &[1], rounds_up.into()),
            exponent: -QUOTIENT_DECIMALS,
        })
    }

    /// The digits of the same number with an exponent that is no greater.
    fn scaled_to(&self, exponent: i64) -> Result<Digits> {
        let zeros = (self.exponent - exponent) as usize;
        if zeros + self.digits.len() > MAX_DIGITS {
            bail!("the result has more digits than the limit of {MAX_DIGITS}");
        }
        Ok(carried([&vec![0; zeros], &*self.digits].concat()))
    }
}

fn compare(left: &[i32], right: &[i32]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

/// `left + factor × right`, which must not be negative.
fn plus(mut left: Digits, right: &[i32], factor: i32) -> Digits {
    left.resize(left.len().max(right.len()) + 1, 0);
    left.iter_mut().zip(right).for_each(|(left, right)| *left += factor * right);
    carried(left)
}

/// Brings each place back between 0 and 9. There must be room for the last carry.
fn carried(mut places: Vec<i32>) -> Digits {
    let mut carry = 0;
    for place in &mut places {
        (*place, carry) = ((*place + carry).rem_euclid(10), (*place + carry).div_euclid(10));
    }
    while places.pop_if(|digit| *digit == 0).is_some() {}
    places
}
