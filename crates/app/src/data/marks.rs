//! Telling, while a turn runs, which stores it has changed.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use takeback_proto::guest::layout::DATA;
use takeback_sandbox::Command;
use takeback_workspace::{AppSandbox, Mark, PerStore, SandboxStore};

const PATIENCE: Duration = Duration::from_secs(10);

/// Of the open turn.
pub struct Authors {
    pub(crate) sandbox: Arc<AppSandbox>,
    /// The stores when the turn opened, or when the maker's last request ended.
    pub(crate) marks: Marks,
    pub(crate) requests: usize,
    pub(crate) maker_has_written: bool,
    pub(crate) by_turn: PerStore<bool>,
}

/// `None` for a store that could not be asked.
pub(crate) struct Marks {
    database: Option<Mark>,
    files: Option<u64>,
}

impl Authors {
    pub(crate) async fn look(&mut self) {
        if self.requests == 0 {
            let now = Marks::of(&self.sandbox, true).await;
            self.by_turn[SandboxStore::Database] |= now.database != self.marks.database;
            self.by_turn[SandboxStore::Files] |= now.files != self.marks.files;
        }
    }
}

impl Marks {
    pub(crate) async fn of(sandbox: &AppSandbox, may_have_files: bool) -> Self {
        let list_files = async {
            let find =
                Command::new(["find", DATA, "-mindepth", "1", "!", "-type", "d", "-printf", "%p %s %C@\n"]);
            match may_have_files {
                true => sandbox.guest.exec(find, PATIENCE, 16 << 20).await.ok().map(|output| output.stdout),
                false => Some(String::new()),
            }
        };
        let (database, listing) = tokio::join!(sandbox.database.mark(), list_files);
        let digest = |listing: String| {
            let mut hasher = DefaultHasher::new();
            listing.hash(&mut hasher);
            hasher.finish()
        };
        Self { database, files: listing.map(digest) }
    }
}
