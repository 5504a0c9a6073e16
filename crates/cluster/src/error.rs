//! What can go wrong between servers, with the API code and the words for each failure.

use takeback_error::{Error, Failure};
use takeback_proto::ErrorCode;
use takeback_store::LeaseUse;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClusterError {
    #[error(
        "The app's server stopped answering. A change was made whole or not at all: look before you try again."
    )]
    HolderLost,
    #[error("The app's server cannot be reached. Nothing was changed: try again.")]
    HolderUnreachable,
    #[error("One of the other servers did not answer. Try again.")]
    PeerSilent,
    #[error(
        "Two of the servers run releases that do not understand each other here. Try again after the upgrade."
    )]
    NotUnderstood,
    #[error("Every server is shutting down. Try again in a moment.")]
    NoServer,
}

impl Failure for ClusterError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoServer => ErrorCode::ShuttingDown,
            _ => ErrorCode::AppMoving,
        }
    }
}

/// Losing a lease ends the app's sandbox and its work, which makes requests fail in ways that mislead. This is the
/// error to give in place of one with `code`, if any.
pub fn cause_of(code: ErrorCode, lease: &LeaseUse) -> Option<Error> {
    let is_misleading = !matches!(code, ErrorCode::StoreUnavailable | ErrorCode::AppMoving);
    (is_misleading && lease.0.has_ended()).then(|| ClusterError::HolderLost.into())
}
