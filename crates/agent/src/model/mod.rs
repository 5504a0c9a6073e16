//! The model behind the gateway, in whichever dialect it speaks.

mod failure;

use std::time::Duration;

use futures::StreamExt;
use rig_core::catalog::{Catalog, ModelSpec};
use rig_core::completion::{
    CacheRetention, CompletionRequest, CompletionResponse, FinishReason, OnUnsupported,
};
use rig_core::operation::Completion;
use rig_core::providers::anthropic::AnthropicConfig;
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::ollama::OllamaConfig;
use rig_core::providers::ollama::extension::OllamaOptions;
use rig_core::providers::openai::{OpenAIConfig, wire::OPENROUTER};
use rig_core::providers::registry::ProviderId;
use rig_core::streaming::{Item, StreamEvent};
use rig_core::{DynModel, ProviderError};
use rig_reqwest::ReqwestClient;
use serde_json::json;
use takeback_proto::ApiError;
use takeback_proto::model::Dialect;
use tokio::time::Instant;

pub use self::failure::Failure;
use crate::config::Config;

/// For a model that the catalogue does not list. A refusal corrects it.
const DEFAULT_WINDOW: u64 = 128_000;
/// Beyond this a request costs more and is answered worse, whatever the model allows.
const MAX_WINDOW: u64 = 200_000;
/// Ollama's own default is too small for the instructions.
const OLLAMA_WINDOW: u32 = 32_768;
const MAX_OUTPUT_TOKENS: u64 = 32_000;

/// A reasoning model, or one being loaded from disk, may be silent for minutes.
const SILENCE: Duration = Duration::from_secs(300);
const FIRST_DELAY: Duration = Duration::from_millis(500);
/// How long to keep trying after the first failure, and how long if the provider names a time.
const PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE_IF_ASKED: Duration = Duration::from_secs(120);
const MAX_ATTEMPTS: u32 = 5;

/// Sees a reply as it streams.
pub trait Watcher: Send {
    fn see(&mut self, event: StreamEvent);
    /// If so, the request is not sent again: the maker would see its reply twice.
    fn has_shown_anything(&self) -> bool;
}

pub struct Unwatched;

impl Watcher for Unwatched {
    fn see(&mut self, _: StreamEvent) {}

    fn has_shown_anything(&self) -> bool {
        false
    }
}

/// Parses the catalogue of models while the client is still saying hello.
pub fn warm_up() {
    std::thread::spawn(Catalog::builtin);
}

/// A client for loopback: it ignores the proxy variables, and does not spend time loading certificates.
pub fn local_http() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

pub struct Model {
    client: DynModel<Completion>,
    dialect: Dialect,
    name: String,
    spec: Option<&'static ModelSpec>,
    cache_key: String,
}

