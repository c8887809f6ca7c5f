//! Where a new crate gets crossfn from.

use std::path::{Path, PathBuf};

use crossfn_kube::Diagnostic;
use serde_json::json;
use url::Url;

const HINT: &str = "pass --sdk with a checkout of crossfn or its git URL";

pub enum Sdk {
    Checkout(PathBuf),
    Git { url: Url, commit: Option<String> },
}

impl Sdk {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let path = Path::new(text);
        match text.split_once(':') {
            Some((_, rest)) if rest.starts_with("//") => Self::git(text),
            // Cargo does not take git's short form, `user@host:path`.
            Some((host, rest)) if host.contains('@') && !path.exists() => {
                Self::git(&format!("ssh://{host}/{rest}"))
            }
            _ => Self::checkout(path),
        }
    }

    fn git(text: &str) -> Result<Self, Diagnostic> {
        let mut url = Url::parse(text).map_err(|error| {
            Diagnostic::new(format!("the SDK's URL is invalid: {error}")).with_hint(HINT)
        })?;
        if url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty()) {
            return Err(Diagnostic::new(
                "the SDK's URL holds credentials, which would end up in Cargo.toml",
            )
            .with_hint("leave them out, and let a git credential helper supply them"));
        }
        if url.query().is_some() || url.fragment().is_some_and(|commit| commit.contains(['=', '?']))
        {
            return Err(Diagnostic::new(
                "the SDK's URL has parameters, which may be credentials and would end up in Cargo.toml",
            )
            .with_hint("leave them out: name a commit as URL#COMMIT, and let a git credential helper log in"));
        }
        let commit = url.fragment().map(str::to_owned);
        url.set_fragment(None);
        Ok(Self::Git { url, commit })
    }

    /// Takes the root of the checkout, or the SDK's own folder in it.
    fn checkout(path: &Path) -> Result<Self, Diagnostic> {
        let absolute = path.canonicalize().unwrap_or_default();
        let root = absolute
            .ancestors()
            .take(3)
            .find(|root| root.is_absolute() && root.join("sdk/crossfn/Cargo.toml").is_file());
        root.map(|root| Self::Checkout(root.to_owned())).ok_or_else(|| {
            Diagnostic::new(format!("there is no checkout of crossfn at {}", path.display()))
                .with_hint(HINT)
        })
    }

    /// The TOML for a dependency on the crate in `sdk/FOLDER`. A JSON string is a TOML string too.
    pub fn dependency(&self, folder: &str) -> String {
        match self {
            Self::Checkout(root) => {
                format!("{{ path = {} }}", json!(root.join("sdk").join(folder).to_string_lossy()))
            }
            Self::Git { url, commit: None } => format!("{{ git = {} }}", json!(url.as_str())),
            Self::Git { url, commit } => {
                format!("{{ git = {}, rev = {} }}", json!(url.as_str()), json!(commit))
            }
        }
    }

    /// The shell words that tell `cargo install` where the CLI is.
    pub fn install_flags(&self) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        match self {
            Self::Checkout(root) => {
                format!("--path {}", quote(&root.join("sdk/cli").to_string_lossy()))
            }
            Self::Git { url, commit: None } => format!("--git {}", quote(url.as_str())),
            Self::Git { url, commit: Some(commit) } => {
                format!("--git {} --rev {}", quote(url.as_str()), quote(commit))
            }
        }
    }
}
