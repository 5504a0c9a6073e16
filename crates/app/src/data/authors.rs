//! Who changed a data store while a turn ran: the turn, or people who used the app.
//!
//! A database in the sandbox says so in its log. For `/data` and a hosted database it goes by time. The maker's writes
//! come through the server, so the stores are looked at as each such request begins and ends, and what changes in
//! between requests is the turn's.

use std::{collections::BTreeSet, sync::Arc};

use takeback_error::Result;
use takeback_proto::{RelPath, Sha};
use takeback_sandbox::{blocking, wait};
use takeback_workspace::{
    AppSandbox, DataChange, Observed, PerStore, SandboxStore, Stores, Workspace, capture_live_database,
};

use super::marks::{Author, Authors};
use crate::{app::App, writer::Writer};

/// What a turn did to each data store.
pub(crate) type TurnChanges = PerStore<Option<DataChange>>;

/// Who has changed what in the open turn. In doubt, a change is the turn's.
pub(crate) struct Attribution {
    of_database: Option<DataChange>,
    makers_files: BTreeSet<RelPath>,
}

impl Attribution {
    /// `found` is what the stores hold now.
    pub fn turn_changes(&self, app: &App, found: Stores) -> Result<TurnChanges> {
        let (known, objects) = (app.record().data.stored, app.snapshots.objects());
        let of_files =
            |store, makers_files| DataChange::of_files(objects, (known[store], found[store]), makers_files);
        let none = BTreeSet::new();
        PerStore::try_from_fn(|store| match store {
            SandboxStore::Database => Ok(self.of_database.clone()),
            SandboxStore::Env => of_files(store, &none),
            SandboxStore::Files => of_files(store, &self.makers_files),
        })
    }
}

/// While this is held, what happens to the data is the maker's doing.
pub struct MakerAtWork(Option<Arc<App>>);

impl Writer<'_> {
    /// Call it with a fresh working snapshot, just before a turn is recorded as open.
    pub fn watch_authors(&mut self) -> Result<()> {
        let (app, workspace) = (self.app, self.wake()?);
        let has_files = app.record().data.stored[SandboxStore::Files].is_some();
        let mut authors = wait(Authors::new(workspace.sandbox.clone(), has_files));
        if !workspace.begin_turn()? {
            wait(authors.watch_database(false));
        }
        *app.authors.blocking_lock() = Some(authors);
        Ok(())
    }
}

impl App {
    /// Hold the result during each request of the maker's that may write. Outside a turn it does nothing.
    pub async fn maker_at_work(self: &Arc<Self>) -> MakerAtWork {
        let mut authors = self.authors.lock().await;
        let Some(authors) = authors.as_mut() else { return MakerAtWork(None) };
        if authors.requests == 0 {
            authors.look(Author::Turn).await;
            if let Some(database) = &mut authors.database
                && let Some(snapshot) = self.capture_for_authors(&authors.sandbox).await
            {
                database.observed.around_requests.push((snapshot, snapshot));
            }
        }
        authors.requests += 1;
        MakerAtWork(Some(self.clone()))
    }

    pub async fn forget_authors(&self) {
        let authors = self.authors.lock().await.take();
        if let Some(authors) = authors {
            authors.sandbox.database.end_turn().await;
        }
    }

    /// Call it after the database was swapped during a turn, which ends that turn's log.
    pub(crate) fn watch_swapped_database(&self) {
        if let Some(authors) = self.authors.blocking_lock().as_mut() {
            wait(authors.watch_database(true));
        }
    }

    /// Call it before a freeze: it captures the database, and waits for any request that is looking at the stores.
    pub(crate) fn attribute(&self, workspace: &mut Workspace) -> Result<Attribution> {
        let mut observed = Observed { changed_in_between: true, around_requests: Vec::new() };
        let mut makers_files = BTreeSet::new();
        if let Some(authors) = self.authors.blocking_lock().as_mut() {
            match authors.requests {
                0 => wait(authors.look_at_database(Author::Turn)),
                _ => wait(authors.look(Author::Maker)),
            }
            observed = authors.database.as_ref().map_or(observed, |database| database.observed.clone());
            makers_files.clone_from(&authors.makers_files);
        }
        Ok(Attribution { of_database: workspace.turns_database_change(&observed)?, makers_files })
    }

    /// `None` if there is no database, or it can have no snapshot.
    async fn capture_for_authors(self: &Arc<Self>, sandbox: &Arc<AppSandbox>) -> Option<Option<Sha>> {
        let (app, sandbox) = self.record().data.has_database.then(|| (self.clone(), sandbox.clone()))?;
        blocking(move || capture_live_database(app.as_ref(), &sandbox)).await.ok()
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
        authors.look(Author::Maker).await;
        if let Some(database) = &mut authors.database
            && let Some((_, after)) = database.observed.around_requests.last_mut()
            && let Some(snapshot) = app.capture_for_authors(&authors.sandbox).await
        {
            *after = snapshot;
        }
    }
}
