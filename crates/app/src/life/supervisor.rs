//! Keeping an app's packages installed and its server up, and reporting their status.

use std::{convert::Infallible, sync::Arc};

use takeback_error::Result;
use takeback_proto::{EventKind, Sha, Topic, api::PreviewStatus};
use takeback_record::Survives;
use takeback_sandbox::{Closed, DEV_SERVER, InstallFailure, Recipe, ServiceState};
use takeback_workspace::{AppSandbox, Owner};

use super::state::{Life, Requests, SandboxState};
use crate::{app::App, writer::Writer};

const NO_TABLES: &str = "The app's tables could not be made.";

/// What is known of the latest install and start.
#[derive(Default)]
struct Attempt {
    /// This is kept only while a package is missing.
    failed_install: Option<FailedInstall>,
    /// The output of the command that should have made the app's tables.
    failed_schema: Option<String>,
    has_served_first_page: bool,
}

struct FailedInstall {
    failure: InstallFailure,
    version: Sha,
}

struct Supervisor {
    app: Arc<App>,
    sandbox: Arc<AppSandbox>,
}

impl App {
    /// Makes the sandbox the app's running one, and looks after it until it ends.
    pub(crate) fn supervise(self: &Arc<Self>, sandbox: Arc<AppSandbox>) {
        let must_install = self.record().packages_stale;
        let preview = if must_install { PreviewStatus::Installing } else { PreviewStatus::Starting };
        // A sandbox from the pool is running the template's dev server, without the app's variables.
        let must_restart = !self.environment().is_empty() || !self.role().runs_dev_server();
        let requests = Requests { installs: must_install.into(), restarts: must_restart.into() };
        self.life.send_modify(|life| {
            (life.state, life.preview, life.requests) =
                (SandboxState::Running(sandbox.clone()), preview, requests);
        });
        tokio::spawn(Supervisor { app: self.clone(), sandbox }.supervise());
    }
}

impl Supervisor {
    /// Returns when the sandbox has ended.
    async fn supervise(self) {
        tokio::select! {
            why = self.sandbox.guest.closed() => self.handle_exit(why).await,
            never = self.announce_hangs() => match never {},
            Err(error) = self.run() => {
                tracing::debug!("sandbox {} stopped answering: {error}", self.sandbox.id);
                self.sandbox.guest.close();
                self.handle_exit(self.sandbox.guest.closed().await).await;
            }
        }
    }

    async fn announce_hangs(&self) -> Infallible {
        let mut hang = self.sandbox.guest.watch_hang();
        loop {
            hang.changed().await.expect("the guest holds the sender");
            self.app.life.send_modify(|_| ());
            self.app.announce_async(Topic::App).await;
        }
    }

    /// This returns only if the guest fails.
    async fn run(&self) -> Result<()> {
        let mut service = self.sandbox.guest.watch_service(DEV_SERVER);
        let (mut done, mut announced, mut attempt) = (Requests::default(), None, Attempt::default());
        loop {
            let wanted = self.app.life.borrow().requests;
            // A sandbox from the pool has its dev server up already.
            if wanted != done || *service.borrow() == ServiceState::Stopped {
                self.start(wanted.installs != done.installs, wanted, &mut attempt).await?;
            }
            done = wanted;
            let is_outdated = || self.app.until(|life| (life.requests != done).then_some(()));

            let state = service.borrow_and_update().clone();
            // Damaged packages are the one cause that we can fix, so one reinstall is tried.
            if matches!(state, ServiceState::Failed { .. })
                && done.installs == 0
                && self.app.role().reinstalls_after_failure()
            {
                self.app.reinstall();
                continue;
            }
            let status = tokio::select! {
                status = self.status(state, &mut attempt) => status,
                () = is_outdated() => continue,
            };
            if service.has_changed().unwrap_or(false) {
                continue;
            }
            if status != PreviewStatus::Starting {
                self.app.end_tool_writes().await;
            }
            self.app.life.send_if_modified(|life| {
                let is_current = self.owns(life) && life.requests == done;
                is_current && std::mem::replace(&mut life.preview, status.clone()) != status
            });
            // The guest repeats the server's state after each thaw, which must not be announced again.
            if announced.replace((done, status.clone())) != Some((done, status)) {
                self.app.announce_async(Topic::App).await;
            }
            tokio::select! {
                _ = service.changed() => {}
                () = is_outdated() => {}
            }
        }
    }

    async fn start(&self, is_install_wanted: bool, wanted: Requests, attempt: &mut Attempt) -> Result<()> {
        let head = self.app.record().position.head;
        let recipe = self.app.recipe(head).await;
        // A new version may have mended what the install failed on.
        let installs =
            is_install_wanted || attempt.failed_install.as_ref().is_some_and(|failed| failed.version != head);
        if installs || !recipe.runs_as_the_template() {
            self.app.begin_tool_writes().await;
        }
        if installs {
            attempt.failed_install =
                self.install(&recipe, wanted).await?.map(|failure| FailedInstall { failure, version: head });
        }
        if attempt.failed_install.is_some() && self.sandbox.has_its_packages(&recipe).await? {
            attempt.failed_install = None;
        }
        if attempt.failed_install.is_none() {
            attempt.failed_schema = self.apply_schema(&recipe, head).await?;
        }
        attempt.has_served_first_page = false;
        *self.app.pace.lock() = recipe.own_dev_server().map(|_| Default::default());
        match self.app.role().runs_dev_server() {
            true => self.sandbox.start_dev_server(&recipe, self.app.environment()).await,
            false => self.sandbox.start_published_server(self.app.environment()).await,
        }
    }

