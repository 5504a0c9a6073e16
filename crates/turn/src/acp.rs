//! Our client of the Agent Client Protocol (ACP). Its library changes fast, so only this module uses it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use agent_client_protocol::{
    Agent, ByteStreams, Client, Error, on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{ConnectionTo, schema as acp},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use takeback_app::PromptImage;
use takeback_error::Result;
use takeback_proto::{
    ApiError, ErrorCode, PermissionKind, PermissionOption, PlanEntry, Progress, StepEdit, StepKind,
    guest::layout::APP, text::shorten,
};
use takeback_sandbox::{ProcessStdin, ProcessStdout};
use tokio::{io::AsyncReadExt, sync::watch, task::JoinSet, time::timeout};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use crate::{
    error::AgentError,
    setup::{PermissionRequest, Setup},
    updates::{StepContent, StepUpdate, Update},
};

/// The most that is read from an agent in one turn, so that it cannot fill the server's memory.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;
/// A program that does not speak the protocol may just wait.
const HELLO_TIMEOUT: Duration = Duration::from_secs(120);
const READ_ONLY: &str = "<note>The maker only wants to talk. Change no file and no data: nothing that you change in this turn is kept.</note>";

pub(crate) enum AgentFailure {
    Reported(ApiError),
    /// The agent exited without an answer.
    Gone,
}

impl From<AgentError> for AgentFailure {
    fn from(error: AgentError) -> Self {
        Self::Reported(error.into())
    }
}

pub(crate) struct Connection {
    /// Holds the one task that reads and writes. Ending it closes the agent's stdin.
    transport: JoinSet<Result<(), Error>>,
    agent: watch::Receiver<Option<ConnectionTo<Agent>>>,
    session: Option<acp::SessionId>,
    phase: Arc<Mutex<Phase>>,
}

#[derive(PartialEq)]
enum Phase {
    /// Loading a session replays its updates. The maker has seen them, so they are dropped.
    Loading,
    Prompted,
    /// An update carried one of the agent's failure marks.
    Failed,
}

