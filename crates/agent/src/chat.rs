//! Answering a request in OpenAI's Chat Completions dialect with a model of any dialect. Apps' own code sends these.

use rig_core::completion::{CompletionRequest, FinishReason};
use rig_core::message::{ImageMediaType, Message, MimeType, UserContent};
use rig_core::streaming::StreamEvent;
use serde::Deserialize;
use serde_json::Value;
use takeback_proto::{ApiError, ErrorCode};

use crate::config::ModelConfig;
use crate::model::{Failure, Model, StreamObserver};
use crate::report::{Reporter, new_id};

/// A model's thinking counts against this too.
const MAX_OUTPUT_TOKENS: u64 = 16_000;

/// Settings such as `temperature` are passed over: the app does not know its model, and many models refuse them.
#[derive(Deserialize)]
pub struct ChatRequest {
    messages: Vec<ChatMessage>,
    #[serde(default)]
    pub stream: bool,
    /// Whom the app is asking for.
    pub user: Option<String>,
    max_tokens: Option<u64>,
    max_completion_tokens: Option<u64>,
    response_format: Option<ResponseFormat>,
    tools: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct ChatMessage {
    role: Role,
    content: Content,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a message's content must be text, or a list of `text` and `image_url` parts")]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text { text: String },
    ImageUrl { image_url: ImageUrl },
}

#[derive(Deserialize)]
struct ImageUrl {
    url: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ResponseFormat {
    Text,
    JsonObject,
    JsonSchema { json_schema: NamedSchema },
}

#[derive(Deserialize)]
struct NamedSchema {
    schema: Value,
}

pub struct ChatAnswer {
    pub text: String,
    /// It ran into the limit on its length.
    pub is_cut_short: bool,
}

struct TextObserver<F>(F, usize);

impl<F: FnMut(String) + Send> StreamObserver for TextObserver<F> {
    fn on_event(&mut self, event: StreamEvent) {
        if let StreamEvent::Text { text, .. } = event {
            self.1 += text.len();
            self.0(text);
        }
    }

    /// Nothing is tried again once it has begun to answer.
    fn reset(&mut self) {}
}

impl ChatRequest {
    /// `on_text` gets all of the answer, piece by piece.
    pub async fn answer(
        self,
        mut config: ModelConfig,
        on_text: impl FnMut(String) + Send,
    ) -> Result<ChatAnswer, ApiError> {
        let limits = [self.max_completion_tokens.or(self.max_tokens), config.profile.max_output];
        let limit =
            limits.into_iter().flatten().fold(MAX_OUTPUT_TOKENS.min(config.profile.window / 4), u64::min);
        config.profile.max_output = Some(limit);
        let request = self.into_completion().map_err(|why| ApiError::new(ErrorCode::BadRequest, why))?;
        let (model, mut observer) = (Model::new(config, &new_id())?, TextObserver(on_text, 0));
        let reply = model.ask(request, limit, &Reporter::new(drop), &mut observer).await;
        let reply = reply.map_err(|failure| match failure {
            Failure::TooLong { .. } => {
                ApiError::new(ErrorCode::TooLarge, "That is more than the model can read at once.")
            }
            failure => model.explain(failure),
        })?;
        let (text, TextObserver(mut on_text, streamed)) = (reply.text(), observer);
        // Some servers do not stream.
        if streamed == 0 {
            on_text(text.clone());
        }
        Ok(ChatAnswer { text, is_cut_short: reply.finish_reason() == Some(FinishReason::Length) })
    }

    fn into_completion(self) -> Result<CompletionRequest, &'static str> {
        if self.tools.is_some_and(|tools| !tools.is_empty()) {
            return Err(
                "Tools are not offered. Ask for a structured answer with response_format, and act on that.",
            );
        }
        if self.messages.iter().all(|message| matches!(message.role, Role::System)) {
            return Err("`messages` needs at least one from the user.");
        }
        let mut messages =
            self.messages.into_iter().map(ChatMessage::convert).collect::<Result<Vec<_>, _>>()?;
        let schema = match self.response_format {
            Some(ResponseFormat::JsonSchema { json_schema }) => Some(
                json_schema
                    .schema
                    .try_into()
                    .map_err(|_| "The schema of response_format must be an object.")?,
            ),
            Some(ResponseFormat::JsonObject) => {
                messages
                    .insert(0, Message::system("Answer with one JSON object, and no other text or markup."));
                None
            }
            Some(ResponseFormat::Text) | None => None,
        };
        let mut request = CompletionRequest::from(messages);
        request.output_schema = schema;
        Ok(request)
    }
}

impl ChatMessage {
    fn convert(self) -> Result<Message, &'static str> {
        let parts = match self.content {
            Content::Text(text) => vec![Part::Text { text }],
            Content::Parts(parts) => parts,
        };
        let text_of = |parts: Vec<Part>| {
            let only_text = |part| match part {
                Part::Text { text } => Ok(text),
                Part::ImageUrl { .. } => Err("Only a message from the user can hold an image."),
            };
            parts.into_iter().map(only_text).collect::<Result<String, _>>()
        };
        Ok(match self.role {
            Role::System => Message::system(text_of(parts)?),
            Role::Assistant => Message::assistant(text_of(parts)?),
            Role::User => {
                Message::User { content: parts.into_iter().map(Part::convert).collect::<Result<_, _>>()? }
            }
        })
    }
}

impl Part {
    /// An image is passed on undecoded, since this runs outside any sandbox.
    fn convert(self) -> Result<UserContent, &'static str> {
        let url = match self {
            Self::Text { text } => return Ok(UserContent::text(text)),
            Self::ImageUrl { image_url } => image_url.url,
        };
        let image = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
        let image = image
            .and_then(|(media_type, base64)| Some((ImageMediaType::from_mime_type(media_type)?, base64)));
        let (kind, base64) =
            image.ok_or("Send an image's bytes as a data: URL, such as data:image/png;base64,…")?;
        Ok(UserContent::image_base64(base64, Some(kind), None))
    }
}
