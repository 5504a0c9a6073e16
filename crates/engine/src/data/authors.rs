//! Who changed a store while a turn ran: the turn, or the maker typing into the preview.
//!
//! The maker's writes come through the server. So the stores are looked at as each such request begins and
//! ends, and what changes in between requests is the turn's.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use takeback_proto::guest::layout::DATA;
use takeback_sandbox::Command;

use super::{PerStore, database::Mark};
use crate::{App, sandboxes::Sandbox, wait};

const PATIENCE: Duration = Duration::from_secs(10);

/// Of the open turn.
pub struct Authors {
    sandbox: Arc<Sandbox>,
    /// The stores when the turn opened, or when the maker's last request ended.
    marks: Marks,
    requests: usize,
    maker_has_written: bool,
    by_turn: PerStore<bool>,
}

/// `None` for a store that could not be asked.
struct Marks {
    database: Option<Mark>,
    files: Option<u64>,
}

/// While this is held, what happens to the data is the maker's doing.
pub struct MakerAtWork(Option<Arc<App>>);

impl App {
    /// To be held for each request of the maker's that may write. Outside a turn it does nothing.
    pub async fn maker_at_work(self: &Arc<Self>) -> MakerAtWork {
        let mut authors = self.authors.lock().await;
        let Some(authors) = authors.as_mut() else { return MakerAtWork(None) };
        authors.look().await;
        (authors.requests, authors.maker_has_written) = (authors.requests + 1, true);
        MakerAtWork(Some(self.clone()))
    }

    pub(crate) fn watch_authors(&self, sandbox: Arc<Sandbox>) {
        let has_files = self.record().data.stored.files.is_some();
        let marks = wait(Marks::of(&sandbox, has_files));
        let by_turn = PerStore { env: true, ..PerStore::default() };
        *self.authors.blocking_lock() =
            Some(Authors { sandbox, marks, requests: 0, maker_has_written: false, by_turn });
    }

    pub(crate) async fn forget_authors(&self) {
        self.authors.lock().await.take();
    }

    /// The stores in which a change since the turn opened is the turn's. In doubt, all of them.
    pub(crate) fn stores_of_the_turn(&self) -> PerStore<bool> {
        match self.authors.blocking_lock().as_mut().filter(|authors| authors.maker_has_written) {
            Some(authors) => {
                wait(authors.look());
                authors.by_turn
            }
            None => PerStore::from_fn(|_| true),
        }
    }
}

impl Authors {
    async fn look(&mut self) {
        if self.requests == 0 {
            let now = Marks::of(&self.sandbox, true).await;
            self.by_turn.database |= now.database != self.marks.database;
            self.by_turn.files |= now.files != self.marks.files;
        }
    }
}

impl MakerAtWork {
    /// Like dropping it, but whatever happens after this returns is sure to be the turn's.
    pub(crate) async fn end(mut self) {
        if let Some(app) = self.0.take() {
            end_request(app).await;
        }
    }
}

impl Drop for MakerAtWork {
    fn drop(&mut self) {
        if let Some(app) = self.0.take() {
            tokio::spawn(end_request(app));
        }
    }
}

async fn end_request(app: Arc<App>) {
    // The turn that it began in may have ended, and another begun.
    if let Some(authors) = app.authors.lock().await.as_mut().filter(|authors| authors.requests > 0) {
        authors.requests -= 1;
        authors.marks = Marks::of(&authors.sandbox, true).await;
    }
}

impl Marks {
    async fn of(sandbox: &Sandbox, may_have_files: bool) -> Self {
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
