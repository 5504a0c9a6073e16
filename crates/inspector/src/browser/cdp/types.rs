//! The responses to DevTools commands, and the values that they share with events.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserVersion {
    pub user_agent: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AttachedSession {
    pub session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedContext {
    pub browser_context_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedTarget {
    pub target_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Navigation {
    pub error_text: Option<String>,
}

#[derive(Deserialize)]
pub struct Cookies {
    pub cookies: Vec<Value>,
}

#[derive(Deserialize)]
pub struct Screenshot {
    /// The image in base64.
    pub data: String,
}

#[derive(Deserialize)]
pub struct ResolvedNode {
    pub object: RemoteObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptResult {
    /// What the script returned, or what it threw.
    pub result: RemoteObject,
    pub exception_details: Option<ExceptionDetails>,
}

/// A JavaScript value in the page.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    pub r#type: String,
    pub subtype: Option<String>,
    /// Set for a primitive, and for anything that was asked for by value.
    #[serde(default)]
    pub value: Value,
    pub description: Option<String>,
    pub object_id: Option<String>,
    pub preview: Option<ObjectPreview>,
}

#[derive(Deserialize)]
pub struct ObjectPreview {
    pub properties: Vec<PropertyPreview>,
}

#[derive(Deserialize)]
pub struct PropertyPreview {
    pub name: String,
    #[serde(default)]
    pub value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    pub text: String,
    #[serde(default)]
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
    pub stack_trace: Option<StackTrace>,
    pub exception: Option<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    pub call_frames: Vec<CallFrame>,
}

/// Lines and columns count from 0, and are negative if they are unknown.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallFrame {
    pub function_name: String,
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
}

#[derive(Deserialize)]
pub struct AccessibilityTree {
    /// The root comes first.
    pub nodes: Vec<AxNode>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AxNode {
    pub node_id: String,
    pub ignored: bool,
    pub role: AxValue,
    pub name: AxValue,
    pub value: AxValue,
    pub properties: Vec<AxProperty>,
    pub child_ids: Vec<String>,
    #[serde(rename = "backendDOMNodeId")]
    pub dom_node_id: Option<u64>,
}

#[derive(Deserialize)]
pub struct AxProperty {
    pub name: String,
    pub value: AxValue,
}

#[derive(Default, Deserialize)]
pub struct AxValue {
    #[serde(default)]
    pub value: Value,
}

impl AxValue {
    /// Empty if the value is not a string.
    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default()
    }
}
