use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ApiError, Sha, TurnId};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Turn {
    pub id: TurnId,
    pub prompt: String,
    pub status: TurnStatus,
    /// The version that holds the turn's work: the new head if accepted, otherwise off the stack.
    pub sha: Option<Sha>,
    /// The version that the turn started from.
    pub base: Sha,
    pub checks: Vec<Check>,
    /// Why the turn failed.
    pub error: Option<ApiError>,
    /// Played from the tour's recording, with no model.
    pub recording: bool,
    /// How many images came with the prompt. `GET /turns/{turn}/images/{index}` has each.
    pub images: usize,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>)]
    pub finished_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnStatus {
    Running,
    Accepted,
    Unchanged,
    Rejected,
    Cancelled,
    Interrupted,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    Warn,
    Fail,
    Skipped,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewTurn {
    pub prompt: String,
    #[serde(default)]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Image {
    /// A PNG, JPEG, GIF or WebP file in base64. Its type is read from its bytes.
    pub data: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Turns {
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// Pass this as `after` for the next page.
    pub next: Option<TurnId>,
}
