//! Why SQL from the SQL box was not run or failed, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error("The SQL is empty, or holds a NUL character.")]
    NotSql,
    #[error("COPY … FROM STDIN can't be run here. Use INSERT, or psql in the terminal.")]
    CopyIn,
    #[error("Run COPY … TO STDOUT by itself. Nothing was run.")]
    CopyOutNotAlone,
    #[error("This SQL may change data, so it was not run.")]
    MayWrite,
    #[error("{} {no_snapshot}", SqlError::MayWrite)]
    MayWriteWithoutSnapshot { no_snapshot: String },
    /// PostgreSQL's own message, with its detail and hint.
    #[error("{message}")]
    Rejected { message: String },
    #[error(
        "{message}\nAnything that was committed before the error stays. The data from before is under Snapshots."
    )]
    RejectedAfterWriting { message: String },
}

impl Failure for SqlError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::MayWrite | Self::MayWriteWithoutSnapshot { .. } => ErrorCode::Conflict,
            Self::NotSql
            | Self::CopyIn
            | Self::CopyOutNotAlone
            | Self::Rejected { .. }
            | Self::RejectedAfterWriting { .. } => ErrorCode::BadRequest,
        }
    }
}
