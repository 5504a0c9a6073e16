//! What can go wrong between servers, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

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
