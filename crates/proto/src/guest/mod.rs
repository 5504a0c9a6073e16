//! What the host and a guest say to each other.
//!
//! Each request opens a stream of its own on the sandbox's one connection, and begins with a [`Request`].

pub mod files;
pub mod layout;

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Files(files::Root, files::FileRequest),
}
