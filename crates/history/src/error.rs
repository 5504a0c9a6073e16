use std::{io, path::Path};

use takeback_proto::{ApiError, ErrorCode, RelPath, Sha, limits::MAX_FILES};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{doing}: {source}")]
    Io { doing: String, source: io::Error },
    #[error("object {0} is missing from the app's history")]
    Missing(Sha),
    #[error("object {sha} in the app's history is corrupt: {reason}")]
    Corrupt { sha: Sha, reason: String },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error(
        "a version holds at most {MAX_FILES} files, and this one would have {count}, the new ones mostly in \
         {folder}. Delete them, or name them in .gitignore"
    )]
    TooManyFiles { count: usize, folder: String },
    #[error("later versions changed the same parts of {} file(s)", .0.len())]
    Conflict(Vec<RelPath>),
    /// Pushed or imported commits break a rule or a limit, or the [`Blobs`](crate::Blobs) did not take a pack.
    #[error(transparent)]
    Refused(ApiError),
    /// Reading through the [`Disk`](crate::Disk) failed.
    #[error("reading the app's files: {0}")]
    Disk(io::Error),
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        match self {
            Self::Io { source, .. } => {
                matches!(source.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
            }
            Self::Git { message, .. } => message.contains("No space left"),
            _ => false,
        }
    }

    pub(crate) fn refused(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::Refused(ApiError::new(code, message))
    }

    pub(crate) fn corrupt(sha: Sha, reason: impl ToString) -> Self {
        Self::Corrupt { sha, reason: reason.to_string() }
    }
}

pub(crate) trait IoContext<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { doing: format!("{verb} {}", path.display()), source })
    }
}
