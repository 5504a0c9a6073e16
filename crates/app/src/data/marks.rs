//! Finding out, while a turn runs, which data stores it has changed.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use takeback_proto::guest::layout::DATA;
use takeback_sandbox::Command;
use takeback_workspace::{AppSandbox, Mark, PerStore, SandboxStore};

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// Who has changed the data stores in the open turn.
pub(crate) struct Authors {
    pub(crate) sandbox: Arc<AppSandbox>,
    /// The stores when the turn opened, or when the maker's last request ended.
    pub(crate) marks: Marks,
    /// How many of the maker's requests are under way.
    pub(crate) requests: usize,
    pub(crate) maker_has_written: bool,
    pub(crate) by_turn: PerStore<bool>,
}

/// A value for each data store that changes whenever the store does. It is `None` if the store did not answer.
pub(crate) struct Marks {
    database: Option<Mark>,
    files: Option<u64>,
}

impl Authors {
    pub(crate) async fn note_turns_changes(&mut self) {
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
                true => {
                    sandbox.guest.exec(find, LISTING_TIMEOUT, 16 << 20).await.ok().map(|output| output.stdout)
                }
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
