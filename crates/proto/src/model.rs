//! Which model answers, and how an agent in a sandbox reaches it.

use std::{fmt, pin::Pin, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ApiError, api::Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    /// OpenAI itself or, with a base URL, any server that speaks Chat Completions (or Responses, if the
    /// URL ends in `/responses`).
    OpenAi,
    Gemini,
    OpenRouter,
    Ollama,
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

/// A key or token. It does not print.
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
}

impl ModelSettings {
    pub fn dialect(&self) -> Dialect {
        match self.provider {
            Provider::Anthropic => Dialect::Anthropic,
            Provider::OpenAi if self.base_url.as_ref().is_some_and(|url| !url.ends_with("/responses")) => {
                Dialect::ChatCompletions
            }
            Provider::OpenAi => Dialect::Responses,
            Provider::Gemini => Dialect::Gemini,
            Provider::OpenRouter => Dialect::OpenRouter,
            Provider::Ollama => Dialect::Ollama,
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
    pub meter: Arc<dyn Meter>,
}

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The turn's say in each model request. The gateway counts, and the engine decides.
pub trait Meter: fmt::Debug + Send + Sync {
    /// Refuses a request once a budget is used up.
    fn admit(&self) -> Pending<'_, Result<(), ApiError>>;
    /// Follows each admitted request once, however it ended. It must not block.
    fn record(&self, used: Usage);
    /// An answer is held back until this resolves.
    fn ready(&self) -> Pending<'_, ()>;
}

/// The variables that point the built-in agent at the gateway.
pub mod agent_env {
    /// A [`Dialect`](super::Dialect), as serde spells it.
    pub const DIALECT: &str = "TAKEBACK_AGENT_DIALECT";
    pub const MODEL: &str = "TAKEBACK_AGENT_MODEL";
    /// The provider's own paths (`/v1/messages`, `/v1beta/models/…`, `/api/chat`) follow this URL.
    pub const BASE_URL: &str = "TAKEBACK_AGENT_BASE_URL";
    pub const TOKEN: &str = "TAKEBACK_AGENT_TOKEN";
    /// Where it keeps its conversations, below `$HOME`.
    pub const STATE_FOLDER: &str = ".takeback-agent";
}
