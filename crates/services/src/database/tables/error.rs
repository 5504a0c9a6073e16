//! Why the table editor refused or failed, with the API code and the words for each failure.

use std::fmt;

use takeback_error::Failure;
use takeback_extract::table::Fault;
use takeback_proto::{
    ErrorCode,
    limits::{MAX_PAGE_ROWS, MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS, MAX_TABLE_FILE_ROWS},
    text::{count, shorten},
};

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("The database has no table “{0}”. It may have been renamed or dropped.")]
    NoSuchTable(String),
    #[error("The table has no column “{0}”. It may have been renamed or dropped.")]
    NoSuchColumn(String),
    #[error("PostgreSQL's description of the table could not be read: {0}.")]
    BadCatalog(serde_json::Error),
    #[error("`{parameter}` is not the JSON that this route takes: {cause}.")]
    BadJson { parameter: &'static str, cause: serde_json::Error },
    #[error("That key does not fit the table. Read its rows again.")]
    BadKey,
    #[error("At most {MAX_PAGE_ROWS} rows can be read or deleted at once.")]
    TooManyRows,
    #[error("The request names nothing to change.")]
    NothingToChange,
    #[error("Someone else, or the app, has changed this row since you read it. Nothing was changed.")]
    RowChanged,
    #[error("This row is no longer there. Someone else, or the app, has deleted or changed it.")]
    RowGone,
    #[error("{} been changed or deleted by someone else, or by the app. Nothing was deleted.", rows_have(*.0))]
    RowsChanged(u64),
    #[error("This could not be put back, so nothing was changed. {0}")]
    NoSnapshot(String),
    #[error("{place}{cause}")]
    BadValue { place: Place, cause: ValueError },

    #[error("Send the file itself as the body, not a form. With curl, use --data-binary.")]
    Form,
    #[error("The upload broke off, and nothing was imported.")]
    UploadBroke,
    #[error("A file can hold at most {}. Split it, and import each part.", file_limits())]
    FileTooLarge,
    #[error(
        "Reading the file took too much time or memory. It may be damaged. If it is very long, split it."
    )]
    TooComplex,
    #[error("{}", describe(fault, columns))]
    Unreadable { fault: Fault, columns: Vec<String> },
    #[error("The file names the columns, but has no rows below them.")]
    NoRows,
    #[error("The table has no primary key, so rows can only be added to it, and not updated from a file.")]
    NoKey,
    #[error("To update rows, the file needs the column “{0}”, which tells them apart.")]
    KeyNotInFile(String),

    #[error("An export can hold at most {}. Filter the rows, or download a snapshot.", file_limits())]
    ExportTooLarge,
    #[error("The workbook could not be written: {0}")]
    Workbook(#[from] rust_xlsxwriter::XlsxError),
}

/// What is wrong with a value or a row.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ValueError {
    #[error("It needs a value.")]
    Missing,
    #[error("The database fills it in, so it can't be set.")]
    ReadOnly,
    #[error("It holds a NUL character, which PostgreSQL can't store.")]
    Nul,
    #[error(
        "“{0}” could have its day or its month first. Write it as year-month-day, or choose the order in the \
         import's options."
    )]
    AmbiguousDate(String),
    #[error("“{0}” does not show its century. Write the year with four digits.")]
    ShortYear(String),
    #[error("“{0}” is a number, not a date. In a spreadsheet, format the column as dates.")]
    SerialDate(String),
    #[error(
        "“{0}” could have decimals or thousands. Write it with no separator for thousands, or choose the \
         decimal mark in the import's options."
    )]
    AmbiguousNumber(String),
    #[error(
        "Excel keeps only 15 digits, so it may have rounded {0}. Format the column as text, and enter it again."
    )]
    Rounded(String),
    #[error("The cell shows the error {0}.")]
    CellError(String),
    #[error("Its formula has no saved result. Open the file in a spreadsheet, and save it again.")]
    Uncalculated,
    #[error("Row {0} has the same key.")]
    RepeatedKey(usize),
    #[error("The text is longer than the 32,767 characters of a cell in Excel. Export it as CSV.")]
    TooLongForExcel,
    #[error("Another row has the same value. {0}")]
    Duplicate(String),
    #[error("That would break a link between rows. {0}")]
    BrokenLink(String),
    #[error("The table is locked by a transaction that is still open. Try again in a moment.")]
    Locked,
    /// PostgreSQL's own message, with its detail and hint.
    #[error("{0}")]
    Rejected(String),
}

