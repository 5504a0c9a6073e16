//! What can go wrong with the record and the data folder, with the API code and the words for each failure.

use std::{io, path::PathBuf};

use takeback_error::{Error, Failure, logged, refer_to_log};
use takeback_proto::{ApiError, ErrorCode};
use tokio_postgres::error::{DbError, Severity, SqlState};

/// SQLite failed, or the record cannot be migrated.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the database: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the database: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("This data folder or store was written by a newer Takeback. Upgrade Takeback.")]
    FromNewerRelease,
}

impl Failure for RecordError {
    fn code(&self) -> ErrorCode {
        // SQLite reports `SHMSIZE` when the index of its write-ahead log cannot grow.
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

#[derive(Debug, thiserror::Error)]
pub enum PostgresError {
    #[error("PostgreSQL is not available: {cause}")]
    Unavailable { cause: String },
    /// The connection failed during a commit, which may have been made.
    #[error("PostgreSQL did not confirm a commit: {cause}")]
    Unconfirmed { cause: String },
    #[error("PostgreSQL: {}", with_causes(.0))]
    Statement(tokio_postgres::Error),
    #[error(
        "The database's encoding is {encoding}. Make one with `createdb --encoding UTF8 --template template0`."
    )]
    NotUtf8 { encoding: String },
}

impl PostgresError {
    pub(crate) fn timed_out() -> Self {
        Self::Unavailable { cause: "it did not answer in time".into() }
    }

    pub(crate) fn cannot_connect(error: tokio_postgres::Error) -> Self {
        Self::Unavailable { cause: with_causes(&error) }
    }

    pub fn sql_state(&self) -> Option<&str> {
        if let Self::Statement(error) = self { error.code().map(SqlState::code) } else { None }
    }
}

impl From<tokio_postgres::Error> for PostgresError {
    fn from(error: tokio_postgres::Error) -> Self {
        // After a failover, the same address may lead to a standby, which refuses writes.
        let ends_session = |error: &DbError| {
            error.parsed_severity() != Some(Severity::Error)
                || *error.code() == SqlState::READ_ONLY_SQL_TRANSACTION
        };
        let is_io = std::error::Error::source(&error).is_some_and(|cause| cause.is::<io::Error>());
        match error.is_closed() || is_io || error.as_db_error().is_some_and(ends_session) {
            true => Self::cannot_connect(error),
            false => Self::Statement(error),
        }
    }
}

impl Failure for PostgresError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::Unavailable { .. } | Self::Unconfirmed { .. } => ErrorCode::StoreUnavailable,
            _ if self.sql_state() == Some(SqlState::DISK_FULL.code()) => ErrorCode::DiskFull,
            _ => ErrorCode::Internal,
        }
    }

    fn for_user(&self) -> ApiError {
        let message = match self {
            Self::Unavailable { .. } => {
                "The server's database is not answering. Nothing was changed: try again."
            }
            Self::Unconfirmed { .. } => {
                "The server's database stopped answering. The change was made whole or not at all: look before \
                 you try again."
            }
            _ => return refer_to_log(self),
        };
        logged(self.code(), message, self)
    }

    fn is_refusal(&self) -> bool {
        false
    }
}

/// The client's own words are as short as "db error".
pub(crate) fn with_causes(error: &tokio_postgres::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// The data folder cannot be used. The words tell the server's owner what to do, and users never see them.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DataDirError {
    #[error(
        "The data folder {} cannot be written: {cause}. Fix its owner and permissions, or choose another with \
         --data-dir.",
        .root.display()
    )]
    Unwritable { root: PathBuf, cause: io::Error },
    #[error(
        "Another Takeback server is already using the data folder {}. Stop it first, or choose another folder with \
         --data-dir.",
        .root.display()
    )]
    InUse { root: PathBuf },
    #[error("{} is not a Takeback data folder. Name one with --data-dir.", .root.display())]
    NotADataDir { root: PathBuf },
    #[error(
        "The data folder {} has format {found:.20}, and this Takeback reads format {supported}. Upgrade Takeback.",
        .root.display()
    )]
    UnknownFormat { root: PathBuf, found: String, supported: u32 },
    #[error(
        "{} is missing or empty, but {} holds {count} app(s). {} To start afresh, choose another folder with \
         --data-dir.",
        .record.display(), .apps.display(), PUT_THE_RECORD_BACK
    )]
    RecordMissing { record: PathBuf, apps: PathBuf, count: usize },
    #[error(
        "{} is an older copy or another server's: it does not know {count} of the apps here, such as {}. {} To give \
         up those apps, move their folders elsewhere.",
        .record.display(), .example.display(), PUT_THE_RECORD_BACK
    )]
    RecordLacksApps { record: PathBuf, count: usize, example: PathBuf },
    #[error(
        "{} is older than the apps beside it. {} To give up all that is newer than this copy, delete {}.",
        .record.display(), PUT_THE_RECORD_BACK, .stamp.display()
    )]
    RecordIsOlder { record: PathBuf, stamp: PathBuf },
    #[error(
        "The stored secrets were encrypted with another key. Set TAKEBACK_SECRET_KEY to it, or put it \
         back in {}. If it is lost, delete {}, start again, and enter each key and secret anew.",
        .key_file.display(), .proof_file.display()
    )]
    WrongKey { key_file: PathBuf, proof_file: PathBuf },
}

const PUT_THE_RECORD_BACK: &str =
    "Nothing was changed. Put the right file back, or restore a backup into another folder.";

impl Failure for DataDirError {
    fn code(&self) -> ErrorCode {
        ErrorCode::Internal
    }

    fn for_user(&self) -> ApiError {
        refer_to_log(self)
    }

    fn is_refusal(&self) -> bool {
        false
    }
}

/// Failures whose words name nothing on the host, so anybody may read them.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("The secret key needs at least {min_chars} random characters. `openssl rand -hex 32` makes one.")]
    KeyTooShort { min_chars: usize },
    #[error("Another program is reading the database, so its log may still hold the text. Redact again.")]
    LogInUse,
}

impl Failure for Refusal {
    fn code(&self) -> ErrorCode {
        match self {
            Self::KeyTooShort { .. } => ErrorCode::BadRequest,
            Self::LogInUse => ErrorCode::Internal,
        }
    }
}

/// For `map_err`.
pub(crate) fn sqlite(error: rusqlite::Error) -> Error {
    RecordError::Sqlite(error).into()
}
