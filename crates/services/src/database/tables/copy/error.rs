//! Why tables could not be copied, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{
    ErrorCode,
    limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS, MAX_TABLE_FILE_ROWS},
};

const PUBLISH_FIRST: &str =
    "Publish the current version first. If you have, ask the agent to make them match.";

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error("The published app has no database. If the preview has one, publish the current version first.")]
    NotPublished,
    #[error("Choose at least one table.")]
    NoTables,
    #[error("“{0}” is chosen twice.")]
    Repeated(String),
    #[error("“{0}” is never copied. The preview and the published app each keep their own.")]
    NeverCopied(String),
    #[error("The published app has no table “{0}”. {PUBLISH_FIRST}")]
    TableMissing(String),
    #[error("The published app's “{table}” has no column “{column}”. {PUBLISH_FIRST}")]
    ColumnMissing { table: String, column: String },
    #[error(
        "The published app's “{table}” has a column “{column}”, which the preview's lacks. {PUBLISH_FIRST}"
    )]
    ColumnExtra { table: String, column: String },
    #[error("The column “{column}” of “{table}” is of another kind in the published app. {PUBLISH_FIRST}")]
    ColumnDiffers { table: String, column: String },
    #[error("The published app tells the rows of “{0}” apart by other columns. {PUBLISH_FIRST}")]
    KeyDiffers(String),
    #[error(
        "“{0}” is too large to copy: the limits are {mib} MiB, {thousands} thousand rows and {millions} million \
         cells. Export it in parts, and import those under Live data.",
        mib = MAX_TABLE_FILE_BYTES >> 20,
        thousands = MAX_TABLE_FILE_ROWS / 1_000,
        millions = MAX_TABLE_FILE_CELLS / 1_000_000
    )]
    TooLarge(String),
    #[error(
        "Nothing was copied, because rows of “{0}” have changed since they were compared. Look at them again."
    )]
    RowsChanged(String),
    #[error(
        "Nothing was copied, because a row of “{table}” belongs to a row that the published app lacks. Copy that \
         row's table too. {detail}"
    )]
    BrokenLink { table: String, detail: String },
    #[error("Nothing was copied, because the published app refused a row of “{table}”. {cause}")]
    Refused { table: String, cause: String },
}

impl Failure for CopyError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotPublished => ErrorCode::NotFound,
            Self::TooLarge(_) => ErrorCode::TooLarge,
            Self::RowsChanged(_) => ErrorCode::RowChanged,
            _ => ErrorCode::BadRequest,
        }
    }
}
