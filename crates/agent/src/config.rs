//! The agent's configuration, from its environment variables.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use takeback_proto::model::{Dialect, ModelProfile, Secret, agent_env};

const DEFAULT_RETRY_SECONDS: u64 = 300;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{0} is not set. `takeback serve` starts this agent and sets it.")]
    Missing(&'static str),
    #[error("{0} is wrong: {1}")]
    Wrong(&'static str, String),
}

#[derive(Clone, Debug)]
pub struct Config {
    pub model: ModelConfig,
    pub state_folder: PathBuf,
}

/// How to reach a model through the gateway.
#[derive(Clone, Debug)]
pub struct ModelConfig {
    pub dialect: Dialect,
    pub name: String,
    /// Without a trailing slash.
    pub base_url: String,
    pub token: Secret,
    pub profile: ModelProfile,
    /// How long to wait, in all, before giving up on one request.
    pub retry_for: Duration,
}

impl Config {
    pub fn from_env() -> Result<Self, ConfigError> {
        let required = |name| optional::<String>(name)?.ok_or(ConfigError::Missing(name));
        let dialect = serde_json::from_value(required(agent_env::DIALECT)?.into())
            .map_err(|error| ConfigError::Wrong(agent_env::DIALECT, error.to_string()))?;
        let unknown = ModelProfile::default();
        let profile = ModelProfile {
            window: optional(agent_env::WINDOW)?.unwrap_or(unknown.window),
            max_output: optional(agent_env::MAX_OUTPUT)?,
            effort: optional(agent_env::EFFORT)?,
            takes_images: optional(agent_env::IMAGES)?.unwrap_or(unknown.takes_images),
            ..unknown
        };
        let model = ModelConfig {
            dialect,
            name: required(agent_env::MODEL)?,
            base_url: required(agent_env::BASE_URL)?.trim_end_matches('/').to_owned(),
            token: Secret::new(required(agent_env::TOKEN)?),
            profile,
            retry_for: Duration::from_secs(optional(agent_env::RETRY_FOR)?.unwrap_or(DEFAULT_RETRY_SECONDS)),
        };
        Ok(Self { model, state_folder: PathBuf::from(required("HOME")?).join(agent_env::STATE_FOLDER) })
    }
}

fn optional<T: FromStr<Err: Display>>(name: &'static str) -> Result<Option<T>, ConfigError> {
    let value = std::env::var(name).ok().map(|text| text.parse::<T>());
    value.transpose().map_err(|error| ConfigError::Wrong(name, error.to_string()))
}
