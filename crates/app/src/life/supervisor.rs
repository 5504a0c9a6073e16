//! Keeping an app's packages in step with its lockfile and its dev server up, and saying how that goes.

use std::{convert::Infallible, sync::Arc};

use takeback_error::Result;
use takeback_proto::{EventKind, Sha, Topic, api::PreviewStatus};
use takeback_record::Survives;
use takeback_sandbox::{Closed, DEV_SERVER, InstallFailure, Recipe, ServiceState};
use takeback_workspace::{AppSandbox, Owner};

use super::state::Life;
use crate::{app::App, writer::Writer};

const NO_TABLES: &str = "The app's tables could not be made.";

/// How many installs and restarts have been asked for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Requests {
    installs: u64,
    restarts: u64,
}

/// What is known of the latest install and start.
#[derive(Default)]
struct Attempt {
    /// With the version that it failed on. It is kept only while a package is missing.
    failed_install: Option<(InstallFailure, Sha)>,
    /// What the command printed.
    failed_schema: Option<String>,
    /// `None` until it has been asked for.
    first_page: Option<Result<(), String>>,
}

pub(crate) struct Supervisor {
    app: Arc<App>,
    sandbox: Arc<AppSandbox>,
}

impl Supervisor {
    pub fn new(app: Arc<App>, sandbox: Arc<AppSandbox>) -> Self {
        Self { app, sandbox }
    }

