//! Listing, reading and replacing files.

use serde::{Deserialize, Serialize};

/// The folder that a request's paths lie below.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    App,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FileRequest {}
