//! What the server and `takeback extract-table` say to each other.

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    /// The names of the table's columns.
    pub columns: Vec<String>,
    /// The sheet of a workbook. By default it is the one that names the most columns.
    pub sheet: Option<String>,
    /// Leaves out the file's columns that the table lacks, instead of refusing the file.
    pub skip_unknown: bool,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    /// For each cell of a row, the index of its column in [`Wanted::columns`].
    pub columns: Vec<usize>,
    pub rows: Vec<Row>,
    /// Semicolons separate the values, as they do in countries where 1.234 is over a thousand.
    pub has_semicolons: bool,
    /// What the maker should know about how the file was read.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The number that a spreadsheet shows beside it.
    pub number: usize,
    /// A blank cell is `None`.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    /// A workbook's dates come as ISO text, and its booleans as `true` and `false`.
    Text(String),
    /// A workbook's number, with a decimal point and no separators.
    Number(String),
    /// Such as `#DIV/0!`.
    Error(String),
    /// A formula whose result was not saved.
    Uncalculated,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    Empty,
    NotText,
    Damaged,
    Encrypted,
    TooLarge,
    NoSuchSheet { sheets: Vec<String> },
    SeveralSheets { sheets: Vec<String> },
    NoHeader,
    UnknownColumn { name: String },
    RepeatedColumn { name: String },
    UnnamedValue { row: usize, value: String },
    ShortRow { row: usize, values: usize, columns: usize },
    OpenQuote { row: usize },
}

impl Cell {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Number(text) | Self::Error(text) => text,
            Self::Uncalculated => "",
        }
    }
}
