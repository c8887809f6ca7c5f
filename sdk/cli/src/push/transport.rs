//! HTTP to a registry: when it may be unencrypted, when it has stalled, and what is worth retrying.

use std::convert::Infallible;
use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use crossfn_kube::Diagnostic;
use indicatif::ProgressBar;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, RETRY_AFTER};
use reqwest::{Body, Client, Method, RequestBuilder, StatusCode, Url, redirect};

use super::reference::Reference;

const CHUNK_BYTES: usize = 64 << 10;
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 10;

/// Why one attempt failed.
pub struct Fault {
    pub error: Diagnostic,
    /// If another attempt may succeed, the least time to wait before it.
    pub retry_after: Option<Duration>,
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Self {
        Self { error, retry_after: None }
    }
}

pub struct Reply {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// `error`, to be retried if the status says that the trouble may pass.
    pub fn fault(&self, error: Diagnostic) -> Fault {
        let seconds = self.header(RETRY_AFTER.as_str()).and_then(|seconds| seconds.parse().ok());
        let passing = matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=504);
        Fault { error, retry_after: passing.then(|| Duration::from_secs(seconds.unwrap_or(0))) }
    }
}

/// Where HTTP without TLS may go. This covers token services and redirects too.
#[derive(Clone, Copy, PartialEq)]
pub enum PlainHttp {
    Never,
    Loopback,
    Always,
}

impl PlainHttp {
    fn of(registry: &Url, requested: bool) -> Self {
        match (requested, is_loopback(registry)) {
            (true, _) => Self::Always,
            (false, true) => Self::Loopback,
            (false, false) => Self::Never,
        }
    }

    fn permits(self, url: &Url) -> bool {
        url.scheme() == "https"
            || self == Self::Always
            || (self == Self::Loopback && is_loopback(url))
    }
}

pub struct Transport {
    client: Client,
    pub timeout: Duration,
    pub plain_http: PlainHttp,
}

impl Transport {
    pub fn new(
        reference: &Reference,
        plain_http: bool,
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        // This fails only when a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let plain_http = PlainHttp::of(&reference.api, plain_http);
        let redirects = redirect::Policy::custom(move |next| {
            let safe = plain_http.permits(next.url()) && next.previous().len() <= MAX_REDIRECTS;
            if safe { next.follow() } else { next.stop() }
        });
        let mut client = Client::builder()
            .user_agent(concat!("crossfn/", env!("CARGO_PKG_VERSION")))
            .referer(false)
            .redirect(redirects);
        if is_loopback(&reference.api) {
            client = client.no_proxy();
        }
        let client = client.build().map_err(|error| {
            Diagnostic::new(causes(error))
                .with_hint("install CA certificates, or set SSL_CERT_FILE")
        })?;
        Ok(Self { client, timeout, plain_http })
    }

    pub fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Diagnostic> {
        if !self.plain_http.permits(url) {
            let origin = url.origin().ascii_serialization();
            return Err(Diagnostic::new(format!(
                "the registry points to {origin}, which has no TLS"
            ))
            .with_hint(
                "fix the registry's external URL, or pass --plain-http on a network that you trust",
            ));
        }
        Ok(self.client.request(method, url.clone()))
    }

    /// Sends a request. An upload may take any time, as long as its bytes keep moving.
    pub async fn send(
        &self,
        mut request: RequestBuilder,
        upload: Option<(Bytes, ProgressBar)>,
    ) -> Result<Reply, Fault> {
        let moved = Arc::new(AtomicBool::new(false));
        if let Some((bytes, progress)) = upload {
            let (length, moved) = (bytes.len(), Arc::clone(&moved));
            let chunks = (0..length).step_by(CHUNK_BYTES).map(move |start| {
                let chunk = bytes.slice(start..length.min(start + CHUNK_BYTES));
                moved.store(true, Ordering::Relaxed);
                progress.inc(chunk.len() as u64);
                Ok::<_, Infallible>(chunk)
            });
            let body = Body::wrap_stream(futures_util::stream::iter(chunks));
            request = request.header(CONTENT_LENGTH, length).body(body);
        }
        let mut exchange = std::pin::pin!(exchange(request));
        loop {
            match tokio::time::timeout(self.timeout, &mut exchange).await {
                Ok(reply) => return reply.map_err(network_fault),
                Err(_) if moved.swap(false, Ordering::Relaxed) => {}
                Err(_) => {
                    let error =
                        Diagnostic::new(format!("the registry was silent for {:?}", self.timeout))
                            .with_hint("check the network, or raise --timeout");
                    return Err(Fault { error, retry_after: Some(Duration::ZERO) });
                }
            }
        }
    }
}

async fn exchange(request: RequestBuilder) -> reqwest::Result<Reply> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while body.len() < MAX_REPLY_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let (url, headers) = (response.url().clone(), response.headers().clone());
    Ok(Reply { url, status: response.status(), headers, body })
}

fn network_fault(error: reqwest::Error) -> Fault {
    let message = causes(error);
    let (hint, retry_after) = if message.contains("certificate") {
        ("to trust a private CA, set SSL_CERT_FILE to its certificate", None)
    } else if message.contains("corrupt message") {
        ("if this registry has no TLS, pass --plain-http", None)
    } else {
        ("check the registry's name and port, and the network", Some(Duration::ZERO))
    };
    Fault { error: Diagnostic::new(message).with_hint(hint), retry_after }
}

/// The chain of causes, without the URL, whose query may authorise an upload.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_needs_loopback_or_a_request() {
        let permits = |registry: &str, requested, url: &str| {
            PlainHttp::of(&registry.parse().unwrap(), requested).permits(&url.parse().unwrap())
        };
        assert!(permits("https://127.0.0.1:5000", false, "http://[::1]:5001"));
        assert!(permits("https://a.example", false, "https://b.example"));
        assert!(permits("https://a.example", true, "http://a.example"));
        assert!(!permits("https://a.example", false, "http://a.example"));
        assert!(!permits("https://a.example", false, "http://localhost"));
        assert!(!permits("https://localhost", false, "http://localhost.a.example"));
    }
}
