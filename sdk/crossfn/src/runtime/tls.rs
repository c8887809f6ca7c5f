//! Mutual TLS from a folder whose files may change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

pub(super) struct Certificates {
    folder: PathBuf,
    /// What the last look at the folder found, so that each change is acted on and logged once.
    seen: Result<Files, String>,
    config: Arc<ServerConfig>,
}

impl Certificates {
    pub fn load(folder: &Path) -> Result<Self, String> {
        let failed = |error| format!("cannot load certificates from {}: {error}", folder.display());
        let files = Files::read(folder).map_err(failed)?;
        let config = files.config().map_err(failed)?;
        Ok(Self { folder: folder.to_owned(), seen: Ok(files), config })
    }

    /// Takes up changed files. Comparing contents also sees Kubernetes' swap of a symbolic link.
    pub fn refresh(&mut self) {
        let found = Files::read(&self.folder);
        if found == self.seen {
            return;
        }
        let folder = self.folder.display();
        match found.as_ref().map_err(String::clone).and_then(Files::config) {
            Ok(config) => {
                self.config = config;
                tracing::info!(%folder, "reloaded certificates");
            }
            Err(error) => {
                tracing::error!(%folder, error, "cannot reload certificates; keeping the last good ones");
            }
        }
        self.seen = found;
    }

    /// Accepts with what the folder holds now.
    pub fn acceptor(&mut self) -> TlsAcceptor {
        self.refresh();
        TlsAcceptor::from(Arc::clone(&self.config))
    }
}

#[derive(PartialEq)]
struct Files {
    certificate: Vec<u8>,
    key: Vec<u8>,
    authority: Vec<u8>,
}

impl Files {
    fn read(folder: &Path) -> Result<Self, String> {
        let read =
            |name| std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"));
        Ok(Self {
            certificate: read("tls.crt")?,
            key: read("tls.key")?,
            authority: read("ca.crt")?,
        })
    }

    fn config(&self) -> Result<Arc<ServerConfig>, String> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let chain = certificates("tls.crt", &self.certificate)?;
        // The parser's own error may quote the file.
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| "tls.key holds no unencrypted private key in PEM form")?;
        let mut roots = RootCertStore::empty();
        for authority in certificates("ca.crt", &self.authority)? {
            roots.add(authority).map_err(|error| format!("ca.crt: {error}"))?;
        }
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .map_err(|error| format!("ca.crt: {error}"))?;

        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|config| {
                config.with_client_cert_verifier(clients).with_single_cert(chain, key)
            })
            .map_err(|error| format!("tls.crt and tls.key are no usable pair: {error}"))?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        // Without resumption, every connection shows a certificate that is valid now.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config))
    }
}

fn certificates(name: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        Ok(_) => Err(format!("{name} holds no certificate in PEM form")),
        Err(_) => Err(format!("{name} is cut short or is not valid PEM")),
    }
}
