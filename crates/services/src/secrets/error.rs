//! What can go wrong with a secret, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{
    ErrorCode,
    limits::{MAX_NAME_CHARS, MAX_SECRET_BYTES, MAX_SECRETS},
};

#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    /// It does not repeat the text, which may be a key that was pasted into the wrong box.
    #[error(
        "A secret's name is up to {} letters, digits and underscores, and does not begin with a digit. Write it like \
         STRIPE_SECRET_KEY.",
        MAX_NAME_CHARS
    )]
    InvalidName,
    #[error(
        "A variable that begins with {prefix} is sent to every visitor's browser, so it cannot be a secret. Leave \
         that beginning off, and use it in server code."
    )]
    PublicName { prefix: &'static str },
    #[error("The sandbox itself uses {name}. Choose another name, such as MY_{}.", .name.to_ascii_uppercase())]
    ReservedName { name: String },
    #[error("The value is empty, or is not text. Paste it again.")]
    InvalidValue,
    #[error("A secret can be at most {} KiB.", MAX_SECRET_BYTES >> 10)]
    ValueTooLarge,
    #[error("An app can have at most {} secrets. Remove one first.", MAX_SECRETS)]
    TooMany,
    #[error("The app has no secret of that name.")]
    NoSuchSecret,
    #[error("The agent is no longer waiting for that secret.")]
    NotRequested,
}

impl Failure for SecretError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::InvalidName | Self::PublicName { .. } | Self::ReservedName { .. } | Self::InvalidValue => {
                ErrorCode::BadRequest
            }
            Self::ValueTooLarge | Self::TooMany => ErrorCode::TooLarge,
            Self::NoSuchSecret | Self::NotRequested => ErrorCode::NotFound,
        }
    }
}
