//! A page's console messages, errors and requests since it was last loaded.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::app_url;
use super::calls::{self, Call};
use super::cdp::events::{ConsoleMethod, Event, ResourceType, Response};
use super::cdp::types::{CallFrame, ExceptionDetails, RemoteObject, StackTrace};
use crate::text::clip;

const MAX_ENTRIES: usize = 200;
const MAX_TEXT: usize = 1_000;
const MAX_SITES: usize = 10;
const MAX_CALLS: usize = 1_000;
const MAX_FRAMES: usize = 30;
/// How long to wait for the app's server, which may hold a request open on purpose.
const OWN_DATA_TIMEOUT: Duration = Duration::from_secs(10);
const OTHER_DATA_TIMEOUT: Duration = Duration::from_secs(2);
/// A response that has begun gets only a moment to end, because a stream never does.
const BODY_TIMEOUT: Duration = Duration::from_millis(75);

#[derive(Default)]
pub struct Log {
    pub url: String,
    /// Identifies the current document. It changes with every load.
    pub document: String,
    pub entries: VecDeque<Entry>,
    /// The app's own scripts that have arrived.
    pub scripts: Vec<String>,
    /// The other sites to which a request has failed.
    pub unreachable: BTreeSet<String>,
    /// URLs that we are about to fetch through the page, which should not be logged as its own requests.
    pub own_requests: Vec<String>,
    /// The input whose file chooser was opened last.
    pub file_input: Option<u64>,
    /// The requests for data that the app's server has answered, in all documents so far.
    pub calls: Vec<Call>,
    /// How many requests have failed for want of another site, here or on the app's server.
    pub outside_failures: usize,
    /// The requests under way, by id.
    loading: HashMap<String, Request>,
}

