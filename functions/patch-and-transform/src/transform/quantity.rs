//! Kubernetes quantities as floats, with the rounding errors that Kubernetes makes.
//!
//! It holds a quantity as an integer and a power of ten, and multiplies the two in floating point,
//! so `700m` is 0.7000000000000001.

const NANO: i64 = -9;

/// The value of a quantity such as `500m`, `1.5Gi` or `2e3`.
pub fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, rest) = split_digits(unsigned);
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|w| !w.is_empty()).unwrap_or("0");
    let mut digits = format!("{whole}{fraction}");
    let mut exponent = -(fraction.len() as i64);

    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|known| *known == suffix);
    let fits_an_integer = if let Some(position) = binary {
        (0..=position).for_each(|_| digits = multiply_add(&digits, 1024, 0));
        fraction.is_empty() && whole.len() + 3 * (position + 1) <= 14
    } else {
        exponent += decimal_exponent(suffix)?;
        digits.len() <= 18 && exponent >= NANO
    };
    let magnitude = if fits_an_integer {
        digits.parse::<f64>().ok()? * power_of_ten(exponent)
    } else {
        let nanos = nanos(&digits, exponent)?;
        let is_capped = binary.is_some() && nanos >= i64::MAX as f64 * 1e9;
        if is_capped { i64::MAX as f64 } else { nanos * power_of_ten(NANO) }
    };
    Some(if text.starts_with('-') && magnitude != 0.0 { -magnitude } else { magnitude })
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn decimal_exponent(suffix: &str) -> Option<i64> {
    match ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().position(|s| *s == suffix) {
        Some(position) => Some(3 * position as i64 + NANO),
        None => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok().map(i64::from),
    }
}

/// `digits` × 10^`exponent` in nanos, rounded up to a whole number.
fn nanos(digits: &str, exponent: i64) -> Option<f64> {
    let Ok(excess) = usize::try_from(NANO - exponent) else {
        return format!("{digits}e{}", exponent - NANO).parse().ok();
    };
    let (kept, dropped) = digits.split_at(digits.len().saturating_sub(excess));
    multiply_add(kept, 1, dropped.bytes().any(|digit| digit != b'0').into()).parse().ok()
}

/// `digits` × `factor` + `carry`, in decimal digits of any length.
fn multiply_add(digits: &str, factor: u32, mut carry: u32) -> String {
    let mut reversed = Vec::with_capacity(digits.len());
    for digit in digits.bytes().rev() {
        carry += u32::from(digit - b'0') * factor;
        reversed.push(char::from(b'0' + (carry % 10) as u8));
        carry /= 10;
    }
    carry.to_string().chars().chain(reversed.into_iter().rev()).collect()
}

/// Go's `math.Pow10`, which is a product of two table entries.
fn power_of_ten(exponent: i64) -> f64 {
    let exact = |exponent: i64| format!("1e{exponent}").parse().unwrap_or(f64::INFINITY);
    exact(exponent / 32 * 32) * exact(exponent % 32)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn rounds_as_kubernetes_does() {
        for (text, value) in [
            ("700m", 0.7000000000000001),
            ("1.10", 110.0 * 0.01),
            ("1Gi", 1073741824.0),
            ("0.3Gi", 322122547.20000005),
            ("-1.5e+3", -1500.0),
            ("1e-2000000000", 1e-9),
            ("0.0000000000", 0.0),
            ("9999Ei", i64::MAX as f64),
        ] {
            assert_eq!(parse(text), Some(value), "{text}");
        }
    }

    #[test]
    fn refuses_other_text() {
        for text in ["", ".", "Gi", "1K", "1GB", "1 Gi", "1.2.3", "1e", "1e1.5", "--1"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
