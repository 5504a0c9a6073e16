//! A run's one task, which owns its sandbox from the claim to the removal.

use std::sync::Arc;

use takeback_app::SandboxFor;
use takeback_error::{Error, Result};
use takeback_proto::{ApiError, guest::files::Root};
use takeback_sandbox::{DEV_SERVER, ServiceState, blocking};
use takeback_workspace::{AppSandbox, files_of, fill_data, replace_template};

use super::run::{RunState, VersionRun};

impl VersionRun {
    /// The run also ends when `app_key` no longer opens the app: the app was deleted, or got new addresses.
    pub(super) async fn run_until_ended(self: Arc<Self>, app_key: String) {
        let end_when_due = async {
            tokio::select! {
                () = self.ended() => {}
                () = self.until_idle(self.app.engine.config.pause_after) => {}
                () = self.app.wait_while(|app| app.preview_key == app_key) => {}
            }
            self.end();
        };
        tokio::join!(end_when_due, self.hold_sandbox());
    }

    async fn hold_sandbox(self: &Arc<Self>) {
        let engine = &self.app.engine;
        let _permit = match engine.quotas.admit_sandbox(&self.app, SandboxFor::VersionRun).await {
            Ok(permit) => permit,
            Err(error) => return self.set_state(error.into()),
        };
        // This is never cancelled half way, which would leave a disk that nobody knows of.
        let sandbox = match engine.pool.claim_or_create(&engine.sandboxes).await {
            Ok(sandbox) => AppSandbox::new(sandbox),
            Err(error) => return self.set_state(error.into()),
        };
        let failure = tokio::select! {
            biased;
            () = self.ended() => failure("This run has ended."),
            why = sandbox.guest.closed() => Error::from(takeback_sandbox::Error::Closed(why)).into(),
            failure = self.serve(&sandbox) => failure.unwrap_or_else(RunState::from),
        };
        self.set_state(failure);
        sandbox.guest.close();
        engine.sandboxes.destroy(&sandbox.id).await;
    }

    /// Puts the version into a sandbox that holds the template, and follows its dev server until that fails for good.
    async fn serve(self: &Arc<Self>, sandbox: &Arc<AppSandbox>) -> Result<RunState> {
        // Left running, the pool's dev server might answer from its cache of the template.
        sandbox.guest.stop_service(DEV_SERVER).await?;
        self.refresh_heads_data().await?;
        let recipe = self.app.recipe(self.sha).await;
        let (run, its_sandbox) = (self.clone(), sandbox.clone());
        if blocking(move || run.fill_sandbox(&its_sandbox)).await? || !recipe.runs_as_the_template() {
            self.set_state(RunState::Installing);
            if let Err(message) = sandbox.install_packages(&recipe, drop).await? {
                return Ok(failure(message));
            }
            self.set_state(RunState::Starting);
        }

        let mut service = sandbox.guest.watch_service(DEV_SERVER);
        sandbox.start_dev_server(&recipe, self.app.environment()).await?;
        loop {
            let state = service.borrow_and_update().clone();
            match state {
                ServiceState::Failed { message, log } => {
                    return Ok(RunState::Failed { message, log: self.app.scrubber().all(log) });
                }
                ServiceState::Stopped | ServiceState::Starting => self.set_state(RunState::Starting),
                ServiceState::Ready => {
                    sandbox.until_dev_server_answers().await;
                    self.set_state(RunState::Ready(sandbox.guest.clone()));
                }
            }
            service.changed().await.expect("the guest's client holds the sender");
        }
    }

    /// Head's data is the working snapshot's, which may lack what was typed a moment ago. A busy app is not
    /// waited for.
    async fn refresh_heads_data(&self) -> Result<()> {
        let is_head = self.sha == self.app.record().position.head;
        let Some(lock) = self.app.try_lock().filter(|_| is_head) else { return Ok(()) };
        lock.run(|writer| if writer.is_running() { writer.save_working_snapshot() } else { Ok(()) }).await
    }

    /// Returns whether the version asks for other packages than the template's.
    fn fill_sandbox(&self, sandbox: &AppSandbox) -> Result<bool> {
        let (app, extras) = (&self.app, self.app.record().extras);
        // Ignored files, such as uploads, come along as they would in a move.
        let files = files_of(app.as_ref(), app.history.tree_of(self.sha)?, &[], extras)?;
        let packages_differ = replace_template(
            app.as_ref(),
            &app.engine.sandboxes.template,
            &sandbox.guest.files(Root::App),
            files,
        )?;
        fill_data(app.as_ref(), sandbox, &app.data_of(self.sha)?)?;
        Ok(packages_differ)
    }
}

fn failure(message: impl Into<String>) -> RunState {
    RunState::Failed { message: message.into(), log: String::new() }
}

impl From<Error> for RunState {
    fn from(error: Error) -> Self {
        failure(ApiError::from(error).message)
    }
}