struct Request {
    url: String,
    document: String,
    /// The request is for the app's document, or for one of its own scripts.
    is_code: bool,
    /// The request is for data or a script, without which code may fail. No code waits for a picture or a font.
    is_needed: bool,
    /// How much longer it is waited for.
    patience: Duration,
    call: Option<Call>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub text: String,
    /// The stack, innermost frame first, with positions in the code as it was served.
    pub stack: Vec<Frame>,
    /// Whether the agent has been told of it.
    pub is_reported: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Uncaught,
    /// The app's document or one of its own scripts did not load. `status` is `None` if there was no
    /// response.
    FailedModule {
        url: String,
        status: Option<u16>,
    },
    /// The app's server answered another request with 5xx.
    FailedRoute {
        route: String,
    },
    /// The page asked its server for data at an address that no route serves.
    MissingRoute {
        route: String,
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

    /// Whether the page is waiting for data. Each request that it waits for uses up `time` of its limit.
    pub fn waits_for_data(&mut self, time: Duration) -> bool {
        let unanswered = self.loading.values_mut().filter(|request| !request.patience.is_zero());
        unanswered.map(|request| request.patience = request.patience.saturating_sub(time)).count() > 0
    }

    pub fn record(&mut self, event: Event, main_frame: &str) {
        match event {
            // This comes before the response, so a document that fails is the first entry of the new log.
            Event::RequestWillBeSent { request_id, loader_id, request, r#type, frame_id } => {
                let url = request.url.clone();
                let is_document =
                    r#type == Some(ResourceType::Document) && frame_id.as_deref() == Some(main_frame);
                if is_document {
                    self.entries.clear();
                    self.scripts.clear();
                    self.unreachable.clear();
                }
                if let Some(index) = self.own_requests.iter().position(|own| *own == url) {
                    self.own_requests.remove(index);
                } else if !loader_id.is_empty() {
                    // A worker's script has no loader. It is skipped, because only the worker is told when it has loaded.
                    let is_code =
                        (is_document || r#type == Some(ResourceType::Script)) && url.starts_with(&app_url());
                    let patience = match r#type == Some(ResourceType::Fetch) {
                        true if url.starts_with(&app_url()) => OWN_DATA_TIMEOUT,
                        true => OTHER_DATA_TIMEOUT,
                        false => Duration::ZERO,
                    };
                    let path = url.strip_prefix(&app_url()).filter(|_| r#type == Some(ResourceType::Fetch));
                    let call = path.map(|path| Call::of(request, &format!("/{path}")));
                    let is_needed = matches!(r#type, Some(ResourceType::Fetch | ResourceType::Script));
                    let request = Request { url, document: loader_id, is_code, is_needed, patience, call };
                    self.loading.insert(request_id, request);
                }
            }
            Event::ResponseReceived { request_id, response } => self.record_response(&request_id, &response),
            Event::LoadingFailed { request_id, canceled: Some(true), .. } => {
                drop(self.loading.remove(&request_id))
            }
            Event::LoadingFailed { request_id, error_text, .. } => {
                self.fail(&request_id, None, &error_text, None)
            }
            Event::LoadingFinished { request_id } => {
                self.scripts
                    .extend(self.loading.remove(&request_id).filter(|it| it.is_code).map(|it| it.url));
            }
            Event::FrameNavigated { frame } if frame.parent_id.is_none() => {
                self.url = frame.url + &frame.url_fragment;
                self.document = frame.loader_id;
                // The browser reports nothing more about the previous document's requests.
                self.loading.retain(|_, request| request.document == self.document);
            }
            Event::NavigatedWithinDocument { frame_id, url } if frame_id == main_frame => self.url = url,
            Event::FileChooserOpened { backend_node_id } => self.file_input = backend_node_id,
            Event::DialogOpening { message } => {
                self.push(Kind::Warning, &format!("Accepted a dialog: {message}"), Vec::new());
            }
            Event::ExceptionThrown { exception_details } => self.record_exception(*exception_details),
            Event::ConsoleCalled { r#type, args, stack_trace } => {
                self.record_console(r#type, &args, stack_trace)
            }
            _ => {}
        }
    }

    fn record_response(&mut self, id: &str, response: &Response) {
        let Some(request) = self.loading.get_mut(id) else { return };
        request.patience = request.patience.min(BODY_TIMEOUT);
        self.outside_failures += usize::from(calls::was_held(response));
        let (status, call) = (response.status, request.call.take());
        let kind = call.as_ref().and_then(|call| match status {
            500.. => Some(Kind::FailedRoute { route: call.route(response) }),
            _ => call.found_no_route(response).then(|| Kind::MissingRoute { route: call.route(response) }),
        });
        self.calls.extend(call.filter(|_| self.calls.len() < MAX_CALLS).map(|call| Call { status, ..call }));
        match status {
            400.. => self.fail(id, Some(status), &format!("status {status}"), kind),
            _ if kind.is_some() => self.fail(id, Some(status), "the answer is the app's page", kind),
            _ => {}
        }
    }

    fn fail(&mut self, id: &str, status: Option<u16>, why: &str, of_route: Option<Kind>) {
        let Some(Request { url, is_code, is_needed, .. }) = self.loading.remove(id) else { return };
        let text = format!("{} did not load: {why}", clip(&url, 200));
        self.outside_failures +=
            usize::from(is_needed && !url.starts_with(&app_url()) && status.is_none_or(|it| it != 404));
        if !url.starts_with(&app_url()) && self.unreachable.len() < MAX_SITES {
            self.unreachable.extend(url.split('/').nth(2).map(|site| clip(site, 100)));
        }
        if !url.ends_with("/favicon.ico") {
            let kind =
                if is_code { Kind::FailedModule { url, status } } else { of_route.unwrap_or(Kind::Error) };
            self.push(kind, &text, Vec::new());
        }
    }

    fn record_exception(&mut self, details: ExceptionDetails) {
        let ExceptionDetails { text, url, line_number, column_number, stack_trace, exception } = details;
        let text = exception.as_ref().map_or(text, show);
        // React throws an error again from its own code, so the error's own stack is the better one.
        let (message, mut stack) = split_stack(&text);
        if stack.is_empty() {
            let thrown_at = CallFrame { function_name: String::new(), url, line_number, column_number };
            stack = frames_of(stack_trace).chain([thrown_at.into()]).collect();
        }
        self.push(Kind::Uncaught, message, stack);
    }

    fn record_console(&mut self, method: ConsoleMethod, args: &[RemoteObject], trace: Option<StackTrace>) {
        let kind = match method {
            ConsoleMethod::Error | ConsoleMethod::Assert => Kind::Error,
            ConsoleMethod::Warning => Kind::Warning,
            ConsoleMethod::Debug | ConsoleMethod::EndGroup => return,
            ConsoleMethod::Other => Kind::Info,
        };
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new("%[sdifoOc]").unwrap());
        let mut words = args.iter().map(show);
        let format = words.next().unwrap_or_default();
        let filled = PLACEHOLDER.replace_all(&format, |found: &regex::Captures| {
            words.next().filter(|_| &found[0] != "%c").unwrap_or_default()
        });
        let text = words.fold(filled.into_owned(), |text, word| text + " " + &word);
        if text.starts_with("Download the React DevTools") {
            return;
        }
        let (message, mut stack) = split_stack(&text);
        stack.extend(frames_of(trace));
        self.push(kind, message, stack);
    }

    fn push(&mut self, kind: Kind, text: &str, mut stack: Vec<Frame>) {
        if self.entries.len() == MAX_ENTRIES {
            // Drop a harmless entry first, so that a page that logs a lot does not push out its own crash.
            let least = self.entries.iter().position(|entry| !entry.breaks_the_page());
            self.entries.remove(least.unwrap_or(0));
        }
        stack.truncate(MAX_FRAMES);
        self.entries.push_back(Entry { kind, text: clip(text.trim(), MAX_TEXT), stack, is_reported: false });
    }
}

impl Entry {
    /// An entry that holds only a location, parsed from an error's `stack`.
    pub fn at(stack: &str) -> Self {
        Self { kind: Kind::Info, text: String::new(), stack: split_stack(stack).1, is_reported: false }
    }

    /// Whether it is what `fetch`, Axios or a similar client throws when a request gets no answer.
    pub fn is_failed_request(&self) -> bool {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)failed to fetch|network ?error|network.request.failed|is offline").unwrap()
        });
        WORDS.is_match(&self.text)
    }

