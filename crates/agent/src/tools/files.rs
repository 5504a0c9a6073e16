//! Reading and writing whole files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::{Encoding, UTF_8};
use image::ImageFormat;
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_proto::StepEdit;

use super::{Output, Toolbox};
use crate::content::{Content, clip, headline};

const MAX_FILE_BYTES: u64 = 10 << 20;
const MAX_LINES: usize = 2_000;
const MAX_LINE_CHARS: usize = 5_000;
/// Room in a page for the line that says how to read on.
const FOOTER_BYTES: usize = 150;
/// What the client is shown of each side of a change.
const MAX_DIFF_BYTES: usize = 200_000;
pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

/// Read a text file, or look at a PNG, JPEG, GIF or WebP image. A long file comes in parts.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// Relative to the app's folder, or absolute.
    path: String,
    /// The first line to read, counted from 1. Leave out to start at the top.
    offset: Option<usize>,
    /// How many lines to read. Leave out to read all.
    limit: Option<usize>,
}

impl Read {
    pub fn run(self, tools: &Toolbox, page_bytes: usize) -> Result<Output, String> {
        let path = tools.resolve(&self.path);
        let bytes = read_regular(&path).map_err(|error| unreadable(&self.path, &error))?;
        let output = match image_type(&bytes) {
            Some(media_type) => {
                let mut output = Output::text(format!("The image {}:", self.path));
                output.content.push(Content::Image {
                    media_type: media_type.into(),
                    base64: BASE64_STANDARD.encode(&bytes),
                });
                Ok(output)
            }
            None => match decode(&bytes) {
                Some(text) => Ok(Output::text(self.excerpt(&text, page_bytes)?)),
                None => Err(format!(
                    "{} is a binary file of {} bytes. Inspect it with shell.",
                    self.path,
                    bytes.len()
                )),
            },
        };
        // Record even a file that can't be shown. Otherwise, once it was stale, the model could never write
        // to it.
        tools.known_files.note(&path, &bytes);
        output
    }

    fn excerpt(&self, text: &str, page_bytes: usize) -> Result<String, String> {
        let total = text.lines().count();
        let first = self.offset.unwrap_or(1).max(1);
        if total == 0 {
            return Ok("[The file is empty.]".into());
        } else if first > total {
            return Err(format!("{} has only {total} lines.", self.path));
        }
        let limit = self.limit.filter(|&limit| limit > 0).unwrap_or(MAX_LINES).min(MAX_LINES);
        let (mut shown, mut last) = (String::new(), first - 1);
        for line in text.lines().skip(first - 1).take(limit) {
            let kept = line.char_indices().nth(MAX_LINE_CHARS).map_or(line.len(), |(end, _)| end);
            if !shown.is_empty() && shown.len() + kept + FOOTER_BYTES > page_bytes {
                break;
            }
            shown += &line[..kept];
            shown += if kept < line.len() { "[… the rest of this line is left out]\n" } else { "\n" };
            last += 1;
        }
        if last < total {
            shown += &format!("[Lines {first} to {last} of {total}. Read on with offset {}.]", last + 1);
        } else if !text.ends_with('\n') {
            shown.pop();
        }
        Ok(shown)
    }
}

/// Create a file, with any folders it needs, or replace all of one. To change part of a file, use
/// edit_file. Give the path first.
#[derive(Deserialize, JsonSchema)]
pub struct Write {
    /// Relative to the app's folder, or absolute.
    path: String,
    /// The whole file, with nothing left out.
    content: String,
}

impl Write {
    pub fn run(self, tools: &Toolbox) -> Result<Output, String> {
        let path = tools.resolve(&self.path);
        let unwritable = |error| unwritable(&self.path, &error);
        let before = match read_regular(&path) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(unwritable(error)),
        };
        if before.as_ref().is_some_and(|bytes| tools.known_files.is_stale(&path, bytes)) {
            return Err(format!(
                "{} has changed since you last read or wrote it, probably by the maker's hand, so it was not \
                 written. Read it again, then make your change and keep theirs.",
                self.path
            ));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable)?;
        // Write in place, which keeps the mode and any links, and leaves no temporary file if the agent is
        // killed.
        fs::write(&path, &self.content).map_err(unwritable)?;
        tools.known_files.note(&path, self.content.as_bytes());
        let verb = if before.is_some() { "Replaced" } else { "Created" };
        let edit = change(&path, before.as_deref(), self.content.as_bytes());
        Ok(Output { edit: Some(edit), ..Output::text(format!("{verb} {}.", self.path)) })
    }
}

/// Refuses what would block or never end, such as a pipe or a device.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        Err(io::Error::other("it is a folder"))
    } else if !metadata.is_file() {
        Err(io::Error::other("it is not a regular file"))
    } else if metadata.len() > MAX_FILE_BYTES {
        Err(io::Error::other(format!("it is larger than {} MiB, so use shell", MAX_FILE_BYTES >> 20)))
    } else {
        fs::read(path)
    }
}

pub(super) fn unreadable(path: &str, error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => format!("There is no {path}. list_files shows what there is."),
        _ => format!("Could not read {path}: {error}."),
    }
}

pub(super) fn unwritable(path: &str, error: &io::Error) -> String {
    format!("Could not write {}: {error}.", headline(path, 200))
}

pub(super) fn change(path: &Path, old: Option<&[u8]>, new: &[u8]) -> StepEdit {
    let shown = |bytes| clip(&String::from_utf8_lossy(bytes), MAX_DIFF_BYTES).into_owned();
    StepEdit { path: path.to_string_lossy().into_owned(), old: old.map(shown), new: shown(new) }
}

/// `None` for a binary file. UTF-16 is how Windows programs often save text.
pub(super) fn decode(bytes: &[u8]) -> Option<String> {
    let is_utf16 = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    // `decode` follows the byte order mark, and removes it.
    (is_utf16 || !bytes.contains(&0)).then(|| UTF_8.decode(bytes).0.into_owned())
}

/// Detects the type from the content, because providers reject an image whose stated type is wrong.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    let format = image::guess_format(bytes).ok()?;
    matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Gif | ImageFormat::WebP)
        .then(|| format.to_mime_type())
}
