//! What the agent is told through its environment.

use std::path::PathBuf;

use takeback_proto::model::{Dialect, Secret, agent_env};

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{0} is not set. `takeback serve` starts this agent and sets it.")]
    Missing(&'static str),
    #[error("{name} is wrong: {0}", name = agent_env::DIALECT)]
    Dialect(serde_json::Error),
}

#[derive(Clone, Debug)]
pub struct Config {
    pub dialect: Dialect,
    pub model: String,
    /// Without a trailing slash.
    pub base_url: String,
    pub token: Secret,
    pub state_folder: PathBuf,
}

impl Config {
    pub fn from_env() -> Result<Self, ConfigError> {
        let var = |name| std::env::var(name).map_err(|_| ConfigError::Missing(name));
        Ok(Self {
            dialect: serde_json::from_value(var(agent_env::DIALECT)?.into()).map_err(ConfigError::Dialect)?,
            model: var(agent_env::MODEL)?,
            base_url: var(agent_env::BASE_URL)?.trim_end_matches('/').to_owned(),
            token: Secret::new(var(agent_env::TOKEN)?),
            state_folder: PathBuf::from(var("HOME")?).join(agent_env::STATE_FOLDER),
        })
    }
}
