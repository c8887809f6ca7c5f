//! The `--feature-gates` flag.

use std::str::FromStr;

use crossfn_kube::go::strconv::parse_bool;

const CEL: &str = "CELHealthcheckCustomizations";

/// One use of the flag: a list such as `A=true,B=false`.
#[derive(Default)]
pub struct Gates {
    cel: Option<bool>,
    /// Kubernetes' switch for every alpha gate that is not named.
    all_alpha: Option<bool>,
}

impl Gates {
    pub fn allow_cel(flags: &[Self]) -> bool {
        let last = |gate: fn(&Self) -> Option<bool>| flags.iter().rev().find_map(gate);
        last(|gates| gates.cel).or(last(|gates| gates.all_alpha)).unwrap_or(false)
    }
}

impl FromStr for Gates {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut gates = Self::default();
        for entry in list.split(',').filter(|entry| !entry.is_empty()) {
            let (name, value) = entry.split_once('=').unwrap_or((entry, ""));
            let value = parse_bool(value.trim())
                .ok_or_else(|| format!("write {name}=true or {name}=false"))?;
            match name.trim() {
                CEL => gates.cel = Some(value),
                "AllAlpha" => gates.all_alpha = Some(value),
                "AllBeta" => {}
                _ => return Err(format!("there is no gate {name:?}; did you mean {CEL}?")),
            }
        }
        Ok(gates)
    }
}
