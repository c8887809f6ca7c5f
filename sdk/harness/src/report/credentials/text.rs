//! Credentials inside a text, such as a template, a file in a ConfigMap or a command line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::names_credential;
use crate::report::redactor::is_ordinary_key;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// A value needs no quotes.
    Data,
    /// Only what is in quotes is a value.
    Program,
}

/// A name and what follows it. A bare value after a colon must end its line or its item, and so
/// is no part of a sentence.
const ASSIGNMENT: &str = r#"(?x)
    (?<name>[A-Za-z0-9_.-]+) \\?["']?
    (?: [\ \t]* (?: := | [:=] ) [\ \t]*
        (?: \{\{-? \  (?: [^}\n]*? \| \ )? (?: default \  | b64enc \ )? | default \ )?
        (?: \\"(?<a>[^"\n]*)\\" | "(?<b>(?:[^"\\\n]|\\.)*)" | '(?<c>[^'\n]*)' )
      | : [\ \t]+ (?<bare>[^\s"'{\[|>&*,}][^\s,}]*) [\ \t]* (?m:$|[,}\r]|\ \#)
      | = (?<tight>[^\s"'=;&,}]+)
    )"#;

/// A password in a URL, a private key, and tokens that say who issued them.
const TELLING: &str = r"(?x)
    :// [^\s/:@]* : (?<a>[^\s/@]+) @
    | PRIVATE\ KEY----- \s* (?<b>(?s:.)*?) \s* -----END
    | (?: Bearer | Basic ) \  (?<c>[A-Za-z0-9._~+/-]{16,}=*)
    | (?-u:\b) (?<bare>(?: AKIA | ASIA ) [A-Z0-9]{16}
        | (?: gh[pousr]_ | github_pat_ | glpat- | xox[abprs]- | [sr]k_live_ | hv[sb]\. ) [A-Za-z0-9_-]{16,}
    )";

/// What a generated password or key is made of.
const TOKEN: &str = r"[A-Za-z0-9+/_!#$%^&*?~-]{12,}=*";

/// Up to this length, the name of a field can look random, as `s3BucketArnV2` does.
const LONGEST_NAME: usize = 20;

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [ASSIGNMENT, TELLING, TOKEN].map(|pattern| Regex::new(pattern).expect("it is a constant"))
});

/// The parts of `text` that are a credential. They may overlap.
pub(super) fn credentials(text: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let [assignment, telling, token] = &*PATTERNS;
    let (mut found, secrets) = (Vec::new(), data_of_secrets(text));
    let (mut follows_label, mut start) = (false, 0);
    while let Some(each) = assignment.captures_at(text, start) {
        // A value may hold assignments of its own.
        start = each.name("name").map_or(text.len(), |name| name.end());
        let Some(part) = value_of(&each, syntax) else { continue };
        let (name, value) = (&each["name"], &text[part.clone()]);
        let next = secrets.partition_point(|data| data.end <= part.start);
        let in_secret = secrets.get(next).is_some_and(|data| data.contains(&part.start));
        if names_credential(name)
            || in_secret && !is_ordinary_key(name)
            || follows_label && name == "value"
        {
            found.push(part);
        }
        follows_label = name == "name" && names_credential(value);
    }
    found.extend(telling.captures_iter(text).filter_map(|each| value_of(&each, Syntax::Data)));
    found.retain(|part| is_literal(&text[part.clone()]));
    let is_random = |token: &regex::Match| {
        let is_field = text[..token.start()].ends_with('.') || text[token.end()..].starts_with(':');
        (!is_field || token.len() > LONGEST_NAME)
            && token.as_str().split(['/', '_', '-']).any(looks_random)
    };
    found.extend(token.find_iter(text).filter(is_random).map(|token| token.range()));
    found
}

fn value_of(found: &Captures, syntax: Syntax) -> Option<Range<usize>> {
    let bare = ["bare", "tight"].into_iter().filter(|_| syntax == Syntax::Data);
    ["a", "b", "c"].into_iter().chain(bare).find_map(|name| found.name(name)).map(|it| it.range())
}

/// Whether it is a value, and not a switch or a place that is filled in later.
pub(super) fn is_literal(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c)) && !looks_random(name)
    });
    !is_variable
        && !["", "true", "false", "null", "%s", "%v", "%d", "%q"].contains(&value)
        && !["{{", "}}", "${", "$(", "%["].iter().any(|sign| value.contains(sign))
}

