//! The providers' wire formats.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use serde_json::{Value, json};
use takeback_proto::model::Dialect;

use super::reply::{Ending, Part};
use super::request::tokens_in;
use super::{Item, Reply, Request};

/// The time on every reply, in seconds since 1970.
const CREATED: u64 = 1_767_225_600;

pub(super) trait Wire: Sync {
    /// Fills in the request's dialect-neutral fields; an error is what the provider would object to.
    fn read(&self, request: &mut Request) -> Result<(), String>;
    /// The body of a reply that is not streamed.
    fn whole(&self, answer: &Answer) -> Value;
    /// A stream is `start`, then each block's events, then `finish` or `overloaded`.
    fn start(&self, _answer: &Answer) -> Vec<String> {
        Vec::new()
    }
    fn block(&self, answer: &Answer, index: usize, block: &Block) -> Events;
    fn finish(&self, answer: &Answer) -> Vec<String>;
    fn overloaded(&self, answer: &Answer) -> String;
    fn refuse(&self, refusal: &Refusal) -> (u16, Value);
    fn models(&self, names: &[String]) -> Value;
}

pub(super) fn of(dialect: Dialect) -> &'static dyn Wire {
    match dialect {
        Dialect::Anthropic => &anthropic::Anthropic,
        Dialect::Responses => &responses::Responses,
        Dialect::ChatCompletions => &chat::Chat { open_router: false },
        Dialect::OpenRouter => &chat::Chat { open_router: true },
        Dialect::Gemini => &gemini::Gemini,
        Dialect::Ollama => &ollama::Ollama,
    }
}

pub(super) enum Refusal {
    WrongKey,
    UnknownModel(String),
    TooLong { sent: u64, window: u64 },
    Other { status: u16, message: String },
}

/// The events of one block. A stream that breaks off in it lacks `closing`.
#[derive(Default)]
pub(super) struct Events {
    body: Vec<String>,
    closing: Vec<String>,
}

pub(super) enum Frame {
    Data(String),
    Hold,
    Drop,
}

pub(super) enum Block {
    Text(String),
    Thinking { text: String, signature: String },
    Call { id: String, name: String, arguments: String },
    Hold,
}

/// A reply made ready for one request.
pub(super) struct Answer {
    number: usize,
    model: String,
    pub blocks: Vec<Block>,
    ending: Ending,
    input_tokens: u64,
    output_tokens: u64,
    /// Chat Completions streams usage only when asked to.
    wants_usage: bool,
}

impl Answer {
    pub fn new(number: usize, request: &Request, reply: &Reply) -> Self {
        let mut bytes = 0;
        let mut counted = |text: &str| {
            bytes += text.len();
            text.to_owned()
        };
        let blocks = reply.parts.iter().enumerate().map(|(index, part)| match part {
            Part::Text(text) => Block::Text(counted(text)),
            Part::Thinking(text) => {
                // The thinking is paid for, whether or not it is shown.
                let text = Some(counted(text)).filter(|_| shows_thinking(request)).unwrap_or_default();
                Block::Thinking { signature: Reply::signature(&text), text }
            }
            Part::Tool { name, arguments } => {
                let all = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
                let unfinished = reply.ending != Ending::Whole && index + 1 == reply.parts.len();
                let arguments = counted(if unfinished { halves(&all)[0] } else { &all });
                Block::Call { id: format!("call_{number}_{index}"), name: name.clone(), arguments }
            }
            Part::Hold => Block::Hold,
        });
        Self {
            number,
            model: request.model.clone(),
            blocks: blocks.collect(),
            ending: reply.ending,
            input_tokens: reply.input_tokens.unwrap_or_else(|| request.tokens()),
            output_tokens: reply.output_tokens.unwrap_or(tokens_in(bytes)),
            wants_usage: request.body["stream_options"]["include_usage"] == true,
        }
    }

    pub fn signatures(&self) -> impl Iterator<Item = &str> {
        self.content().filter_map(|block| {
            if let Block::Thinking { signature, .. } = block { Some(&**signature) } else { None }
        })
    }

