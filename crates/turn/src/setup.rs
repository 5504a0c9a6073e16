//! What an agent is given for one turn.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use takeback_proto::{PermissionOption, model::ModelGrant};
use takeback_workspace::Authors;
use tokio::sync::mpsc;

use crate::{agents::catalog::Agent, memory::Recollection, updates::Update};

pub(crate) struct Setup {
    pub agent: Arc<Agent>,
    /// Access to the model. The caller gives it to the sandbox, and withdraws it.
    pub grant: ModelGrant,
    pub recollection: Recollection,
    /// The name and URL of each MCP server.
    pub mcp_servers: Vec<(String, String)>,
    /// Asks the agent to change nothing. It is a hint, which the caller must not rely on.
    pub read_only: bool,
    /// How long the agent waits for a model that is busy or down.
    pub retry_for: Duration,
    /// Closed by the time that the conversation has ended.
    pub updates: mpsc::Sender<Update>,
    /// Hears of each step as it is reported.
    pub authors: Arc<Authors>,
    pub on_permission: OnPermission,
}

/// Answers with the id of an option, or with `None` to choose none. It may take its time, and is dropped if
/// the conversation ends first.
pub(crate) type OnPermission =
    Arc<dyn Fn(PermissionRequest) -> BoxFuture<'static, Option<String>> + Send + Sync>;

pub(crate) struct PermissionRequest {
    /// What the agent wants to do.
    pub title: String,
    pub options: Vec<PermissionOption>,
}
