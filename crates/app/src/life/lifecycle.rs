//! Waking, pausing and stopping an app.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, EventKind, Topic,
    api::{PreviewStatus, RebuildLosses},
};
use takeback_sandbox::{Guest, wait};
use takeback_workspace::{AppSandbox, Workspace};

use super::state::{Awake, InUse, Life, SandboxState};
use crate::{app::App, engine::SandboxFor, writer::Writer};

impl App {
    pub fn mark_in_use(&self) -> InUse {
        self.life.send_if_modified(|life| {
            life.users += 1;
            false
        });
        InUse(self.life.clone())
    }

    /// Neither wakes the app nor keeps it awake.
    pub fn guest_if_running(&self) -> Option<Guest> {
        self.sandbox_if_running().map(|sandbox| sandbox.guest.clone())
    }

    pub fn sandbox_if_running(&self) -> Option<Arc<AppSandbox>> {
        self.life.borrow().running().cloned()
    }

    pub async fn wake(self: &Arc<Self>) -> Result<Awake> {
        let in_use = self.mark_in_use();
        let running = self.life.borrow().running().cloned();
        if let Some(sandbox) = running
            && self.engine.sandboxes.check_disk(&sandbox).await.is_ok()
        {
            return Ok(Awake { sandbox, _in_use: in_use });
        }
        let sandbox = tokio::select! {
            biased;
            // Whoever holds the lock may wake the app first, and then keep the lock for a whole turn.
            sandbox = self.until(|life| life.running().cloned()) => sandbox,
            lock = self.lock() => lock.run(|writer| Ok(writer.wake_for(Need::UntilIdle)?.sandbox.clone())).await?,
        };
        Ok(Awake { sandbox, _in_use: in_use })
    }

    /// A stopped app stays stopped.
    pub async fn pause(self: &Arc<Self>) -> Result<()> {
        self.change(|writer| writer.pause(|_| true)).await
    }

    pub async fn stop(self: &Arc<Self>) -> Result<()> {
        self.closing_if_hung(self.change(|writer| writer.stop_now())).await
    }

    /// Saves what it can, and throws the sandbox away. The app's next use builds a new one.
    pub async fn rebuild(self: &Arc<Self>, losses: Option<RebuildLosses>) -> Result<()> {
        self.closing_if_hung(self.change(move |writer| writer.rebuild(losses))).await
    }

    /// Changes the state, and tells open pages.
    fn update_life(&self, change: impl FnOnce(&mut Life)) {
        self.life.send_modify(change);
        self.announce(Topic::App);
    }

    /// Waits until `pick` gives a value for the sandbox's state.
    pub(crate) async fn until<T>(&self, pick: impl Fn(&Life) -> Option<T>) -> T {
        let mut life = self.life.subscribe();
        loop {
            if let Some(found) = pick(&life.borrow_and_update()) {
                return found;
            }
            life.changed().await.expect("the app holds the sender");
        }
    }
}

/// How long a sandbox is needed. No quota may refuse an undo, a save or a deletion, so a sandbox for one change
/// starts even over quota, and is stopped after that change.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    OneChange,
    UntilIdle,
}

