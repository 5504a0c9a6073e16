//! A run's one task, which owns its sandbox from the claim to the removal.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_history::Snapshot;
use takeback_proto::{ApiError, api::PreviewStatus};
use takeback_sandbox::{DEV_SERVER, ServiceState};

use super::{
    run::{RunState, VersionRun},
    sandbox::VersionSandbox,
};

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

    async fn hold_sandbox(&self) {
        let mut sandbox = match VersionSandbox::claim(&self.app).await {
            Ok(sandbox) => sandbox,
            Err(error) => return self.set_state(error.into()),
        };
        let guest = sandbox.guest();
        let failure = tokio::select! {
            biased;
            () = self.ended() => failure("This run has ended."),
            why = guest.closed() => Error::from(takeback_sandbox::Error::Closed(why)).into(),
            failure = self.serve(&mut sandbox) => failure.unwrap_or_else(RunState::from),
        };
        self.set_state(failure);
        sandbox.destroy().await;
    }

    /// Starts the version, and follows its dev server until that fails for good.
    async fn serve(&self, sandbox: &mut VersionSandbox) -> Result<RunState> {
        let report = |status| {
            self.set_state(if status == PreviewStatus::Installing {
                RunState::Installing
            } else {
                RunState::Starting
            })
        };
        let started = sandbox.start(self.sha, &Snapshot::default(), report).await?;
        let mut service = sandbox.guest().watch_service(DEV_SERVER);
        if let (Err(message), ServiceState::Stopped) = (started, &*service.borrow()) {
            return Ok(failure(message));
        }
        loop {
            if let ServiceState::Failed { message, log } = sandbox.dev_server_settled().await {
                return Ok(RunState::Failed { message, log: self.app.scrubber().all(log) });
            }
            self.set_state(RunState::Ready(sandbox.guest()));
            service.wait_for(|state| *state != ServiceState::Ready).await.ok();
            self.set_state(RunState::Starting);
        }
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
