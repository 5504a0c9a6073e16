//! The DevTools events that we act on, with only the fields that we read.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::types::{ExceptionDetails, RemoteObject, StackTrace};

#[derive(Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub enum Event {
    #[serde(rename = "Fetch.requestPaused")]
    RequestPaused { request_id: String },
    #[serde(rename = "Inspector.targetCrashed")]
    TargetCrashed {},
    #[serde(rename = "Network.loadingFailed")]
    LoadingFailed { request_id: String, error_text: String, canceled: Option<bool> },
    #[serde(rename = "Network.loadingFinished")]
    LoadingFinished { request_id: String },
    #[serde(rename = "Network.requestWillBeSent")]
    RequestWillBeSent {
        request_id: String,
        /// Identifies the document that made the request. Empty for a worker's script.
        loader_id: String,
        request: Request,
        r#type: Option<ResourceType>,
        frame_id: Option<String>,
    },
    #[serde(rename = "Network.responseReceived")]
    ResponseReceived { request_id: String, response: Response },
    #[serde(rename = "Page.fileChooserOpened")]
    FileChooserOpened { backend_node_id: Option<u64> },
    #[serde(rename = "Page.frameNavigated")]
    FrameNavigated { frame: Frame },
    #[serde(rename = "Page.javascriptDialogOpening")]
    DialogOpening { message: String },
    #[serde(rename = "Page.navigatedWithinDocument")]
    NavigatedWithinDocument { frame_id: String, url: String },
    /// `data` is an image in base64. `session_id` numbers the frame, and is not a DevTools session.
    #[serde(rename = "Page.screencastFrame")]
    ScreencastFrame { data: String, session_id: i64 },
    #[serde(rename = "Runtime.consoleAPICalled")]
    ConsoleCalled { r#type: ConsoleMethod, args: Vec<RemoteObject>, stack_trace: Option<StackTrace> },
    #[serde(rename = "Runtime.exceptionThrown")]
    ExceptionThrown { exception_details: Box<ExceptionDetails> },
    #[serde(rename = "Target.detachedFromTarget")]
    Detached { session_id: String },
}

impl Event {
    /// `None` for an event that is not listed here.
    pub(super) fn parse(method: String, params: Map<String, Value>) -> Option<Self> {
        serde_json::from_value(Value::from_iter([(method, params)])).ok()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    pub post_data: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    pub status: u16,
    pub mime_type: String,
    pub headers: HashMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum ResourceType {
    Document,
    Script,
    #[serde(alias = "XHR")]
    Fetch,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// `None` for the page's main frame.
    pub parent_id: Option<String>,
    pub loader_id: String,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ConsoleMethod {
    Assert,
    Debug,
    EndGroup,
    Error,
    Warning,
    #[serde(other)]
    Other,
}
