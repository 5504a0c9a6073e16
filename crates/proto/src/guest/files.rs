//! Listing, reading and replacing files.

use serde::{Deserialize, Serialize};

use super::browse::Search;
use crate::RelPath;

/// The folder that a request's paths lie below.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    App,
    Data,
    /// A folder below `$HOME`, such as an agent's state. It is made if it is missing.
    Home(RelPath),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FileRequest {
    /// Says what may have changed since the scan that ended with this cursor.
    /// The answer is [`ScanReply::Found`] any number of times, then one of the others.
    Scan { since: Option<u64> },
    /// The host sends [`ReadBatch`]es, and the guest answers each path in order with a [`ReadReply`].
    Read,
    /// The host sends [`ApplyStep`]s. The guest answers `Check` and `Swap` with an [`ApplyReply`].
    /// Nothing changes before `Swap`.
    Apply,
    /// One folder, or the root. Answered by `Result<FolderEntries, FileError>`.
    List(Option<RelPath>),
    /// Answered by `Result<Capped<Found>, FileError>`.
    Search(Search),
}

/// What a path is. Links are never followed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    File {
        executable: bool,
        size: u64,
    },
    Link {
        target: Vec<u8>,
    },
    Folder,
    /// Never looked into: a socket, pipe or device, or anything that [`is_opaque`] names.
    Opaque,
    /// A folder with something in it whose path is past the limit.
    TooDeep,
}

/// Packages and nested repositories are no business of history's, whatever they are and wherever.
pub fn is_opaque(name: &[u8]) -> bool {
    matches!(name, b"node_modules" | b".git")
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ScanReply {
    /// `None` for a path that is gone. A folder that goes is reported with all that it held.
    Found(Vec<(RelPath, Option<Node>)>),
    /// `whole` means that the cursor was unknown, and that everything was listed.
    Done {
        cursor: u64,
        whole: bool,
    },
    Failed(FileError),
}

/// The outcome of one scan.
#[derive(Debug, Default)]
pub struct Listing {
    pub entries: Vec<(RelPath, Option<Node>)>,
    pub cursor: u64,
    pub whole: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReadBatch(pub Vec<RelPath>);

#[derive(Debug, Serialize, Deserialize)]
pub enum ReadReply {
    /// Exactly this many raw bytes follow. If the file shrinks meanwhile, the stream ends early.
    File {
        size: u64,
    },
    /// Nothing is there, or no regular file.
    Absent,
    Failed(FileError),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ApplyStep {
    /// Unlinks a file or link, then the folders that this leaves empty.
    Remove(RelPath),
    /// Removes a folder if it is empty once the other steps are done.
    RemoveFolder(RelPath),
    /// Unless `replaces` is set, whatever is in the way is set aside, not deleted.
    Put {
        path: RelPath,
        content: Content,
        replaces: bool,
    },
    /// Moves a file, link or folder to where nothing is. Unlike the other steps, it cannot be repeated.
    Rename {
        from: RelPath,
        to: RelPath,
    },
    /// Asks whether every step so far is staged.
    Check,
    Swap,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Content {
    /// Exactly `size` raw bytes follow the step.
    File {
        executable: bool,
        size: u64,
    },
    Link {
        target: Vec<u8>,
    },
    Folder,
}

pub type ApplyReply = Result<Vec<SetAside>, FileError>;

/// Something that no snapshot holds was in the way, and was renamed.
#[derive(Debug, Serialize, Deserialize)]
pub struct SetAside {
    pub from: RelPath,
    pub to: RelPath,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum FileError {
    #[error(
        "the app has more than {} files and folders, most of them in {folder}. Delete some with a command",
        crate::limits::MAX_LISTED
    )]
    TooMany { folder: String },
    #[error("the disk is full")]
    DiskFull,
    #[error("That is not a regular expression: {0}")]
    BadPattern(String),
    #[error("{0}")]
    Io(String),
}
