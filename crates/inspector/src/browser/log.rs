//! What a page has said and loaded since it was last loaded.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::app_url;
use super::cdp::{Event, list, string};
use crate::text::clip;

const MAX_ENTRIES: usize = 200;
const MAX_TEXT: usize = 1_000;
const MAX_SITES: usize = 10;
const MAX_FRAMES: usize = 30;

#[derive(Default)]
pub struct Log {
    pub url: String,
    /// Differs for each document that the page shows.
    pub document: String,
    pub entries: VecDeque<Entry>,
    /// The app's own scripts that have arrived.
    pub scripts: Vec<String>,
    /// The other sites to which a request has failed.
    pub unreachable: BTreeSet<String>,
    /// What we are about to fetch through the page, which is none of its doing.
    pub own_requests: Vec<String>,
    /// The requests under way, by id.
    loading: HashMap<String, Request>,
}

struct Request {
    url: String,
    document: String,
    /// The app's document, or one of its own scripts.
    is_code: bool,
    /// Its answer has begun. A stream never ends.
    is_answered: bool,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub text: String,
    /// Innermost first, in the code as it was served.
    pub stack: Vec<Frame>,
    /// Whether the agent has been told of it.
    pub told: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Uncaught,
    /// The app's document or one of its own scripts did not load. With no answer, the status is 0.
    FailedModule {
        url: String,
        status: u64,
    },
    Error,
    Warning,
    Info,
}

/// Lines and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub url: String,
    pub line: u32,
    pub column: u32,
}

impl Log {
    pub fn is_loading_code(&self) -> bool {
        self.loading.values().any(|request| request.is_code)
    }

    /// Whether it waits for one of the app's server routes.
    pub fn is_loading_data(&self) -> bool {
        let routes = app_url() + "api/";
        self.loading.values().any(|request| !request.is_answered && request.url.starts_with(&routes))
    }

    pub fn record(&mut self, Event { method, params }: Event, main_frame: &str) {
        let id = string(&params["requestId"]);
        match method.as_str() {
            // It comes before the answer, so a document that fails is the first entry of the new log.
            "Network.requestWillBeSent" => {
                let url = string(&params["request"]["url"]);
                let is_document = params["type"] == "Document" && params["frameId"] == main_frame;
                if is_document {
                    self.entries.clear();
                    self.scripts.clear();
                    self.unreachable.clear();
                }
                if let Some(index) = self.own_requests.iter().position(|own| *own == url) {
                    self.own_requests.remove(index);
                } else if params["loaderId"] != "" {
                    // A worker's script has no loader, and only the worker hears how its loading ends.
                    let is_code = (is_document || params["type"] == "Script") && url.starts_with(&app_url());
                    let document = string(&params["loaderId"]);
                    self.loading.insert(id, Request { url, document, is_code, is_answered: false });
                }
            }
            "Network.responseReceived" => {
                self.loading.entry(id.clone()).and_modify(|request| request.is_answered = true);
                if let Some(status @ 400..) = params["response"]["status"].as_u64() {
                    self.fail(&id, status, &format!("status {status}"));
                }
            }
            "Network.loadingFailed" if params["canceled"] == true => drop(self.loading.remove(&id)),
            "Network.loadingFailed" => self.fail(&id, 0, &string(&params["errorText"])),
            "Network.loadingFinished" => {
                self.scripts.extend(self.loading.remove(&id).filter(|it| it.is_code).map(|it| it.url));
            }
            "Page.frameNavigated" if params["frame"]["parentId"].is_null() => {
                self.url = string(&params["frame"]["url"]) + &string(&params["frame"]["urlFragment"]);
                self.document = string(&params["frame"]["loaderId"]);
                // Nothing more is heard of what the last one was loading.
                self.loading.retain(|_, request| request.document == self.document);
            }
            "Page.navigatedWithinDocument" if params["frameId"] == main_frame => {
                self.url = string(&params["url"]);
            }
            "Page.javascriptDialogOpening" => {
                let text = format!("Accepted a dialog: {}", string(&params["message"]));
                self.push(Kind::Warning, &text, Vec::new());
            }
            "Runtime.exceptionThrown" => self.thrown(&params["exceptionDetails"]),
            "Runtime.consoleAPICalled" => self.said(&params),
            _ => {}
        }
    }

