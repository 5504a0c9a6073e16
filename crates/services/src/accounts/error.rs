//! What the accounts service refuses, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{ErrorCode, limits::MAX_NAME_CHARS};

#[derive(Debug, thiserror::Error)]
pub enum AccountsError {
    #[error("This app has no accounts. Add them in the Data tab, or with POST /services/accounts.")]
    NotAdded,
    #[error("The app has no such user.")]
    NoSuchUser,
    #[error("A role is one word of at most {MAX_NAME_CHARS} small letters, digits, - and _.")]
    InvalidRole,
    #[error("The maker's own account is always an admin.")]
    MakerStaysAdmin,
    #[error("On the published app you can sign in only as its admin, and not as somebody else.")]
    ViewAsOnPublishedApp,
}

impl Failure for AccountsError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotAdded | Self::NoSuchUser => ErrorCode::NotFound,
            Self::InvalidRole | Self::MakerStaysAdmin => ErrorCode::BadRequest,
            Self::ViewAsOnPublishedApp => ErrorCode::Forbidden,
        }
    }
}
