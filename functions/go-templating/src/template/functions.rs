//! Go's built-in functions and Sprig's, one family to a module.
//!
//! Sprig's oddities are kept, since templates rest on them. A panic in a Go function is an error
//! to the template, so most functions and their `must` variants are one and the same.

mod builtins;
mod case;
mod compare;
mod dates;
mod decimal;
mod defaults;
mod dicts;
mod encodings;
mod formats;
mod layout;
mod lists;
mod numbers;
mod paths;
mod random;
mod regex;
mod semver;
mod strings;
mod time;
mod url;
mod wrapping;

pub use self::time::Time;
use super::error::{Error, Result};
use super::library::{Library, Rest};
use super::value::Value;

pub fn add_all(library: &mut Library) {
    builtins::add(library);
    case::add(library);
    compare::add(library);
    dates::add(library);
    defaults::add(library);
    dicts::add(library);
    encodings::add(library);
    formats::add(library);
    lists::add(library);
    numbers::add(library);
    paths::add(library);
    random::add(library);
    regex::add(library);
    semver::add(library);
    strings::add(library);
    url::add(library);
    wrapping::add(library);
    library.add(UNSUPPORTED, unsupported);
}

/// Sprig's functions for keys, certificates, passwords and DNS.
pub const UNSUPPORTED: &str = "bcrypt buildCustomCert decryptAES derivePassword encryptAES genCA \
    genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert \
    genSignedCertWithKey getHostByName htpasswd";

fn unsupported(_: Rest<Value>) -> Result<Value> {
    crossfn_kube::trace::note(|trace| trace.needs_image = true);
    Err(Error::new("this go-templating does not have that function").with_hint(
        "run upstream's image for this step: install its package in the cluster, and to render, \
         annotate the Function with `render.crossplane.io/runtime: Docker`",
    ))
}
