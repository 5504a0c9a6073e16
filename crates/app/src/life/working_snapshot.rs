//! Saving the working snapshot, from which a lost sandbox is rebuilt, and dropping the earlier ones.

use std::collections::HashSet;

use takeback_error::Result;
use takeback_history::blobs_of;
use takeback_proto::{Sha, api::AppState};
use takeback_record::Survives;
use takeback_workspace::WorkingSnapshot;

use crate::{app::App, tables::data::SnapshotRows, writer::Writer};

/// Garbage is collected once it may be this much, and also half of the object store.
const WORTH_COLLECTING: u64 = 64 << 20;

impl Writer<'_> {
    /// Writes nothing if nothing has changed.
    pub fn save_working_snapshot(&mut self) -> Result<()> {
        let (app, Some(workspace)) = (self.app, self.workspace.as_mut()) else { return Ok(()) };
        if app.record().open_turn.is_some() {
            // What is on the disk is half a turn, and is about to be put aside.
            return Ok(());
        }
        if app.sandbox_state() == AppState::Running {
            workspace.capture_database()?;
        }
        let WorkingSnapshot { unsaved, extras, data } =
            workspace.take_working_snapshot(&app.engine.sandboxes)?;
        let record = app.record().clone();
        if (record.unsaved, record.extras, record.data.stored) != (unsaved, extras, data) {
            app.keep_data_if_lost(record.data.stored, data)?;
            app.transact(Survives::PowerCut, |record, _| {
                (record.unsaved, record.extras, record.data.stored) = (unsaved, extras, data);
                Ok(())
            })?;
            self.collect_garbage()?;
            app.compact_if_due();
        }
        Ok(())
    }

    pub fn save_working_snapshot_frozen(&mut self) -> Result<()> {
        let workspace = self.wake()?;
        workspace.capture_database()?;
        let _frozen = workspace.freeze()?;
        self.save_working_snapshot()
    }

    /// Refreshes the working snapshot, and lists its data among the snapshots that are kept for good.
    pub fn keep_data_snapshots(&mut self) -> Result<()> {
        self.save_working_snapshot()?;
        let stored = self.app.record().data.stored;
        self.app.keep_data_snapshots(stored)
    }

    /// Earlier working snapshots are the only thing that is ever dropped.
    fn collect_garbage(&mut self) -> Result<()> {
        let (app, Some(workspace)) = (self.app, self.workspace.as_mut()) else { return Ok(()) };
        let objects = app.snapshots.objects();
        // The SQL box takes dumps without the writer's lock, and the cluster builds on its last ones.
        if objects.size_on_disk() > workspace.private_size * 2 + WORTH_COLLECTING
            && let Some((_no_new_dump, in_use)) = workspace.sandbox.database.hold_snapshots()
        {
            let _no_device_saves = app.devices();
            let referenced = app.engine.record.read(|tables| tables.referenced_snapshots(&app.id))?;
            objects.keep_only(app.snapshot_objects(referenced.into_iter().chain(in_use))?)?;
            workspace.private_size = objects.size_on_disk();
        }
        Ok(())
    }
}

impl App {
    /// These snapshots and the blobs that they list.
    pub fn snapshot_objects(&self, snapshots: impl IntoIterator<Item = Sha>) -> Result<HashSet<Sha>> {
        let mut objects = HashSet::new();
        for snapshot in snapshots.into_iter().collect::<HashSet<_>>() {
            objects.insert(snapshot);
            // A blob that head has too is only in the object store of versions.
            let blobs = blobs_of(self.snapshots.objects(), snapshot)?;
            objects.extend(blobs.into_iter().filter(|&blob| self.snapshots.objects().contains(blob)));
        }
        Ok(objects)
    }

    /// Copies what this app lacks of another's snapshots.
    pub fn copy_snapshots_from(&self, other: &App, snapshots: impl IntoIterator<Item = Sha>) -> Result<()> {
        let (objects, mut missing) = (self.snapshots.objects(), other.snapshot_objects(snapshots)?);
        missing.retain(|&object| !objects.contains(object));
        if !missing.is_empty() {
            other.snapshots.objects().copy_objects(missing, objects)?;
        }
        Ok(())
    }
}
