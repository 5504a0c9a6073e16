use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::Provider;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Agents {
    /// The built-in agent comes first.
    pub agents: Vec<AgentInfo>,
    /// The name of the agent that a new app gets by default.
    pub default: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentChoice {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AgentInfo {
    /// The value that selects this agent in an `agent` field.
    pub name: String,
    pub label: String,
    /// The providers whose models it can use.
    pub providers: Vec<Provider>,
    /// The npm package and version that are installed when the agent is first used.
    pub package: Option<String>,
    /// Why the agent cannot use the configured model, and how to fix that. Null if it can.
    pub unusable: Option<String>,
}
