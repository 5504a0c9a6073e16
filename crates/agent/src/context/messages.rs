//! Writes a conversation as the messages of a request.

use rig_core::message::{
    AssistantMessage, ImageMediaType, Message, MimeType, ToolCall, ToolResult, ToolResultContent, UserContent,
};
use takeback_proto::Progress;

use crate::content::{Content, clip};
use crate::transcript::Entry;

const INTERRUPTED: &str =
    "This call was interrupted. It may have run wholly, partly or not at all: check before you rely on it.";
const IMAGE_LEFT_OUT: &str = "[An image was here, but this model could not take it.]";
/// Gemini refuses a result that has no text.
const IMAGE_ONLY: &str = "An image:";
const IMAGE_FOLLOWS: &str = "[The image is in the next message.]";
const TOOL_IMAGES: &str = "<note>The images that your tools returned:</note>";
/// A filler reply between a tool result and a user message, because Mistral rejects the two side by side.
const FILLER_REPLY: &str = "Understood.";

/// How a conversation must look for one model.
#[derive(Clone, Copy)]
pub struct MessageFormat {
    /// How many images, oldest first, are replaced by a line of text.
    pub images_left_out: usize,
    /// The dialect sends tool results as messages with their own role, which can hold only text.
    pub has_tool_role: bool,
}

enum Part {
    Text(String),
    Image(String, ImageMediaType),
}

impl Part {
    fn for_user(self) -> UserContent {
        match self {
            Self::Text(text) => UserContent::text(text),
            Self::Image(data, kind) => UserContent::image_base64(data, Some(kind), None),
        }
    }
}

/// Builds a list of messages in an order that every provider accepts.
pub struct MessageBuilder {
    pub messages: Vec<Message>,
    format: MessageFormat,
    follows_results: bool,
}

impl MessageBuilder {
    pub fn new(format: MessageFormat) -> Self {
        Self { messages: Vec::new(), format, follows_results: false }
    }

    pub fn text(&mut self, text: String) {
        self.user(vec![UserContent::text(text)]);
    }

    pub fn prompt(&mut self, content: &[Content]) {
        let parts = self.parts(content, usize::MAX);
        self.user(parts.into_iter().map(Part::for_user).collect());
    }

    fn user(&mut self, content: Vec<UserContent>) {
        if std::mem::take(&mut self.follows_results) && self.format.has_tool_role {
            self.messages.push(Message::assistant(FILLER_REPLY));
        }
        self.messages.push(Message::User { content });
    }

    /// Adds a model's reply and the results of its calls. `stored` are those results, in order.
    pub fn reply<'a>(
        &mut self,
        message: AssistantMessage,
        mut stored: impl Iterator<Item = &'a Entry>,
        max_bytes: usize,
    ) {
        let mut moved_images = Vec::new();
        let results: Vec<_> = message
            .tool_calls()
            .map(|call| self.result(call, stored.next(), max_bytes, &mut moved_images))
            .collect();
        self.messages.push(Message::Assistant(message));
        self.follows_results = !results.is_empty();
        self.messages.extend(self.follows_results.then(|| Message::tool_results(results)));
        if !moved_images.is_empty() {
            self.user([UserContent::text(TOOL_IMAGES)].into_iter().chain(moved_images).collect());
        }
    }

    fn result(
        &mut self,
        call: &ToolCall,
        stored: Option<&Entry>,
        max_bytes: usize,
        moved_images: &mut Vec<UserContent>,
    ) -> ToolResult {
        let Some(Entry::Result { content, step }) = stored else {
            return call.error_result(vec![ToolResultContent::text(INTERRUPTED)]);
        };
        let parts = self.parts(content, max_bytes).into_iter().map(|part| match part {
            Part::Text(text) => ToolResultContent::text(text),
            image if self.format.has_tool_role => {
                moved_images.push(image.for_user());
                ToolResultContent::text(IMAGE_FOLLOWS)
            }
            Part::Image(data, kind) => ToolResultContent::image_base64(data, Some(kind), None),
        });
        let mut parts: Vec<_> = parts.collect();
        if parts.iter().all(|part| part.as_text().is_none()) {
            parts.insert(0, ToolResultContent::text(IMAGE_ONLY));
        }
        ToolResult { is_error: step.status == Progress::Failed, ..call.result(parts) }
    }

    fn parts(&mut self, content: &[Content], max_bytes: usize) -> Vec<Part> {
        let parts = content.iter().map(|part| match part {
            Content::Text(text) => Part::Text(clip(text, max_bytes).into_owned()),
            Content::Image { media_type, base64 } => match ImageMediaType::from_mime_type(media_type) {
                Some(kind) if self.format.images_left_out == 0 => Part::Image(base64.clone(), kind),
                _ => {
                    self.format.images_left_out = self.format.images_left_out.saturating_sub(1);
                    Part::Text(IMAGE_LEFT_OUT.to_owned())
                }
            },
        });
        parts.collect()
    }
}
