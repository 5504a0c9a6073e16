//! A published copy is a hidden app whose versions are releases, and whose server is the published one.
//!
//! Being an app, it sleeps, wakes, snapshots its data, keeps secrets and survives a lost sandbox as any other
//! does. Its [`Role`] says how it differs.

use std::{sync::Arc, time::Instant};

use takeback_error::Result;
use takeback_history::Repository;
use takeback_proto::{
    AppId,
    api::{OperationKind, Version},
};
use takeback_record::{CopyFor, Survives};
use takeback_sandbox::blocking;
use takeback_workspace::{SandboxStore, Stores};

use super::create::{add_app, create_with, new_record};
use crate::{
    app::App,
    engine::Engine,
    tables::{
        apps::{AppRows, no_such_app},
        data::{DataSnapshot, SnapshotRows},
        published_copies::PublishedCopyRows,
    },
};

impl App {
    /// It begins with these snapshots of this app's, and with the one version that `commit` writes.
    pub fn create_published_copy(
        &self,
        data: Stores,
        occasions: &[CopyFor],
        commit: impl FnOnce(&Repository) -> Result<Version>,
    ) -> Result<AppId> {
        create_with(&self.engine, |id, history, private| {
            let (first, owner) = (commit(history)?, self.record().clone());
            let mut record = new_record(id, owner.name, owner.agent, first.sha);
            (record.data.stored, record.data.has_database) = (data, owner.data.has_database);
            self.snapshots
                .objects()
                .copy_objects(self.snapshot_objects(data.snapshots())?, private.objects())?;

            self.engine.record.write(Survives::PowerCut, |tables| {
                tables.app(&self.id)?.ok_or_else(no_such_app)?;
                add_app(tables, &record, OperationKind::Create, std::slice::from_ref(&first))?;
                tables.add_published_copy(&record.id, &self.id, first.sha)?;

                for store in SandboxStore::ALL {
                    let seen = DataSnapshot::new(first.sha, store, data[store], record.created_at);
                    tables.add_data_snapshot(&record.id, &seen)?;
                }
                tables.copy_app_rows(self.engine.data_dir.schema(), occasions, &self.id, &record.id)
            })
        })
    }
}

impl Engine {
    pub async fn published_copy_of(self: &Arc<Self>, owner: &AppId) -> Result<Option<Arc<App>>> {
        let (engine, owner) = (self.clone(), owner.clone());
        let record = blocking(move || engine.record.read(|tables| tables.published_copy_of(&owner))).await?;
        match record.filter(|record| !record.deleted) {
            Some(record) => self.app(&record.id).await.map(Some),
            None => Ok(None),
        }
    }
}

impl App {
    /// Any app's data is listed among its snapshots when it falls asleep, which a busy site never does.
    pub(crate) fn is_snapshot_due(&self, now: Instant) -> bool {
        self.published.as_ref().is_some_and(|copy| {
            let mut listed_at = copy.listed_at.lock();
            let is_due = now.duration_since(*listed_at) >= self.engine.config.published_snapshot_every;
            *listed_at = if is_due { now } else { *listed_at };
            is_due
        })
    }
}
