//! Keeping data snapshots, finding those that a version saw, and restoring them without moving head.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{
    Sha, Topic,
    api::{DataOutcome, OperationKind, SnapshotReason},
};
use takeback_record::{Survives, now};
use takeback_workspace::{PerStore, SandboxStore, Stores, data_loss, is_readable, misfit_warning};

use crate::{
    app::App,
    error::AppError,
    tables::data::{DataSnapshot, SnapshotRows},
    versions::route::Route,
    writer::Writer,
};

impl App {
    /// The data that the snapshots replace is saved first. The code and its unsaved changes stay as they are.
    pub async fn restore_snapshots(
        self: &Arc<Self>,
        ids: Vec<u64>,
        head: Option<Sha>,
    ) -> Result<Vec<DataOutcome>> {
        if ids.is_empty() {
            return Err(AppError::NoSnapshotNamed.into());
        }
        let (mut wanted, mut in_browsers) = (Vec::new(), Vec::new());
        for id in ids {
            let row = self.data_snapshot(id).await?;
            let Some(store) = SandboxStore::of(row.store) else {
                in_browsers.push(row);
                continue;
            };
            if wanted.iter().any(|&(named, _)| named == store) {
                return Err(AppError::StoreNamedTwice.into());
            }
            wanted.push((store, row.snapshot));
        }
        self.change(move |writer| {
            writer.app.refuse_if_moved_from(head)?;
            writer.app.devices().check_restorable(&in_browsers)?;
            let in_sandbox =
                if wanted.is_empty() { Vec::new() } else { restore_with_warnings(writer, &wanted)? };
            let outcomes = [in_sandbox, writer.app.devices().restore(&in_browsers)?].concat();
            writer.app.report_data_move(OperationKind::RestoreData, outcomes.clone());
            Ok(outcomes)
        })
        .await
    }

    pub async fn data_snapshot(self: &Arc<Self>, id: u64) -> Result<DataSnapshot> {
        let row = self.read(move |tables, app| tables.data_snapshot(app, id)).await?;
        Ok(row.ok_or(AppError::NoSuchSnapshot(id))?)
    }

    /// The data that goes with a version: for head, the working snapshot's.
    pub fn data_of(&self, version: Sha) -> Result<Stores> {
        let (head, stored) = (self.record().position.head, self.record().data.stored);
        if version == head { Ok(stored) } else { self.last_seen(version) }
    }

    /// What each data store held when the version was last head.
    pub fn last_seen(&self, version: Sha) -> Result<Stores> {
        self.engine.record.read(|tables| {
            PerStore::try_from_fn(|store| tables.last_seen(&self.id, version, store.into(), ""))
        })
    }

    /// The latest data that head's code can still read. If `found` has lost a table or the like, that change was
    /// made for newer code, so head keeps the data from before it.
    pub(crate) fn latest_readable(&self, found: Stores) -> Result<Stores> {
        let (head, known) = (self.record().position.head, self.record().data.stored);
        let seen = self.last_seen(head)?;
        PerStore::try_from_fn(|store| {
            let mut readable = seen[store];
            for later in [known[store], found[store]] {
                if is_readable(self.snapshots.objects(), store.into(), readable, later)? {
                    readable = later;
                }
            }
            Ok(readable)
        })
    }

    /// Keeps these snapshots for good. Where head's code can read them, they are what it last saw.
    pub fn keep_data_snapshots(&self, data: Stores) -> Result<()> {
        self.keep_for_head(data, self.latest_readable(data)?, SnapshotReason::Routine)
    }

    /// The working snapshot is about to go from `known` to `found`. If that loses a table or the like, this keeps
    /// `known` for good.
    pub(crate) fn keep_data_if_lost(&self, known: Stores, found: Stores) -> Result<()> {
        for store in SandboxStore::ALL {
            if data_loss(self.snapshots.objects(), store.into(), known[store], found[store])?.is_some() {
                return self.keep_for_head(known, self.latest_readable(known)?, SnapshotReason::BeforeLoss);
            }
        }
        Ok(())
    }

    /// Keeps what these stores hold for good, without its becoming what head last saw.
    pub(crate) fn put_data_aside(&self, found: Stores, stores: PerStore<bool>) -> Result<()> {
        let head = self.record().position.head;
        let seen = self.last_seen(head)?;
        self.keep_for_head(
            Stores::from_fn(|store| if stores[store] { found[store] } else { seen[store] }),
            seen,
            SnapshotReason::PutAside,
        )
    }

    fn keep_for_head(&self, data: Stores, last_seen: Stores, reason: SnapshotReason) -> Result<()> {
        let (head, at) = (self.record().position.head, now());
        self.transact(Survives::PowerCut, |_, tables| {
            for store in SandboxStore::ALL {
                let add = |snapshot| {
                    tables.add_data_snapshot(
                        &self.id,
                        &DataSnapshot::new(head, store, snapshot, at).because(reason),
                    )
                };
                if tables.id_of_snapshot(&self.id, store.into(), head, data[store])?.is_none() {
                    add(data[store])?;
                }
                add(last_seen[store])?;
            }
            Ok(())
        })?;
        self.hint(Topic::Snapshots);
        Ok(())
    }
}

/// Reports on the restored stores only, each with a warning if head's code may not be able to read it.
fn restore_with_warnings(
    writer: &mut Writer,
    wanted: &[(SandboxStore, Option<Sha>)],
) -> Result<Vec<DataOutcome>> {
    let app = writer.app;
    let seen = app.last_seen(app.record().position.head)?;
    let if_wanted = |outcome: DataOutcome| {
        let &(store, snapshot) = wanted.iter().find(|(store, _)| outcome.store == (*store).into())?;
        Some(DataOutcome {
            warning: misfit_warning(app.snapshots.objects(), outcome.store, seen[store], snapshot),
            ..outcome
        })
    };
    Ok(writer
        .make_move(Route::RestoreData(wanted.to_vec()))?
        .data
        .into_iter()
        .filter_map(if_wanted)
        .collect())
}