    /// Returns when the sandbox has ended.
    pub async fn supervise(self) {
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

    /// Only ends if the guest fails.
    async fn run(&self) -> Result<()> {
        let mut service = self.sandbox.guest.watch_service(DEV_SERVER);
        let (mut done, mut told, mut attempt) = (Requests::default(), None, Attempt::default());
        loop {
            let wanted = requests(&self.app.life.borrow());
            // A sandbox from the pool has its dev server up already.
            if wanted != done || *service.borrow() == ServiceState::Stopped {
                self.start(wanted.installs != done.installs, wanted, &mut attempt).await?;
            }
            done = wanted;
            let is_outdated = || self.app.until(|life| (requests(life) != done).then_some(()));

            let state = service.borrow_and_update().clone();
            // Damaged packages are the one cause that can be cured from here, so that is tried once.
            if matches!(state, ServiceState::Failed { .. })
                && done.installs == 0
                && !self.app.is_published_copy()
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
                self.app.tools_end().await;
            }
            self.app.life.send_if_modified(|life| {
                let is_current = self.owns(life) && requests(life) == done;
                is_current && std::mem::replace(&mut life.preview, status.clone()) != status
            });
            // Each thaw has the guest say again that the dev server is ready.
            if told.replace((done, status.clone())) != Some((done, status)) {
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
            is_install_wanted || attempt.failed_install.as_ref().is_some_and(|(_, at)| *at != head);
        if installs || !recipe.runs_as_the_template() {
            self.app.tools_begin().await;
        }
        if installs {
            attempt.failed_install = self.install(&recipe, wanted).await?.map(|failure| (failure, head));
        }
        if attempt.failed_install.is_some() && self.sandbox.has_its_packages(&recipe).await? {
            attempt.failed_install = None;
        }
        if attempt.failed_install.is_none() {
            attempt.failed_schema = self.apply_schema(&recipe, head).await?;
        }
        attempt.first_page = None;
        *self.app.pace.lock() = recipe.own_dev_server().map(|_| Default::default());
        match self.app.is_published_copy() {
            true => self.sandbox.start_published_server(self.app.environment()).await,
            false => self.sandbox.start_dev_server(&recipe, self.app.environment()).await,
        }
    }

    async fn status(&self, state: ServiceState, attempt: &mut Attempt) -> PreviewStatus {
        let failure = match state {
            ServiceState::Stopped | ServiceState::Starting => return PreviewStatus::Starting,
            ServiceState::Failed { message, log } => Some((message, log)),
            ServiceState::Ready => {
                self.sandbox.until_dev_server_answers().await;
                // A published server may be an API with no page, but it must not go live without its tables.
                if self.app.is_published_copy() {
                    let failed = |log| {
                        self.app.scrubber().all(PreviewStatus::Failed { message: NO_TABLES.into(), log })
                    };
                    return attempt.failed_schema.clone().map_or(PreviewStatus::Ready, failed);
                }
                if attempt.first_page != Some(Ok(())) {
                    attempt.first_page = Some(self.sandbox.check_first_page().await);
                }
                match attempt.first_page.clone() {
                    Some(Err(message)) => {
                        Some((message, self.sandbox.guest.service_log(DEV_SERVER).await.unwrap_or_default()))
                    }
                    _ => None,
                }
            }
        };
        // Whatever else goes wrong follows from missing packages.
        let install =
            attempt.failed_install.as_ref().map(|(it, _)| (InstallFailure::SUMMARY.into(), it.log.clone()));
        match install.or(failure) {
            Some((message, log)) => self.app.scrubber().all(PreviewStatus::Failed { message, log }),
            None => PreviewStatus::Ready,
        }
    }

    async fn apply_schema(&self, recipe: &Recipe, head: Sha) -> Result<Option<String>> {
        let has_database = self.app.record().data.has_database;
        let Some(schema) = recipe.schema.as_ref().filter(|_| has_database) else { return Ok(None) };
        let release = self.app.is_published_copy().then_some(head);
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
        // Under the lock, where no move can have raised the flag again unseen. A turn may hold that for long.
        let app = self.app.clone();
        tokio::spawn(async move {
            let lower_flag = move |writer: &mut Writer| {
                let is_current = writer.app.life.borrow().running().is_some()
                    && writer.app.life.borrow().installs == wanted.installs;
                writer.app.transact(Survives::Crash, |record, _| {
                    record.packages_stale &= !is_current;
                    Ok(())
                })
            };
            // If this fails, the next start installs once more.
            app.lock().await.run(lower_flag).await.ok();
        });
        Ok(None)
    }

    /// The sandbox has ended. Unless the writer did that, it has to be told.
    async fn handle_exit(&self, why: Closed) {
        let mut preview = PreviewStatus::Asleep;
        if why != Closed::ConnectionLost {
            tracing::warn!("sandbox {} of {} was ended: {why}", self.sandbox.id, self.app.id);
            self.app.tell_async(EventKind::Notice { message: why.to_string() }).await;
        }
        if let Closed::Runaway(runaway) = why {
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
            let handle_exit = move |writer: &mut Writer| {
                if writer
                    .workspace
                    .as_ref()
                    .is_some_and(|workspace| Arc::ptr_eq(&workspace.sandbox, &sandbox))
                {
                    writer.shut_down(preview);
                }
                Ok(())
            };
            self.app.lock().await.run(handle_exit).await.ok();
        }
    }

    fn owns(&self, life: &Life) -> bool {
        life.sandbox.as_ref().is_some_and(|sandbox| Arc::ptr_eq(sandbox, &self.sandbox))
    }
}

fn requests(life: &Life) -> Requests {
    Requests { installs: life.installs, restarts: life.restarts }
}

impl App {
    /// Makes the sandbox the app's running one, and looks after it until it ends.
    pub(crate) fn supervise(self: &Arc<Self>, sandbox: Arc<AppSandbox>) {
        let stale = self.record().packages_stale;
        let preview = if stale { PreviewStatus::Installing } else { PreviewStatus::Starting };
        // One from the pool began without the app's variables.
        let restarts = u64::from(!self.environment().is_empty() || self.is_published_copy());
        self.life.send_modify(|life| {
            (life.sandbox, life.preview, life.installs, life.restarts) =
                (Some(sandbox.clone()), preview, stale.into(), restarts);
        });
        tokio::spawn(Supervisor::new(self.clone(), sandbox).supervise());
    }
}
