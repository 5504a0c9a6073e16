use std::io;

use takeback_proto::inspect::NO_DEV_SERVER;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each error displays as whole sentences, which become the reason for a skipped check or a tool's answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Chromium is not installed. Install it on the server, or set CHROMIUM to its path, and restart.")]
    NoChromium,
    #[error("Chromium did not start: {0}")]
    Launch(String),
    #[error("{NO_DEV_SERVER}")]
    NoDevServer,
    #[error("The page crashed.")]
    Crashed,
    #[error("The browser closed unexpectedly.")]
    Closed,
    #[error("The page stopped responding, probably in an endless loop.")]
    Hung,
    #[error("The browser refused: {0}.")]
    Refused(String),
    #[error("It did not finish in {0} seconds.")]
    TimedOut(u64),
    #[error("It needs more memory than the app's {0} MB allow. The server's --memory-limit sets that.")]
    OutOfMemory(u64),
    /// An element can't be used. `why` ends a sentence about it.
    #[error("Ref {node} {why}. Read the page to see it as it is now.")]
    Element { node: u64, why: String },
    /// What was asked for can't be done, and this says why.
    #[error("{0}")]
    Unable(String),
    #[error("A system call failed: {0}.")]
    Io(#[from] io::Error),
    #[error("An answer could not be read: {0}.")]
    Json(#[from] serde_json::Error),
}

impl Error {
    pub fn unable(why: impl Into<String>) -> Self {
        Self::Unable(why.into())
    }
}
