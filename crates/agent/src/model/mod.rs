//! The model behind the gateway, in whichever dialect it speaks.

mod failure;
mod options;
mod wait;

use futures::StreamExt;
use parking_lot::Mutex;
use rig_core::catalog::Catalog;
use rig_core::completion::{CompletionRequest, CompletionResponse};
use rig_core::streaming::{Item, StreamEvent};
use rig_core::{ProviderError, http_client};
use rig_reqwest::ReqwestClient;
use takeback_proto::model::{Dialect, ModelProfile};
use takeback_proto::{ApiError, ErrorCode};

pub use self::failure::Failure;
use self::options::Options;
pub use self::options::Parameter;
use self::wait::Retries;
use crate::config::ModelConfig;
use crate::report::Reporter;

/// The most of a window that is kept free for the reply.
const REPLY_ROOM: u64 = 64_000;

/// Receives a reply's events as it streams.
pub trait StreamObserver: Send {
    fn on_event(&mut self, event: StreamEvent);
    /// Called before each attempt. Events from earlier attempts are not part of the reply.
    fn reset(&mut self);
}

pub struct NoObserver;

impl StreamObserver for NoObserver {
    fn on_event(&mut self, _: StreamEvent) {}

    fn reset(&mut self) {}
}

/// Parses the library's catalogue of models in the background, while the ACP handshake is under way.
pub fn warm_up() {
    std::thread::spawn(Catalog::builtin);
}

/// A client for loopback: it ignores the proxy variables, and does not spend time loading certificates.
pub fn local_http() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

pub struct Model {
    config: ModelConfig,
    /// This client has no timeout, because a local model may be silent for as long as it takes to write a
    /// file. The server ends an agent that is silent for too long.
    http: ReqwestClient,
    options: Mutex<Options>,
}

impl Model {
    pub fn new(config: ModelConfig, conversation: &str) -> Result<Self, ApiError> {
        let http = local_http().build().map_err(|error| {
            ApiError::new(ErrorCode::AgentFailed, format!("The agent could not start ({error}). Try again."))
        })?;
        Ok(Self { options: Mutex::new(Options::new(&config, conversation)), http: http.into(), config })
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    pub fn profile(&self) -> &ModelProfile {
        &self.config.profile
    }

    /// How much of `window` a request may fill. The rest is for the reply.
    pub fn room_in(window: u64) -> u64 {
        window - (window / 4).min(REPLY_ROOM)
    }

    /// Whether the model's server silently truncates a request that exceeds the window, instead of refusing
    /// it.
    pub fn truncates_silently(&self) -> bool {
        self.config.dialect == Dialect::Ollama
    }

    pub fn has_tool_role(&self) -> bool {
        matches!(self.config.dialect, Dialect::ChatCompletions | Dialect::OpenRouter | Dialect::Ollama)
    }

    /// The parameters that the provider has refused, each with its error message.
    pub fn refused_parameters(&self) -> Vec<(Parameter, String)> {
        self.options.lock().refused.clone()
    }

    pub fn explain(&self, failure: Failure) -> ApiError {
        failure.explain(self.name())
    }

    /// Streams one whole reply of at most `room` tokens. It waits while the provider is busy or down, and goes
    /// on without any optional parameter that the provider refuses.
    pub async fn ask(
        &self,
        request: CompletionRequest,
        room: u64,
        reporter: &Reporter,
        observer: &mut dyn StreamObserver,
    ) -> Result<CompletionResponse, Failure> {
        let mut retries = Retries::new(self.config.retry_for, reporter);
        observer.reset();
        loop {
            let mut has_begun = false;
            let mut on_event = |event| {
                has_begun = true;
                retries.end();
                observer.on_event(event);
            };
            let (failure, asked_wait) = match self.attempt(request.clone(), room, &mut on_event).await {
                Ok(reply) => match Failure::in_reply(&reply) {
                    Some(failure) => (failure, None),
                    None => {
                        retries.end();
                        return Ok(reply);
                    }
                },
                Err(error) => (Failure::of(&error, has_begun), wait::retry_after(&error)),
            };
            observer.reset();
            let dropped = self.options.lock().relax(&failure, room);
            match dropped {
                Some((Parameter::Effort, detail)) => {
                    reporter.notify(
                        "The model does not take the effort setting, so it uses its own".into(),
                        detail,
                    );
                }
                Some(_) => {}
                None => retries.wait(failure, asked_wait).await?,
            }
        }
    }

    async fn attempt(
        &self,
        request: CompletionRequest,
        room: u64,
        on_event: &mut (dyn FnMut(StreamEvent) + Send),
    ) -> Result<CompletionResponse, ProviderError> {
        let options = self.options.lock().clone();
        let client = options.client(&self.config, self.http.clone());
        let request = options.apply(&self.config, request, room);
        if options.streams {
            let streamed = async {
                let mut stream = client.stream(request.clone())?;
                while let Some(item) = stream.next().await {
                    if let Item::Event(event) = item? {
                        on_event(event);
                    }
                }
                stream.finish().await
            };
            match streamed.await {
                Err(ProviderError::Http(error))
                    if matches!(*error, http_client::Error::InvalidContentType(_)) => {}
                outcome => return outcome,
            }
        }
        // The server does not stream, or not when there are tools.
        let reply = client.call(request).await?;
        self.options.lock().streams = false;
        Ok(reply)
    }
}
