//! Taking snapshots of the stores in a sandbox. One that has not changed costs a question and no more.

use takeback_error::Result;

use super::stores::{SandboxStore, Stores};
use crate::{database::live::capture_live_database, workspace::Workspace};

impl Workspace {
    /// Comes before a freeze, which stops the database too. Under one, it does nothing.
    pub fn capture_database(&mut self) -> Result<()> {
        let owner = &*self.owner.clone();
        if owner.data().has_database && !self.is_frozen() {
            let taken = capture_live_database(owner, &self.sandbox);
            self.data.database = Some(self.data.or_last(owner, SandboxStore::Database, taken)?);
        }
        Ok(())
    }

    /// Stores `/data`, and the `.env` files as the last scan saw them. The database is as last captured.
    pub fn capture_data(&mut self) -> Result<Stores> {
        let owner = &*self.owner.clone();
        let (known, mut pack) = (owner.data(), owner.snapshots().writer());
        let env = self.tree.private_files(&mut self.disk, &mut pack)?.store(&mut pack)?;
        if !self.is_frozen() {
            self.data.scan = None;
        }
        let mut files = known.stored[SandboxStore::Files];
        if !known.files_are_behind {
            let taken =
                self.data.capture_files(owner, &mut pack).and_then(|files| Ok(files.store(&mut pack)?));
            files = self.data.or_last(owner, SandboxStore::Files, taken)?;
        }
        pack.finish()?;
        let database = self.data.database.unwrap_or(known.stored[SandboxStore::Database]);
        Ok(Stores::only(SandboxStore::Env, env)
            .with(SandboxStore::Files, files)
            .with(SandboxStore::Database, database))
    }
}
