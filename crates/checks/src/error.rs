//! The requests that this crate refuses, with their API codes and wording.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ChecksError {
    #[error("The agent's browser is not open. It opens in a turn.")]
    BrowserClosed,
    #[error("Give either `steps` or `journey`.")]
    StepsOrJourney,
    #[error("{0}")]
    InvalidSteps(String),
    #[error("{file} can't be played. {problem}")]
    InvalidJourney { file: String, problem: String },
    #[error("The app has no journey {0}.")]
    NoSuchJourney(String),
    #[error("The app has no journeys yet.")]
    NoJourneys,
    #[error("This app's history is being searched already. Wait for that, or cancel it.")]
    BisectUnderWay,
    #[error("This app's history has not been searched.")]
    NoBisect,
    #[error("The steps could not be tried. {0}")]
    CannotReplay(String),
    #[error("That version can't be tried, because it does not start. {0}")]
    DoesNotStart(String),
    #[error("That version was deleted or redacted while it was being tried.")]
    VersionGone,
    #[error("The server is shutting down.")]
    ServerStopped,
}

impl Failure for ChecksError {
    fn code(&self) -> ErrorCode {
        use ChecksError::*;
        match self {
            BrowserClosed | NoSuchJourney(_) | NoJourneys | NoBisect => ErrorCode::NotFound,
            StepsOrJourney | InvalidSteps(_) | InvalidJourney { .. } => ErrorCode::BadRequest,
            BisectUnderWay | CannotReplay(_) | DoesNotStart(_) | VersionGone => ErrorCode::Conflict,
            ServerStopped => ErrorCode::ShuttingDown,
        }
    }
}
