//! The model's settings, and how an agent in a sandbox reaches the model.

use std::{collections::BTreeMap, fmt, pin::Pin, str::FromStr, sync::Arc};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::{ApiError, api::Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    /// OpenAI itself or, with another base URL, any server that speaks Chat Completions (or Responses, if
    /// the URL ends in `/responses`).
    OpenAi,
    Gemini,
    OpenRouter,
    Ollama,
    /// Azure OpenAI. The base URL is the resource's endpoint, and the name is a deployment's.
    Azure,
    /// Amazon Bedrock, with a Bedrock API key.
    Bedrock,
    /// Google's Vertex AI, with an API key or a service account's JSON key.
    Vertex,
}

/// How hard a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl FromStr for Effort {
    type Err = serde_json::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.trim().to_lowercase().into())
    }
}

/// The wire format of a model server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Anthropic,
    Responses,
    ChatCompletions,
    Gemini,
    OpenRouter,
    Ollama,
}

/// An API key or a token. Logs never show its value.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ModelSettings {
    pub provider: Provider,
    /// The provider's name for the model.
    pub name: String,
    pub base_url: Option<String>,
    pub api_key: Option<Secret>,
    /// The context window: the tokens that a request and its answer may hold together. By default, what the
    /// model's server or the catalogue says.
    pub window: Option<u64>,
    /// The most tokens in one answer, thinking included. By default, what the model allows.
    pub max_output: Option<u64>,
    /// By default, the provider decides.
    pub effort: Option<Effort>,
    /// The workspace id, for an Anthropic key that is not tied to one workspace.
    pub workspace: Option<String>,
    /// Extra HTTP headers for every request. An empty value keeps the value that is saved under that name.
    #[serde(default)]
    pub headers: BTreeMap<String, Secret>,
}

/// Hosts whose current models take tools only in the Responses API.
const RESPONSES_HOSTS: [&str; 4] =
    ["api.openai.com", "openai.azure.com", "services.ai.azure.com", "cognitiveservices.azure.com"];

impl ModelSettings {
    pub fn new(provider: Provider, name: impl Into<String>) -> Self {
        Self {
            provider,
            name: name.into(),
            base_url: None,
            api_key: None,
            window: None,
            max_output: None,
            effort: None,
            workspace: None,
            headers: BTreeMap::new(),
        }
    }

    pub fn dialect(&self) -> Dialect {
        let url = self.base_url.as_deref().and_then(|url| Url::parse(url).ok());
        let ends_in = |end| url.as_ref().is_some_and(|url| url.path().ends_with(end));
        let host = url.as_ref().map_or(Some(RESPONSES_HOSTS[0]), Url::host_str).unwrap_or_default();
        let is_openais = RESPONSES_HOSTS.iter().any(|own| format!(".{host}").ends_with(&format!(".{own}")));
        let is_gpt = self.name.contains("openai.gpt-") && !self.name.contains("gpt-oss");
        match self.provider {
            Provider::Anthropic => Dialect::Anthropic,
            Provider::Bedrock | Provider::Vertex if self.name.contains("claude-") => Dialect::Anthropic,
            Provider::Gemini | Provider::Vertex => Dialect::Gemini,
            Provider::OpenRouter => Dialect::OpenRouter,
            Provider::Ollama => Dialect::Ollama,
            Provider::OpenAi if ends_in("/responses") => Dialect::Responses,
            Provider::OpenAi if is_openais && !ends_in("/chat/completions") => Dialect::Responses,
            Provider::Azure if !ends_in("/v1/chat/completions") => Dialect::Responses,
            Provider::Bedrock if is_gpt => Dialect::Responses,
            Provider::OpenAi | Provider::Azure | Provider::Bedrock => Dialect::ChatCompletions,
        }
    }
}

/// What a turn needs to know about its model. Each value comes from the first source that has it: the owner's
/// settings, the model's server, or the catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelProfile {
    pub window: u64,
    /// `None` leaves it to the model's server.
    pub max_output: Option<u64>,
    pub effort: Option<Effort>,
    /// False only if the model is known not to accept images.
    pub takes_images: bool,
    /// The model is not free, and its price is unknown.
    pub is_unpriced: bool,
    /// Sentences for the maker, each naming the setting to change.
    pub warnings: Vec<String>,
}

impl Default for ModelProfile {
    /// The profile of an unknown model. If its window is smaller, the agent learns that when a request is
    /// refused.
    fn default() -> Self {
        Self {
            window: 128_000,
            max_output: None,
            effort: None,
            takes_images: true,
            is_unpriced: false,
            warnings: Vec::new(),
        }
    }
}

/// What answers a turn's model requests.
#[derive(Clone, Debug)]
pub enum ModelSource {
    Live(ModelSettings),
    /// One step of the tour, counted from 0, played back as Chat Completions.
    Recording {
        step: usize,
    },
}

/// A sandbox's right to call a model. It exists only while a turn runs.
#[derive(Clone, Debug)]
pub struct ModelGrant {
    pub token: Secret,
    pub source: ModelSource,
    pub profile: ModelProfile,
    pub meter: Arc<dyn Meter>,
}

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Lets a turn limit and count its model requests. The gateway calls it around each request.
pub trait Meter: fmt::Debug + Send + Sync {
    /// Refuses a request once a budget is used up.
    fn admit(&self) -> Pending<'_, Result<(), ApiError>>;
    /// Called once after each admitted request, however it ended. It must not block.
    fn record(&self, used: Usage);
    /// Reports whether the provider's latest answer was "busy" or "down".
    fn note_outage(&self, is_down: bool);
    /// The gateway holds the model's answer back until this resolves.
    fn ready(&self) -> Pending<'_, ()>;
}

/// A meter that only counts, for requests that belong to no turn.
#[derive(Debug, Default)]
pub struct Tally(Mutex<Usage>);

impl Tally {
    pub fn used(&self) -> Usage {
        *self.0.lock()
    }
}

impl Meter for Tally {
    fn admit(&self) -> Pending<'_, Result<(), ApiError>> {
        Box::pin(async { Ok(()) })
    }

    fn record(&self, used: Usage) {
        *self.0.lock() += used;
    }

    fn note_outage(&self, _: bool) {}

    fn ready(&self) -> Pending<'_, ()> {
        Box::pin(async {})
    }
}

/// The variables that point the built-in agent at the gateway.
pub mod agent_env {
    /// A [`Dialect`](super::Dialect), as serde spells it.
    pub const DIALECT: &str = "TAKEBACK_AGENT_DIALECT";
    pub const MODEL: &str = "TAKEBACK_AGENT_MODEL";
    /// The provider's own paths (`/v1/messages`, `/v1beta/models/…`, `/api/chat`) follow this URL.
    pub const BASE_URL: &str = "TAKEBACK_AGENT_BASE_URL";
    pub const TOKEN: &str = "TAKEBACK_AGENT_TOKEN";
    pub const WINDOW: &str = "TAKEBACK_AGENT_WINDOW";
    pub const MAX_OUTPUT: &str = "TAKEBACK_AGENT_MAX_OUTPUT";
    pub const EFFORT: &str = "TAKEBACK_AGENT_EFFORT";
    /// `true` or `false`.
    pub const IMAGES: &str = "TAKEBACK_AGENT_IMAGES";
    /// How many seconds the agent waits, in total, for a provider that is busy or down.
    pub const RETRY_FOR: &str = "TAKEBACK_AGENT_RETRY_FOR";
    /// The folder below `$HOME` where the agent keeps its conversations.
    pub const STATE_FOLDER: &str = ".takeback-agent";
}
