use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a request or a turn failed, for programs. The message beside it is for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    NothingToUndo,
    NothingToRedo,
    TurnUnderWay,
    /// Later versions changed the same lines, and `files` names them. Or a path is already taken.
    Conflict,
    /// The data could not be restored for a move, so nothing changed. The move works with `data: keep`.
    DataNotRestored,
    /// The file is not as the request's `If-Match` or `If-None-Match` expects.
    FileChanged,
    /// A table's row was changed or deleted after it was read.
    RowChanged,
    /// The release may not be able to read the live data. Ask again with `data: keep` or `data: restore`.
    DataChoiceNeeded,
    /// The build failed, or the release's server did not start. Visitors keep what they had.
    PublishFailed,
    TooLarge,
    /// The user has reached their quota of apps, sandboxes or disk space.
    OverQuota,
    TooManyRequests,
    /// No model is set up yet.
    NoModel,
    /// The provider turned down the key or the model's name.
    ModelRefused,
    /// The provider is down, unreachable or broke off its answer.
    ModelUnavailable,
    /// A budget or the step limit is used up.
    OverBudget,
    AgentFailed,
    /// The mail carrier rejected every copy of an email, or a change to the contacts.
    MailFailed,
    SandboxFailed,
    DatabaseFailed,
    /// The server is stopping. It finishes the running turns and starts no new ones.
    ShuttingDown,
    /// The shared store's database or bucket is not answering.
    StoreUnavailable,
    /// The app is passing from one server to another.
    AppMoving,
    /// Stored history is missing or corrupt.
    Damaged,
    DiskFull,
    Internal,
}

impl ErrorCode {
    pub fn http_status(self) -> u16 {
        match self {
            Self::BadRequest | Self::ModelRefused => 400,
            Self::Unauthorized => 401,
            Self::OverBudget => 402,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::NothingToUndo
            | Self::NothingToRedo
            | Self::TurnUnderWay
            | Self::Conflict
            | Self::RowChanged
            | Self::DataNotRestored
            | Self::DataChoiceNeeded
            | Self::NoModel => 409,
            Self::FileChanged => 412,
            Self::TooLarge | Self::OverQuota => 413,
            Self::PublishFailed => 422,
            Self::TooManyRequests => 429,
            Self::Damaged | Self::Internal => 500,
            Self::ModelUnavailable | Self::AgentFailed | Self::MailFailed => 502,
            Self::SandboxFailed
            | Self::DatabaseFailed
            | Self::ShuttingDown
            | Self::StoreUnavailable
            | Self::AppMoving => 503,
            Self::DiskFull => 507,
        }
    }
}

/// A failure, with a message that names its cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub code: ErrorCode,
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// With `data_choice_needed`: the values of `data` with which the request would go through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choices: Option<DataChoices>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DataChoices {
    pub keep: bool,
    pub restore: bool,
}

impl ApiError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: without_error_numbers(message.into()), files: Vec::new(), choices: None }
    }
}

/// Rust writes a system error as "Permission denied (os error 13)". The number tells a user nothing.
fn without_error_numbers(mut message: String) -> String {
    while let Some(start) = message.find(" (os error ")
        && let Some(length) = message[start..].find(')')
    {
        message.replace_range(start..=start + length, "");
    }
    message
}

/// The body of every reply with an error status.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: ApiError,
}
