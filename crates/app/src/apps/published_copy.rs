//! A published copy is a hidden app whose versions are releases, and whose server is the published one.
//!
//! Being an app, it sleeps, wakes, snapshots its data, keeps secrets and survives a lost sandbox as any other
//! does. Its [`Role`](takeback_workspace::Role) says how it differs.

use std::{sync::Arc, time::Instant};

use takeback_error::Result;
use takeback_history::Repository;
use takeback_proto::{
    AppId,
    api::{OperationKind, Version},
};
use takeback_record::{CopyFor, Survives};
use takeback_workspace::{SandboxStore, Stores};

use super::create::{add_app, create_with, new_record};
use crate::{
    app::App,
    engine::Engine,
    error::no_such_app,
    tables::{
        apps::AppRows,
        data::{DataSnapshot, SnapshotRows},
        published_copies::PublishedCopyRows,
    },
};

impl App {
    /// The copy starts with `data`, with the version that `commit` writes, and with this app's rows of the tables
    /// that are copied for any of `rows_for`.
    pub fn create_published_copy(
        &self,
        data: Stores,
        rows_for: &[CopyFor],
        commit: impl FnOnce(&Repository) -> Result<Version>,
    ) -> Result<AppId> {
        create_with(&self.engine, Some(self.lease.clone()), |id, lease, history, snapshots| {
            let (first, original) = (commit(history)?, self.record().clone());
            let mut record = new_record(id, original.name, original.agent, first.sha);
            (record.data.stored, record.data.has_database) = (data, original.data.has_database);
            self.snapshots
                .objects()
                .copy_objects(self.snapshot_objects(data.snapshots())?, snapshots.objects())?;

            lease.write(Survives::PowerCut, |tables| {
                tables.app(&self.id)?.ok_or_else(no_such_app)?;
                add_app(tables, &record, OperationKind::Create, std::slice::from_ref(&first))?;
                tables.add_published_copy(&record.id, &self.id, first.sha)?;
                for store in SandboxStore::ALL {
                    let seen = DataSnapshot::new(first.sha, store, data[store], record.created_at);
                    tables.add_data_snapshot(&record.id, &seen)?;
                }
                tables.copy_app_rows(self.engine.data_dir.schema(), rows_for, &self.id, &record.id)
            })
        })
    }

    /// An app adds its data to the list of snapshots when it falls asleep. A busy site never sleeps, so a
    /// published copy also does it on a timer. A `true` answer restarts that timer.
    pub(crate) fn is_snapshot_due(&self, now: Instant) -> bool {
        self.published.as_ref().is_some_and(|copy| {
            let mut data_kept_at = copy.data_kept_at.lock();
            let is_due = now.duration_since(*data_kept_at) >= self.engine.config.published_snapshot_every;
            *data_kept_at = if is_due { now } else { *data_kept_at };
            is_due
        })
    }
}

impl Engine {
    pub async fn published_copy_of(self: &Arc<Self>, original: &AppId) -> Result<Option<Arc<App>>> {
        let original = original.clone();
        let record = self.read(move |tables| tables.published_copy_of(&original)).await?;
        match record.filter(|record| !record.deleted) {
            Some(record) => self.app(&record.id).await.map(Some),
            None => Ok(None),
        }
    }
}
