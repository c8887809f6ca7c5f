//! A plaintext gRPC client for the one method that functions have.

use std::error::Error;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use crossfn_kube::Diagnostic;
use http::HeaderMap;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};

use super::pool::lock;

const LARGEST_RESPONSE_MIB: usize = 256;
const FRAME_HEADER_BYTES: usize = 5;

/// The names of gRPC's status codes, by number.
const CODES: &str = "OK Canceled Unknown InvalidArgument DeadlineExceeded NotFound AlreadyExists \
    PermissionDenied ResourceExhausted FailedPrecondition Aborted OutOfRange Unimplemented \
    Internal Unavailable DataLoss Unauthenticated";

/// Where a function listens.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    Tcp(String),
    Unix(PathBuf),
}

impl Target {
    /// Whether `text` can only be meant as a target: it has a port or names a socket.
    pub fn is_explicit(text: &str) -> bool {
        let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        has_port || text.starts_with("unix:")
    }

    /// Reads `HOST:PORT`, or gRPC's `dns:`, `passthrough:` and `unix:` forms.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        if let Some(path) = text.strip_prefix("unix://").or(text.strip_prefix("unix:")) {
            return Ok(Self::Unix(path.into()));
        }
        let schemes = ["dns:///", "passthrough:///", "dns:"];
        let address = schemes.iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
        match address {
            _ if address.contains('/') => {
                Err(Diagnostic::new(format!("{text:?} is not a gRPC target"))
                    .with_hint("write HOST:PORT or unix:PATH"))
            }
            _ if address.starts_with(':') => Ok(Self::Tcp(format!("localhost{address}"))),
            _ if Self::is_explicit(address) => Ok(Self::Tcp(address.into())),
            _ => Ok(Self::Tcp(format!("{address}:443"))),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => f.write_str(address),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

/// Why a call gave no response.
pub(super) enum Fault {
    /// No connection could be made.
    Unreachable(String),
    /// A connection was made, and then failed.
    Broken(String),
    /// The server answered with an error.
    Status(Status),
    TimedOut,
}

pub(super) struct Status {
    code: &'static str,
    message: String,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gRPC status {}: {}", self.code, self.message)
    }
}

type Sender = SendRequest<Full<Bytes>>;

/// Keeps one connection, which calls share.
#[derive(Clone)]
pub(super) struct Client {
    target: Target,
    connection: Arc<Mutex<Option<Sender>>>,
}

impl Client {
    pub fn new(target: Target) -> Self {
        Self { target, connection: Arc::default() }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Calls v1, and v1beta1 if the server lacks that.
    pub async fn call(self, request: Bytes, timeout: Duration) -> Result<Bytes, Fault> {
        let mut frame = Vec::with_capacity(FRAME_HEADER_BYTES + request.len());
        frame.put_u8(0);
        frame.put_u32(request.len().try_into().unwrap_or(u32::MAX));
        frame.put(request);
        let frame = Bytes::from(frame);
        let call = async {
            match self.send("v1", &frame, timeout).await {
                Err(Fault::Status(Status { code: "Unimplemented", .. })) => {
                    self.send("v1beta1", &frame, timeout).await
                }
                answer => answer,
            }
        };
        tokio::time::timeout(timeout, call).await.unwrap_or(Err(Fault::TimedOut))
    }

    async fn send(&self, version: &str, frame: &Bytes, timeout: Duration) -> Result<Bytes, Fault> {
        let authority = match &self.target {
            Target::Tcp(address) => address,
            Target::Unix(_) => "localhost",
        };
        let service = format!("apiextensions.fn.proto.{version}.FunctionRunnerService");
        let request = http::Request::post(format!("http://{authority}/{service}/RunFunction"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("grpc-timeout", format!("{}m", timeout.as_millis().min(99_999_999)))
            .body(Full::new(frame.clone()))
            .map_err(|error| broken(&error))?;

        let kept = lock(&self.connection).clone();
        if let Some(sender) = kept {
            // The server may have closed it for its age, or have been restarted.
            match exchange(sender, request.clone()).await {
                Err(Fault::Broken(_)) => {}
                answer => return answer,
            }
        }
        let sender = self.connect().await?;
        *lock(&self.connection) = Some(sender.clone());
        exchange(sender, request).await
    }

    async fn connect(&self) -> Result<Sender, Fault> {
        let unreachable = |error: std::io::Error| Fault::Unreachable(error.to_string());
        match &self.target {
            Target::Tcp(address) => {
                let stream = TcpStream::connect(address).await.map_err(unreachable)?;
                stream.set_nodelay(true).map_err(unreachable)?;
                handshake(stream).await
            }
            Target::Unix(path) => {
                handshake(UnixStream::connect(path).await.map_err(unreachable)?).await
            }
        }
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<Sender, Fault> {
    let handshake = http2::handshake(TokioExecutor::new(), TokioIo::new(stream));
    let (sender, connection) = handshake.await.map_err(|error| broken(&error))?;
    tokio::spawn(connection);
    Ok(sender)
}

async fn exchange(mut sender: Sender, request: http::Request<Full<Bytes>>) -> Result<Bytes, Fault> {
    let refuse = |code, message| Fault::Status(Status { code, message });
    let (head, body) = sender.send_request(request).await.map_err(|e| broken(&e))?.into_parts();
    let body = match Limited::new(body, LARGEST_RESPONSE_MIB << 20).collect().await {
        Ok(body) => body,
        Err(error) if error.is::<LengthLimitError>() => {
            let message = format!("the response is past the limit of {LARGEST_RESPONSE_MIB} MiB");
            return Err(refuse("ResourceExhausted", message));
        }
        Err(error) => return Err(broken(&*error)),
    };
    match body.trailers().and_then(status).or_else(|| status(&head.headers)) {
        Some(Status { code: "OK", .. }) => {}
        Some(Status { code: "DeadlineExceeded", .. }) => return Err(Fault::TimedOut),
        Some(status) => return Err(Fault::Status(status)),
        None => return Err(refuse("Unknown", format!("the server answered HTTP {}", head.status))),
    }
    let mut frame = body.to_bytes();
    match (frame.try_get_u8(), frame.try_get_u32()) {
        (Ok(0), Ok(length)) if usize::try_from(length) == Ok(frame.len()) => Ok(frame),
        _ => Err(refuse("Internal", "the response is not one uncompressed message".into())),
    }
}

fn status(headers: &HeaderMap) -> Option<Status> {
    let number = headers.get("grpc-status")?.to_str().ok()?.parse().ok()?;
    let message = headers.get("grpc-message").map_or(&[][..], |value| value.as_bytes());
    Some(Status {
        code: CODES.split_whitespace().nth(number).unwrap_or("Unknown"),
        message: percent_encoding::percent_decode(message).decode_utf8_lossy().into_owned(),
    })
}

/// Names the innermost cause, as the outer ones only say that a connection failed.
fn broken(error: &(dyn Error + 'static)) -> Fault {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    Fault::Broken(causes.last().unwrap_or(error).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_of_a_target() {
        for (text, target) in [
            ("127.0.0.1:9443", "127.0.0.1:9443"),
            (":9443", "localhost:9443"),
            ("dns:///fn.example:1", "fn.example:1"),
            ("passthrough:///[::1]:2", "[::1]:2"),
            ("fn.example", "fn.example:443"),
            ("unix:///run/fn.sock", "unix:/run/fn.sock"),
        ] {
            assert_eq!(Target::parse(text).unwrap().to_string(), target);
        }
        assert!(Target::parse("http://localhost:9443").is_err());
    }
}
