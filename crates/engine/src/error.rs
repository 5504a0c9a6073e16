use std::{io, path::PathBuf};

use takeback_history::Error as HistoryError;
use takeback_proto::{ApiError, ErrorCode};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met as it stands.
    #[error(transparent)]
    Refused(#[from] ApiError),
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error(transparent)]
    Sandbox(#[from] takeback_sandbox::Error),
    #[error("the sandbox's files: {0}")]
    Files(io::Error),
    #[error("the database: {0}")]
    Store(#[from] rusqlite::Error),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("a bug: {0}")]
    Panic(#[from] tokio::task::JoinError),
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        ApiError::new(code, message).into()
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { path: path.into(), source }
    }

    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Refused(error) | Self::History(HistoryError::Refused(error)) => error.code,
            _ if self.is_disk_full() => ErrorCode::DiskFull,
            Self::History(HistoryError::Missing(_) | HistoryError::Corrupt { .. }) => ErrorCode::Damaged,
            Self::History(HistoryError::TooManyFiles { .. }) => ErrorCode::TooLarge,
            Self::History(HistoryError::Conflict(_)) => ErrorCode::Conflict,
            Self::Files(error) if error.kind() == io::ErrorKind::FileTooLarge => ErrorCode::TooLarge,
            Self::Sandbox(_) | Self::Files(_) | Self::History(HistoryError::Disk(_)) => {
                ErrorCode::SandboxFailed
            }
            Self::History(_) | Self::Store(_) | Self::Io { .. } | Self::Panic(_) => ErrorCode::Internal,
        }
    }

    fn is_disk_full(&self) -> bool {
        match self {
            Self::History(error) => error.is_disk_full(),
            Self::Store(error) => error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull),
            Self::Files(source)
            | Self::Io { source, .. }
            | Self::Sandbox(takeback_sandbox::Error::Host { source, .. }) => {
                matches!(source.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
            }
            _ => false,
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let code = error.code();
        let message = match error {
            Error::Refused(error) | Error::History(HistoryError::Refused(error)) => return error,
            Error::History(HistoryError::Conflict(paths)) => {
                let files: Vec<_> = paths.iter().map(ToString::to_string).collect();
                let message = format!(
                    "Later versions changed the same parts of {}, so nothing was taken back. Go back to the \
                     version before it, or ask the agent to remove the change.",
                    files[..files.len().min(10)].join(", ")
                );
                return Self { code, message, files };
            }
            _ if code == ErrorCode::DiskFull => {
                "The server's disk is full. Nothing was lost: free some room and try again.".into()
            }
            _ if code == ErrorCode::Damaged => {
                format!("Nothing was changed, because {error}. Run `takeback fsck` to see what is damaged.")
            }
            Error::Sandbox(error) if code == ErrorCode::SandboxFailed => error.to_string(),
            Error::Files(error) if code == ErrorCode::TooLarge => format!("Nothing was saved: {error}."),
            _ if code == ErrorCode::TooLarge => format!("Nothing was saved: {error}."),
            _ => format!("Something went wrong with {error}. Try again; the server's log may say more."),
        };
        Self::new(code, message)
    }
}
