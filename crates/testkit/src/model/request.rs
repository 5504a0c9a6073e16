//! A request that the model received: as it was sent, and in a form common to all providers.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use takeback_proto::model::Dialect;

const BYTES_PER_TOKEN: usize = 4;
const TOKENS_PER_IMAGE: u64 = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub dialect: Dialect,
    /// The path, with its query string.
    pub path: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub model: String,
    pub stream: bool,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The whole conversation, in order.
    pub items: Vec<Item>,
    /// Why the server's own rules refused it, if they did.
    pub refused: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    System(String),
    User(String),
    Assistant(String),
    /// An image in base64, from the user or from a tool.
    Image(String),
    /// A reasoning signature that was sent back.
    Signature(String),
    /// In Gemini's and Ollama's dialects, which match results by name, `id` is the name.
    Call {
        id: String,
        name: String,
        arguments: Value,
    },
    Result {
        id: String,
        text: String,
    },
}

impl Request {
    /// All text sent: instructions, messages, tool arguments and results.
    pub fn text(&self) -> String {
        let texts = self.items.iter().filter_map(|item| match item {
            Item::System(text) | Item::User(text) | Item::Assistant(text) | Item::Result { text, .. } => {
                Some(text.clone())
            }
            Item::Call { name, arguments, .. } => Some(format!("{name} {arguments}")),
            Item::Image(_) | Item::Signature(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text().contains(text)
    }

    pub fn system(&self) -> String {
        self.pick(|item| if let Item::System(text) = item { Some(text) } else { None }).join("\n")
    }

    pub fn user_texts(&self) -> Vec<&str> {
        self.pick(|item| if let Item::User(text) = item { Some(text) } else { None })
    }

    pub fn tool_results(&self) -> Vec<&str> {
        self.pick(|item| if let Item::Result { text, .. } = item { Some(text) } else { None })
    }

    pub fn images(&self) -> Vec<&str> {
        self.pick(|item| if let Item::Image(data) = item { Some(data) } else { None })
    }

    /// Whether it carries the results of the model's latest calls, and no new prompt.
    pub fn follows_tool(&self) -> bool {
        let last = self.items.iter().rfind(|item| matches!(item, Item::User(_) | Item::Result { .. }));
        matches!(last, Some(Item::Result { .. }))
    }

    /// The key, wherever the dialect puts it.
    pub fn key(&self) -> Option<&str> {
        let header = |name: &str| self.headers.get(name).map(String::as_str);
        let bearer = || header("authorization")?.strip_prefix("Bearer ");
        let query = || self.path.split(['?', '&']).skip(1).find_map(|pair| pair.strip_prefix("key="));
        match self.dialect {
            Dialect::Anthropic => header("x-api-key").or_else(bearer),
            Dialect::Gemini if self.is_for_vertex() => header("x-goog-api-key").or_else(bearer),
            Dialect::Gemini => header("x-goog-api-key").or_else(query),
            _ if self.path.starts_with("/openai/v1/") => header("api-key").or_else(bearer),
            _ => bearer(),
        }
    }

    /// Its size: a token for every four bytes of text and tool definitions, and 1,000 for an image.
    pub fn tokens(&self) -> u64 {
        let definitions = self.body.get("tools").map_or(0, |tools| tools.to_string().len());
        tokens_in(self.text().len() + definitions) + self.images().len() as u64 * TOKENS_PER_IMAGE
    }

    /// Claude's version, in any provider's spelling of its name.
    pub(super) fn claude_version(&self) -> Option<(u32, u32)> {
        let mut numbers = self.model.split_once("claude-")?.1.split(['-', '.', '@']).skip(1);
        let mut next = || numbers.next().filter(|number| number.len() <= 2)?.parse().ok();
        Some((next()?, next().unwrap_or(0)))
    }

    pub(super) fn is_for_vertex(&self) -> bool {
        self.path.contains("/publishers/")
    }

    fn pick<'a>(&'a self, which: impl Fn(&'a Item) -> Option<&'a String>) -> Vec<&'a str> {
        self.items.iter().filter_map(which).map(String::as_str).collect()
    }
}

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}
