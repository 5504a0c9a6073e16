//! The little that each kind of sandbox has to do. All else goes through its guest.

use async_trait::async_trait;
use takeback_guest::wire::Transport;
use takeback_proto::SandboxId;

use crate::Result;

/// A *base* is a set of installed packages that many sandboxes start from, named by a key.
///
/// Calls for one sandbox must not overlap.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Makes a disk that is empty but for the base's `node_modules`.
    async fn create(&self, id: &SandboxId, base: Option<&str>) -> Result<()>;

    /// Starts the guest, after ending any earlier one on this disk. The sandbox runs until it is stopped or
    /// the stream is closed. A base that is not in the cache counts as none.
    ///
    /// Fails with [`Error::Lost`](crate::Error::Lost) if the disk is gone.
    async fn start(&self, id: &SandboxId, base: Option<&str>) -> Result<Started>;

    /// On return no process is left and the disk is synced. Stopping what does not run is no error.
    async fn stop(&self, id: &SandboxId) -> Result<()>;

    /// On return no process is left and the disk is gone. Destroying what does not exist is no error.
    async fn destroy(&self, id: &SandboxId) -> Result<()>;

    /// Every sandbox with a disk, running or not.
    async fn list(&self) -> Result<Vec<SandboxId>>;

    async fn has_disk(&self, id: &SandboxId) -> bool;

    /// Whether the machine went down while this disk was in use, so that writes to it may be lost or torn.
    /// The next start forgets it.
    async fn lost_power(&self, id: &SandboxId) -> bool;

    async fn has_base(&self, key: &str) -> bool;

    /// Turns the `node_modules` and npm cache of a sandbox that has no base into one, and destroys the
    /// sandbox. The base appears whole or not at all, and of several with one key the first stays.
    async fn make_base(&self, from: &SandboxId, key: &str) -> Result<()>;

    /// Gives a running sandbox a small share of a busy CPU, or its full share again, where that can be done.
    async fn set_background(&self, id: &SandboxId, background: bool);

    /// Whether memory is so short that idle sandboxes should stop.
    fn memory_pressure(&self) -> bool;
}

pub struct Started {
    /// For [`Guest::connect`](crate::Guest::connect).
    pub stream: Box<dyn Transport>,
    /// The disk's packages rested on another base. They are now just this one's, or none.
    pub base_changed: bool,
}

/// What one sandbox may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub memory_bytes: u64,
    /// Threads count too.
    pub processes: u64,
    pub disk_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 2 << 30, processes: 1024, disk_bytes: 10 << 30 }
    }
}
