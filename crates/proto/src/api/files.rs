use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Folder {
    /// Sorted by name, bytewise. `node_modules` and `.git` are left out.
    pub entries: Vec<FolderEntry>,
    /// The folder holds more than is listed.
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FolderEntry {
    /// The path from the app's root, for display. A byte that is not UTF-8 shows as a replacement character.
    pub path: String,
    /// The exact path, percent-encoded, as it follows `/files/` or `/folders/`.
    pub url_path: String,
    #[serde(flatten)]
    pub kind: EntryKind,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EntryKind {
    File { size: u64, executable: bool },
    Link { target: String },
    Folder,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Rename {
    /// The new path, from the app's root. Nothing may be there yet.
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SearchResults {
    pub matches: Vec<SearchMatch>,
    /// The search stopped early, and there may be more.
    pub truncated: bool,
}

/// The first match in one line, or in a file's path.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SearchMatch {
    pub path: String,
    pub url_path: String,
    /// Counted from 1. Null if it is the path that matches.
    pub line: Option<u32>,
    /// The matching text, and a little of what is on each side of it.
    pub before: String,
    pub text: String,
    pub after: String,
}

/// A text message to a terminal's WebSocket. Keys go in binary messages.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TerminalRequest {
    Resize {
        columns: u16,
        rows: u16,
    },
    /// The client has drawn this many more bytes of output. The server pauses the output while 128 KiB of it
    /// are not yet reported as drawn.
    Shown {
        bytes: u32,
    },
}

/// The only text message that a terminal's WebSocket sends, just before it closes. Output comes in binary
/// messages.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TerminalEnd {
    Exited {
        code: i32,
    },
    /// The app's sandbox was stopped, and the shell with it.
    Stopped,
    Failed {
        message: String,
    },
}
