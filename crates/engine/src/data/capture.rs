//! Taking snapshots of the stores in a sandbox. One that has not changed costs a question and no more.

use takeback_history::{PackWriter, Snapshot, WorkTree};
use takeback_proto::{
    ErrorCode, EventKind, Sha,
    guest::files::{Node, Root},
    limits::MAX_FILE_BYTES,
};
use takeback_sandbox::{Guest, files::Scan};

use super::{PerStore, SandboxStore, Stores, database};
use crate::{
    App, Error, Result,
    app::{GuestDisk, Workspace},
};

/// What the writer has seen of the data in its sandbox.
pub struct DataView {
    pub(super) files: WorkTree,
    pub(super) disk: GuestDisk,
    /// Of `/data`, begun at a freeze and good until its thaw.
    pub(super) scan: Option<Scan>,
    /// The latest snapshot of the database, if one was taken in this sandbox.
    pub(super) database: Option<Option<Sha>>,
    /// Why a store could not be saved when that was last tried.
    pub(super) gaps: PerStore<Option<String>>,
}

impl DataView {
    pub fn new(guest: &Guest) -> Self {
        let disk = GuestDisk(guest.files(Root::Data));
        Self { files: WorkTree::default(), disk, scan: None, database: None, gaps: PerStore::default() }
    }

    /// So that the guest lists `/data` while it lists the app.
    pub fn begin_scan(&mut self) {
        self.scan = self.disk.0.begin_scan(self.files.cursor()).ok();
    }

    /// Why some store could not be saved when that was last tried.
    pub fn gap(&self) -> Option<&str> {
        SandboxStore::ALL.into_iter().find_map(|store| self.gaps[store].as_deref())
    }

    /// Why the database could not be saved when that was last tried.
    pub fn gap_in_database(&self) -> Option<&str> {
        self.gaps.database.as_deref()
    }

    pub(super) fn capture_files(&mut self, app: &App, pack: &mut PackWriter) -> Result<Snapshot> {
        let listing = self.scan.take().map_or_else(|| self.disk.0.scan(self.files.cursor()), Scan::finish);
        self.files.observe(listing.map_err(Error::Files)?)?;
        let mut total = 0u64;
        for (path, node) in self.files.nodes() {
            let &Node::File { size, .. } = node else { continue };
            if size > MAX_FILE_BYTES {
                let message = format!("{path} is larger than {} MiB.", MAX_FILE_BYTES >> 20);
                return Err(Error::new(ErrorCode::TooLarge, message));
            }
            total += size;
        }
        if total > app.shared.config.data_limit {
            return Err(past_the_limit(app));
        }
        Ok(self.files.all_files(&mut self.disk, pack)?)
    }

    /// A store that cannot be saved must not stop the app's history, so the maker is told, once, and its
    /// last snapshot stands in. Trouble with the server itself is still an error.
    pub(super) fn or_last(
        &mut self,
        app: &App,
        store: SandboxStore,
        taken: Result<Option<Sha>>,
    ) -> Result<Option<Sha>> {
        match taken {
            Ok(snapshot) => {
                self.gaps[store] = None;
                Ok(snapshot)
            }
            Err(error) if matches!(error.code(), ErrorCode::TooLarge | ErrorCode::DatabaseFailed) => {
                let gap = format!("No snapshot can be taken of {}: {error}", store.name());
                if self.gaps[store].replace(gap.clone()).is_none() {
                    let message =
                        format!("{gap} Until one can, undo leaves it alone and a rebuild would set it back.");
                    app.tell(EventKind::Notice { message });
                }
                Ok(app.record().data.stored[store])
            }
            Err(error) => Err(error),
        }
    }
}

impl Workspace {
    /// Comes before a freeze, which stops the database too. Under one, it does nothing.
    pub fn capture_database(&mut self, app: &App) -> Result<()> {
        if app.record().data.has_database && !self.is_frozen() {
            let taken = database::capture(app, &self.sandbox);
            self.data.database = Some(self.data.or_last(app, SandboxStore::Database, taken)?);
        }
        Ok(())
    }

    /// Stores `/data`, and the `.env` files as the last scan saw them. The database is as last captured.
    pub fn capture_data(&mut self, app: &App) -> Result<Stores> {
        let (known, mut pack) = (app.record().data, app.private.objects().writer());
        let env = self.tree.private_files(&mut self.disk, &mut pack)?.store(&mut pack)?;
        if !self.is_frozen() {
            self.data.scan = None;
        }
        let mut files = known.stored.files;
        if !known.files_are_behind {
            let taken = self.data.capture_files(app, &mut pack).and_then(|files| Ok(files.store(&mut pack)?));
            files = self.data.or_last(app, SandboxStore::Files, taken)?;
        }
        pack.finish()?;
        Ok(Stores { env, files, database: self.data.database.unwrap_or(known.stored.database) })
    }
}

pub(super) fn past_the_limit(app: &App) -> Error {
    let limit = app.shared.config.data_limit >> 20;
    Error::new(ErrorCode::TooLarge, format!("it holds more than {limit} MiB, which --data-limit can raise."))
}
