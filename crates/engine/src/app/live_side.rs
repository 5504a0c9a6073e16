//! Making the hidden app that runs a published server. `publishing/live.rs` says what it is.

use takeback_history::Repository;
use takeback_proto::{
    AppId,
    api::{OperationKind, Version},
};

use super::{
    App,
    create::{add_app, found, new_record},
    not_found,
};
use crate::{
    Result,
    data::{SandboxStore, Stores},
    publishing::Seed,
    store::{DataSnapshot, Survives},
};

impl App {
    /// It begins with these snapshots of this app's, and with the one version that `commit` writes.
    pub(crate) fn create_live_side(
        &self,
        data: Stores,
        seed: Seed,
        commit: impl FnOnce(&Repository) -> Result<Version>,
    ) -> Result<AppId> {
        found(&self.shared, |id, history, private| {
            let (first, owner) = (commit(history)?, self.record().clone());
            let mut record = new_record(id, owner.name, owner.agent, first.sha);
            (record.data.stored, record.data.has_database) = (data, owner.data.has_database);
            self.private
                .objects()
                .copy_objects(self.with_their_blobs(data.snapshots())?, private.objects())?;

            self.shared.store.write(Survives::PowerCut, |tables| {
                tables.app(&self.id)?.ok_or_else(not_found)?;
                add_app(tables, &record, OperationKind::Create, std::slice::from_ref(&first))?;
                tables.add_live_side(&record.id, &self.id, first.sha)?;
                tables.put_run_choices(&record.id, &tables.run_choices(&self.id)?)?;
                for store in SandboxStore::ALL {
                    let seen = DataSnapshot::new(first.sha, store, data[store], record.created_at);
                    tables.add_data_snapshot(&record.id, &seen)?;
                }
                if seed.data {
                    tables.copy_audience(&self.id, &record.id)?;
                } else if tables.audience(&self.id)?.is_some() {
                    tables.put_audience(&record.id, &Default::default())?;
                }
                if seed.secrets { tables.copy_secrets(&self.id, &record.id) } else { Ok(()) }
            })
        })
    }
}
