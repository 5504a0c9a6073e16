use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Check, TurnStatus, Usage};
use crate::{ApiError, AppId, Permission, Sha, TurnId};

/// One of several tries at a turn's prompt.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    /// It names the attempt in the routes that stop a turn or answer its agent, and is its version's `turn_id`.
    pub id: TurnId,
    /// `queued` until it has a sandbox. `accepted` means that its version passed the checks, and not that it is head.
    pub status: TurnStatus,
    /// The version that holds its work, off the stack. `POST /revert` keeps it.
    pub sha: Option<Sha>,
    /// The version that it starts from. Null until that is known.
    pub base: Option<Sha>,
    pub agent: String,
    /// Null for the server's model.
    pub model: Option<String>,
    pub direction: Option<String>,
    /// As in its way.
    #[serde(default)]
    pub use_secrets: bool,
    /// The latest round of checks.
    pub checks: Vec<Check>,
    pub repairs: u32,
    pub usage: Usage,
    /// Why it failed.
    pub error: Option<ApiError>,
    /// What it is doing, until it has ended.
    pub activity: Option<String>,
    /// The request that its agent is waiting on.
    pub permission: Option<Permission>,
    /// The end of what its agent said, in Markdown.
    pub answer: String,
    /// Of the attempts that are `accepted`, its checks went best.
    pub best: bool,
}

impl Attempt {
    pub fn has_ended(&self) -> bool {
        !self.status.is_waiting() && self.status != TurnStatus::Running
    }

    /// Does nothing if it has ended already.
    pub fn end(&mut self, status: TurnStatus, error: Option<ApiError>) {
        if !self.has_ended() {
            (self.status, self.error, self.activity, self.permission) = (status, error, None, None);
        }
    }
}

/// How one attempt differs from the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Way {
    /// The turn's agent by default.
    pub agent: Option<String>,
    /// Another model of the server's provider. Only the server's owner may name one.
    pub model: Option<String>,
    /// What this attempt alone is told, such as "Playful and colourful".
    pub direction: Option<String>,
    /// Lets it reach the web though the app has secrets. Those for payments, messages and databases are still withheld.
    pub use_secrets: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Retry {
    /// From 2 to 4. By default one for each of `ways`, or else 3.
    pub attempts: Option<usize>,
    #[serde(default)]
    pub ways: Vec<Way>,
    /// The earlier turn's prompt by default.
    pub prompt: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AttemptPreviews {
    pub previews: Vec<AttemptPreview>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AttemptPreview {
    pub attempt: TurnId,
    /// The hidden app that it runs in. Every route that reads an app takes this id.
    pub app: AppId,
    pub preview_url: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AttemptsEstimate {
    /// The mean of the maker's recent turns. Null if there are none.
    pub each: Option<Usage>,
    /// That, for all the attempts.
    pub total: Option<Usage>,
    /// How many turns the mean is of.
    pub turns: usize,
    /// The dollars at which all attempts are stopped: the turn's budget, or what is left of today's.
    pub max_cost: Option<f64>,
    /// The same in tokens.
    pub max_tokens: Option<u64>,
    /// How many the maker's quota of sandboxes lets run at the same time.
    pub at_once: usize,
    /// The app has secrets, so an attempt reaches the web only if its way has `use_secrets`.
    pub has_secrets: bool,
}
