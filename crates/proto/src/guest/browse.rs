//! Looking through the app's files, for a person.

use serde::{Deserialize, Serialize};

use super::files::Node;
use crate::RelPath;

/// What fitted within a limit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Capped<T> {
    pub items: Vec<T>,
    pub truncated: bool,
}

/// `None` if no real folder is there.
pub type FolderEntries = Option<Capped<(RelPath, Node)>>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Search {
    pub text: String,
    pub is_regex: bool,
    pub match_case: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    pub path: RelPath,
    /// Counted from 1. `None` if it is the path that matches.
    pub line: Option<u32>,
    /// The match, between a little of what is before and after it.
    pub excerpt: [String; 3],
}
