//! The Agent Client Protocol, as its client. Its library changes fast, so only this module names it.

use agent_client_protocol::{
    Agent, ByteStreams, Client, Error, on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{ConnectionTo, schema as acp},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};
use takeback_proto::{ApiError, ErrorCode, PlanEntry, Progress, StepEdit, StepKind, guest::layout::APP};
use takeback_sandbox::{ProcessStdin, ProcessStdout};
use tokio::{io::AsyncReadExt, sync::mpsc};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use super::{
    Request,
    memory::Recollection,
    recorder::{StepUpdate, Update},
};
use crate::input::shorten;

/// All that is read of an agent in one turn, so that it cannot fill the server's memory.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;

pub enum Failure {
    Said(ApiError),
    /// It ended without an answer.
    Gone,
}

/// Loads or opens a session, and sends the prompt. Returns the session's id once the agent is done.
pub async fn prompt(
    stdin: ProcessStdin,
    stdout: ProcessStdout,
    request: &Request,
    recollection: Recollection,
    updates: mpsc::Sender<Update>,
) -> Result<String, Failure> {
    // Loading a session replays it, and the maker has seen all that.
    let prompted = Arc::new(AtomicBool::new(false));
    let is_news = prompted.clone();
    let exchange = Client
        .v1()
        .on_receive_notification(
            async move |notification: acp::SessionNotification, _| {
                if let Some(update) =
                    translate(notification.update).filter(|_| is_news.load(Ordering::Acquire))
                {
                    updates.send(update).await.ok();
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async |request: acp::RequestPermissionRequest, responder, _| responder.respond(allow(&request)),
            on_receive_request!(),
        )
        .connect_with(
            ByteStreams::new(stdin.compat_write(), stdout.take(MAX_OUTPUT_BYTES).compat()),
            async |agent: ConnectionTo<Agent>| {
                agent.send_request(acp::InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
                let (session, digest) = open_session(&agent, recollection).await?;
                prompted.store(true, Ordering::Release);
                let prompt = acp::PromptRequest::new(session.clone(), content(digest, request));
                Ok((session, agent.send_request(prompt).block_task().await?.stop_reason))
            },
        );
    let unfinished = |why: &str| Err(Failure::Said(ApiError::new(ErrorCode::AgentFailed, why)));
    match exchange.await.map_err(failure)? {
        (session, acp::StopReason::EndTurn) => Ok(session.to_string()),
        (_, acp::StopReason::MaxTokens) => {
            unfinished("The model ran out of room for its answer. Ask for a smaller change.")
        }
        (_, acp::StopReason::MaxTurnRequests) => {
            unfinished("The agent took too many steps. Ask for a smaller change.")
        }
        (_, acp::StopReason::Refusal) => unfinished("The model declined this request. Try other words."),
        _ => unfinished("The agent gave up before it was done. Try again."),
    }
}

async fn open_session(
    agent: &ConnectionTo<Agent>,
    recollection: Recollection,
) -> Result<(acp::SessionId, Option<String>), Error> {
    if let Some(session) = recollection.session.map(acp::SessionId::new) {
        match agent.send_request(acp::LoadSessionRequest::new(session.clone(), APP)).block_task().await {
            Ok(_) => return Ok((session, recollection.digest)),
            Err(error) => tracing::warn!("an agent could not load its session, and gets a digest: {error}"),
        }
    }
    let opened = agent.send_request(acp::NewSessionRequest::new(APP)).block_task().await?;
    Ok((opened.session_id, recollection.full_digest))
}

fn content(digest: Option<String>, request: &Request) -> Vec<acp::ContentBlock> {
    let images = (request.images.iter()).map(|image| {
        acp::ContentBlock::Image(acp::ImageContent::new(
            BASE64_STANDARD.encode(&image.content),
            &image.media_type,
        ))
    });
    let text = |text: String| acp::ContentBlock::Text(acp::TextContent::new(text));
    digest.map(text).into_iter().chain(images).chain([text(request.prompt.clone())]).collect()
}

/// The sandbox is the boundary, and anything inside it can be taken back.
fn allow(request: &acp::RequestPermissionRequest) -> acp::RequestPermissionResponse {
    let option = [acp::PermissionOptionKind::AllowOnce, acp::PermissionOptionKind::AllowAlways]
        .into_iter()
        .find_map(|kind| request.options.iter().find(|option| option.kind == kind));
    acp::RequestPermissionResponse::new(option.map_or(acp::RequestPermissionOutcome::Cancelled, |option| {
        acp::RequestPermissionOutcome::Selected(acp::SelectedPermissionOutcome::new(option.option_id.clone()))
    }))
}

fn failure(error: Error) -> Failure {
    if agent_client_protocol::is_incoming_transport_closed(&error) {
        return Failure::Gone;
    }
    let code = error.data.as_ref().and_then(|data| serde_json::from_value(data.get("code")?.clone()).ok());
    match code {
        Some(code @ (ErrorCode::ModelRefused | ErrorCode::ModelUnavailable | ErrorCode::AgentFailed)) => {
            Failure::Said(ApiError::new(code, shorten(&error.message, 2_000)))
        }
        _ => Failure::Said(ApiError::new(
            ErrorCode::AgentFailed,
            shorten(&format!("The agent failed: {error}"), 2_000),
        )),
    }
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
        (output, edits)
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
