//! An app's history: git objects, the tree of versions, diffs and plans for moves.
//!
//! This crate is synchronous and knows nothing of sandboxes, HTTP or SQL. It reads an app's files through
//! [`Disk`]. Objects that it writes are unused until the caller records their sha.

mod chunked;
mod commit;
mod error;
mod explain;
mod git;
mod ignore;
mod large_file;
mod merge;
mod objects;
mod patch;
mod redactor;
mod repository;
mod rewrite;
mod search;
mod snapshot;
mod timeline;
mod transit;
mod tree;
mod worktree;

pub use chunked::Chunked;
pub use error::{Error, Result};
pub use merge::take_back;
pub use objects::{Blob, Blobs, Objects, PackWriter};
pub use patch::{describe_changes, name_changes};
pub use redactor::{Redactor, replace_in_file};
pub use repository::{Holds, NewCommit, Repository, is_branch_name};
pub use rewrite::Rewrite;
pub use search::Search;
pub use snapshot::{Snapshot, blobs_of};
pub use timeline::{Position, Timeline};
pub use transit::{ExcludedEntry, Incoming, Transit, TreeFilter};
pub use tree::{Change, Entry, EntryKind, Trees};
pub use worktree::{Disk, MovePlan, Overflow, Receiver, Unsaved, WorkTree, is_private};