/// The row and the columns at fault, as far as they are known.
#[derive(Debug, Default)]
pub struct Place {
    pub row: Option<usize>,
    pub columns: Vec<String>,
}

impl ValueError {
    pub fn at(self, row: Option<usize>, column: &str) -> TableError {
        TableError::BadValue { place: Place { row, columns: vec![column.into()] }, cause: self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.columns.len() > 1 { "s" } else { "" };
        match (self.row, quoted(&self.columns)) {
            (None, names) if names.is_empty() => Ok(()),
            (Some(row), names) if names.is_empty() => write!(f, "Row {row}: "),
            (None, names) => write!(f, "Column{plural} {names}: "),
            (Some(row), names) => write!(f, "Row {row}, column{plural} {names}: "),
        }
    }
}

impl Failure for TableError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoSuchTable(_) => ErrorCode::NotFound,
            Self::BadCatalog(_) => ErrorCode::DatabaseFailed,
            Self::RowChanged | Self::RowGone | Self::RowsChanged(_) => ErrorCode::RowChanged,
            Self::NoSnapshot(_) => ErrorCode::Conflict,
            Self::TooManyRows
            | Self::FileTooLarge
            | Self::ExportTooLarge
            | Self::Unreadable { fault: Fault::TooLarge, .. } => ErrorCode::TooLarge,
            _ => ErrorCode::BadRequest,
        }
    }
}

fn describe(fault: &Fault, columns: &[String]) -> String {
    match fault {
        Fault::Empty => "The file is empty.".into(),
        Fault::NotText => {
            "The file is neither CSV nor Excel, or is UTF-16 with no byte order mark. Save it as \
                           CSV UTF-8 or as .xlsx."
                .into()
        }
        Fault::Damaged => "The file is damaged, or is no workbook. Save it again as .xlsx or CSV.".into(),
        Fault::Encrypted => "The workbook is encrypted with a password. Save a copy without one.".into(),
        Fault::TooLarge => TableError::FileTooLarge.to_string(),
        Fault::NoSuchSheet { sheets } => {
            format!("The workbook has no such sheet. It has {}.", quoted(sheets))
        }
        Fault::SeveralSheets { sheets } => {
            format!("The sheets {} all fit the table. Name one in the import's options.", quoted(sheets))
        }
        Fault::NoHeader => {
            format!("The file's first row must name columns of the table, which has {}.", quoted(columns))
        }
        Fault::UnknownColumn { name } => format!(
            "The table has no column “{}”. It has {}. Rename that column in the file, or choose to leave out \
             such columns.",
            shorten(name, 100),
            quoted(columns)
        ),
        Fault::RepeatedColumn { name } => format!("The file has the column “{}” twice.", shorten(name, 100)),
        Fault::UnnamedValue { row, value } => format!(
            "Row {row}: “{}” is in a column with no name. In CSV, a value that holds a comma needs quotes.",
            shorten(value, 50)
        ),
        Fault::ShortRow { row, values, columns } => format!(
            "Row {row}: It has {}, but there are {columns} columns. The file may be cut short.",
            count(*values as u64, "value")
        ),
        Fault::OpenQuote { row } => {
            format!("Row {row}: A value begins with a quote, but does not end with one.")
        }
    }
}

fn quoted(names: &[String]) -> String {
    shorten(&names.iter().map(|name| format!("“{name}”")).collect::<Vec<_>>().join(", "), 500)
}

fn rows_have(number: u64) -> String {
    if number == 1 { "A row has".into() } else { format!("{number} rows have") }
}

fn file_limits() -> String {
    format!(
        "{} MiB, {} thousand rows and {} million cells",
        MAX_TABLE_FILE_BYTES >> 20,
        MAX_TABLE_FILE_ROWS / 1_000,
        MAX_TABLE_FILE_CELLS / 1_000_000
    )
}
