//! Waiting for an app's dev server, and asking for its packages to be installed or for it to be restarted.

use std::{sync::Arc, time::Instant};

use takeback_error::Result;
use takeback_proto::api::PreviewStatus;
use takeback_sandbox::{DEV_SERVER, Sandbox, is_dev_server_ready};
use takeback_workspace::Owner;

use super::state::Awake;
use crate::app::App;

impl App {
    /// Wakes the app and waits for its dev server. The inner error says why that will not start.
    pub async fn preview(self: &Arc<Self>) -> Result<Result<Awake, PreviewStatus>> {
        loop {
            let awake = self.wake().await?;
            self.data_gate.until_open().await;
            let status = self.until(|life| match life.running() {
                Some(_) if matches!(life.preview, PreviewStatus::Starting | PreviewStatus::Installing) => {
                    None
                }
                _ => Some(life.describe().1),
            });
            match status.await {
                PreviewStatus::Ready if !awake.guest().is_closed() => {
                    if let Some(pace) = &mut *self.pace.lock() {
                        pace.note_request(Instant::now());
                    }
                    return Ok(Ok(awake));
                }
                // Its first page is broken, but its other paths may work.
                PreviewStatus::Failed { .. }
                    if is_dev_server_ready(awake.guest()) && self.role().serves_after_failed_check() =>
                {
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
        let Some(sandbox) = self.life.borrow().sandbox().cloned() else { return Ok(String::new()) };
        Ok(self.scrubber().all(sandbox.guest.service_log(DEV_SERVER).await?))
    }

    /// Installs the packages, and restarts the dev server.
    pub async fn reinstall_and_restart(self: &Arc<Self>) -> Result<()> {
        let _awake = self.closing_if_hung(self.wake()).await?;
        self.reinstall();
        Ok(())
    }

    pub async fn until_packages_installed(&self) {
        self.until(|life| (life.preview != PreviewStatus::Installing).then_some(())).await;
    }

    /// Waits until the dev server is up or has failed on the files as they are now. It wakes nothing.
    pub async fn dev_server_settled(&self) -> PreviewStatus {
        self.retry_failed_dev_server();
        let is_settled =
            |status: &PreviewStatus| !matches!(status, PreviewStatus::Starting | PreviewStatus::Installing);
        self.until(|life| Some(life.preview.clone()).filter(is_settled)).await
    }

    /// Call this when the app's variables or data are replaced, since a process keeps those that it started with.
    pub fn restart_dev_server(&self) {
        self.life.send_if_modified(|life| {
            life.requests.restarts += 1;
            if life.sandbox().is_some() && life.preview != PreviewStatus::Installing {
                life.preview = PreviewStatus::Starting;
            }
            true
        });
    }

    pub fn reinstall(&self) {
        self.life.send_if_modified(|life| {
            // Without a sandbox, `packages_stale` in the record causes the install at the next start.
            if life.sandbox().is_some() {
                life.requests.installs += 1;
                life.preview = PreviewStatus::Installing;
            }
            life.sandbox().is_some()
        });
    }

    /// Gives a dev server that had failed another try, now that the files are different.
    pub fn retry_failed_dev_server(&self) {
        self.life.send_if_modified(|life| {
            let failed = life.running().is_some() && matches!(life.preview, PreviewStatus::Failed { .. });
            if failed {
                life.requests.restarts += 1;
                life.preview = PreviewStatus::Starting;
            }
            failed
        });
    }

    /// Reinstalls if the app's files now ask for another version of Node. The install selects that version.
    pub async fn follow_node_request(&self, sandbox: &Sandbox) {
        if let Ok(false) = sandbox.has_right_node().await {
            self.reinstall();
        }
    }
}
