//! What happens to an app when nobody asks: working snapshots, sleep, and packing.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering},
    thread,
    time::{Duration, Instant},
};

use takeback_error::Result;
use takeback_history::blobs_of;
use takeback_proto::{
    Sha,
    api::{AppState, PreviewStatus},
};
use takeback_record::Survives;
use takeback_sandbox::{Sandbox, blocking};
use takeback_workspace::WorkingSnapshot;
use tokio::time::timeout;

use super::state::Life;
use crate::{
    app::App,
    tables::{data::SnapshotRows, makers::MakerRows},
    writer::Writer,
};

/// Snapshots that nothing names any more are dropped once they might be this much, and half of the store.
const WORTH_COLLECTING: u64 = 64 << 20;

/// Packs up to this size are rewritten when their app goes to sleep with something new.
const REPACKED_ASLEEP: usize = 32 << 20;

impl App {
    pub fn sandbox_state(&self) -> AppState {
        self.life.borrow().describe().0
    }

    /// Why its sandbox ended, or would not start, is known only in memory.
    pub(crate) fn has_failure_to_show(&self) -> bool {
        matches!(self.life.borrow().preview, PreviewStatus::Failed { .. }) && !self.record().deleted
    }

    /// `None` while it is in use or stopped.
    pub fn idle_for(&self, now: Instant) -> Option<Duration> {
        let life = self.life.borrow();
        life.sandbox.as_ref().and(life.idle_for(now))
    }

    /// Follows the idle clocks and, if `save` is set, refreshes the working snapshot. A busy app is skipped.
    pub(crate) async fn tend(self: &Arc<Self>, now: Instant, save: bool) -> Result<()> {
        let (pause_after, stop_after) = (self.engine.config.pause_after, self.engine.config.stop_after);
        let Some(sandbox) = self.life.borrow().sandbox.clone() else { return Ok(()) };
        self.engine.sandboxes.check_disk(&sandbox).await?;
        if self.life.borrow().holds_up_a_request()
            && let Some(lock) = self.try_lock()
        {
            return lock.run(|writer| writer.wake().map(drop)).await;
        }
        let idle_past = move |limit| move |life: &Life| life.idle_for(now).is_some_and(|idle| idle >= limit);
        let (idle, running) = (self.idle_for(now), self.sandbox_state() == AppState::Running);
        let due = |limit| idle.is_some_and(|idle| idle >= limit);
        if !(due(stop_after) || running && (save || due(pause_after))) {
            return Ok(());
        }
        let Some(lock) = self.try_lock() else { return Ok(()) };
        lock.run(move |writer| {
            writer.stop(idle_past(stop_after))?;
            writer.pause(idle_past(pause_after))?;
            match save && writer.app.sandbox_state() == AppState::Running {
                true if writer.app.is_snapshot_due(now) => writer.keep_data_snapshots(),
                true => writer.save_working_snapshot(),
                false => Ok(()),
            }
        })
        .await
    }

    /// Stops the app to free what it holds, unless it is in use. It waits this long for the writer's lock.
    pub async fn stop_if_idle(self: &Arc<Self>, patience: Duration) -> Result<()> {
        let Ok(lock) = timeout(patience, self.lock()).await else { return Ok(()) };
        lock.run(|writer| writer.stop(|life| life.idle_for(Instant::now()).is_some())).await
    }

    /// For the server's own end: a turn is put aside, and unsaved work is saved.
    pub async fn close(self: &Arc<Self>) -> Result<()> {
        self.closing_if_hung(async {
            let _no_new_turn = self.turn.seize().await;
            self.lock().await.run(|writer| writer.stop_now()).await
        })
        .await
    }

    pub(crate) fn compact_if_due(self: &Arc<Self>) {
        if self.history.objects().has_many_packs() || self.snapshots.objects().has_many_packs() {
            self.compact(0);
        }
    }

    fn compact(self: &Arc<Self>, also_up_to: usize) {
        if self.compacting.swap(true, Ordering::AcqRel) {
            return;
        }
        let app = self.clone();
        // A thread of its own, because a priority cannot be raised again. git inherits it.
        thread::spawn(move || {
            #[cfg(target_os = "linux")]
            rustix::process::setpriority_process(None, 10).ok();
            if let Err(error) = app
                .history
                .objects()
                .compact(also_up_to)
                .and_then(|()| app.snapshots.objects().compact(also_up_to))
            {
                tracing::debug!("the objects of {} were not packed: {error}", app.id);
            }
            app.compacting.store(false, Ordering::Release);
        });
    }

    pub fn rebuild_refs(&self) {
        if let Err(error) = self.history.rebuild_refs(&self.timeline()) {
            tracing::warn!("the refs of {} were not rebuilt: {error}", self.id);
        }
    }

    /// These snapshots and the blobs that they list.
    pub fn snapshot_objects(&self, snapshots: impl IntoIterator<Item = Sha>) -> Result<HashSet<Sha>> {
        let mut objects = HashSet::new();
        for snapshot in snapshots.into_iter().collect::<HashSet<_>>() {
            objects.insert(snapshot);
            // Unsaved work leans on head for the contents that it shares with it.
            let blobs = blobs_of(self.snapshots.objects(), snapshot)?;
            objects.extend(blobs.into_iter().filter(|&blob| self.snapshots.objects().contains(blob)));
        }
        Ok(objects)
    }
}

impl Writer<'_> {
    /// Refreshes the working snapshot, from which a lost sandbox is rebuilt. Writes nothing if nothing changed.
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
            app.list_data_if_lost(record.data.stored, data)?;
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

    /// Packs refs and objects, for an app that is going to sleep.
    pub(crate) fn tidy(&mut self) {
        self.app.rebuild_refs();
        self.app.compact(REPACKED_ASLEEP);
    }

    /// Earlier working snapshots are the only thing that is ever dropped.
    fn collect_garbage(&mut self) -> Result<()> {
        let (app, Some(workspace)) = (self.app, self.workspace.as_mut()) else { return Ok(()) };
        let objects = app.snapshots.objects();
        // The SQL box takes dumps without the writer's lock, and the cluster remembers its last one.
        if objects.size_on_disk() > workspace.private_size * 2 + WORTH_COLLECTING
            && let Some((_no_new_dump, last_dump)) = workspace.sandbox.database.hold_last_snapshot()
        {
            let _no_device_saves = app.devices();
            let named = app.engine.record.read(|tables| tables.referenced_snapshots(&app.id))?;
            objects.keep_only(app.snapshot_objects(named.into_iter().chain(last_dump))?)?;
            workspace.private_size = objects.size_on_disk();
        }
        Ok(())
    }
}

const WALK_TIMEOUT: Duration = Duration::from_secs(10);

impl App {
    /// Notes how full its sandbox is. If that fails, the last note stands.
    pub async fn record_disk_use(self: &Arc<Self>, sandbox: &Sandbox) {
        let Ok(Ok(bytes)) = timeout(WALK_TIMEOUT, sandbox.guest.disk_used()).await else { return };
        let (app, id) = (self.clone(), sandbox.id.clone());
        let note = move || {
            app.engine.record.write(Survives::Crash, |tables| tables.set_sandbox_size(&app.id, &id, bytes))
        };
        blocking(note).await.ok();
    }
}
