//! Searching the app's files, for the code panel.

use serde::{Deserialize, Serialize};

use crate::RelPath;

/// A list that may have been cut off at a limit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Capped<T> {
    pub items: Vec<T>,
    pub truncated: bool,
}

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
    /// The text just before the match, the match itself, and the text just after it.
    pub excerpt: [String; 3],
}
