//! A sandbox's only way out: an HTTP proxy for the web, the model under `/model`, and its own app under `/app`.
//!
//! The guest relays each connection to [`Gateway::serve`] as a byte stream. Everything on it is untrusted.
//! This crate knows nothing of apps or turns, apart from the [`SandboxApp`] and the grant that it is handed.

mod connections;
mod egress;
mod gateway;
mod mcp;
mod model;
mod neon;
mod reply;
mod sandbox_app;
#[cfg(test)]
mod tests;
pub mod tour;

pub use egress::{BadSetting, EgressConfig, EgressMode, HostPattern, UpstreamProxy};
pub use gateway::Gateway;
pub use mcp::{McpEndpoint, McpFailure, McpOutput, McpSession};
pub use model::{Catalog, CustomPrice, ModelFlags, model_from_config, normalize_model, providers};
pub use neon::{Neon, ProjectNames};
pub use reply::Reply;
pub use sandbox_app::{Offline, SandboxApp};
