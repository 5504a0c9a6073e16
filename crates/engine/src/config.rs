use std::{sync::Arc, time::Duration};

use takeback_proto::{
    ApiError,
    api::{Budget, BudgetLimit},
    model::{ModelGrant, ModelProfile, ModelSettings, Pending, Secret},
};
use takeback_sandbox::wire::Stream;
use tokio::sync::watch;

use crate::{Agents, NeonConfig, OwnApp};

pub struct Config {
    pub pause_after: Duration,
    pub stop_after: Duration,
    pub pool_size: usize,
    pub pool_max_age: Duration,
    /// The most bytes in a snapshot of the database, and in one of `/data`.
    pub data_limit: u64,
    /// How often the data of a published app that stays awake is kept for good.
    pub live_snapshot_every: Duration,
    /// Wins over the model that was saved from the page.
    pub model: Option<ModelSettings>,
    pub profile_model: Profiler,
    /// Encrypts stored credentials, in place of the key in the data folder.
    pub secret_key: Option<Secret>,
    pub neon: Option<NeonConfig>,
    pub agents: Agents,
    pub tour: Tour,
    pub turns: TurnConfig,
    /// Takes a connection from the host's own git as an HTTP proxy, under the egress policy. It must not block.
    pub proxy: Box<dyn Fn(tokio::net::TcpStream) + Send + Sync>,
    /// Turns an app's preview key into its address.
    pub preview_url: Box<dyn Fn(&str) -> String + Send + Sync>,
    /// Turns a site's name into its address.
    pub site_url: Box<dyn Fn(&str) -> String + Send + Sync>,
}

pub struct TurnConfig {
    /// Without them, every check is reported as skipped.
    pub checks: bool,
    /// Of this, only `fixed_limits` count. They win over what was saved from the page.
    pub budget: Budget,
    pub fixed_limits: Vec<BudgetLimit>,
    /// How long a permission request waits for the maker. With `None`, it is allowed at once.
    pub ask_permission: Option<Duration>,
    /// An agent that says nothing for this long has hung.
    pub agent_patience: Duration,
    /// How long the agent waits for a model that is busy or down.
    pub retry_for: Duration,
    /// How long the agent waits for a secret that it has asked for.
    pub secret_patience: Duration,
}

/// The recording that the gateway can play in place of a model.
#[derive(Default)]
pub struct Tour {
    pub name: String,
    pub prompts: Vec<String>,
}

/// Takes each connection that a sandbox makes, with its right to call a model and its app. It must not block.
pub type Outbound = Arc<dyn Fn(Stream, watch::Receiver<Option<ModelGrant>>, OwnApp) + Send + Sync>;

/// Finds a model's limits. It is asked before each turn, since a local model may have been loaded anew.
pub type Profiler =
    Box<dyn Fn(ModelSettings) -> Pending<'static, Result<ModelProfile, ApiError>> + Send + Sync>;
