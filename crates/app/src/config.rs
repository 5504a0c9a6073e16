//! The engine's settings.

use std::time::Duration;

use takeback_proto::model::Secret;

use crate::data::hosting::NeonConfig;

pub struct Config {
    pub pause_after: Duration,
    pub stop_after: Duration,
    pub pool_size: usize,
    pub pool_max_age: Duration,
    /// The size limit in bytes for a snapshot of the database, and separately for one of `/data`.
    pub data_limit: u64,
    /// How often a published copy that stays awake adds its data to the list of snapshots.
    pub published_snapshot_every: Duration,
    /// Encrypts stored credentials, in place of the key in the data folder.
    pub secret_key: Option<Secret>,
    pub neon: Option<NeonConfig>,
    pub tour: Tour,
    /// How long the agent waits for a secret that it has asked for.
    pub secret_timeout: Duration,
    /// Acts as the HTTP proxy for one connection from the host's git, under the egress policy. It must not block.
    pub proxy: Box<dyn Fn(tokio::net::TcpStream) + Send + Sync>,
    /// Turns an app's preview key into its address.
    pub preview_url: Box<dyn Fn(&str) -> String + Send + Sync>,
    /// Turns a site's name into its address.
    pub site_url: Box<dyn Fn(&str) -> String + Send + Sync>,
}

/// The recording that the gateway can play in place of a model.
#[derive(Default)]
pub struct Tour {
    pub name: String,
    pub prompts: Vec<String>,
}
