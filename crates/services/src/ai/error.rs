//! What the AI service refuses, with the API code and the words for each failure. An app's visitors may read them.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum AiError {
    #[error("This app has no AI. Add it in the Data tab, or with POST /services/ai.")]
    NotAdded,
    #[error("The app has used up today's budget for AI. Try again tomorrow.")]
    AppBudget,
    #[error("You have asked as much as one person may in a day. Try again tomorrow.")]
    VisitorLimit,
}

impl Failure for AiError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotAdded => ErrorCode::Forbidden,
            Self::AppBudget => ErrorCode::OverBudget,
            Self::VisitorLimit => ErrorCode::TooManyRequests,
        }
    }
}
