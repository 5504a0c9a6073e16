//! What the payments service refuses, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum PaymentsError {
    #[error("There is no such payment.")]
    NoSuchPayment,
    #[error("A key is Stripe's id of a payment.")]
    InvalidKey,
}

impl Failure for PaymentsError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoSuchPayment => ErrorCode::NotFound,
            Self::InvalidKey => ErrorCode::BadRequest,
        }
    }
}
