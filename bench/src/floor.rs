//! What gRPC costs by itself: hyper and rustls, as they come, read a request and return fixed bytes.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use crossfn::Result;
use http::{HeaderMap, HeaderValue};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long)]
    address: String,
    #[arg(long)]
    tls_certs_dir: PathBuf,
    #[arg(long)]
    response_size: usize,
}

#[tokio::main]
pub async fn serve(options: &Options) -> Result {
    let file = |name| options.tls_certs_dir.join(name);
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(file("ca.crt"))?)?;
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(clients.build()?)
        .with_single_cert(
            vec![CertificateDer::from_pem_file(file("tls.crt"))?],
            PrivateKeyDer::from_pem_file(file("tls.key"))?,
        )?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    let tls = TlsAcceptor::from(Arc::new(config));

    let canned = crossfn_runtime_tests::frame(&vec![0; options.response_size]);
    let listener = TcpListener::bind(&options.address).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let (stream, canned) = (TokioIo::new(tls.accept(stream).await?), canned.clone());
        let service = service_fn(move |request| answer(request, canned.clone()));
        tokio::spawn(http2::Builder::new(TokioExecutor::new()).serve_connection(stream, service));
    }
}

async fn answer(
    request: http::Request<Incoming>,
    canned: Bytes,
) -> hyper::Result<http::Response<impl Body<Data = Bytes, Error = std::convert::Infallible>>> {
    let mut body = request.into_body();
    let mut message = Vec::new();
    while let Some(frame) = body.frame().await {
        let chunk = frame?.into_data().unwrap_or_default();
        if let (0, Some(&[_, size @ ..])) = (message.len(), chunk.first_chunk::<5>()) {
            message.reserve(5 + u32::from_be_bytes(size) as usize);
        }
        message.extend_from_slice(&chunk);
    }
    std::hint::black_box(message);

    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", HeaderValue::from_static("0"));
    let body = Full::new(canned).with_trailers(std::future::ready(Some(Ok(trailers))));
    let mut response = http::Response::new(body);
    response.headers_mut().insert("content-type", HeaderValue::from_static("application/grpc"));
    Ok(response)
}
