//! Why a dump cannot be read, or two cannot be compared.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum RowsError {
    #[error("The dump breaks off in the middle of a table.")]
    DumpEndsInTable,
    #[error("A statement or a row is longer than {} MiB.", .max_bytes >> 20)]
    TooLong { max_bytes: usize },
    #[error("The dump has a row that is not UTF-8.")]
    NotUtf8,
    #[error(
        "A merge can carry {max_rows} changed rows and {} MiB, and more has changed since the turn.",
        .max_bytes >> 20
    )]
    TooManyChanges { max_rows: usize, max_bytes: usize },
}

impl Failure for RowsError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::TooManyChanges { .. } => ErrorCode::TooLarge,
            _ => ErrorCode::DatabaseFailed,
        }
    }
}