    fn fail(&mut self, id: &str, status: u64, why: &str) {
        let Some(Request { url, is_code, .. }) = self.loading.remove(id) else { return };
        let text = format!("{} did not load: {why}", clip(&url, 200));
        if !url.starts_with(&app_url()) && self.unreachable.len() < MAX_SITES {
            self.unreachable.extend(url.split('/').nth(2).map(|site| clip(site, 100)));
        }
        if !url.ends_with("/favicon.ico") {
            self.push(
                if is_code { Kind::FailedModule { url, status } } else { Kind::Error },
                &text,
                Vec::new(),
            );
        }
    }

    fn thrown(&mut self, details: &Value) {
        let exception = &details["exception"];
        let text = if exception.is_null() { string(&details["text"]) } else { show(exception) };
        // React throws an error again from its own code, so the error's own stack is the better one.
        let (message, mut stack) = split_stack(&text);
        if stack.is_empty() {
            stack = list(&details["stackTrace"]["callFrames"]).chain([details]).map(frame).collect();
        }
        self.push(Kind::Uncaught, message, stack);
    }

    fn said(&mut self, call: &Value) {
        let kind = match call["type"].as_str() {
            Some("error" | "assert") => Kind::Error,
            Some("warning") => Kind::Warning,
            Some("debug" | "endGroup") => return,
            _ => Kind::Info,
        };
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new("%[sdifoOc]").unwrap());
        let mut words = list(&call["args"]).map(show);
        let format = words.next().unwrap_or_default();
        let filled = PLACEHOLDER.replace_all(&format, |found: &regex::Captures| {
            words.next().filter(|_| &found[0] != "%c").unwrap_or_default()
        });
        let text = words.fold(filled.into_owned(), |text, word| text + " " + &word);
        if text.starts_with("Download the React DevTools") {
            return;
        }
        let (message, mut stack) = split_stack(&text);
        stack.extend(list(&call["stackTrace"]["callFrames"]).map(frame));
        self.push(kind, message, stack);
    }

    fn push(&mut self, kind: Kind, text: &str, mut stack: Vec<Frame>) {
        if self.entries.len() == MAX_ENTRIES {
            // A chatty page must not push its own crash out.
            let least = self.entries.iter().position(|entry| !entry.breaks_the_page());
            self.entries.remove(least.unwrap_or(0));
        }
        stack.truncate(MAX_FRAMES);
        self.entries.push_back(Entry { kind, text: clip(text.trim(), MAX_TEXT), stack, told: false });
    }
}

impl Entry {
    /// A place in the code, from an error's `stack`.
    pub fn at(stack: &str) -> Self {
        Self { kind: Kind::Info, text: String::new(), stack: split_stack(stack).1, told: false }
    }

    /// Whether it is what `fetch`, Axios or a similar client throws when a request gets no answer.
    pub fn is_failed_request(&self) -> bool {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)failed to fetch|network ?error|network.request.failed|is offline").unwrap()
        });
        WORDS.is_match(&self.text)
    }

    pub fn breaks_the_page(&self) -> bool {
        matches!(self.kind, Kind::Uncaught | Kind::FailedModule { .. })
    }
}

fn frame(place: &Value) -> Frame {
    let number = |name: &str| place[name].as_u64().unwrap_or(0) as u32;
    let (function, url) = (string(&place["functionName"]), string(&place["url"]));
    Frame { function, url, line: number("lineNumber"), column: number("columnNumber") }
}

/// An error as V8 prints it: the message, then a line for each frame.
fn split_stack(text: &str) -> (&str, Vec<Frame>) {
    static FRAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n    at (?:(.+) \(|async )?(http[^ ]+):([0-9]+):([0-9]+)").unwrap());
    let frames = FRAME.captures_iter(text).map(|found| {
        let from_0 = |group: usize| found[group].parse().unwrap_or(1_u32).saturating_sub(1);
        let function = found.get(1).map_or("", |name| name.as_str()).into();
        Frame { function, url: found[2].into(), line: from_0(3), column: from_0(4) }
    });
    (text.split("\n    at ").next().unwrap_or(text), frames.collect())
}

/// A value of the page's, much as a console shows it.
fn show(object: &Value) -> String {
    match (&object["value"], &object["preview"]["properties"]) {
        (Value::String(text), _) => text.clone(),
        (_, Value::Array(fields)) if object["subtype"].is_null() || object["subtype"] == "array" => {
            let field = |field: &Value| format!("{}: {}", string(&field["name"]), string(&field["value"]));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        _ if object["description"].is_string() => string(&object["description"]),
        _ if object["type"] == "undefined" => "undefined".into(),
        (value, _) => value.to_string(),
    }
}
