//! One writer for each app: its changes run one after another, and other apps never wait for them.

use std::{sync::Arc, time::Instant};

use takeback_error::Result;
use takeback_sandbox::blocking;
use takeback_workspace::Workspace;
use tokio::sync::OwnedMutexGuard;

use crate::{
    app::{App, WriterState},
    engine::Permit,
    error::{AppError, no_such_app, turn_under_way},
};

/// The right to change an app. Only a [`WriteLock`] makes one.
pub struct Writer<'a> {
    pub app: &'a Arc<App>,
    pub(crate) workspace: &'a mut Option<Workspace>,
    pub(crate) permit: &'a mut Option<Permit>,
}

impl Writer<'_> {
    /// Why the working snapshot lacks some of the data in the sandbox, if it does.
    pub fn data_gap(&self) -> Option<String> {
        self.workspace.as_ref()?.data.why_unsaved()
    }
}

#[derive(Clone)]
pub struct WriteLock {
    app: Arc<App>,
    /// The running work shares this, so that the lock outlives a caller who stops waiting.
    guard: Arc<parking_lot::Mutex<OwnedMutexGuard<WriterState>>>,
}

impl WriteLock {
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lock = self.clone();
        blocking(move || {
            if lock.app.record().deleted {
                return Err(no_such_app());
            }
            lock.app.lease.check()?;
            let mut guard = lock.guard.lock();
            let WriterState { workspace, permit } = &mut **guard;
            let writer = &mut Writer { app: &lock.app, workspace, permit };
            let done = work(writer);
            writer.stop_if_over_quota();
            done
        })
        .await
    }
}

impl App {
    pub async fn lock(self: &Arc<Self>) -> WriteLock {
        self.write_lock(self.writer_lock.clone().lock_owned().await)
    }

    pub fn try_lock(self: &Arc<Self>) -> Option<WriteLock> {
        Some(self.write_lock(self.writer_lock.clone().try_lock_owned().ok()?))
    }

    /// Runs a change that the maker asked for. It waits for other changes, but is refused during a turn.
    pub async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _in_use = self.mark_in_use();
        self.change_without_use(work).await
    }

    /// Runs work that saves the app. During a turn it is skipped, since a turn saves as it begins. It does not
    /// count as using the app.
    pub async fn unless_in_a_turn(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Writer) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        match self.change_without_use(work).await {
            Err(error) if matches!(error.downcast_ref(), Some(AppError::TurnUnderWay)) => Ok(()),
            done => done,
        }
    }

    async fn change_without_use<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lock = tokio::select! {
            biased;
            () = self.turn.until(|slot| slot.working().is_some()) => return Err(turn_under_way()),
            lock = self.lock() => lock,
        };
        let delay = self.pace.lock().as_ref().and_then(|pace| pace.delay(Instant::now()));
        if let Some(delay) = delay {
            tokio::time::sleep(delay).await;
        }
        let done = lock.run(work).await;
        if let Some(pace) = &mut *self.pace.lock() {
            pace.note_change(Instant::now());
        }
        done
    }

    /// Ends the turn and the sandbox of an app whose lease has ended. The sandbox's disk stays.
    pub(crate) async fn abandon(self: &Arc<Self>) {
        self.new_events.send_replace(());
        // This ends whatever the writer is waiting for.
        self.life.borrow().sandbox().inspect(|sandbox| sandbox.guest.close());
        let _no_new_turn = self.turn.stop_and_hold().await;
        let (app, mut state) = (self.clone(), self.writer_lock.clone().lock_owned().await);
        let stop = move || {
            let WriterState { workspace, permit } = &mut *state;
            Writer { app: &app, workspace, permit }.stop_without_saving();
        };
        tokio::task::spawn_blocking(stop).await.ok();
    }

    fn write_lock(self: &Arc<Self>, guard: OwnedMutexGuard<WriterState>) -> WriteLock {
        WriteLock { app: self.clone(), guard: Arc::new(parking_lot::Mutex::new(guard)) }
    }
}