    pub fn broken(&self) -> bool {
        matches!(self.ending, Ending::CutOff | Ending::Dropped | Ending::Overloaded)
    }

    pub fn frames(&self, wire: &dyn Wire) -> Vec<Frame> {
        let mut frames: Vec<_> = wire.start(self).into_iter().map(Frame::Data).collect();
        let mut index = 0;
        for (position, block) in self.blocks.iter().enumerate() {
            if let Block::Hold = block {
                frames.push(Frame::Hold);
                continue;
            }
            let Events { body, closing } = wire.block(self, index, block);
            frames.extend(body.into_iter().map(Frame::Data));
            if !self.broken() || position + 1 < self.blocks.len() {
                frames.extend(closing.into_iter().map(Frame::Data));
            }
            index += 1;
        }
        match self.ending {
            Ending::Whole | Ending::MaxTokens => {
                frames.extend(wire.finish(self).into_iter().map(Frame::Data))
            }
            Ending::Overloaded => frames.push(Frame::Data(wire.overloaded(self))),
            Ending::CutOff | Ending::Dropped => {}
        }
        frames
    }

    fn content(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| !matches!(block, Block::Hold))
    }

    fn text(&self) -> String {
        self.content()
            .filter_map(|block| if let Block::Text(text) = block { Some(&**text) } else { None })
            .collect()
    }

    fn thinking(&self) -> Option<&Block> {
        self.content().find(|block| matches!(block, Block::Thinking { .. }))
    }

    fn calls_before(&self, index: usize) -> usize {
        self.content().take(index).filter(|block| matches!(block, Block::Call { .. })).count()
    }

    /// Picks the dialect's word for why the model stopped.
    fn stop_reason<'a>(&self, done: &'a str, calls: &'a str, limit: &'a str) -> &'a str {
        match self.ending {
            Ending::MaxTokens => limit,
            _ if self.calls_before(usize::MAX) > 0 => calls,
            _ => done,
        }
    }

    fn total_tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

/// The hosted models keep their thinking to themselves unless a summary is asked for.
fn shows_thinking(request: &Request) -> bool {
    let body = &request.body;
    match request.dialect {
        Dialect::Anthropic => {
            request.claude_version() < Some((4, 7)) || body["thinking"]["display"] == "summarized"
        }
        Dialect::Responses => body["reasoning"]["summary"].is_string(),
        Dialect::Gemini => body["generationConfig"]["thinkingConfig"]["includeThoughts"] == true,
        Dialect::ChatCompletions | Dialect::OpenRouter | Dialect::Ollama => true,
    }
}

/// Everything is streamed in two pieces, so that a client has to join them.
pub(super) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn data(value: &Value) -> String {
    format!("data: {value}\n\n")
}

/// A server-sent event named after its `type`.
fn event(value: Value) -> String {
    format!("event: {}\n{}", string(&value["type"]), data(&value))
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Content is a string or a list of parts; this makes it a list.
fn parts(content: &Value) -> Vec<Value> {
    content
        .as_str()
        .map_or_else(|| list(content).to_vec(), |text| vec![json!({ "type": "text", "text": text })])
}

fn joined_text(content: &Value) -> String {
    parts(content).iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn said_by(role: &Value, text: String) -> Item {
    match role.as_str() {
        Some("system" | "developer") => Item::System(text),
        Some("assistant" | "model") => Item::Assistant(text),
        _ => Item::User(text),
    }
}

/// Any signature that this server could have made.
fn check_signature(signature: &str, refusal: &str) -> Result<Item, String> {
    let is_ours = signature.len() == Reply::signature("").len() && signature.starts_with("c2ln");
    if is_ours { Ok(Item::Signature(signature.into())) } else { Err(refusal.into()) }
}

fn image_at(url: &Value) -> Item {
    let url = string(url);
    Item::Image(url.split_once(";base64,").map_or(&*url, |(_, data)| data).to_owned())
}

fn parse_arguments(text: &Value) -> Result<Value, String> {
    serde_json::from_str(&string(text)).map_err(|error| format!("Tool arguments are not valid JSON: {error}"))
}
