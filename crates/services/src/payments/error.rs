//! What the payments service refuses, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum PaymentsError {
    #[error("This app has no payments. Add them in the Data tab, or with POST /services/payments.")]
    NotAdded,
    #[error("There is no such payment.")]
    NoSuchPayment,
    #[error("The published app is offline.")]
    Offline,
    #[error("A key is Stripe's id of a payment.")]
    InvalidKey,
    /// The app's own words.
    #[error("{0}")]
    Refused(String),
    #[error("The app's server answered {0}, and not with its payments. Its log may say why.")]
    BadAnswer(u16),
}

impl Failure for PaymentsError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotAdded | Self::NoSuchPayment => ErrorCode::NotFound,
            Self::InvalidKey => ErrorCode::BadRequest,
            Self::Offline | Self::Refused(_) | Self::BadAnswer(_) => ErrorCode::Conflict,
        }
    }
}
