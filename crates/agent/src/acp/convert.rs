//! Conversions between ACP's types and the agent's own.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, Diff, EmbeddedResourceResource, ImageContent, McpServer, SessionUpdate,
    StopReason, ToolCall, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde_json::json;
use takeback_proto::{ApiError, ErrorCode};
use takeback_proto::{Progress, Step, StepKind};

use crate::content::Content;
use crate::report::Update;
use crate::tools::McpAddress;
use crate::turn::Ending;

const INTERNAL_ERROR: i32 = -32603;

/// The message is for the maker, and `data.code` for the client.
pub fn failure(error: impl Into<ApiError>) -> Error {
    let ApiError { code, message, .. } = error.into();
    Error::new(INTERNAL_ERROR, message).data(json!({ "code": code }))
}

pub fn prompt(blocks: Vec<ContentBlock>) -> Result<Vec<Content>, Error> {
    let parts = blocks.into_iter().filter_map(|block| match block {
        ContentBlock::Text(block_text) if block_text.text.trim().is_empty() => None,
        ContentBlock::Text(block_text) => Some(Content::Text(block_text.text)),
        ContentBlock::Image(image) => {
            Some(Content::Image { media_type: image.mime_type, base64: image.data })
        }
        ContentBlock::ResourceLink(link) => Some(Content::Text(format!("[{}]({})", link.name, link.uri))),
        ContentBlock::Resource(embedded) => Some(Content::Text(match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(file) => {
                format!("<attachment uri={:?}>\n{}\n</attachment>", file.uri, file.text)
            }
            _ => "[An attachment was here that is not text.]".into(),
        })),
        _ => Some(Content::Text("[An attachment was here that is neither text nor an image.]".into())),
    });
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() {
        return Err(failure(ApiError::new(
            ErrorCode::AgentFailed,
            "The prompt is empty. Say what to build or change.",
        )));
    }
    Ok(parts)
}

/// `None` for anything but an HTTP server, the only kind that the agent declares support for.
pub fn mcp_server(server: McpServer) -> Option<McpAddress> {
    let McpServer::Http(server) = server else { return None };
    let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
    Some(McpAddress { name: server.name, url: server.url, headers })
}

pub fn stop_reason(ending: Ending) -> StopReason {
    match ending {
        Ending::Done => StopReason::EndTurn,
        Ending::OutputLimit => StopReason::MaxTokens,
        Ending::Refused => StopReason::Refusal,
        Ending::Cancelled => StopReason::Cancelled,
    }
}

pub fn update(update: Update) -> SessionUpdate {
    match update {
        Update::Prompt(Content::Text(text)) => {
            SessionUpdate::UserMessageChunk(ContentChunk::new(text.into()))
        }
        Update::Prompt(Content::Image { media_type, base64 }) => SessionUpdate::UserMessageChunk(
            ContentChunk::new(ContentBlock::Image(ImageContent::new(base64, media_type))),
        ),
        Update::Text(text) => SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into())),
        Update::Thought(text) => SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into())),
        Update::NewStep(step) => {
            let call =
                ToolCall::new(step.id.clone(), &step.title).kind(kind(step.kind)).status(status(step.status));
            SessionUpdate::ToolCall(call.content(content(step)))
        }
        Update::ChangedStep(step) => {
            let fields = ToolCallUpdateFields::new()
                .title(step.title.clone())
                .kind(kind(step.kind))
                .status(status(step.status));
            SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(step.id.clone(), fields.content(content(step))))
        }
    }
}

fn content(step: Step) -> Vec<ToolCallContent> {
    let diffs = step.edits.into_iter().map(|edit| Diff::new(edit.path, edit.new).old_text(edit.old).into());
    diffs.chain((!step.output.is_empty()).then(|| step.output.into())).collect()
}

fn status(progress: Progress) -> ToolCallStatus {
    match progress {
        Progress::Pending => ToolCallStatus::Pending,
        Progress::Running => ToolCallStatus::InProgress,
        Progress::Done => ToolCallStatus::Completed,
        Progress::Failed => ToolCallStatus::Failed,
    }
}

fn kind(kind: StepKind) -> ToolKind {
    match kind {
        StepKind::Read => ToolKind::Read,
        StepKind::Edit => ToolKind::Edit,
        StepKind::Delete => ToolKind::Delete,
        StepKind::Move => ToolKind::Move,
        StepKind::Search => ToolKind::Search,
        StepKind::Execute => ToolKind::Execute,
        StepKind::Think => ToolKind::Think,
        StepKind::Fetch => ToolKind::Fetch,
        StepKind::Other => ToolKind::Other,
    }
}
