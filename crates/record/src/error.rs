//! What can go wrong with the record.

use takeback_error::{Error, Failure, refer_to_log};
use takeback_proto::{ApiError, ErrorCode};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the database: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the database: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("This data folder was written by a newer Takeback. Upgrade Takeback.")]
    FromNewerRelease,
}

impl Failure for RecordError {
    fn code(&self) -> ErrorCode {
        // The second is what SQLite says when the index of its log cannot grow.
        let is_disk_full = |error: &rusqlite::ffi::Error| {
            error.code == rusqlite::ErrorCode::DiskFull
                || error.extended_code == rusqlite::ffi::SQLITE_IOERR_SHMSIZE
        };
        match self {
            Self::Sqlite(error)
            | Self::Migration(rusqlite_migration::Error::RusqliteError { err: error, .. })
                if error.sqlite_error().is_some_and(is_disk_full) =>
            {
                ErrorCode::DiskFull
            }
            _ => ErrorCode::Internal,
        }
    }

    fn for_user(&self) -> ApiError {
        refer_to_log(self)
    }

    fn is_refusal(&self) -> bool {
        false
    }
}

/// For `map_err`.
pub(crate) fn sqlite(error: rusqlite::Error) -> Error {
    RecordError::Sqlite(error).into()
}
