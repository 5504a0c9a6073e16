//! Running an agent in the sandbox for one turn. Nothing here is particular to the built-in one
//! but the command that starts it.

use std::{sync::Arc, time::Duration};

use takeback_proto::{
    ApiError, ErrorCode, TurnId,
    guest::layout::{BINARY, GATEWAY_PORT, MODEL_PATH},
    model::{Dialect, ModelGrant, ModelSource, Secret, agent_env},
    random_name,
};
use takeback_sandbox::{Command, Process};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Request, acp, memory::Recollection, recorder};
use crate::{App, Result, sandboxes::Sandbox};

pub const BUILT_IN_AGENT: &str = "takeback";
/// An agent that has said nothing for this long has hung. It is longer than any one command may take.
const HUNG_AFTER: Duration = Duration::from_secs(20 * 60);

pub enum Ending {
    Done,
    Stopped,
    Failed(ApiError),
}

pub struct Exchange {
    pub ending: Ending,
    pub session: Option<String>,
    /// The end of what the agent said.
    pub answer: String,
}

pub async fn converse(
    app: &Arc<App>,
    sandbox: &Sandbox,
    turn: &TurnId,
    request: &Request,
    recollection: Recollection,
    stop: &CancellationToken,
) -> Result<Exchange> {
    let grant = ModelGrant { token: Secret::new(random_name(32)), source: request.model.clone() };
    let Process { stdin, stdout, handle } = sandbox.guest.spawn(command(&grant)).await?;
    sandbox.grant.send_replace(Some(grant));

    let (updates, received) = mpsc::channel(256);
    let hung = CancellationToken::new();
    let talk = async {
        let ended = tokio::select! {
            biased;
            () = stop.cancelled() => None,
            () = hung.cancelled() => Some(Err(acp::Failure::Said(explain("The agent stopped responding.", "")))),
            reply = acp::prompt(stdin, stdout, request, recollection, updates) => Some(reply),
        };
        // What it did so far is judged by the files, so there is nothing to wait for.
        sandbox.grant.send_replace(None);
        handle.kill().await;
        ended
    };
    let (ended, answer) = tokio::join!(talk, recorder::record(app, turn, received, HUNG_AFTER, &hung));

    let (ending, session) = match ended {
        None => (Ending::Stopped, None),
        Some(Ok(session)) => (Ending::Done, Some(session)),
        Some(Err(_)) if sandbox.guest.is_closed() => (
            Ending::Failed(ApiError::new(ErrorCode::SandboxFailed, sandbox.guest.closed().await.to_string())),
            None,
        ),
        Some(Err(acp::Failure::Said(error))) => (Ending::Failed(error), None),
        Some(Err(acp::Failure::Gone)) => {
            (Ending::Failed(explain("The agent crashed.", &handle.stderr_tail())), None)
        }
    };
    Ok(Exchange { ending, session, answer })
}

fn command(grant: &ModelGrant) -> Command {
    let (dialect, model) = match &grant.source {
        ModelSource::Live(settings) => (settings.dialect(), settings.name.as_str()),
        ModelSource::Recording { .. } => (Dialect::ChatCompletions, "recording"),
    };
    Command::new([BINARY, "agent"])
        .env(agent_env::DIALECT, serde_json::json!(dialect).as_str().unwrap_or_default())
        .env(agent_env::MODEL, model)
        .env(agent_env::BASE_URL, format!("http://127.0.0.1:{GATEWAY_PORT}{MODEL_PATH}"))
        .env(agent_env::TOKEN, grant.token.reveal())
}

fn explain(what: &str, stderr: &str) -> ApiError {
    let last_words = stderr
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .map(|line| format!(" It last said: {line:.300}"));
    ApiError::new(
        ErrorCode::AgentFailed,
        format!("{what} The app is as it was; try again.{}", last_words.unwrap_or_default()),
    )
}
