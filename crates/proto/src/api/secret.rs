use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AppId, Sha, model::Secret};

/// The agent's request for a secret. Setting the secret answers it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SecretRequest {
    pub name: String,
    /// What it is for, in the agent's words.
    pub reason: String,
    pub status: SecretRequestStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SecretRequestStatus {
    /// The agent is waiting for the maker. If the turn has ended, treat this as `unanswered`.
    Waiting,
    Given,
    Declined,
    /// The time ran out or the turn ended first.
    Unanswered,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Redaction {
    /// The text to remove from the app's history.
    pub text: Secret,
    /// Keeps the text, encrypted, as a secret with this name.
    pub keep_as: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Redacted {
    /// Head, whose sha may have changed.
    pub head: Sha,
    /// Whether the text was anywhere in the app.
    pub found: bool,
    /// How many versions have a new sha: those that held the text, and all after them.
    pub versions: usize,
    /// The maker's other apps that were prompted with the text, and forks that hold it. Each needs a redaction of its own.
    pub also_in: Vec<OtherApp>,
    /// Sentences about where the text may still be: a browser, the published copy, a git remote.
    pub remains: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct OtherApp {
    pub id: AppId,
    pub name: String,
}