    async fn status(&self, state: ServiceState, attempt: &mut Attempt) -> PreviewStatus {
        let failure = match state {
            ServiceState::Stopped | ServiceState::Starting => return PreviewStatus::Starting,
            ServiceState::Failed { message, log } => Some((message, log)),
            ServiceState::Ready => {
                self.sandbox.until_dev_server_answers().await;
                // A published server may be an API with no page, but it must not go live without its tables.
                if !self.app.role().checks_first_page() {
                    let failed = |log| {
                        self.app.scrubber().all(PreviewStatus::Failed { message: NO_TABLES.into(), log })
                    };
                    return attempt.failed_schema.clone().map_or(PreviewStatus::Ready, failed);
                }
                if attempt.has_served_first_page {
                    None
                } else if let Err(message) = self.sandbox.check_first_page().await {
                    Some((message, self.sandbox.guest.service_log(DEV_SERVER).await.unwrap_or_default()))
                } else {
                    attempt.has_served_first_page = true;
                    None
                }
            }
        };
        // Whatever else goes wrong follows from missing packages.
        let install = attempt
            .failed_install
            .as_ref()
            .map(|it| (InstallFailure::SUMMARY.into(), it.failure.log.clone()));
        match install.or(failure) {
            Some((message, log)) => self.app.scrubber().all(PreviewStatus::Failed { message, log }),
            None => PreviewStatus::Ready,
        }
    }

    async fn apply_schema(&self, recipe: &Recipe, head: Sha) -> Result<Option<String>> {
        let has_database = self.app.record().data.has_database;
        let Some(schema) = recipe.schema.as_ref().filter(|_| has_database) else { return Ok(None) };
        let release = (!self.app.role().runs_dev_server()).then_some(head);
        let failure = self.sandbox.apply_schema(schema, release, self.app.environment()).await?.err();
        if let Some(log) = &failure {
            let message = self.app.scrubber().all(format!("{NO_TABLES}\n{log}"));
            self.app.tell_async(EventKind::Notice { message }).await;
        }
        Ok(failure)
    }

    async fn install(&self, recipe: &Recipe, wanted: Requests) -> Result<Option<InstallFailure>> {
        self.app.announce_async(Topic::App).await;
        self.sandbox.guest.stop_service(DEV_SERVER).await?;
        let app = self.app.clone();
        let notify = move |message| drop(tokio::task::spawn_blocking(move || app.notify(message)));
        if let Err(failure) = self.sandbox.install_packages(recipe, notify).await? {
            let message = self.app.scrubber().all(failure.to_string());
            self.app.tell_async(EventKind::Notice { message }).await;
            return Ok(Some(failure));
        }
        // The flag is cleared under the writer's lock, so that no move can set it meanwhile. That takes a task of
        // its own, since a turn may hold the lock for long.
        let app = self.app.clone();
        tokio::spawn(async move {
            let clear_flag = move |writer: &mut Writer| {
                let is_current = writer.app.life.borrow().running().is_some()
                    && writer.app.life.borrow().requests.installs == wanted.installs;
                writer.app.transact(Survives::Crash, |record, _| {
                    record.packages_stale &= !is_current;
                    Ok(())
                })
            };
            // If this fails, the next start installs once more.
            app.lock().await.run(clear_flag).await.ok();
        });
        Ok(None)
    }

    /// Marks the app as stopped, unless it was the writer that ended the sandbox.
    async fn handle_exit(&self, why: Closed) {
        let mut preview = PreviewStatus::Asleep;
        if why != Closed::ConnectionLost {
            tracing::warn!("sandbox {} of {} was ended: {why}", self.sandbox.id, self.app.id);
            self.app.tell_async(EventKind::Notice { message: why.to_string() }).await;
        }
        if let Closed::Runaway(runaway) = why {
            preview = PreviewStatus::Failed { message: runaway.to_string(), log: String::new() };
        }
        // The status is set before the lock is taken, since the lock's holder may be waiting for the preview.
        let was_current = self.app.life.send_if_modified(|life| {
            if self.owns(life) {
                life.preview = preview.clone();
            }
            self.owns(life)
        });
        if was_current {
            let sandbox = self.sandbox.clone();
            let handle_exit = move |writer: &mut Writer| {
                if writer
                    .workspace
                    .as_ref()
                    .is_some_and(|workspace| Arc::ptr_eq(&workspace.sandbox, &sandbox))
                {
                    writer.end_sandbox(preview);
                }
                Ok(())
            };
            self.app.lock().await.run(handle_exit).await.ok();
        }
    }

    fn owns(&self, life: &Life) -> bool {
        life.sandbox().is_some_and(|sandbox| Arc::ptr_eq(sandbox, &self.sandbox))
    }
}
