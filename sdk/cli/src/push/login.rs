//! Finds what `docker login` or `podman login` stored.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crossfn_kube::Diagnostic;
use docker_credential::{CredentialRetrievalError, DockerCredential};

use super::reference::Reference;

/// The credentials for the registry, if a helper that is asked for them answers in time.
pub fn find(
    reference: &Reference,
    timeout: Duration,
) -> Result<Option<DockerCredential>, Diagnostic> {
    let (sender, answer) = mpsc::channel();
    let wanted = reference.clone();
    // The library waits on a helper without limit, so the thread is never joined.
    thread::Builder::new().spawn(move || sender.send(look_up(&wanted)).is_ok()).map_err(
        |error| {
            Diagnostic::new(format!("cannot look for credentials: {error}")).with_hint("try again")
        },
    )?;
    answer.recv_timeout(timeout).map_err(|_| {
        Diagnostic::new(format!("the credential helper gave no answer in {timeout:?}")).with_hint(
            format!("check that `docker login {}` works, or raise --timeout", reference.registry),
        )
    })?
}

/// Docker's credentials for the registry, or else Podman's.
fn look_up(reference: &Reference) -> Result<Option<DockerCredential>, Diagnostic> {
    use CredentialRetrievalError as Error;
    let folder = std::env::var_os("DOCKER_CONFIG").map(Into::into);
    let config = folder
        .or_else(|| Some(std::env::home_dir()?.join(".docker")))
        .map(|folder| folder.join("config.json"));
    let podman = || Ok(docker_credential::get_podman_credential(&reference.registry).ok());
    let Some(config) = config.filter(|config| config.exists()) else { return podman() };
    let text = std::fs::read(&config).map_err(|error| Diagnostic::io("read", &config, &error))?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    // Docker takes an empty file as one with no logins.
    if text.trim_ascii().is_empty() {
        return podman();
    }
    // The library's own messages hold a helper's output, and so may hold a password.
    let problem = match docker_credential::get_credential_from_reader(text, reference.login_name())
    {
        Ok(credential) => return Ok(Some(credential)),
        Err(Error::NoCredentialConfigured | Error::ConfigNotFound) => return podman(),
        Err(Error::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
            return podman();
        }
        Err(Error::HelperFailure { helper, .. }) => {
            format!("the credential helper `{helper}` failed")
        }
        Err(Error::HelperCommunicationError) => {
            "cannot run the credential helper that this names".into()
        }
        Err(Error::MalformedHelperResponse) => "cannot read the credential helper's answer".into(),
        Err(Error::CredentialDecodingError | Error::CredentialMismatchError) => {
            "the credentials are damaged".into()
        }
        Err(Error::ConfigReadError) => "this is not a valid Docker configuration".into(),
    };
    let hint = format!("check that `docker login {}` works", reference.registry);
    Err(Diagnostic::new(problem).in_file(config.display()).with_hint(hint))
}
