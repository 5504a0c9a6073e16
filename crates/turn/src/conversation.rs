//! Starting, prompting and ending an agent's process in the sandbox, for one turn.

use std::{sync::Arc, time::Duration};

use takeback_app::{App, Engine, PromptImage};
use takeback_error::{Error, Result};
use takeback_proto::{ApiError, scratch::TURN_VARIABLE};
use takeback_sandbox::{Guest, Process, ProcessHandle, Sandbox};
use tokio::time::timeout;

use crate::{
    acp::{AgentFailure, Connection},
    agents::state::Continuity,
    error::AgentError,
    setup::Setup,
};

/// How long an agent may take to save its state and exit, once its stdin is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);

/// It is prompted any number of times, and must then be [ended](Self::end).
pub(crate) struct Conversation {
    engine: Arc<Engine>,
    guest: Guest,
    setup: Setup,
    /// `None` until the first prompt has started the agent.
    running: Option<RunningAgent>,
    /// Whether the last prompt was answered, if only with an error.
    has_answered: bool,
}

struct RunningAgent {
    process: ProcessHandle,
    connection: Connection,
}

impl Conversation {
    pub fn new(app: &App, sandbox: &Sandbox, setup: Setup) -> Self {
        Self {
            engine: app.engine.clone(),
            guest: sandbox.guest.clone(),
            setup,
            running: None,
            has_answered: false,
        }
    }

    pub fn shows_retries(&self) -> bool {
        self.setup.agent.spec.shows_retries
    }

    /// Returns when the agent has answered. The first call also installs and starts it.
    ///
    /// To stop the agent, drop the future and end the conversation. After an error too, only end it.
    pub async fn prompt(&mut self, text: &str, images: &[PromptImage]) -> Result<(), ApiError> {
        self.has_answered = false;
        let answered = self.exchange(text, images).await;
        self.has_answered = !matches!(answered, Err(AgentFailure::Gone));
        match answered {
            Ok(()) => Ok(()),
            Err(_) if self.guest.is_closed() => {
                Err(AgentError::SandboxClosed(self.guest.closed().await).into())
            }
            Err(AgentFailure::Reported(error)) => Err(error),
            Err(AgentFailure::Gone) => Err(self.crashed().await.into()),
        }
    }

    /// Ends all of the agent's processes, and returns the id of the session in its state folder. A session that was
    /// cut short may not load again, and the next turn then gets a digest.
    pub async fn end(self) -> Option<String> {
        let (RunningAgent { process, connection }, Setup { agent, grant, .. }) = (self.running?, self.setup);
        let session = connection.close().await;
        // Some agents write the end of their transcript only now, and some never exit by themselves.
        if self.has_answered && session.is_some() {
            timeout(EXIT_TIMEOUT, process.wait()).await.ok();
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
        let running = match &mut self.running {
            Some(running) => running,
            None => {
                let Process { stdin, stdout, handle } =
                    self.start().await.map_err(|error| AgentFailure::Reported(error.into()))?;
                let connection = Connection::new(stdin, stdout, &self.setup);
                self.running.insert(RunningAgent { process: handle, connection })
            }
        };
        running.connection.prompt(&self.setup, text, images).await
    }

    async fn start(&mut self) -> Result<Process, Error> {
        let Setup { agent, grant, recollection, updates, retry_for, .. } = &mut self.setup;
        let retry_for = *retry_for;
        agent.provide(&self.engine, &self.guest, updates).await?;
        if agent.configure(&self.guest, grant, retry_for).await? == Continuity::NewModel {
            recollection.session = None;
        }
        // This marks the turn's own requests and transactions.
        let command = agent.command(grant, retry_for).env(TURN_VARIABLE.0, TURN_VARIABLE.1);
        self.guest.spawn(command).await.map_err(|error| match error {
            takeback_sandbox::Error::Refused(cause) => {
                AgentError::NotStarted { agent: agent.label().into(), cause: cause.to_string() }.into()
            }
            error => error.into(),
        })
    }

    async fn crashed(&self) -> AgentError {
        let mut last_line = None;
        if let Some(RunningAgent { process, .. }) = &self.running {
            // Its stdout may close before the last of its stderr arrives.
            timeout(EXIT_TIMEOUT, process.wait()).await.ok();
            last_line = error_line(&process.stderr_tail()).map(String::from);
        }
        AgentError::Crashed { agent: self.setup.agent.label().into(), last_line }
    }
}

/// Node follows an error with its stack and its own version, so the last line is seldom the one to show.
fn error_line(stderr: &str) -> Option<&str> {
    let mut lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
    lines.clone().rfind(|line| line.to_lowercase().contains("error")).or_else(|| lines.next_back())
}
