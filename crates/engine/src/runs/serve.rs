//! A run's one task, which owns its sandbox from the claim to the removal.

use std::sync::Arc;

use takeback_proto::{ApiError, guest::files::Root};
use takeback_sandbox::ServiceState;

use super::{Run, Stage};
use crate::{
    Error, Result, blocking, data,
    sandboxes::{DEV_SERVER, Sandbox},
};

impl Run {
    /// It ends too when `app_key` no longer opens the app: that was deleted, or its maker wants new addresses.
    pub(super) async fn live(self: Arc<Self>, app_key: String) {
        let clocks = async {
            tokio::select! {
                () = self.ended() => {}
                () = self.until_idle(self.app.shared.config.pause_after) => {}
                () = self.app.preview_key_revoked(&app_key) => {}
            }
            self.end();
        };
        tokio::join!(clocks, self.hold_sandbox());
    }

    async fn hold_sandbox(self: &Arc<Self>) {
        let shared = &self.app.shared;
        let _seat = match self.app.take_seat_for_run().await {
            Ok(seat) => seat,
            Err(error) => return self.enter(error.into()),
        };
        // Not cancelled half way, which would leave a disk that nobody knows of.
        let sandbox = match shared.pool.claim_or_create(&shared.sandboxes).await {
            Ok(sandbox) => Arc::new(sandbox),
            Err(error) => return self.enter(error.into()),
        };
        let failure = tokio::select! {
            biased;
            () = self.ended() => failure("This run has ended."),
            why = sandbox.guest.closed() => Error::from(takeback_sandbox::Error::Closed(why)).into(),
            failure = self.serve(&sandbox) => failure.unwrap_or_else(Stage::from),
        };
        self.enter(failure);
        sandbox.guest.close();
        shared.sandboxes.destroy(&sandbox.id).await;
    }

    /// Makes the template's sandbox the version's, and follows its dev server until that fails for good.
    async fn serve(self: &Arc<Self>, sandbox: &Arc<Sandbox>) -> Result<Stage> {
        // Left running, the pool's dev server might answer from its cache of the template.
        sandbox.guest.stop_service(DEV_SERVER).await?;
        self.refresh_heads_data().await?;
        let recipe = self.app.recipe(self.sha).await;
        let (run, its_sandbox) = (self.clone(), sandbox.clone());
        if blocking(move || run.move_in(&its_sandbox)).await? || !recipe.runs_as_the_template() {
            self.enter(Stage::Installing);
            if let Err(message) = sandbox.install_packages(&recipe).await? {
                return Ok(failure(message));
            }
            self.enter(Stage::Starting);
        }

        let mut service = sandbox.guest.watch_service(DEV_SERVER);
        sandbox.start_dev_server(&recipe, self.app.environment()).await?;
        loop {
            let state = service.borrow_and_update().clone();
            match state {
                ServiceState::Failed { message, log } => {
                    return Ok(Stage::Failed { message, log: self.app.scrubber().all(log) });
                }
                ServiceState::Stopped | ServiceState::Starting => self.enter(Stage::Starting),
                ServiceState::Ready => {
                    sandbox.until_dev_server_answers().await;
                    self.enter(Stage::Ready(sandbox.guest.clone()));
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
        lock.run(|writer| if writer.is_running() { writer.save_work() } else { Ok(()) }).await
    }

    /// Returns whether the version asks for other packages than the template's.
    fn move_in(&self, sandbox: &Sandbox) -> Result<bool> {
        let (app, extras) = (&self.app, self.app.record().extras);
        // Ignored files, such as uploads, come along as they would in a move.
        let files = app.files_of(app.history.tree_of(self.sha)?, &[], extras)?;
        let packages_differ = app.replace_template(&sandbox.guest.files(Root::App), files)?;
        data::lay_down(app, sandbox, &app.data_of(self.sha)?)?;
        Ok(packages_differ)
    }
}

fn failure(message: impl Into<String>) -> Stage {
    Stage::Failed { message: message.into(), log: String::new() }
}

impl From<Error> for Stage {
    fn from(error: Error) -> Self {
        failure(ApiError::from(error).message)
    }
}
