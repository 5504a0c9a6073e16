//! The bodies of the secrets' routes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use takeback_proto::model::Secret;
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Secrets {
    /// Sorted by name.
    pub secrets: Vec<SecretInfo>,
}

/// A secret, without its value. No route ever returns the value.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SecretInfo {
    pub name: String,
    /// Whether the value is scrubbed from files, logs and the chat. A short value or an ordinary word is not.
    pub watched: bool,
    #[schema(value_type = String)]
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SecretValue {
    pub value: Secret,
}
