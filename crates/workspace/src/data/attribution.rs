//! What the open turn has done to each data store, apart from what people did while it ran.
//!
//! A database in the sandbox says who wrote in its log. [`Authors`](super::authors::Authors) watches the other stores.

use std::{collections::BTreeSet, sync::Arc};

use takeback_error::Result;
use takeback_proto::{RelPath, Sha};
use takeback_sandbox::{blocking, wait};

use super::{
    authors::{Author, Observed, Span, WatchedDatabase},
    merge::DataChange,
    stores::{PerStore, SandboxStore, Stores},
};
use crate::{database::live::capture_live_database, owner::Owner, workspace::Workspace};

/// What a turn did to each data store.
pub type TurnChanges = PerStore<Option<DataChange>>;

/// Who has changed what in the open turn. In doubt, a change is the turn's.
pub struct Attribution {
    pub of_database: Option<DataChange>,
    peoples_files: BTreeSet<RelPath>,
}

impl Attribution {
    /// `found` is what the stores hold now.
    pub fn turn_changes(&self, owner: &dyn Owner, found: Stores) -> Result<TurnChanges> {
        let known = owner.data().stored;
        PerStore::try_from_fn(|store| match store {
            SandboxStore::Database => Ok(self.of_database.clone()),
            SandboxStore::Env => {
                Ok((known[store] != found[store]).then(|| DataChange::between(known[store], found[store])))
            }
            SandboxStore::Files => self.of_files(owner, known[store], found[store]),
        })
    }

    /// The turn's part in the difference between two snapshots of `/data`.
    pub fn of_files(
        &self,
        owner: &dyn Owner,
        before: Option<Sha>,
        after: Option<Sha>,
    ) -> Result<Option<DataChange>> {
        DataChange::of_files(owner.snapshots(), (before, after), &self.peoples_files)
    }
}

impl Workspace {
    /// Call it with a fresh working snapshot, just before a turn is recorded as open.
    pub fn watch_authors(&mut self) -> Result<()> {
        let stored = self.owner.data().stored;
        let has_log = self.begin_turn_log()?;
        let database = (!has_log).then(|| self.watched_database(stored[SandboxStore::Database], None));
        wait(self.owner.authors().begin(
            &self.sandbox.guest,
            stored[SandboxStore::Files].is_some(),
            database,
        ));
        Ok(())
    }

    /// Call it before a freeze: it captures the database, and waits for any request that is looking at the stores.
    pub fn attribute(&mut self) -> Result<Attribution> {
        let (observed, peoples_files) = wait(self.owner.authors().peoples_work());
        Ok(Attribution { of_database: self.turns_database_change(&observed)?, peoples_files })
    }

    /// A swap ends the turn's log. The database now holds `snapshot`, with `by_people` among its changes.
    pub fn watch_swapped_database(&self, snapshot: Option<Sha>, by_people: Option<Sha>) {
        wait(self.owner.authors().watch_database(self.watched_database(snapshot, by_people)));
    }

    fn watched_database(&self, snapshot: Option<Sha>, earlier: Option<Sha>) -> WatchedDatabase {
        // Only at a hosted database do the turn's connections pass through the server.
        let (otherwise, spans) = match self.sandbox.database.relay.get() {
            Some(_) => (Author::People, vec![Span::Since(snapshot)]),
            None => (Author::Turn, Vec::new()),
        };
        let (owner, sandbox) = (Arc::downgrade(&self.owner), Arc::downgrade(&self.sandbox));
        let capture = move || {
            let both = owner.upgrade().filter(|owner| owner.data().has_database).zip(sandbox.upgrade());
            Box::pin(blocking(move || {
                both.map_or(Ok(None), |(owner, sandbox)| capture_live_database(&*owner, &sandbox))
            })) as _
        };
        WatchedDatabase { capture: Box::new(capture), otherwise, observed: Observed { earlier, spans } }
    }
}
