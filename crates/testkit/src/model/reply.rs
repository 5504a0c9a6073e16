//! The model's reply to one request, independent of any provider's wire format.

use serde::Deserialize;
use serde_json::{Value, json};

/// One answer. In JSON: `{"parts": [{"text": "Hi"}, "hold", {"tool": {"name": "shell", "arguments": {}}}]}`,
/// with an optional `"ending": "cut_off"`; or `{"error": {"status": 429, "message": "…", "retry_after": 1}}`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub(super) parts: Vec<Part>,
    pub(super) ending: Ending,
    pub(super) error: Option<HttpError>,
    /// A content type and a body, sent with status 200 in place of all else.
    pub(super) raw: Option<(String, String)>,
    pub(super) input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Text(String),
    Thinking(String),
    /// Arguments that are a string go out as they are, valid JSON or not.
    Tool {
        name: String,
        arguments: Value,
    },
    Hold,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    #[default]
    Whole,
    MaxTokens,
    CutOff,
    Dropped,
    Overloaded,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HttpError {
    pub status: u16,
    #[serde(default)]
    pub message: String,
    pub retry_after: Option<u64>,
    /// Sent in place of the provider's error shape.
    pub body: Option<Value>,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().and_text(text)
    }

    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::default().and_tool(name, arguments)
    }

    /// A call of the built-in agent's `shell` tool.
    pub fn shell(script: &str) -> Self {
        Self::tool("shell", json!({ "command": script }))
    }

    /// Reasoning, signed with [`Reply::signature`] where the dialect has signatures.
    pub fn thinking(text: impl Into<String>) -> Self {
        Self::default().and(Part::Thinking(text.into()))
    }

    /// A reply that says nothing until it is released.
    pub fn held() -> Self {
        Self::default().hold()
    }

    /// An HTTP error in the provider's shape.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        let error = HttpError { status, message: message.into(), retry_after: None, body: None };
        Self { error: Some(error), ..Self::default() }
    }

    /// An HTTP error with exactly this body.
    pub fn raw_error(status: u16, body: Value) -> Self {
        let error = HttpError { status, message: String::new(), retry_after: None, body: Some(body) };
        Self { error: Some(error), ..Self::default() }
    }

    /// A 200 with exactly this body, for a server that deviates from its provider's format.
    pub fn raw(content_type: &str, body: impl Into<String>) -> Self {
        Self { raw: Some((content_type.into(), body.into())), ..Self::default() }
    }

    pub fn retry_after(mut self, seconds: u64) -> Self {
        self.error.as_mut().expect("only an error has a Retry-After").retry_after = Some(seconds);
        self
    }

    pub fn and_text(self, text: impl Into<String>) -> Self {
        self.and(Part::Text(text.into()))
    }

    pub fn and_tool(self, name: &str, arguments: Value) -> Self {
        self.and(Part::Tool { name: name.to_owned(), arguments })
    }

    /// Stops here until the test calls `release`.
    pub fn hold(self) -> Self {
        self.and(Part::Hold)
    }

    /// The body ends, as good HTTP, before the last part is complete and with no terminal event.
    pub fn cut_off(self) -> Self {
        Self { ending: Ending::CutOff, ..self }
    }

    /// As [`cut_off`](Self::cut_off), but the connection breaks.
    pub fn dropped(self) -> Self {
        Self { ending: Ending::Dropped, ..self }
    }

    /// As [`cut_off`](Self::cut_off), but the stream ends in the provider's error event.
    pub fn overloaded(self) -> Self {
        Self { ending: Ending::Overloaded, ..self }
    }

    /// The output limit is reached: in the middle of the arguments, if the last part is a tool call.
    pub fn max_tokens(self) -> Self {
        Self { ending: Ending::MaxTokens, ..self }
    }

    /// Reports these figures in place of the estimated ones.
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens: Some(input_tokens), output_tokens: Some(output_tokens), ..self }
    }

    /// The signature that goes with this reasoning: base64, as Gemini's must be.
    pub fn signature(thinking: &str) -> String {
        let hash = thinking.bytes().fold(7u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        format!("c2ln{hash:016x}")
    }

    fn and(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}
