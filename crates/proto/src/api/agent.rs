use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::Provider;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Agents {
    /// The built-in one comes first.
    pub agents: Vec<AgentInfo>,
    /// The name of the one that a new app gets, unless it names another.
    pub default: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentChoice {
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AgentInfo {
    /// What `agent` is set to, to choose it.
    pub name: String,
    pub label: String,
    /// The providers whose models it can use.
    pub providers: Vec<Provider>,
    /// The npm package that is installed when it is first used, with its version.
    pub package: Option<String>,
    /// Why it cannot use the model that is set up now, and what to do about it.
    pub unusable: Option<String>,
}
