//! `takeback extract NAME` runs in a scratch sandbox, so that the server never parses an attached file.
//!
//! It reads the file from standard input, and prints an [`Extracted`] as JSON. [`table`] does the same for a file
//! whose rows are imported into a table.

mod office;
mod pdf;
mod plain;
pub mod table;
mod workbook;

use std::{
    env,
    io::{self, Read, Write},
    panic,
    path::Path,
    process::ExitCode,
};

use serde::{Deserialize, Serialize};
use takeback_proto::limits::MAX_ATTACHMENT_BYTES;

/// The extensions of the documents that can be read. The content, and not the name, chooses the reader.
const DOCUMENTS: [&str; 9] = ["doc", "docx", "ods", "pdf", "pptx", "xls", "xlsb", "xlsm", "xlsx"];

const DAMAGED: &str = "It is damaged or cut short, so its text cannot be read. Save or download it again.";
const ENCRYPTED: &str =
    "It is encrypted with a password, so its text cannot be read. Attach a copy without one.";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extracted {
    /// The text, with `\n` line endings.
    pub text: Option<String>,
    /// For the maker and the agent: why there is no text, or what may be wrong with it.
    pub warning: Option<String>,
}

impl Extracted {
    pub fn unreadable(why: impl Into<String>) -> Self {
        Self { text: None, warning: Some(why.into()) }
    }

    fn whole(text: String) -> Self {
        Self { text: Some(text), warning: None }
    }
}

pub fn main() -> ExitCode {
    let run = || {
        let mut content = Vec::new();
        io::stdin().read_to_end(&mut content)?;
        let extracted = extract(&env::args().nth(2).unwrap_or_default(), &content);
        io::stdout().write_all(&serde_json::to_vec(&extracted)?)?;
        io::stdout().flush()
    };
    run().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub fn extract(name: &str, content: &[u8]) -> Extracted {
    // The parsers panic on some malformed files.
    let Extracted { text, warning } =
        panic::catch_unwind(|| read(name, content)).unwrap_or_else(|_| Extracted::unreadable(DAMAGED));
    let Some(text) = text else { return Extracted { text, warning } };
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Extracted::unreadable(
            "It has no text. If it holds scans or pictures, attach them as images.",
        );
    }
    if text.len() > MAX_ATTACHMENT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_ATTACHMENT_BYTES));
        let cut = format!("Only the first {} MiB of its text were read.", MAX_ATTACHMENT_BYTES >> 20);
        return Extracted { text: Some(text), warning: Some(cut) };
    }
    Extracted { text: Some(text), warning }
}

fn read(name: &str, content: &[u8]) -> Extracted {
    let extension = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_named_as_document = DOCUMENTS.contains(&extension.as_str());
    if content.is_empty() {
        return Extracted::unreadable("The file is empty. Save or download it again.");
    }
    // Readers accept a PDF with a few stray bytes before its header.
    let has_pdf_header = content.windows(5).take(1_024).any(|bytes| bytes == b"%PDF-");
    if content.starts_with(b"%PDF-") || has_pdf_header && extension == "pdf" {
        return pdf::read(content);
    }
    match office::read(content).or_else(|| plain::read(content).map(|it| warn_if(is_named_as_document, it))) {
        Some(extracted) => extracted,
        None if is_named_as_document => Extracted::unreadable(DAMAGED),
        None if ["csv", "tsv", "txt"].contains(&extension.as_str()) => Extracted::unreadable(
            "It holds NUL characters, so it is damaged, or is UTF-16 with no byte order mark. Save it as UTF-8.",
        ),
        None => Extracted::unreadable(
            "No text can be read from this kind of file. Text is read from PDF, Word, Excel, PowerPoint, CSV \
             and plain text files.",
        ),
    }
}

/// Banks export HTML as `.xls`, and a failed download can leave an error page as `.pdf`.
fn warn_if(is_misnamed: bool, plain: Extracted) -> Extracted {
    let misnamed =
        is_misnamed.then_some("It holds plain text, and is not the kind of file that its name says.");
    let warnings: Vec<_> = misnamed.into_iter().chain(plain.warning.as_deref()).collect();
    Extracted { warning: (!warnings.is_empty()).then(|| warnings.join(" ")), text: plain.text }
}
