//! Routes each call, and answers `RunFunction`.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use hyper::body::Incoming;
use tokio::sync::oneshot;
use tonic::body::Body;
use tonic::codegen::Service as _;
use tonic::{Code, Status};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};

use super::budget::Budget;
use super::grpc::{self, Announced, Reply};
use super::log;
use super::options::{MIB, Options};
use super::spare::Spare;
use super::telemetry::{CallRecord, SERVICES, Telemetry};
use super::workers::Workers;
use crate::{Function, Request, wire};

/// gRPC's default limit, which Crossplane keeps.
const CROSSPLANE_MAX_RESPONSE: usize = 4 * MIB;

pub(super) struct Service {
    function: Function,
    max_request: usize,
    max_response: usize,
    telemetry: Telemetry,
    workers: Arc<Workers>,
    budget: Budget,
    spare: Spare,
    health: HealthReporter,
    /// Each call holds a clone until its response has been written.
    under_way: Arc<()>,
}

impl Service {
    pub async fn new(
        function: Function,
        options: &Options,
        telemetry: Telemetry,
        workers: Arc<Workers>,
    ) -> Self {
        let service = Self {
            function,
            max_request: options.max_request,
            max_response: options.max_response,
            telemetry,
            workers,
            budget: Budget::new(),
            spare: Spare::default(),
            health: HealthReporter::new(),
            under_way: Arc::new(()),
        };
        service.report(ServingStatus::Serving).await;
        service
    }

    pub fn calls_under_way(&self) -> usize {
        Arc::strong_count(&self.under_way) - 1
    }

    pub async fn report(&self, status: ServingStatus) {
        for name in SERVICES.into_iter().chain([""]) {
            self.health.set_service_status(name, status).await;
        }
    }

    pub async fn route(self: Arc<Self>, call: http::Request<Incoming>) -> http::Response<Body> {
        let name = call.uri().path().strip_prefix('/').and_then(|p| p.strip_suffix("/RunFunction"));
        let Some(service) = SERVICES.iter().position(|service| Some(*service) == name) else {
            // Boxed, so that the common call's future stays small.
            return Box::pin(self.route_other(call)).await.unwrap_or_else(Status::into_http);
        };
        let under_way = Arc::clone(&self.under_way);
        let record = self.telemetry.start(service);
        match self.run_until_deadline(call, &record).await {
            Ok(reply) => {
                record.end(Code::Ok);
                reply.into_http(under_way)
            }
            Err(status) => {
                record.end(status.code());
                tracing::warn!(code = ?status.code(), "cannot answer a call: {}", status.message());
                status.into_http()
            }
        }
    }

    async fn route_other(
        &self,
        call: http::Request<Incoming>,
    ) -> Result<http::Response<Body>, Status> {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let failed = |error| Status::internal(format!("cannot load the descriptors: {error}"));
        let path = call.uri().path();
        let Ok(response) = match path.split('/').nth(1) {
            Some("grpc.health.v1.Health") => {
                let health = HealthService::from_health_reporter(self.health.clone());
                HealthServer::new(health).call(call).await
            }
            Some("grpc.reflection.v1.ServerReflection") => {
                reflection().build_v1().map_err(failed)?.call(call).await
            }
            Some("grpc.reflection.v1alpha.ServerReflection") => {
                reflection().build_v1alpha().map_err(failed)?.call(call).await
            }
            _ => return Err(Status::unimplemented(format!("there is no method {path}"))),
        };
        Ok(response)
    }

    async fn run_until_deadline(
        self: &Arc<Self>,
        call: http::Request<Incoming>,
        record: &CallRecord<'_>,
    ) -> Result<Reply, Status> {
        let timeout = grpc::timeout(call.headers())?;
        let run = self.run(call.into_body(), record);
        let Some(timeout) = timeout else { return run.await };
        let late = |_| Status::deadline_exceeded("the caller's deadline has passed");
        tokio::time::timeout(timeout, run).await.map_err(late)?
    }

    async fn run(
        self: &Arc<Self>,
        body: Incoming,
        record: &CallRecord<'_>,
    ) -> Result<Reply, Status> {
        let request = Announced::read(body).await?;
        let size = request.size;
        check_size("request", size, self.max_request, "--max-recv-message-size")?;
        let call = async {
            let message = request.read_message(self.spare.take(size)).await?;
            record.received();
            let (mut caller, answer) = oneshot::channel();
            let service = Arc::clone(self);
            self.workers.submit(move || {
                if !caller.is_closed() {
                    let outcome = service.answer(message.clone(), caller.closed());
                    service.spare.keep(message);
                    let _ = caller.send(outcome);
                }
            });
            answer.await.map_err(|_| Status::internal("the server panicked"))?
        };
        self.budget.admit(size, call).await
    }

    /// The part of a call that may block. `abandoned` ends when nobody waits for the answer.
    fn answer(
        &self,
        message: Bytes,
        abandoned: impl Future<Output = ()> + Send,
    ) -> Result<Reply, Status> {
        let start = Instant::now();
        let size = message.len();
        let request = Request::from_wire(message)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        let reply = log::during(request, |request| {
            let response = self.function.call_until(request, abandoned);
            response.results().iter().for_each(|r| self.telemetry.count_result(r.severity()));
            if let Some(message) = response.fatal_message() {
                log::warn(format_args!("returned a fatal result: {message}"));
            }
            let reply = Reply::encode(&response.into_wire());
            let sent = reply.size();
            if sent > CROSSPLANE_MAX_RESPONSE {
                self.telemetry.oversized_responses.inc();
                log::warn(format_args!(
                    "the response has {sent} bytes, and Crossplane rejects one past 4 MiB"
                ));
            }
            log::debug(format_args!(
                "answered {size} bytes with {sent} in {:.1?}",
                start.elapsed()
            ));
            reply
        });
        check_size("response", reply.size(), self.max_response, "--max-send-message-size")?;
        Ok(reply)
    }
}

fn check_size(what: &str, size: usize, limit: usize, flag: &str) -> Result<(), Status> {
    if size <= limit {
        return Ok(());
    }
    let limit = limit.div_ceil(MIB);
    Err(Status::resource_exhausted(format!(
        "the {what} has {size} bytes, past the limit of {limit} MiB that {flag} sets"
    )))
}
