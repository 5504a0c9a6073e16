//! Keeping an app's packages in step with its lockfile and its dev server up, and saying how that goes.

use std::{sync::Arc, time::Instant};

use takeback_proto::{EventKind, api::PreviewStatus};
use takeback_sandbox::{Closed, ServiceState};

use super::{App, Awake, lifecycle::Life};
use crate::{
    Result,
    recipe::Recipe,
    sandboxes::{DEV_SERVER, Sandbox},
    store::Survives,
};

impl App {
    /// Wakes the app and waits for its dev server. The inner error is why that will not start.
    pub async fn preview(self: &Arc<Self>) -> Result<Result<Awake, PreviewStatus>> {
        loop {
            let awake = self.wake().await?;
            self.preview_released().await;
            let status = self.until(|life| match life.running() {
                Some(_) if matches!(life.preview, PreviewStatus::Starting | PreviewStatus::Installing) => {
                    None
                }
                _ => Some(life.describe().1),
            });
            match status.await {
                PreviewStatus::Ready if !awake.guest().is_closed() => {
                    self.pace.lock().note_request(Instant::now());
                    return Ok(Ok(awake));
                }
                failed @ PreviewStatus::Failed { .. } => return Ok(Err(failed)),
                _ => {}
            }
        }
    }

    /// Waits for the dev server without waking the app or keeping it awake.
    pub async fn preview_when_up(&self) -> takeback_sandbox::Guest {
        self.until(|life| {
            life.running().filter(|_| life.preview == PreviewStatus::Ready).map(|up| up.guest.clone())
        })
        .await
    }

    pub async fn dev_log(&self) -> Result<String> {
        let Some(sandbox) = self.life.borrow().sandbox.clone() else { return Ok(String::new()) };
        Ok(self.scrubber().all(sandbox.guest.service_log(DEV_SERVER).await?))
    }

    /// Brings the packages in step, and starts the dev server afresh.
    pub async fn reinstall_and_restart(self: &Arc<Self>) -> Result<()> {
        let _awake = self.wake().await?;
        self.reinstall();
        Ok(())
    }

    pub(crate) async fn packages_in_step(&self) {
        self.until(|life| (life.preview != PreviewStatus::Installing).then_some(())).await;
    }

    /// Waits until the dev server is up or has failed on the files as they are now. It wakes nothing.
    pub(crate) async fn dev_server_settled(&self) -> PreviewStatus {
        self.revive_dev_server();
        let is_settled =
            |status: &PreviewStatus| !matches!(status, PreviewStatus::Starting | PreviewStatus::Installing);
        self.until(|life| Some(life.preview.clone()).filter(is_settled)).await
    }

    /// For when its variables or its data are replaced, since a process keeps what it began with.
    pub(crate) fn restart_dev_server(&self) {
        self.life.send_if_modified(|life| {
            life.restarts += 1;
            if life.sandbox.is_some() && life.preview != PreviewStatus::Installing {
                life.preview = PreviewStatus::Starting;
            }
            true
        });
    }

    pub(crate) fn reinstall(&self) {
        self.life.send_if_modified(|life| {
            // Without a sandbox, the record's flag sees to it at the next start.
            if life.sandbox.is_some() {
                (life.installs, life.preview) = (life.installs + 1, PreviewStatus::Installing);
            }
            life.sandbox.is_some()
        });
    }

    /// Gives a dev server that had failed another try, now that the files are different.
    pub fn revive_dev_server(&self) {
        self.life.send_if_modified(|life| {
            let failed = life.running().is_some() && matches!(life.preview, PreviewStatus::Failed { .. });
            if failed {
                (life.restarts, life.preview) = (life.restarts + 1, PreviewStatus::Starting);
            }
            failed
        });
    }

    /// Makes the sandbox the app's running one, and looks after it until it ends.
    pub(super) fn supervise(self: &Arc<Self>, sandbox: Arc<Sandbox>) {
        let stale = self.record().packages_stale;
        let preview = if stale { PreviewStatus::Installing } else { PreviewStatus::Starting };
        // One from the pool began without the app's variables.
        let restarts = u64::from(!self.environment().is_empty() || self.is_live_side());
        self.life.send_modify(|life| {
            (life.sandbox, life.preview, life.installs, life.restarts) =
                (Some(sandbox.clone()), preview, stale.into(), restarts);
        });
        let supervisor = Supervisor { app: self.clone(), sandbox };
        tokio::spawn(async move {
            tokio::select! {
                why = supervisor.sandbox.guest.closed() => supervisor.bury(why).await,
                Err(error) = supervisor.run() => {
                    tracing::debug!("sandbox {} stopped answering: {error}", supervisor.sandbox.id);
                    supervisor.sandbox.guest.close();
                    supervisor.bury(supervisor.sandbox.guest.closed().await).await;
                }
            }
        });
    }
}

