use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DataChoice, DataOutcome};
use crate::{Sha, TurnId};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    /// The line of versions that undo and redo walk, oldest first.
    pub stack: Vec<Sha>,
    /// The index of head in `stack`.
    pub active_index: usize,
    /// The newest versions, on the stack or off it, oldest first.
    pub versions: Vec<Version>,
    /// Pass this as `before` for the page of older versions.
    pub next: Option<Sha>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub sha: Sha,
    pub parent: Option<Sha>,
    pub kind: VersionKind,
    pub message: String,
    #[schema(value_type = String)]
    pub created_at: Timestamp,
    /// Counts up from 0 in the order that versions were made.
    pub number: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bookmarked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VersionKind {
    Template,
    Turn,
    /// Changes made by hand.
    Edit,
    /// One earlier version's changes taken back, the later ones kept.
    TakeBack,
    /// A commit that was pushed or imported, or the files of a zip.
    Import,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewVersion {
    pub message: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SavedVersion {
    /// Head: the new version, or the old one if nothing had changed.
    pub sha: Sha,
    pub created: bool,
    pub left_out: Vec<LeftOut>,
}

/// A file that stays in the sandbox but could not be included in the version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionLabel {
    /// An empty name removes it.
    pub name: Option<String>,
    pub bookmarked: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct MoveOptions {
    pub data: Option<DataChoice>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MoveTo {
    pub sha: Sha,
    pub data: Option<DataChoice>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Moved {
    pub head: Sha,
    /// The version, off the stack, that holds the unsaved changes found before the move.
    pub saved: Option<Sha>,
    pub data: Vec<DataOutcome>,
    /// The side effects, such as sent emails, of the versions that the move crossed. The move neither undid
    /// nor repeated them.
    pub effects: Vec<super::Effect>,
    pub left_out: Vec<LeftOut>,
}

/// What the chat says about a move, or about restoring snapshots.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MoveReport {
    pub kind: OperationKind,
    /// Head before the operation. `to` is head after it.
    pub from: Sha,
    pub to: Sha,
    /// The version whose changes a `take_back` removed.
    pub taken_back: Option<Sha>,
    /// The version, off the stack, that holds the unsaved changes found before the move.
    pub saved: Option<Sha>,
    pub data: Vec<DataOutcome>,
    pub effects: Vec<super::Effect>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Fork {
    /// Head by default.
    pub sha: Option<Sha>,
    pub name: Option<String>,
}

/// One entry of the log of everything that made a version or moved head.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Operation {
    pub id: u64,
    pub kind: OperationKind,
    /// Head before the operation. `to` is head after it.
    pub from: Option<Sha>,
    pub to: Sha,
    /// The version, off the stack, in which the operation saved uncommitted work.
    pub saved: Option<Sha>,
    #[schema(value_type = String)]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OperationKind {
    Create,
    Fork,
    Turn,
    Save,
    Undo,
    Redo,
    Revert,
    TakeBack,
    /// Commits came in by `git push`.
    Push,
    /// The work of an unfinished turn was saved off the stack.
    Abandon,
    /// What a power cut left on the sandbox's disk was saved off the stack.
    Recover,
    /// Snapshots of the data were restored, and the code stayed as it was.
    RestoreData,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Operations {
    /// The newest operations, oldest first.
    pub operations: Vec<Operation>,
    /// Pass this as `before` for the page of older operations.
    pub next: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    pub files: Vec<FileDiff>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub path: String,
    pub status: FileStatus,
    /// The former path of a renamed file.
    pub old_path: Option<String>,
    /// Git modes: 100644, 100755, 120000 for a link, 40000 for an empty folder.
    pub old_mode: Option<String>,
    pub new_mode: Option<String>,
    pub binary: bool,
    pub additions: u32,
    pub deletions: u32,
    /// Unified hunks. Null for a binary file, and past the size limits.
    pub patch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}
