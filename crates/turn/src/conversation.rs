//! An agent's life in the sandbox, for one turn.

use std::{sync::Arc, time::Duration};

use takeback_app::{App, Engine, PromptImage};
use takeback_error::{Error, Result};
use takeback_proto::{ApiError, ErrorCode};
use takeback_sandbox::{Guest, Process, ProcessHandle, Sandbox};
use tokio::time::timeout;

use crate::{
    acp::{AgentFailure, Connection},
    agents::state::Continuity,
    setup::Setup,
};

/// How long an agent may take to save its state and exit, once its stdin is closed.
const PARTING: Duration = Duration::from_secs(15);

/// Is prompted any number of times, and must then be [ended](Self::end).
pub struct Conversation {
    engine: Arc<Engine>,
    guest: Guest,
    setup: Setup,
    process: Option<ProcessHandle>,
    connection: Option<Connection>,
    /// Whether the last prompt was answered, if only with an error.
    at_rest: bool,
}

impl Conversation {
    pub fn new(app: &App, sandbox: &Sandbox, setup: Setup) -> Self {
        Self {
            engine: app.engine.clone(),
            guest: sandbox.guest.clone(),
            setup,
            process: None,
            connection: None,
            at_rest: false,
        }
    }

    pub fn shows_retries(&self) -> bool {
        self.setup.agent.spec.shows_retries
    }

    /// Returns when the agent has answered. The first call also installs and starts it.
    ///
    /// To stop the agent, drop the future and end the conversation. After an error too, only end it.
    pub async fn prompt(&mut self, text: &str, images: &[PromptImage]) -> Result<(), ApiError> {
        self.at_rest = false;
        let answered = self.exchange(text, images).await;
        self.at_rest = !matches!(answered, Err(AgentFailure::Gone));
        match answered {
            Ok(()) => Ok(()),
            Err(_) if self.guest.is_closed() => {
                Err(ApiError::new(ErrorCode::SandboxFailed, self.guest.closed().await.to_string()))
            }
            Err(AgentFailure::Reported(error)) => Err(error),
            Err(AgentFailure::Gone) => Err(self.crashed().await),
        }
    }

    /// On return none of the agent's processes is left. Gives the session in its state folder. One that was cut
    /// short may not load again, and then a digest stands in for it.
    pub async fn end(self) -> Option<String> {
        let (process, Setup { agent, grant, .. }) = (self.process?, self.setup);
        let session = self.connection?.close().await;
        // Some write the end of their transcript only now, and some never exit by themselves.
        if self.at_rest && session.is_some() {
            timeout(PARTING, process.wait()).await.ok();
        }
        process.kill().await;
        let session = session?;
        match agent.tidy_state(&self.guest, &grant).await {
            Ok(()) => Some(session),
            Err(error) => {
                tracing::warn!("a turn will be remembered by its digest only: {error}");
                None
            }
        }
    }

    async fn exchange(&mut self, text: &str, images: &[PromptImage]) -> Result<(), AgentFailure> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            None => {
                let Process { stdin, stdout, handle } =
                    self.start().await.map_err(|error| AgentFailure::Reported(error.into()))?;
                self.process = Some(handle);
                self.connection.insert(Connection::new(stdin, stdout, &self.setup))
            }
        };
        connection.prompt(&self.setup, text, images).await
    }

    async fn start(&mut self) -> Result<Process, Error> {
        let Setup { agent, grant, recollection, updates, retry_for, .. } = &mut self.setup;
        let retry_for = *retry_for;
        agent.provide(&self.engine, &self.guest, updates).await?;
        if agent.configure(&self.guest, grant, retry_for).await? == Continuity::NewModel {
            recollection.session = None;
        }
        self.guest.spawn(agent.command(grant, retry_for)).await.map_err(|error| match error {
            takeback_sandbox::Error::Refused(cause) => Error::new(
                ErrorCode::AgentFailed,
                format!(
                    "{} could not be started ({cause}). Restart the app and try again, or check the agent's command.",
                    agent.label()
                ),
            ),
            error => error.into(),
        })
    }

    async fn crashed(&self) -> ApiError {
        let mut message = format!("{} crashed. The app is as it was; try again.", self.setup.agent.label());
        if let Some(process) = &self.process {
            // Its stdout may close before the last of its stderr arrives.
            timeout(PARTING, process.wait()).await.ok();
            message
                .extend(last_words(&process.stderr_tail()).map(|line| format!(" It last said: {line:.300}")));
        }
        ApiError::new(ErrorCode::AgentFailed, message)
    }
}

/// Node follows an error with its stack and its own version, so the last line is seldom the one to show.
fn last_words(stderr: &str) -> Option<&str> {
    let mut lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
    lines.clone().rfind(|line| line.to_lowercase().contains("error")).or_else(|| lines.next_back())
}