/// Where the `data` and `stringData` of Secrets are in a text of YAML, in order.
fn data_of_secrets(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::<Range<usize>>::new(), 0);
    for document in text.split_inclusive("\n---") {
        let is_secret = document.lines().any(|line| line.trim() == "kind: Secret");
        let mut depth_of_data = None;
        for line in document.split_inclusive('\n') {
            let (content, span) = (line.trim_start(), start..start + line.len());
            let depth = line.len() - content.len();
            let is_template = content.is_empty() || content.starts_with("{{");
            depth_of_data = depth_of_data.filter(|outer| depth > *outer || is_template);
            if content.starts_with("stringData:") || is_secret && content.starts_with("data:") {
                depth_of_data = Some(depth);
            }
            start = span.end;
            found.extend(depth_of_data.map(|_| span));
        }
    }
    found
}

/// Names that people choose consist mostly of words, and clouds give their IDs a single case.
fn looks_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_alphabetic(), byte.is_ascii_digit());
    let bytes = word.as_bytes();
    let breaks = bytes.windows(2).filter(|pair| {
        class(&pair[0]) != class(&pair[1])
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    });
    let syllables = word
        .split(|c: char| !c.is_ascii_lowercase())
        .filter(|run| run.len() >= 3 && run.contains(['a', 'e', 'i', 'o', 'u']));
    word.len() >= 12
        && (word.len() > LONGEST_NAME || !bytes.iter().all(u8::is_ascii_alphabetic))
        && [u8::is_ascii_lowercase, u8::is_ascii_uppercase].iter().all(|is| bytes.iter().any(is))
        && breaks.count() >= 3
        && 5 * syllables.map(str::len).sum::<usize>() < 2 * word.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::secrets::replace_parts;

    fn shown(text: &str) -> String {
        replace_parts(text, credentials(text, Syntax::Data), "?")
    }

    #[test]
    fn a_credential_is_found_wherever_a_text_has_it() {
        for (text, secret) in [
            ("spec:\n  password: ? # for now\n  size: 3", "tulips"),
            ("{user: app, dbPassword: ?}", "1597"),
            (r#"{{ $password := "?" }}"#, "two words"),
            (r#"password: {{ $xr.spec.password | default "?" | quote }}"#, "tulips"),
            (r#"{"spec":{"apiKey":"?"}}"#, r#"a\"b"#),
            (r#"{"values":"{\"token\":\"?\"}"}"#, "tulips"),
            ("Server=db;Pwd=?;Encrypt=true", "tulips"),
            ("app --admin-token=? --port=80", "tulips"),
            ("env:\n- name: DB_PASS\n  value: ?\n- name: MODE\n  value: fast", "tulips"),
            ("kind: Secret\ndata:\n  pin: {{ \"?\" | b64enc }}\n  host: db\ntype: Opaque", "42"),
            ("stringData:\n{{- if .x }}\n  app.ini: |\n    seed=?\n{{- end }}\nnote: kept", "a"),
            ("postgres://app:?@db:5432/shop", "tulips"),
            ("-----BEGIN EC PRIVATE KEY-----\n?\n-----END EC PRIVATE KEY-----", "abc\ndef"),
            ("Authorization: Bearer ?", "0123456789abcdef0123"),
            ("login ? now", "ghp_0123456789abcdefghij"),
            ("note: use ? today", "x7$Kq!9zP#2mLw"),
            ("seed: ?", "q3Xv/Zq7xK2mWv9TnB4+a=="),
        ] {
            assert_eq!(shown(&text.replace('?', secret)), text);
        }
    }

    #[test]
    fn names_identifiers_and_code_are_kept() {
        for text in [
            "password: {{ index .connectionDetails \"password\" | b64dec }}",
            "{{ $password := randAlphaNum 16 }}\npassword: {{ $password }}",
            "url: postgres://%s:%s@db and redis://:{{ .password }}@cache",
            "PASSWORD=$(cat file) TOKEN=$TOKEN autoGeneratePassword: true",
            "cannot get token: connection refused",
            "kind: ConfigMap\ndata:\n  mode: fast",
            "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly AmazonS3ReadOnlyAccess",
            "subnet-0a1b2c3d4e5f67890 Z1D633PJN98FT9 Standard_D2s_v3 AWSXRayDaemonWriteAccess",
            "ELBSecurityPolicy-TLS13-1-2-2021-06 2024-01-01T00:00:00Z assignIpv6AddressOnCreation",
            "name: usageXEksByXOss\ns3BucketArnV2: {{ .spec.s3BucketArnV2 }}",
        ] {
            assert_eq!(shown(text), text);
        }
    }

    #[test]
    fn nearly_all_generated_passwords_are_found() {
        let mut random = fastrand::Rng::with_seed(7);
        for (length, least) in [(16, 900), (32, 980)] {
            let mut password = || String::from_iter((0..length).map(|_| random.alphanumeric()));
            let found = (0..1000).filter(|_| shown(&password()) == "?").count();
            assert!(found >= least, "{found} of 1,000 with {length} characters");
        }
    }
}
