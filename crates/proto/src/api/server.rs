use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::{Effort, Provider};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub version: String,
    pub pool: PoolStatus,
    pub template: TemplateStatus,
    /// Null until a model is set up.
    pub model: Option<ModelInfo>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PoolStatus {
    pub ready: usize,
    pub size: usize,
}

/// The first start installs the template's packages. Apps made meanwhile wait for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum TemplateStatus {
    Preparing {
        step: String,
    },
    Ready,
    /// It is tried again when an app next needs it.
    Failed {
        message: String,
    },
}

/// Where the server is found. Another device can open a preview only if both flags are set.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Reach {
    /// The one origin whose page a preview talks to.
    pub builder_url: String,
    /// Its addresses mean the same on other devices: it has `--lan`, `--domain` or `--public-url`.
    pub has_domain: bool,
    /// It listens on more than loopback, or is behind a proxy.
    pub on_network: bool,
}

/// The model in use, without its key.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelInfo {
    pub provider: Provider,
    pub name: String,
    pub base_url: Option<String>,
    pub has_key: bool,
    /// Set by a flag, a variable or the config file, which wins again at the next start.
    pub from_config: bool,
    /// As the owner set it, like the next three.
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub effort: Option<Effort>,
    pub workspace: Option<String>,
    /// The names of the extra headers. Their values stay on the server.
    pub headers: Vec<String>,
    /// What the test found that does not stop a turn. Only `PUT /model` fills it.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelChoices {
    pub providers: Vec<ProviderInfo>,
    /// Model servers found running on the server's machine.
    pub local: Vec<LocalServer>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProviderInfo {
    pub provider: Provider,
    pub label: String,
    pub default_model: String,
    /// The page where a key is made. Null if it needs none.
    pub key_url: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LocalServer {
    /// "Ollama" or "LM Studio".
    pub label: String,
    pub provider: Provider,
    pub base_url: String,
    pub models: Vec<String>,
}