struct Supervisor {
    app: Arc<App>,
    sandbox: Arc<Sandbox>,
}

impl Supervisor {
    /// Only ends if the guest fails.
    async fn run(&self) -> Result<()> {
        let mut service = self.sandbox.guest.watch_service(DEV_SERVER);
        let (mut done, mut told) = ((0, 0), None);
        loop {
            let wanted = requests(&self.app.life.borrow());
            if wanted.0 != done.0 {
                self.install(wanted).await?;
            }
            // A sandbox from the pool has its dev server up already.
            if wanted != done || *service.borrow() == ServiceState::Stopped {
                match self.app.is_live_side() {
                    true => self.sandbox.start_live_server(self.app.environment()).await?,
                    false => {
                        self.sandbox.start_dev_server(&self.recipe().await, self.app.environment()).await?
                    }
                }
            }
            done = wanted;

            let state = service.borrow_and_update().clone();
            if state == ServiceState::Ready {
                self.sandbox.until_dev_server_answers().await;
            }
            if service.has_changed().unwrap_or(false) {
                continue;
            }
            let status = match state {
                ServiceState::Stopped | ServiceState::Starting => PreviewStatus::Starting,
                ServiceState::Ready => PreviewStatus::Ready,
                // Damaged packages are the one cause that can be cured from here, so that is tried once.
                ServiceState::Failed { .. } if done.0 == 0 && !self.app.is_live_side() => {
                    self.app.reinstall();
                    continue;
                }
                ServiceState::Failed { message, log } => {
                    self.app.scrubber().all(PreviewStatus::Failed { message, log })
                }
            };
            self.app.life.send_if_modified(|life| {
                let is_current = self.owns(life) && requests(life) == done;
                is_current && std::mem::replace(&mut life.preview, status.clone()) != status
            });
            // Each thaw has the guest say again that the dev server is ready.
            if told.replace((done, status.clone())) != Some((done, status)) {
                self.app.tell_async(EventKind::Changed).await;
            }
            tokio::select! {
                _ = service.changed() => {}
                () = self.app.until(|life| (requests(life) != done).then_some(())) => {}
            }
        }
    }

    async fn install(&self, wanted: (u64, u64)) -> Result<()> {
        self.app.tell_async(EventKind::Changed).await;
        self.sandbox.guest.stop_service(DEV_SERVER).await?;
        if let Err(message) = self.sandbox.install_packages(&self.recipe().await).await? {
            self.app.tell_async(EventKind::Notice { message }).await;
            return Ok(());
        }
        // Under the lock, where no move can have raised the flag again unseen. A turn may hold that for long.
        let app = self.app.clone();
        tokio::spawn(async move {
            let lower_flag = move |writer: &mut super::Writer| {
                let is_current = writer.app.life.borrow().running().is_some()
                    && writer.app.life.borrow().installs == wanted.0;
                writer.app.transact(Survives::Crash, |record, _| {
                    record.packages_stale &= !is_current;
                    Ok(())
                })
            };
            // If this fails, the next start installs once more.
            app.lock().await.run(lower_flag).await.ok();
        });
        Ok(())
    }

    /// The sandbox has ended. Unless the writer did that, it has to be told.
    async fn bury(&self, why: Closed) {
        let mut preview = PreviewStatus::Asleep;
        if let Closed::Runaway(runaway) = why {
            self.app.tell_async(EventKind::Notice { message: runaway.to_string() }).await;
            preview = PreviewStatus::Failed { message: runaway.to_string(), log: String::new() };
        }
        // Those who wait for the preview must not wait for the lock, which they may hold.
        let was_current = self.app.life.send_if_modified(|life| {
            if self.owns(life) {
                life.preview = preview.clone();
            }
            self.owns(life)
        });
        if was_current {
            let sandbox = self.sandbox.clone();
            let bury = move |writer: &mut super::Writer| {
                if writer
                    .workspace
                    .as_ref()
                    .is_some_and(|workspace| Arc::ptr_eq(&workspace.sandbox, &sandbox))
                {
                    writer.shut_down(preview);
                }
                Ok(())
            };
            self.app.lock().await.run(bury).await.ok();
        }
    }

    async fn recipe(&self) -> Recipe {
        let head = self.app.record().position.head;
        self.app.recipe(head).await
    }

    fn owns(&self, life: &Life) -> bool {
        life.sandbox.as_ref().is_some_and(|sandbox| Arc::ptr_eq(sandbox, &self.sandbox))
    }
}

fn requests(life: &Life) -> (u64, u64) {
    (life.installs, life.restarts)
}
