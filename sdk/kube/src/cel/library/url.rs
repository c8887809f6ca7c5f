//! URLs as Go reads them. A WHATWG parser would add paths, drop ports and change case.

use std::collections::BTreeMap;

use super::{Call, Extension, Library};
use crate::cel::Type::{Bool, String as Text};
use crate::cel::{Result, Type, Value};
use crate::schema::formats;

pub(super) const NAME: &str = "kubernetes.URL";
const URL: Type = Type::Named(NAME);

#[derive(PartialEq)]
pub struct Url {
    scheme: String,
    user: String,
    host: String,
    path: String,
    query: String,
    fragment: String,
}

pub(super) fn add_to(library: &mut Library) {
    library.function("isURL", &[Text], Bool, |call| Ok(Url::parse(call.text(0)?).is_some().into()));
    library.function("url", &[Text], URL, |call| match Url::parse(call.text(0)?) {
        Some(url) => Ok(Extension::Url(url).into()),
        None => Err(call.error("the string is neither an absolute URL nor an absolute path")),
    });
    library.method("getScheme", &[URL], Text, |call| Ok(url(call)?.scheme.as_str().into()));
    library.method("getHost", &[URL], Text, |call| Ok(url(call)?.host.as_str().into()));
    library.method("getPort", &[URL], Text, |call| Ok(split_port(&url(call)?.host).1.into()));
    library.method("getHostname", &[URL], Text, |call| {
        Ok(split_port(&url(call)?.host).0.trim_matches(['[', ']']).into())
    });
    library.method("getEscapedPath", &[URL], Text, |call| Ok(url(call)?.escaped_path().into()));
    library.method("getQuery", &[URL], Type::map(Type::list(Text)), |call| {
        let url = url(call)?;
        call.meter.charge(url.query.len())?;
        Ok(url.parameters())
    });
}

fn url<'a>(call: &mut Call<'a>) -> Result<&'a Url> {
    let Extension::Url(url) = call.extension(0)? else { return Err(call.no_overload()) };
    call.meter.charge_text(url.text_len())?;
    Ok(url)
}

impl Url {
    fn parse(text: &str) -> Option<Self> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (scheme, rest) =
            rest.split_once(':').filter(|_| !rest.starts_with('/')).unwrap_or(("", rest));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None if rest.starts_with('/') || scheme.is_empty() => ("", rest),
            None => ("", ""),
        };
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        formats::accepts("uri", text).then(|| Self {
            scheme: scheme.to_ascii_lowercase(),
            user: user.to_owned(),
            host: host.to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            fragment: fragment.to_owned(),
        })
    }

    pub(super) fn text_len(&self) -> usize {
        let Self { scheme, user, host, path, query, fragment } = self;
        [scheme, user, host, path, query, fragment].map(String::len).iter().sum()
    }

    fn escaped_path(&self) -> String {
        if self.path.bytes().all(|byte| is_plain(byte, b"!$&'()*+,;=:@[]%/")) {
            return self.path.clone();
        }
        let escape = |byte| match is_plain(byte, b"$&+,/:;=@") {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        unescape(&self.path).into_iter().flatten().map(escape).collect()
    }

    /// The query's values by name, without the pairs that are malformed.
    fn parameters(&self) -> Value {
        let decode = |part: &str| {
            Some(String::from_utf8_lossy(&unescape(&part.replace('+', " "))?).into_owned())
        };
        let mut parameters = BTreeMap::<String, Vec<Value>>::new();
        for pair in self.query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((name, value)) = decode(name).zip(decode(value)) {
                parameters.entry(name).or_default().push(value.into());
            }
        }
        Value::object(parameters.into_iter().map(|(name, values)| (name, Value::list(values))))
    }
}

fn is_plain(byte: u8, also: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.contains(&byte)
}

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((host, ""))
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut plain) = (text.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        plain.push(if byte == b'%' { (digit()? * 16 + digit()?) as u8 } else { byte });
    }
    Some(plain)
}