impl Model {
    pub fn new(config: &Config, conversation: &str) -> Result<Self, reqwest::Error> {
        let http = ReqwestClient::from(local_http().read_timeout(SILENCE).build()?);
        let Config { dialect, model: name, base_url: url, token, .. } = config;
        let key = token.reveal();
        let open_ai = || OpenAIConfig::new(key).with_base_url(format!("{url}/v1"));
        let (vendor, client) = match dialect {
            Dialect::Anthropic => {
                let mut model = AnthropicConfig::new(key).with_base_url(url).connect(http).completion(name);
                model.wire = model.wire.with_prompt_caching();
                ("anthropic", model.erase())
            }
            Dialect::Responses => ("openai", open_ai().connect(http).responses(name).erase()),
            Dialect::ChatCompletions => ("openai", open_ai().connect(http).chat(name).erase()),
            Dialect::OpenRouter => {
                let config = OpenAIConfig::with_key(&OPENROUTER, key).with_base_url(format!("{url}/v1"));
                ("openrouter", config.connect(http).chat(name).erase())
            }
            Dialect::Gemini => {
                let client = GeminiConfig::new(key).with_base_url(url).connect(http);
                (rig_core::providers::gemini::PROVIDER_NAME, client.completion(name).erase())
            }
            Dialect::Ollama => {
                let client = OllamaConfig::new().with_base_url(url).with_api_key(key).connect(http);
                ("ollama", client.native_completion(name).erase())
            }
        };
        let spec = ProviderId::catalog(vendor).and_then(|provider| Catalog::builtin().find(provider, name));
        Ok(Self { client, dialect: *dialect, name: name.clone(), spec, cache_key: conversation.to_owned() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn window(&self) -> u64 {
        if self.dialect == Dialect::Ollama {
            return OLLAMA_WINDOW.into();
        }
        self.spec.and_then(|spec| spec.context_window).map_or(DEFAULT_WINDOW, u64::from).min(MAX_WINDOW)
    }

    /// How much of `window` a request may fill. The rest is for the reply.
    pub fn room_in(&self, window: u64) -> u64 {
        window - (window / 4).min(MAX_OUTPUT_TOKENS)
    }

    /// Whether a request past the window loses its start instead of being refused.
    pub fn drops_excess(&self) -> bool {
        self.dialect == Dialect::Ollama
    }

    pub fn explain(&self, failure: Failure) -> ApiError {
        failure.explain(&self.name)
    }

    /// Streams one whole reply, and tries again while the provider is busy or down.
    pub async fn ask(
        &self,
        request: CompletionRequest,
        watcher: &mut dyn Watcher,
    ) -> Result<CompletionResponse, Failure> {
        let request = self.tune(request);
        let mut first_failure = None;
        let mut attempts = 0;
        loop {
            let error = match self.attempt(request.clone(), watcher).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            attempts += 1;
            let failure = Failure::of(&error, watcher.has_shown_anything());
            let backoff = (FIRST_DELAY * (1 << (attempts - 1))).mul_f64(0.8 + 0.2 * fastrand::f64());
            let (delay, patience) = match failure::retry_after(&error) {
                Some(asked) => (asked, PATIENCE_IF_ASKED),
                None => (backoff, PATIENCE),
            };
            let waited = first_failure.get_or_insert_with(Instant::now).elapsed();
            let hopeless = attempts == MAX_ATTEMPTS || waited.saturating_add(delay) > patience;
            if hopeless || watcher.has_shown_anything() || !failure.may_pass() {
                return Err(failure);
            }
            tokio::time::sleep(delay).await;
        }
    }

    async fn attempt(
        &self,
        request: CompletionRequest,
        watcher: &mut dyn Watcher,
    ) -> Result<CompletionResponse, ProviderError> {
        let mut stream = self.client.stream(request)?;
        while let Some(item) = stream.next().await {
            if let Item::Event(event) = item? {
                watcher.see(event);
            }
        }
        let reply = stream.finish().await?;
        match reply.finish_reason() {
            // How vLLM and its kin end a stream that they gave up on.
            Some(FinishReason::Other(reason)) if reason == "abort" || reason == "error" => {
                Err(ProviderError::Truncated)
            }
            _ => Ok(reply),
        }
    }

    fn tune(&self, request: CompletionRequest) -> CompletionRequest {
        // For a model of unknown limits the server's default is safer than a guess, but Anthropic has none.
        let limit = self.spec.and_then(|spec| spec.max_output_tokens).map(u64::from);
        let limit = limit.or((self.dialect == Dialect::Anthropic).then_some(MAX_OUTPUT_TOKENS));
        let request =
            request.max_tokens(limit.map(|limit| limit.min(self.window() - self.room_in(self.window()))));
        match self.dialect {
            // With nothing stored at OpenAI, reasoning lives in the transcript, and undo rewinds it.
            Dialect::Responses => {
                request.additional_params(json!({ "store": false, "prompt_cache_key": self.cache_key }))
            }
            Dialect::OpenRouter => request.cache(CacheRetention::Short).on_unsupported(OnUnsupported::Ignore),
            Dialect::Ollama => request.provider_option(OllamaOptions::default().num_ctx(OLLAMA_WINDOW)),
            // A compatible server has its own limits for a well-known model, and its own words for "done".
            Dialect::ChatCompletions => request.accept_unknown_finish_reasons(true).max_tokens(None),
            Dialect::Anthropic | Dialect::Gemini => request,
        }
    }
}
