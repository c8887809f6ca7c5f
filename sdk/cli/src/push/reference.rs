//! Where a package is pushed to.

use std::fmt;

use crossfn_kube::Diagnostic;
use reqwest::Url;

const DOCKER_HUB: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];

/// `REGISTRY/REPOSITORY:TAG`. Nothing has a default, since Crossplane v2 has none either.
#[derive(Clone, Debug)]
pub struct Reference {
    pub registry: String,
    pub repository: String,
    pub tag: String,
    /// The root of the registry's API, over HTTPS.
    pub api: Url,
}

impl Reference {
    /// Errors never quote the text, where someone may have put a password.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let invalid = |problem: &str| {
            Diagnostic::new(format!("the reference {problem}"))
                .with_hint("write it as registry.example.org/team/function-bucket:v0.1.0")
        };
        if text.contains("://") {
            return Err(invalid("must not have a scheme"));
        }
        if text.contains('@') {
            return Err(invalid("must not have a digest or a user name"));
        }
        let is_host = |(host, _): &(&str, &str)| host.contains(['.', ':']) || *host == "localhost";
        let (registry, path) =
            text.split_once('/').filter(is_host).ok_or_else(|| invalid("names no registry"))?;
        let (repository, tag) = path.rsplit_once(':').ok_or_else(|| invalid("has no tag"))?;
        if repository.len() > 255 || !repository.split('/').all(is_path_component) {
            return Err(invalid(
                "needs a repository of lowercase letters, digits, `-`, `_` and `.`",
            ));
        }
        if !is_tag(tag) {
            return Err(invalid("needs a tag of up to 128 letters, digits, `-`, `_` and `.`"));
        }
        let host = if DOCKER_HUB.contains(&registry) { DOCKER_HUB[2] } else { registry };
        let api =
            Url::parse(&format!("https://{host}/v2/")).ok().filter(|api| api.path() == "/v2/");
        let api = api.ok_or_else(|| invalid("has an invalid host or port"))?;
        Ok(Self { registry: registry.into(), repository: repository.into(), tag: tag.into(), api })
    }

    /// The name that `docker login` stores this registry's credentials under.
    pub fn login_name(&self) -> &str {
        if DOCKER_HUB.contains(&&*self.registry) {
            "https://index.docker.io/v1/"
        } else {
            &self.registry
        }
    }

    /// A name for the Function. It becomes a Service's, so it must be a DNS label.
    pub fn function_name(&self) -> String {
        let last = self.repository.rsplit('/').next().unwrap_or_default().replace(['.', '_'], "-");
        let prefix = if last.starts_with(|c: char| c.is_ascii_digit()) { "function-" } else { "" };
        let name: String = prefix.chars().chain(last.chars()).take(63).collect();
        name.trim_end_matches('-').to_owned()
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}:{}", self.registry, self.repository, self.tag)
    }
}

fn is_path_component(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let separator = |run: &str| matches!(run, "." | "_" | "__") || run.chars().all(|c| c == '-');
    text.starts_with(plain) && text.ends_with(plain) && text.split(plain).all(separator)
}

fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::Reference;

    #[test]
    fn reads_hosts_with_ports_and_docker_hub() {
        let local = Reference::parse("[::1]:5000/a/9_b.c:V1.0").unwrap();
        assert_eq!(local.api.as_str(), "https://[::1]:5000/v2/");
        assert_eq!((&*local.repository, &*local.tag), ("a/9_b.c", "V1.0"));
        assert_eq!(local.function_name(), "function-9-b-c");
        let hub = Reference::parse("docker.io/team/f:1").unwrap();
        assert_eq!(hub.api.host_str(), Some("registry-1.docker.io"));
        assert_eq!(hub.login_name(), "https://index.docker.io/v1/");
    }

    #[test]
    fn names_what_is_wrong() {
        for (text, problem) in [
            ("team/f:1", "no registry"),
            ("a.example:5000/f", "no tag"),
            ("https://a.example/f:1", "scheme"),
            ("me:hunter2@a.example/f:1", "user name"),
            ("a.example/Team/f:1", "lowercase"),
            ("a.example/a/../f:1", "lowercase"),
            ("a.example/f:v1+2", "needs a tag"),
            ("a.example:port/f:1", "host or port"),
            ("a.example?x/f:1", "host or port"),
        ] {
            let shown = Reference::parse(text).unwrap_err().to_string();
            assert!(shown.contains(problem) && !shown.contains("hunter2"), "{text}: {shown}");
        }
    }
}