impl Connection {
    pub fn new(stdin: ProcessStdin, stdout: ProcessStdout, setup: &Setup) -> Self {
        let phase = Arc::new(Mutex::new(Phase::Loading));
        let (updates, on_permission) = (setup.updates.clone(), setup.on_permission.clone());
        let (shared_phase, marks) = (phase.clone(), setup.agent.spec.failure_marks.clone());
        let authors = setup.authors.clone();
        let (connected, agent) = watch::channel(None);
        let client = Client
            .v1()
            .on_receive_notification(
                async move |notification: acp::SessionNotification, _| {
                    if *shared_phase.lock() == Phase::Loading {
                        return Ok(());
                    }
                    if has_failure_mark(&notification.update, &marks) {
                        *shared_phase.lock() = Phase::Failed;
                    }
                    if let Some(update) = translate(notification.update) {
                        if let Update::Step(step) = &update {
                            step.note_time(&authors.commands);
                        }
                        updates.send(update).await.ok();
                    }
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                // A handler holds up every later message, so the answer is awaited elsewhere.
                async move |request: acp::RequestPermissionRequest, responder, agent: ConnectionTo<Agent>| {
                    let answer = on_permission(permission_request(request));
                    agent.spawn(async move { responder.respond(permission_response(answer.await)) })
                },
                on_receive_request!(),
            );
        let mut transport = JoinSet::new();
        transport.spawn(client.connect_with(
            ByteStreams::new(stdin.compat_write(), stdout.take(MAX_OUTPUT_BYTES).compat()),
            async move |agent: ConnectionTo<Agent>| {
                connected.send_replace(Some(agent));
                std::future::pending().await
            },
        ));
        Self { transport, agent, session: None, phase }
    }

    /// The first prompt loads or opens the session.
    pub async fn prompt(
        &mut self,
        setup: &Setup,
        text: &str,
        images: &[PromptImage],
    ) -> Result<(), AgentFailure> {
        let agent = self.agent.wait_for(Option::is_some).await.ok().and_then(|agent| agent.clone());
        let agent = agent.ok_or(AgentFailure::Gone)?;
        let exchange = async {
            let (session, digest) = match self.session.clone() {
                Some(session) => (session, None),
                None => {
                    let opened = open_session(&agent, setup, !images.is_empty()).await?;
                    *self.phase.lock() = Phase::Prompted;
                    opened
                }
            };
            self.session = Some(session.clone());
            let notes = digest.into_iter().chain(setup.read_only.then(|| READ_ONLY.into()));
            let prompt = acp::PromptRequest::new(session, content(notes, images, text));
            agent.send_request(prompt).block_task().await.map_err(|error| failure(setup, error))
        };
        let response = tokio::select! {
            biased;
            response = exchange => response?,
            _ = self.transport.join_next() => return Err(AgentFailure::Gone),
        };
        let error = match response.stop_reason {
            _ if *self.phase.lock() == Phase::Failed => AgentError::FailedInChat,
            acp::StopReason::EndTurn => return Ok(()),
            acp::StopReason::MaxTokens => AgentError::OutOfTokens,
            acp::StopReason::MaxTurnRequests => AgentError::TooManySteps,
            acp::StopReason::Refusal => AgentError::ModelDeclined,
            _ => AgentError::GaveUp,
        };
        Err(error.into())
    }

    /// Closes the agent's stdin, and returns the session's id.
    pub async fn close(mut self) -> Option<String> {
        self.transport.shutdown().await;
        self.session.map(|session| session.to_string())
    }
}

/// Returns the session, and a digest of the earlier turns that it does not remember.
async fn open_session(
    agent: &ConnectionTo<Agent>,
    setup: &Setup,
    has_images: bool,
) -> Result<(acp::SessionId, Option<String>), AgentFailure> {
    let (label, failed) = (setup.agent.label(), |error| failure(setup, error));
    let hello = agent.send_request(acp::InitializeRequest::new(ProtocolVersion::V1)).block_task();
    let silent = |_| AgentError::NoHandshake { agent: label.into() };
    let capabilities =
        timeout(HELLO_TIMEOUT, hello).await.map_err(silent)?.map_err(failed)?.agent_capabilities;
    if has_images && !capabilities.prompt_capabilities.image {
        return Err(AgentError::TakesNoImages { agent: label.into() }.into());
    }
    let (session, digest) = load_or_create(agent, setup, &capabilities).await.map_err(failed)?;
    if let Some(mode) = setup.agent.spec.mode.clone() {
        agent
            .send_request(acp::SetSessionModeRequest::new(session.clone(), mode))
            .block_task()
            .await
            .map_err(failed)?;
    }
    Ok((session, digest))
}

async fn load_or_create(
    agent: &ConnectionTo<Agent>,
    setup: &Setup,
    capabilities: &acp::AgentCapabilities,
) -> Result<(acp::SessionId, Option<String>), Error> {
    let servers: Vec<_> = (setup.mcp_servers.iter())
        .filter(|_| capabilities.mcp_capabilities.http)
        .map(|(name, url)| acp::McpServer::Http(acp::McpServerHttp::new(name, url)))
        .collect();
    let recollection = &setup.recollection;
    if let Some(session) =
        recollection.session.clone().filter(|_| capabilities.load_session).map(acp::SessionId::new)
    {
        let load = acp::LoadSessionRequest::new(session.clone(), APP).mcp_servers(servers.clone());
        match agent.send_request(load).block_task().await {
            Ok(_) => return Ok((session, recollection.digest.clone())),
            Err(error) => tracing::warn!("an agent could not load its session, and gets a digest: {error}"),
        }
    }
    let opened =
        agent.send_request(acp::NewSessionRequest::new(APP).mcp_servers(servers)).block_task().await?;
    Ok((opened.session_id, recollection.full_digest.clone()))
}

fn content(
    notes: impl Iterator<Item = String>,
    images: &[PromptImage],
    prompt: &str,
) -> Vec<acp::ContentBlock> {
    let images = images.iter().map(|image| {
        acp::ContentBlock::Image(acp::ImageContent::new(
            BASE64_STANDARD.encode(&image.content),
            &image.media_type,
        ))
    });
    let text = |text: String| acp::ContentBlock::Text(acp::TextContent::new(text));
    notes.map(text).chain(images).chain([text(prompt.into())]).collect()
}

fn permission_request(request: acp::RequestPermissionRequest) -> PermissionRequest {
    let options = request.options.into_iter().take(10).map(|option| PermissionOption {
        id: option.option_id.to_string(),
        label: shorten(&option.name, 100),
        kind: match option.kind {
            acp::PermissionOptionKind::AllowOnce => PermissionKind::AllowOnce,
            acp::PermissionOptionKind::AllowAlways => PermissionKind::AllowAlways,
            acp::PermissionOptionKind::RejectAlways => PermissionKind::RejectAlways,
            _ => PermissionKind::RejectOnce,
        },
    });
    let title = request.tool_call.fields.title.unwrap_or_else(|| "Go on with this step".into());
    PermissionRequest { title: shorten(&title, 300), options: options.collect() }
}

fn permission_response(chosen: Option<String>) -> acp::RequestPermissionResponse {
    acp::RequestPermissionResponse::new(chosen.map_or(acp::RequestPermissionOutcome::Cancelled, |id| {
        acp::RequestPermissionOutcome::Selected(acp::SelectedPermissionOutcome::new(id))
    }))
}

fn failure(setup: &Setup, error: Error) -> AgentFailure {
    if agent_client_protocol::is_incoming_transport_closed(&error) {
        return AgentFailure::Gone;
    }
    let data = error.data.unwrap_or_default();
    if let Ok(code @ (ErrorCode::ModelRefused | ErrorCode::ModelUnavailable | ErrorCode::AgentFailed)) =
        serde_json::from_value(data["code"].clone())
    {
        return AgentError::BuiltIn { code, message: shorten(&error.message, 2_000) }.into();
    }
    let details = [&data["message"], &data["details"], &data].into_iter().find_map(|value| value.as_str());
    let cause = details.unwrap_or(&error.message).trim_start_matches("Internal error: ");
    let (agent, cause) = (setup.agent.label().into(), shorten(&readable(cause), 2_000));
    AgentError::AnsweredWithError { agent, cause }.into()
}

/// Agents pass on a provider's error as the JSON that it came in. This keeps only its message.
fn readable(cause: &str) -> String {
    let inner = cause.find('{').and_then(|start| {
        let body: serde_json::Value =
            serde_json::Deserializer::from_str(&cause[start..]).into_iter().next()?.ok()?;
        Some(format!("{}{}", &cause[..start], readable(body["error"]["message"].as_str()?)))
    });
    inner.unwrap_or_else(|| cause.trim().into())
}

fn has_failure_mark(update: &acp::SessionUpdate, marks: &BTreeMap<String, String>) -> bool {
    marks
        .iter()
        .any(|(pointer, mark)| serde_json::json!(update).pointer(pointer).is_some_and(|value| value == mark))
}

fn translate(update: acp::SessionUpdate) -> Option<Update> {
    Some(match update {
        acp::SessionUpdate::AgentMessageChunk(chunk) => Update::Text(text_of(chunk.content)?),
        acp::SessionUpdate::AgentThoughtChunk(chunk) => Update::Thought(text_of(chunk.content)?),
        acp::SessionUpdate::ToolCall(call) => Update::Step(step(call.into())),
        acp::SessionUpdate::ToolCallUpdate(update) => Update::Step(step(update)),
        acp::SessionUpdate::Plan(plan) => Update::Plan(plan.entries.into_iter().map(plan_entry).collect()),
        _ => return None,
    })
}

fn text_of(block: acp::ContentBlock) -> Option<String> {
    if let acp::ContentBlock::Text(text) = block { Some(text.text) } else { None }
}

fn step(update: acp::ToolCallUpdate) -> StepUpdate {
    let fields = update.fields;
    let kind = fields.kind.map(|kind| match kind {
        acp::ToolKind::Read => StepKind::Read,
        acp::ToolKind::Edit => StepKind::Edit,
        acp::ToolKind::Delete => StepKind::Delete,
        acp::ToolKind::Move => StepKind::Move,
        acp::ToolKind::Search => StepKind::Search,
        acp::ToolKind::Execute => StepKind::Execute,
        acp::ToolKind::Think => StepKind::Think,
        acp::ToolKind::Fetch => StepKind::Fetch,
        _ => StepKind::Other,
    });
    let status = fields.status.map(|status| match status {
        acp::ToolCallStatus::InProgress => Progress::Running,
        acp::ToolCallStatus::Completed => Progress::Done,
        acp::ToolCallStatus::Failed => Progress::Failed,
        _ => Progress::Pending,
    });
    let content = fields.content.map(|parts| {
        let (mut output, mut edits) = (String::new(), Vec::new());
        for part in parts {
            match part {
                acp::ToolCallContent::Content(part) => output += &text_of(part.content).unwrap_or_default(),
                acp::ToolCallContent::Diff(diff) => {
                    let path = diff.path.strip_prefix(APP).unwrap_or(&diff.path).display().to_string();
                    edits.push(StepEdit { path, old: diff.old_text, new: diff.new_text });
                }
                _ => {}
            }
        }
        StepContent { output, edits }
    });
    StepUpdate { id: update.tool_call_id.to_string(), kind, title: fields.title, status, content }
}

fn plan_entry(entry: acp::PlanEntry) -> PlanEntry {
    let status = match entry.status {
        acp::PlanEntryStatus::InProgress => Progress::Running,
        acp::PlanEntryStatus::Completed => Progress::Done,
        _ => Progress::Pending,
    };
    PlanEntry { text: entry.content, status }
}
