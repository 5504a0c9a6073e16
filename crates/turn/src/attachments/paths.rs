//! Where an attached file and its text lie in the sandbox.

use takeback_proto::{RelPath, api::AttachedFile, guest::layout::HOME};

/// Its path is relative to the home folder.
pub(crate) const FOLDER: &str = "attachments";
/// Leaves room for `.txt` within the 255 bytes that a file's name may have.
const MAX_NAME_BYTES: usize = 200;

/// `ID/NAME` inside [`FOLDER`], with a name that needs no quoting in a shell.
pub(crate) fn original(file: &AttachedFile) -> RelPath {
    inside_folder(file, "")
}

pub(crate) fn text(file: &AttachedFile) -> RelPath {
    inside_folder(file, ".txt")
}

pub(crate) fn absolute(path: &RelPath) -> String {
    format!("{HOME}/{FOLDER}/{path}")
}

fn inside_folder(file: &AttachedFile, ending: &str) -> RelPath {
    let mut name = file.name.replace(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter), "_");
    name.drain(..name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES)));
    // The guest's listing does not look into `.git` or `node_modules`, and `..` is not a file name.
    let guard = if name.is_empty() || name.starts_with('.') || name == "node_modules" { "_" } else { "" };
    RelPath::new(format!("{}/{guard}{name}{ending}", file.id)).expect("both parts are plain names")
}
