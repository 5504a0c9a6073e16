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
    /// The install is tried again when an app next needs the template.
    Failed {
        message: String,
    },
}

/// How the server can be reached. Another device can open a preview only if both `has_domain` and
/// `on_network` are true.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Reach {
    /// The origin of Takeback's own page. Previews exchange messages only with this origin.
    pub builder_url: String,
    /// The server's URLs also work on other devices: it was started with `--lan`, `--domain` or
    /// `--public-url`.
    pub has_domain: bool,
    /// The server listens on more than loopback, or is behind a proxy.
    pub on_network: bool,
}

/// The configured model, without its API key.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelInfo {
    pub provider: Provider,
    pub name: String,
    pub base_url: Option<String>,
    pub has_key: bool,
    /// The model was set by a flag, a variable or the config file, which applies again at the next start.
    pub from_config: bool,
    /// The context window. This and the next three fields are null unless the owner set them.
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub effort: Option<Effort>,
    pub workspace: Option<String>,
    /// The names of the extra headers. Their values stay on the server.
    pub headers: Vec<String>,
    /// Problems that the model's test found, which do not prevent turns. Only `PUT /model` fills this in.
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
    /// The provider's page for creating an API key. Null if it needs no key.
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
