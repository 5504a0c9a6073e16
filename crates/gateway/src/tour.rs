//! The tour: a model-written recording, played to the real agent as streaming Chat Completions.

use std::{sync::LazyLock, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{HeaderValue, Response, header::CONTENT_TYPE};
use rust_embed::Embed;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::reply::{self, Refusal, Reply};

/// How long a step's replies take in all.
const STEP_TIME: Duration = Duration::from_secs(4);
const ARGUMENT_PIECE_CHARS: usize = 200;
pub(crate) const CLOSING_LINE: &str = "That is all of this step of the recording.";

#[derive(Embed)]
#[folder = "../../templates/tour"]
struct Files;

#[derive(Deserialize)]
struct Tour {
    name: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    prompt: String,
    replies: Vec<Recorded>,
}

#[derive(Deserialize)]
struct Recorded {
    #[serde(default)]
    text: String,
    #[serde(default)]
    calls: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    name: String,
    arguments: Map<String, Value>,
    /// A file of the tour whose text is the `content` argument.
    content_from: Option<String>,
}

// The files are part of the binary, and a test plays them all, so a fault in them never reaches a maker.
static TOUR: LazyLock<Tour> = LazyLock::new(|| {
    let mut tour: Tour = serde_json::from_str(&text_of("tour.json")).expect("tour.json is valid");
    for call in tour.steps.iter_mut().flat_map(|step| &mut step.replies).flat_map(|reply| &mut reply.calls) {
        if let Some(file) = &call.content_from {
            call.arguments.insert("content".into(), text_of(file).into());
        }
    }
    tour
});

fn text_of(file: &str) -> String {
    let file = Files::get(file).unwrap_or_else(|| panic!("the tour has no file {file}"));
    String::from_utf8_lossy(&file.data).into_owned()
}

/// The name of the app that the tour builds.
pub fn name() -> &'static str {
    &TOUR.name
}

/// The tour's prompts, one for each step.
pub fn prompts() -> Vec<String> {
    TOUR.steps.iter().map(|step| step.prompt.clone()).collect()
}

pub(crate) fn play(step: usize, request: &[u8]) -> Result<Reply, Refusal> {
    let step = (TOUR.steps.get(step))
        .ok_or_else(|| Refusal::bad_request("The tour has no such step. Set up a model to go on."))?;
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let messages = request["messages"].as_array().ok_or_else(|| {
        Refusal::bad_request("The tour answers only Chat Completions requests. Use the built-in agent.")
    })?;

    let closing = Recorded { text: CLOSING_LINE.into(), calls: Vec::new() };
    let recorded = step.next_reply(messages).unwrap_or(&closing);
    let pause = STEP_TIME / step.replies.iter().map(|reply| reply.deltas().len() as u32).sum::<u32>().max(1);
    let paced = stream::iter(recorded.events()).then(move |event| async move {
        tokio::time::sleep(pause).await;
        Ok(event)
    });
    let mut reply = Response::new(reply::streamed(paced));
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    Ok(reply)
}

impl Step {
    /// The conversation itself says how far the step has come, so a retry gets the same reply.
    fn next_reply(&self, messages: &[Value]) -> Option<&Recorded> {
        let holds_prompt = |text: &Value| text.as_str().is_some_and(|text| text.contains(&self.prompt));
        let asked = messages.iter().rposition(|message| {
            let content = &message["content"];
            let mut parts = content.as_array().into_iter().flatten();
            message["role"] == "user"
                && (holds_prompt(content) || parts.any(|part| holds_prompt(&part["text"])))
        })?;
        self.replies.get(messages[asked..].iter().filter(|message| message["role"] == "assistant").count())
    }
}

impl Recorded {
    fn deltas(&self) -> Vec<Value> {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(self.text.split_inclusive(' ').map(|word| json!({"content": word})));
        for (index, call) in self.calls.iter().enumerate() {
            let id = format!("call_{}", takeback_proto::random_name(16));
            let function = json!({"name": call.name, "arguments": ""});
            deltas.push(
                json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}),
            );
            let arguments: Vec<char> = json!(call.arguments).to_string().chars().collect();
            deltas.extend(arguments.chunks(ARGUMENT_PIECE_CHARS).map(|piece| {
                json!({"tool_calls": [{"index": index, "function": {"arguments": String::from_iter(piece)}}]})
            }));
        }
        deltas
    }

    fn events(&self) -> Vec<Bytes> {
        let id = format!("chatcmpl-{}", takeback_proto::random_name(16));
        let event = |delta: Value, finish_reason: Option<&str>| {
            let chunk = json!({
                "id": id, "object": "chat.completion.chunk", "created": 0, "model": "recording",
                "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
            });
            Bytes::from(format!("data: {chunk}\n\n"))
        };
        let mut events: Vec<Bytes> = self.deltas().into_iter().map(|delta| event(delta, None)).collect();
        events.push(event(json!({}), Some(if self.calls.is_empty() { "stop" } else { "tool_calls" })));
        events.push(Bytes::from_static(b"data: [DONE]\n\n"));
        events
    }
}
