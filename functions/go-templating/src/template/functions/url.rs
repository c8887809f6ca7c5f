//! URLs as Go reads and writes them. Unlike a browser, it normalises nothing but the scheme.

use std::net::Ipv6Addr;

use crate::template::Library;
use crate::template::error::{Error, Result, bail};
use crate::template::value::{Map, MapType, Text, Value};

// What each part may hold unescaped, besides letters, digits and `-_.~`.
const HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const USER: &[u8] = b"$&+,;=";
const PATH: &[u8] = b"$&+,/:;=@";
const FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

pub fn add(library: &mut Library) {
    library.add("urlParse", |url: Text| parse(&url.to_str()));
    library.add("urlJoin", join);
}

fn is_plain(byte: u8, allowed: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.contains(&byte)
}

fn escape(text: &[u8], allowed: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    for &byte in text {
        if is_plain(byte, allowed) {
            out.push(byte.into());
        } else {
            out.push_str(&format!("%{byte:02X}"));
        }
    }
    out
}

pub fn query_escape(text: &[u8]) -> String {
    escape(text, b" ").replace(' ', "+")
}

fn unescape(text: &str) -> Result<Vec<u8>> {
    let mut pieces = text.split('%');
    let mut out = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| !digits.starts_with('+'));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        out.push(byte.ok_or_else(|| Error::new("invalid URL escape"))?);
        out.extend(piece[2..].bytes());
    }
    Ok(out)
}

fn parse(url: &str) -> Result<Map> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    if url.contains(|c: char| c.is_ascii_control()) {
        bail!("invalid control character in URL");
    }
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = match url.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), rest),
        Some((before, _)) if !before.contains('/') => bail!("the URL has a colon but no scheme"),
        _ => (String::new(), url),
    };
    let (opaque, authority, path) = match rest.strip_prefix("//") {
        Some(rest) if !(scheme.is_empty() && rest.starts_with('/')) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            ("", authority, path)
        }
        _ if scheme.is_empty() || rest.starts_with('/') => ("", "", rest),
        _ => (rest, "", ""),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let hostname = hostname(host, matches!(&*scheme, "http" | "https"))?;
    let parts: [(&str, Value); 8] = [
        ("scheme", scheme.into()),
        ("opaque", opaque.into()),
        ("userinfo", user_info(user)?.into()),
        ("host", unescape(host)?.into()),
        ("hostname", unescape(hostname)?.into()),
        ("path", unescape(path)?.into()),
        ("query", query.into()),
        ("fragment", unescape(fragment)?.into()),
    ];
    Ok(Map::new(MapType::Any, parts.map(|(name, part)| (name.into(), part))))
}

/// Checks a host and gives it without its port. Schemes but HTTP may list several, as `a:1,b:2`.
fn hostname(host: &str, is_http: bool) -> Result<&str> {
    let (name, port) = match host.strip_prefix('[') {
        Some(rest) => {
            let is_address = |name: &str| {
                name.split("%25").next().is_some_and(|ip| ip.parse::<Ipv6Addr>().is_ok())
            };
            let parts = rest.rsplit_once(']').filter(|(name, _)| is_address(name));
            parts.ok_or_else(|| Error::new("invalid IPv6 address in the host"))?
        }
        None if host.contains('[') => bail!("invalid IPv6 address in the host"),
        None => host
            .split_at(if is_http { host.find(':') } else { host.rfind(':') }.unwrap_or(host.len())),
    };
    if !(port.is_empty()
        || port
            .strip_prefix(':')
            .is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit())))
    {
        bail!("invalid port after the host");
    }
    let escapes_ascii = |piece: &str| piece.starts_with(|c| c < '8') && !piece.starts_with("25");
    if name.bytes().any(|byte| byte.is_ascii() && byte != b'%' && !is_plain(byte, HOST))
        || name.split('%').skip(1).any(escapes_ascii)
    {
        bail!("invalid character in the host");
    }
    Ok(name)
}

/// Checks a user name and password, and gives them in their usual escaping.
fn user_info(text: &str) -> Result<String> {
    if !text.bytes().all(|byte| is_plain(byte, b":!$&'()*+,;=%@")) {
        bail!("invalid character in the user name or password");
    }
    let parts = text.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, USER)));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(":"))
}

fn join(parts: Map) -> Result<Vec<u8>> {
    let part = |name: &str| match parts.get(name.as_bytes()).map(|part| part.plain()) {
        None => Ok(Text::default()),
        Some(Value::String(text)) => Ok(text),
        Some(other) => bail!("{name} must be a string, not {}", other.described()),
    };
    let (scheme, opaque, host) = (part("scheme")?, part("opaque")?, escape(&part("host")?, HOST));
    let (user, path) = (user_info(&part("userinfo")?.to_str())?, escape(&part("path")?, PATH));
    let between = |before: &str, text: &[u8], after: &str| match text {
        [] => Vec::new(),
        _ => [before.as_bytes(), text, after.as_bytes()].concat(),
    };

    let mut url = between("", &scheme, ":");
    if opaque.is_empty() {
        if !(host.is_empty() && user.is_empty() && (scheme.is_empty() || path.is_empty())) {
            url.extend([b"//", &*between("", user.as_bytes(), "@"), host.as_bytes()].concat());
        }
        if !(host.is_empty() || path.is_empty() || path.starts_with('/')) {
            url.push(b'/');
        }
        // Such a path would read as a scheme.
        if url.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':')) {
            url.extend(b"./");
        }
        url.extend(if path == "%2A" { "*" } else { &path }.bytes());
    }
    url.extend(opaque.iter());
    url.extend(between("?", &part("query")?, ""));
    url.extend(between("#", escape(&part("fragment")?, FRAGMENT).as_bytes(), ""));
    Ok(url)
}
