//! What can go wrong in a workspace, with the API code and the words for each failure.

use std::{fmt, time::Duration};

use takeback_error::{Error, Failure};
use takeback_proto::{ApiError, ErrorCode, text::shorten};

use crate::data::stores::SandboxStore;

/// A data store could not be saved or restored.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DataError {
    /// Its words end the sentence that [`no_snapshot`] begins.
    #[error("it holds more than {} MiB, which --data-limit can raise.", .limit_bytes >> 20)]
    OverLimit { limit_bytes: u64 },
    /// A restore would overwrite data that no snapshot holds.
    #[error("{reason}")]
    Unsaved { reason: String },
    #[error("Nothing was changed, because {} could not be restored. {cause}", .store.name())]
    NotRestored { store: SandboxStore, cause: ApiError },
}

impl Failure for DataError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::OverLimit { .. } => ErrorCode::TooLarge,
            Self::Unsaved { .. } => ErrorCode::DatabaseFailed,
            Self::NotRestored { .. } => ErrorCode::DataNotRestored,
        }
    }
}

/// The app's database failed, and not the server or the sandbox.
#[derive(Debug)]
pub(crate) enum DatabaseError {
    Postgres(tokio_postgres::Error),
    NotInstalled,
    DoesNotStart { last_log_line: String },
    Unreachable(takeback_sandbox::Error),
    TimedOut { after: Duration },
    BadTransactionList,
    BadRefusalList,
    CannotSync { stderr: String },
    DumpTimedOut { after: Duration },
    DumpFailed { cause: String },
    LoadTimedOut { after: Duration },
    DumpEndsInStatement,
    UnknownDumpPart,
    StatementNotUtf8,
    TooManyDefinitions { max_bytes: usize },
    RequiredStatementRefused { refusal: String },
}

impl DatabaseError {
    fn sentence(&self) -> String {
        match self {
            Self::Postgres(error) => {
                let cause = error.as_db_error().map_or(error.to_string(), |error| error.message().into());
                format!("PostgreSQL said: {cause}.")
            }
            Self::NotInstalled => "PostgreSQL is not installed on the server. `./run` installs it.".into(),
            Self::DoesNotStart { last_log_line } => format!("PostgreSQL does not start: {last_log_line}"),
            Self::Unreachable(error) => format!("PostgreSQL does not answer: {error}"),
            Self::TimedOut { after } => {
                format!("PostgreSQL did not answer within {} seconds.", after.as_secs())
            }
            Self::BadTransactionList => "PostgreSQL's list of transactions makes no sense.".into(),
            Self::BadRefusalList => "PostgreSQL's list of refused rows makes no sense.".into(),
            Self::CannotSync { stderr } => format!("PostgreSQL cannot be set to sync: {stderr}"),
            Self::DumpTimedOut { after } => {
                format!("pg_dump did not finish within {} minutes.", after.as_secs() / 60)
            }
            Self::DumpFailed { cause } => format!("pg_dump said: {cause}."),
            Self::LoadTimedOut { after } => {
                format!("The load did not finish within {} minutes.", after.as_secs() / 60)
            }
            Self::DumpEndsInStatement => "The dump breaks off in the middle of a statement.".into(),
            Self::UnknownDumpPart => "The dump has a part that this Takeback doesn't know.".into(),
            Self::StatementNotUtf8 => "The dump has a statement that is not UTF-8.".into(),
            Self::TooManyDefinitions { max_bytes } => {
                format!("The dump has more than {} MiB of definitions.", max_bytes >> 20)
            }
            Self::RequiredStatementRefused { refusal } => refusal.clone(),
        }
    }
}

impl fmt::Display for DatabaseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Notices quote this text, so it has the same words as a reply.
        f.write_str(&self.for_user().message)
    }
}

impl std::error::Error for DatabaseError {}

impl Failure for DatabaseError {
    fn code(&self) -> ErrorCode {
        ErrorCode::DatabaseFailed
    }

    fn for_user(&self) -> ApiError {
        // The sandbox writes part of the sentence, so it can have any length.
        ApiError::new(self.code(), shorten(&self.sentence(), 1_000))
    }
}

/// For `map_err`.
pub fn postgres(error: tokio_postgres::Error) -> Error {
    DatabaseError::Postgres(error).into()
}

/// Tells the maker why a data store has no snapshot.
pub fn no_snapshot(store: SandboxStore, cause: &Error) -> String {
    format!("No snapshot can be taken of {}: {cause}", store.name())
}

/// Tells the maker that PostgreSQL refused one statement of a dump.
pub(crate) fn describe_refusal(sql: &str, error: &Error) -> String {
    // A role's statement may end in the hash of its password.
    let sql = sql.split_once(" PASSWORD '").map_or(sql, |(before, _)| before);
    let words: Vec<_> = sql.trim_end_matches(';').split_whitespace().collect();
    format!("“{}” failed. {error}", shorten(&words.join(" "), 200))
}

// The next four go by the code, because the object store, the guest and the owner report such failures too.

pub(crate) fn is_database_failure(error: &Error) -> bool {
    error.code() == ErrorCode::DatabaseFailed
}

pub(crate) fn is_too_large(error: &Error) -> bool {
    error.code() == ErrorCode::TooLarge
}

/// Whether a capture failed because of the data store itself, and not because the server is in trouble.
pub(crate) fn cannot_be_saved(error: &Error) -> bool {
    is_database_failure(error) || is_too_large(error)
}

/// Whether a snapshot is damaged, or PostgreSQL refuses it.
pub(crate) fn cannot_be_loaded(error: &Error) -> bool {
    is_database_failure(error) || error.code() == ErrorCode::Damaged
}
