//! A gRPC client that sends bytes as they are, and can stop at any point of a call.

use std::error::Error;
use std::sync::Arc;

use bytes::Bytes;
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use http::HeaderMap;
use prost::Message;
use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::certificates::SERVER_NAME;

/// The method that Crossplane tries first.
pub const V1: &str = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";

/// Why a call has no response.
#[derive(Debug, PartialEq)]
pub enum Failure {
    /// The server's gRPC status, with its message.
    Status(u8, String),
    /// The server closed gracefully before it took the call, which gRPC clients then send elsewhere.
    NotAccepted,
    /// The connection or stream broke.
    Lost(String),
}

impl From<h2::Error> for Failure {
    fn from(error: h2::Error) -> Self {
        match error.reason() {
            Some(h2::Reason::NO_ERROR) if error.is_go_away() => Self::NotAccepted,
            _ => Self::Lost(error.to_string()),
        }
    }
}

/// One HTTP/2 connection. Clones share it.
#[derive(Clone)]
pub struct Client(SendRequest<Bytes>);

impl Client {
    /// Connects and, like gRPC clients, waits until the server has spoken.
    pub async fn connect(
        address: &str,
        tls: Option<Arc<ClientConfig>>,
    ) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let Some(tls) = tls else { return Ok(Self::over(stream).await?) };
        let stream = TlsConnector::from(tls).connect(SERVER_NAME.try_into()?, stream).await?;
        assert_eq!(stream.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
        Ok(Self::over(stream).await?)
    }

    /// The same over any stream.
    pub async fn over(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Self, h2::Error> {
        let (sender, mut connection) = h2::client::Builder::new()
            .initial_window_size(1 << 20)
            .initial_connection_window_size(1 << 30)
            .max_local_error_reset_streams(None)
            .handshake(stream)
            .await?;
        let mut pings = connection.ping_pong().unwrap();
        tokio::spawn(connection);
        pings.ping(h2::Ping::opaque()).await?;
        Ok(Self(sender))
    }

    /// Calls `RunFunction` with Crossplane's deadline. `request` comes from [`frame`].
    pub async fn call(&self, request: &Bytes) -> Result<Bytes, Failure> {
        self.call_with(V1, "120S", request).await
    }

    /// Calls any method, with a timeout in gRPC's notation.
    pub async fn call_with(
        &self,
        path: &str,
        timeout: &str,
        body: &Bytes,
    ) -> Result<Bytes, Failure> {
        let (response, mut upload) = self.open(path, timeout).await?;
        // A server that refuses early may have closed the stream, and its response says why.
        let _ = upload.send_data(body.clone(), true);
        Self::finish(response).await
    }

    /// Sends only a call's headers. Dropping both halves cancels it.
    pub async fn open(
        &self,
        path: &str,
        timeout: &str,
    ) -> Result<(ResponseFuture, SendStream<Bytes>), Failure> {
        let head = http::Request::post(format!("https://{SERVER_NAME}{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("grpc-timeout", timeout);
        Ok(self.0.clone().ready().await?.send_request(head.body(()).unwrap(), false)?)
    }

    /// Reads the response of an [open](Self::open) call.
    pub async fn finish(response: ResponseFuture) -> Result<Bytes, Failure> {
        let (head, mut body) = response.await?.into_parts();
        check_status(&head.headers)?;
        let mut framed = Vec::new();
        while let Some(chunk) = body.data().await.transpose()? {
            framed.extend_from_slice(&chunk);
            body.flow_control().release_capacity(chunk.len())?;
        }
        check_status(&body.trailers().await?.ok_or(Failure::Lost("no trailers".into()))?)?;
        assert_eq!(framed[1..5], (framed.len() as u32 - 5).to_be_bytes());
        Ok(Bytes::from(framed).slice(5..))
    }
}

fn check_status(headers: &HeaderMap) -> Result<(), Failure> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap());
    match text("grpc-status").map(|code| code.parse().unwrap()) {
        None | Some(0) => Ok(()),
        Some(code) => {
            Err(Failure::Status(code, text("grpc-message").unwrap_or_default().replace("%20", " ")))
        }
    }
}

/// Puts gRPC's prefix before a message.
pub fn frame(message: &[u8]) -> Bytes {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}

/// The little of a response that the fault scenarios look at.
#[derive(Message)]
pub struct Answer {
    #[prost(message, optional, tag = "1")]
    meta: Option<Meta>,
    #[prost(message, repeated, tag = "3")]
    results: Vec<Outcome>,
}

#[derive(Message)]
struct Meta {
    #[prost(string, tag = "1")]
    tag: String,
}

#[derive(Message)]
struct Outcome {
    #[prost(int32, tag = "1")]
    severity: i32,
    #[prost(string, tag = "2")]
    message: String,
}

impl Answer {
    /// Decodes the response of a call that must have one.
    #[track_caller]
    pub fn of(response: Result<Bytes, Failure>) -> Self {
        Self::decode(response.unwrap()).unwrap()
    }

    /// The message of its fatal result.
    pub fn fatal(&self) -> Option<&str> {
        self.results.iter().find(|result| result.severity == 1).map(|result| &*result.message)
    }

    /// Checks that it is a successful answer to the request with this tag.
    #[track_caller]
    pub fn assert_answers(&self, tag: &str) {
        assert_eq!((self.meta.as_ref().map(|meta| &*meta.tag), self.fatal()), (Some(tag), None));
    }
}
