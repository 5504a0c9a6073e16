//! Who changed a store while a turn ran: the turn, or the maker typing into the preview.
//!
//! The maker's writes come through the server. So the stores are looked at as each such request begins and
//! ends, and what changes in between requests is the turn's.

use std::sync::Arc;

use takeback_sandbox::wait;
use takeback_workspace::{AppSandbox, PerStore, SandboxStore};

use super::marks::{Authors, Marks};
use crate::app::App;

/// While this is held, what happens to the data is the maker's doing.
pub struct MakerAtWork(Option<Arc<App>>);

impl App {
    /// Hold the result during each request of the maker's that may write. Outside a turn it does nothing.
    pub async fn maker_at_work(self: &Arc<Self>) -> MakerAtWork {
        let mut authors = self.authors.lock().await;
        let Some(authors) = authors.as_mut() else { return MakerAtWork(None) };
        authors.note_turns_changes().await;
        (authors.requests, authors.maker_has_written) = (authors.requests + 1, true);
        MakerAtWork(Some(self.clone()))
    }

    pub fn watch_authors(&self, sandbox: Arc<AppSandbox>) {
        let has_files = self.record().data.stored[SandboxStore::Files].is_some();
        let marks = wait(Marks::of(&sandbox, has_files));
        let by_turn = PerStore::only(SandboxStore::Env, true);
        *self.authors.blocking_lock() =
            Some(Authors { sandbox, marks, requests: 0, maker_has_written: false, by_turn });
    }

    pub async fn forget_authors(&self) {
        self.authors.lock().await.take();
    }

    /// The stores in which a change since the turn opened is the turn's. In doubt, all of them.
    pub(crate) fn stores_changed_by_turn(&self) -> PerStore<bool> {
        match self.authors.blocking_lock().as_mut().filter(|authors| authors.maker_has_written) {
            Some(authors) => {
                wait(authors.note_turns_changes());
                authors.by_turn
            }
            None => PerStore::from_fn(|_| true),
        }
    }
}

impl MakerAtWork {
    /// Like dropping it, but whatever happens after this returns is sure to be the turn's.
    pub async fn end(mut self) {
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
    // The turn that the request began in may have ended, and another begun.
    if let Some(authors) = app.authors.lock().await.as_mut().filter(|authors| authors.requests > 0) {
        authors.requests -= 1;
        authors.marks = Marks::of(&authors.sandbox, true).await;
    }
}
