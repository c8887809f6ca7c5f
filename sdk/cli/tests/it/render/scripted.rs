//! A function whose answers a test writes as protobuf JSON.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use crossfn_test_support::calls;
use http::{HeaderMap, HeaderValue};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

/// Gives a response, or a gRPC status code and message, for a call's path and request.
type Script = dyn Fn(&str, &Value) -> Result<Value, (u16, &'static str)> + Send + Sync;

pub struct Scripted {
    pub address: String,
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: Runtime,
}

impl Scripted {
    pub fn always(response: Value) -> Self {
        Self::in_turn(vec![response])
    }

    /// Gives each response once, and then repeats the last.
    pub fn in_turn(responses: Vec<Value>) -> Self {
        let left = Mutex::new(responses);
        Self::new(move |_, _| {
            let mut left = left.lock().unwrap();
            Ok(if left.len() > 1 { left.remove(0) } else { left[0].clone() })
        })
    }

    pub fn new(
        script: impl Fn(&str, &Value) -> Result<Value, (u16, &'static str)> + Send + Sync + 'static,
    ) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let seen = requests.clone();
        let script: Arc<Script> = Arc::new(move |path, request| {
            seen.lock().unwrap().push(request.clone());
            script(path, request)
        });
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let script = script.clone();
                let service = service_fn(move |call| answer(call, script.clone()));
                let server = http2::Builder::new(TokioExecutor::new());
                tokio::spawn(server.serve_connection(TokioIo::new(stream), service));
            }
        });
        Self { address, requests, _runtime: runtime }
    }

    /// The requests since this was last called.
    pub fn take_requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// The same without what differs between runs: tags, and when `Responsive` was set.
    pub fn take_comparable_requests(&self) -> Vec<Value> {
        self.take_requests().into_iter().map(comparable).collect()
    }
}

pub fn comparable(mut value: Value) -> Value {
    match &mut value {
        Value::Object(fields) => {
            if fields.contains_key("capabilities") {
                fields.remove("tag");
            }
            if fields.get("type").is_some_and(|kind| kind == "Responsive") {
                fields.remove("lastTransitionTime");
            }
            fields.values_mut().for_each(|field| *field = comparable(field.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = comparable(item.take())),
        _ => {}
    }
    value
}

async fn answer(
    call: http::Request<Incoming>,
    script: Arc<Script>,
) -> Result<http::Response<impl hyper::body::Body<Data = Bytes, Error = Infallible>>, hyper::Error>
{
    let path = call.uri().path().to_owned();
    let request = calls::decode_request(&call.into_body().collect().await?.to_bytes()[5..]);
    let (frame, (code, message)) = match script(&path, &request) {
        Ok(response) => {
            let message = calls::encode_response(&response);
            let length = u32::try_from(message.len()).unwrap().to_be_bytes();
            ([&[0], &length[..], &message].concat(), (0, ""))
        }
        Err(status) => (Vec::new(), status),
    };
    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", code.into());
    trailers.insert("grpc-message", HeaderValue::from_static(message));
    let body = Full::new(Bytes::from(frame)).with_trailers(async { Some(Ok(trailers)) });
    Ok(http::Response::builder().header("content-type", "application/grpc").body(body).unwrap())
}
