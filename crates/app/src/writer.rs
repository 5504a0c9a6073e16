//! One writer for each app: its changes run one after another, and other apps never wait for them.

use std::{sync::Arc, time::Instant};

use takeback_error::{Error, Result};
use takeback_proto::ErrorCode;
use takeback_sandbox::blocking;
use takeback_workspace::Workspace;
use tokio::sync::OwnedMutexGuard;

use crate::{
    app::{App, Guarded},
    engine::Permit,
    tables::apps::no_such_app,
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
    /// Shared with the running work, so that the lock outlives a caller who stops waiting.
    guard: Arc<parking_lot::Mutex<OwnedMutexGuard<Guarded>>>,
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
            let mut guard = lock.guard.lock();
            let Guarded { workspace, permit } = &mut **guard;
            let writer = &mut Writer { app: &lock.app, workspace, permit };
            let done = work(writer);
            writer.give_back_if_lent();
            done
        })
        .await
    }
}

impl App {
    pub async fn lock(self: &Arc<Self>) -> WriteLock {
        self.wrap(self.workspace.clone().lock_owned().await)
    }

    pub fn try_lock(self: &Arc<Self>) -> Option<WriteLock> {
        Some(self.wrap(self.workspace.clone().try_lock_owned().ok()?))
    }

    /// Runs a change that the maker asked for. It queues behind other changes, but not behind a turn.
    pub async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _in_use = self.mark_in_use();
        self.change_unseen(work).await
    }

    /// For saving, which a turn does itself as it begins. It does not count as a use of the app.
    pub async fn unless_in_a_turn(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Writer) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        match self.change_unseen(work).await {
            Err(error) if error.code() == ErrorCode::TurnUnderWay => Ok(()),
            done => done,
        }
    }

    async fn change_unseen<T: Send + 'static>(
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

    fn wrap(self: &Arc<Self>, guard: OwnedMutexGuard<Guarded>) -> WriteLock {
        WriteLock { app: self.clone(), guard: Arc::new(parking_lot::Mutex::new(guard)) }
    }
}

pub fn turn_under_way() -> Error {
    Error::new(ErrorCode::TurnUnderWay, "The agent is still working on this app. Wait for it, or press Stop.")
}
