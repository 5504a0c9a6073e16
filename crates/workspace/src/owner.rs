//! What a workspace needs from the app that opened it.

use std::sync::Arc;

use futures::future::BoxFuture;
use takeback_error::Result;
use takeback_history::{Objects, Repository};
use takeback_sandbox::wire::Stream;

use crate::{
    data::{
        authors::Authors,
        gate::DataGate,
        stores::{AppData, SandboxStore},
    },
    generated::GeneratedFiles,
    scrubber::Scrubber,
};

pub trait Owner: Send + Sync {
    fn role(&self) -> Role;

    /// The object store of the app's versions.
    fn history(&self) -> &Repository;

    /// The object store of snapshots, which no version includes.
    fn snapshots(&self) -> &Objects;

    /// The data in the working snapshot, and which of it the sandbox lacks.
    fn data(&self) -> AppData;

    /// The size limit in bytes for a snapshot of the database, and separately for one of `/data`.
    fn data_limit(&self) -> u64;

    /// `None` if the database runs in the sandbox.
    fn hosted_database(&self) -> Result<Option<Relay>>;

    /// Finds the secrets that no version may hold.
    fn scrubber(&self) -> Arc<Scrubber>;

    fn generated_files(&self) -> &GeneratedFiles;

    fn data_gate(&self) -> &DataGate;

    fn authors(&self) -> &Arc<Authors>;

    /// Records that the sandbox now holds the working snapshot of this store.
    fn note_caught_up(&self, store: SandboxStore) -> Result<()>;

    /// Starts the app's server again, because data that it may have open was replaced.
    fn restart_server(&self);

    /// Adds a notice to the app's chat.
    fn notify(&self, message: String);
}

/// Forwards one of the sandbox's connections to a PostgreSQL that is hosted elsewhere.
pub type Relay = Arc<dyn Fn(Stream) -> BoxFuture<'static, ()> + Send + Sync>;

/// What a workspace is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The maker works in it. Its data is quick to write, and comes back from a snapshot after a power cut.
    Preview,
    /// It serves visitors. Its data is synced, and is restored from a snapshot only on request.
    Published,
}

impl Role {
    /// Whether the data on the sandbox's disk is newer and safer than its snapshot after a crash.
    pub fn has_durable_data(self) -> bool {
        self == Self::Published
    }

    /// Whether moves are frequent enough to keep copies of the database ready for them.
    pub fn parks_copies(self) -> bool {
        self == Self::Preview
    }

    /// Whether the app's server is its dev server. Otherwise it is a release, which was built beforehand.
    pub fn runs_dev_server(self) -> bool {
        self == Self::Preview
    }

    /// Whether the packages are installed once more if the server fails to start.
    pub fn reinstalls_after_failure(self) -> bool {
        self == Self::Preview
    }

    /// Whether the server is ready only once its first page loads. Otherwise it is ready once its tables are made.
    pub fn checks_first_page(self) -> bool {
        self == Self::Preview
    }

    /// Whether requests still reach a server that is up but not ready.
    pub fn serves_after_failed_check(self) -> bool {
        self == Self::Preview
    }

    /// Whether files that the app's tools rewrite are told apart from the maker's changes.
    pub fn tracks_generated_files(self) -> bool {
        self == Self::Preview
    }
}