impl Writer<'_> {
    /// Thaws, starts or rebuilds the sandbox, whichever it takes.
    pub fn wake(&mut self) -> Result<&mut Workspace> {
        self.wake_for(Need::OneChange)
    }

    fn wake_for(&mut self, need: Need) -> Result<&mut Workspace> {
        let paused = self.app.life.borrow().is_paused();
        if let Some(workspace) = self.workspace.as_ref() {
            let guest = &workspace.sandbox.guest;
            let is_lost = wait(self.app.engine.sandboxes.check_disk(&workspace.sandbox)).is_err();
            if is_lost || guest.is_closed() || paused && wait(guest.thaw()).is_err() {
                self.end_sandbox(PreviewStatus::Asleep);
            } else if paused {
                self.app.update_life(|life| life.state = SandboxState::Running(workspace.sandbox.clone()));
            }
        }
        if self.workspace.is_none() {
            self.app.update_life(|life| life.preview = PreviewStatus::Starting);
            let failed = |error: &Error| PreviewStatus::Failed {
                message: error.for_user().message,
                log: String::new(),
            };
            let permit = match wait(self.app.engine.quotas.admit_sandbox(self.app, SandboxFor::App)) {
                Err(_) if need == Need::OneChange => Ok(None),
                permit => permit.map(Some),
            };
            let booted = permit.and_then(|permit| Ok((self.boot()?, permit)));
            let (workspace, permit) =
                booted.inspect_err(|error| self.app.update_life(|life| life.preview = failed(error)))?;
            *self.permit = permit;
            self.app.supervise(workspace.sandbox.clone());
            *self.workspace = Some(workspace);
        }
        Ok(self.workspace.as_mut().expect("it was just made"))
    }

    pub(crate) fn stop_if_over_quota(&mut self) {
        if self.workspace.is_some()
            && self.permit.is_none()
            && let Err(error) = self.stop_now()
        {
            tracing::warn!("stopping {} after a change beyond its quota: {error}", self.app.id);
        }
    }

    pub fn is_running(&self) -> bool {
        let sandbox = self.app.life.borrow().running().cloned();
        sandbox.is_some_and(|sandbox| wait(self.app.engine.sandboxes.check_disk(&sandbox)).is_ok())
    }

    pub fn stop_without_saving(&mut self) {
        self.end_sandbox(PreviewStatus::Asleep);
    }

    /// `is_due` is asked at the last moment, so that a request that has just come in is not frozen.
    pub(crate) fn pause(&mut self, is_due: impl Fn(&Life) -> bool) -> Result<()> {
        let Some(workspace) = self.workspace.as_mut() else { return Ok(()) };
        let pauses = self.app.life.send_if_modified(|life| {
            let pauses = !life.is_paused() && is_due(life);
            if pauses {
                life.state = SandboxState::Paused(workspace.sandbox.clone());
            }
            pauses
        });
        if pauses {
            let captured = workspace.capture_database();
            let guest = &workspace.sandbox.guest;
            wait(guest.freeze()).inspect_err(|_| guest.close())?;
            wait(self.app.record_disk_use(&workspace.sandbox));
            match captured.and_then(|()| self.keep_data_snapshots()) {
                Ok(()) => {}
                // The app's next holder would not have this disk, so it stays awake until it can be saved.
                Err(error) if error.code() == ErrorCode::StoreUnavailable => {
                    return self.wake().and(Err(error));
                }
                // The disk is kept, so failing to copy it is no reason to stay awake.
                Err(error) => {
                    tracing::warn!("the working snapshot of {} is not up to date: {error}", self.app.id)
                }
            }
            self.app.announce(Topic::App);
            self.app.pack_for_sleep();
        }
        Ok(())
    }

    pub fn stop_now(&mut self) -> Result<()> {
        self.stop(|_| true)
    }

    pub(crate) fn stop(&mut self, is_due: impl Fn(&Life) -> bool) -> Result<()> {
        if self.workspace.is_some() {
            if is_due(&self.app.life.borrow()) {
                self.drop_parked_copies();
            }
            let paused = self.pause(&is_due);
            if paused.as_ref().is_err_and(|error| error.code() == ErrorCode::StoreUnavailable) {
                return paused;
            }
            // A sandbox that cannot be paused can still be stopped.
            let paused = paused.inspect_err(|error| {
                tracing::warn!("{} is stopped without a fresh working snapshot: {error}", self.app.id);
                let message = "The app was stopped before its latest changes could be copied to a snapshot. They \
                               are copied when it next runs, unless its sandbox had to be ended in a way that damages its disk.";
                self.app.tell(EventKind::Notice { message: message.into() });
            });
            let still_due = |life: &Life| life.is_paused() && is_due(life);
            if paused.is_err() || still_due(&self.app.life.borrow()) {
                self.end_sandbox(PreviewStatus::Asleep);
            }
        }
        Ok(())
    }

    /// PostgreSQL has to run for this, so a paused app is woken. Copies that stay are dropped at the next start.
    fn drop_parked_copies(&mut self) {
        if self.workspace.as_ref().is_some_and(|workspace| workspace.sandbox.database.has_parked_copies())
            && let Err(error) = self.wake().and_then(|it| wait(it.sandbox.database.drop_parked_copies()))
        {
            tracing::warn!("{} stops with parked copies of its database: {error}", self.app.id);
        }
    }

    /// Ends the sandbox's processes without saving anything. Its disk stays.
    pub(crate) fn end_sandbox(&mut self, preview: PreviewStatus) {
        if let Some(sandbox) = self.detach_sandbox(preview)
            && let Err(error) = wait(self.app.engine.sandboxes.backend.stop(&sandbox.id))
        {
            tracing::warn!("sandbox {} did not stop cleanly: {error}", sandbox.id);
        }
    }

    /// Marks the app as stopped, and closes the connection to its guest.
    pub(crate) fn detach_sandbox(&mut self, preview: PreviewStatus) -> Option<Arc<AppSandbox>> {
        let sandbox = self.workspace.take()?.sandbox;
        *self.permit = None;
        self.app.update_life(|life| (life.state, life.preview) = (SandboxState::Stopped, preview));
        sandbox.guest.close();
        Some(sandbox)
    }
}
