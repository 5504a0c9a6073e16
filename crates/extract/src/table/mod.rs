//! `takeback extract-table` reads the rows of a CSV file or a workbook, for a table whose columns it is told.
//!
//! Standard input is a [`Wanted`] as one line of JSON, and then the file. It prints a `Result` of a [`Sheet`] or a
//! [`Fault`] as JSON.

mod csv_file;
pub mod csv_text;
mod header;
mod rows;
mod types;
mod workbook_file;

use std::{
    io::{self, BufRead, Read, Write},
    panic,
    process::ExitCode,
};

pub use self::{
    rows::{NULL_ROW, is_null_row_marker},
    types::{Cell, Fault, Row, Sheet, Wanted},
};

/// How a zip and an older Office file begin.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

pub fn main() -> ExitCode {
    let run = || {
        let (mut input, mut line, mut content) = (io::stdin().lock(), String::new(), Vec::new());
        input.read_line(&mut line)?;
        input.read_to_end(&mut content)?;
        let sheet = read(&content, &serde_json::from_str(&line)?);
        io::stdout().write_all(&serde_json::to_vec(&sheet)?)?;
        io::stdout().flush()
    };
    run().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// The content, and not the file's name, chooses the reader.
pub fn read(content: &[u8], wanted: &Wanted) -> Result<Sheet, Fault> {
    if WORKBOOK_SIGNATURES.iter().any(|signature| content.starts_with(signature)) {
        // The parser panics on some malformed files.
        panic::catch_unwind(|| workbook_file::read(content, wanted)).unwrap_or(Err(Fault::Damaged))
    } else {
        csv_file::read(content, wanted)
    }
}