    /// React logs what an error boundary has caught, and throws nothing.
    pub fn is_crash(&self) -> bool {
        self.breaks_the_page()
            || (self.kind == Kind::Error && self.text.contains("The above error occurred in"))
    }

    pub fn is_of_route(&self) -> bool {
        matches!(self.kind, Kind::FailedRoute { .. } | Kind::MissingRoute { .. })
    }

    pub fn breaks_the_page(&self) -> bool {
        matches!(self.kind, Kind::Uncaught | Kind::FailedModule { .. })
    }
}

impl From<CallFrame> for Frame {
    fn from(CallFrame { function_name, url, line_number, column_number }: CallFrame) -> Self {
        let [line, column] = [line_number, column_number].map(|number| number.try_into().unwrap_or(0));
        Self { function: function_name, url, line, column }
    }
}

fn frames_of(trace: Option<StackTrace>) -> impl Iterator<Item = Frame> {
    trace.into_iter().flat_map(|trace| trace.call_frames).map(Frame::from)
}

/// Splits an error as V8 prints it into its message and its frames.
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

/// Formats a JavaScript value roughly as a console does.
fn show(object: &RemoteObject) -> String {
    match (&object.value, &object.preview, &object.description) {
        (Value::String(text), ..) => text.clone(),
        (_, Some(preview), _) if matches!(object.subtype.as_deref(), None | Some("array")) => {
            let fields = preview.properties.iter().map(|field| format!("{}: {}", field.name, field.value));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        (.., Some(description)) => description.clone(),
        _ if object.r#type == "undefined" => "undefined".into(),
        (value, ..) => value.to_string(),
    }
}
