//! What can go wrong with email, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{
    ApiError, ErrorCode,
    limits::{MAX_CONTACTS, MAX_MAIL_BYTES, MAX_MAILS_A_DAY, MAX_RECIPIENTS, MAX_SUBJECT_CHARS},
};

#[derive(Debug, thiserror::Error)]
pub enum EmailError {
    #[error("This app has no email yet. Set it up in the Data tab, or call provision_audience.")]
    NotSetUp,
    #[error("The outbox has no such email.")]
    NoSuchMail,
    #[error("{text:?} is not an email address.")]
    InvalidAddress { text: String },
    #[error("The subject must be one line of text.")]
    InvalidSubject,
    #[error("The email is empty. Give it `text`, `html` or both.")]
    EmptyBody,
    #[error("The email has no recipient. Give `to` an address.")]
    NoRecipient,
    #[error("A broadcast goes to the contacts. Leave `to` out.")]
    BroadcastHasRecipients,
    #[error("No contact is subscribed, so there is nobody to write to.")]
    NoSubscribers,
    #[error("A subject can have at most {} characters.", MAX_SUBJECT_CHARS)]
    SubjectTooLong,
    #[error("An email can be at most {} KiB.", MAX_MAIL_BYTES >> 10)]
    BodyTooLarge,
    #[error("`key` can be at most {max_bytes} bytes.")]
    KeyTooLong { max_bytes: usize },
    #[error("An email can have at most {} recipients. Broadcast to more.", MAX_RECIPIENTS)]
    TooManyRecipients,
    #[error("An app can have at most {} contacts.", MAX_CONTACTS)]
    TooManyContacts,
    #[error(
        "An app, or all of one member's, can send {} emails in 24 hours. Try again later.",
        MAX_MAILS_A_DAY
    )]
    DailyLimitReached,
    /// Made by [`carrier_failed`].
    #[error("{0}")]
    CarrierFailed(ApiError),
}

impl Failure for EmailError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotSetUp | Self::NoSuchMail => ErrorCode::NotFound,
            Self::InvalidAddress { .. }
            | Self::InvalidSubject
            | Self::EmptyBody
            | Self::NoRecipient
            | Self::BroadcastHasRecipients
            | Self::NoSubscribers => ErrorCode::BadRequest,
            Self::SubjectTooLong
            | Self::BodyTooLarge
            | Self::KeyTooLong { .. }
            | Self::TooManyRecipients
            | Self::TooManyContacts
            | Self::DailyLimitReached => ErrorCode::TooLarge,
            Self::CarrierFailed(_) => ErrorCode::MailFailed,
        }
    }
}

/// For `map_err`, on a carrier's sentences.
pub fn carrier_failed(sentences: String) -> EmailError {
    // An `ApiError` drops system error numbers, which would otherwise be stored as the audience's `mirror_error`.
    EmailError::CarrierFailed(ApiError::new(ErrorCode::MailFailed, sentences))
}

/// Why the owner's settings for a carrier were not accepted.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("The server is a name such as smtp.example.com, without a scheme or a port.")]
    InvalidHost,
    #[error("Give both a user name and a password, or neither.")]
    IncompleteLogin,
    #[error("The password would cross the network unencrypted. Choose TLS or STARTTLS.")]
    PasswordUnencrypted,
    #[error("Resend needs an API key. Make one at https://resend.com/api-keys, and paste it.")]
    NoApiKey,
    #[error("{0}")]
    SignInFailed(String),
}

impl Failure for SettingsError {
    fn code(&self) -> ErrorCode {
        ErrorCode::BadRequest
    }
}
