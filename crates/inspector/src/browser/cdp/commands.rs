//! The DevTools commands that we send, with only the parameters that we set.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::types::{
    AccessibilityTree, AttachedSession, BrowserVersion, Cookies, CreatedContext, CreatedTarget, Navigation,
    ResolvedNode, Screenshot, ScriptResult,
};

pub trait Command: Serialize {
    const METHOD: &'static str;
    type Response: DeserializeOwned;
}

/// Declares each command as `"Domain.method" => Name { parameters } -> Response;`.
macro_rules! commands {
    ($($method:literal => $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? } -> $response:ty;)*) => {$(
        #[derive(Clone, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $type),* }

        impl Command for $name {
            const METHOD: &'static str = $method;
            type Response = $response;
        }
    )*};
}

commands! {
    "Accessibility.getFullAXTree" => GetAccessibilityTree {} -> AccessibilityTree;

    "Browser.close" => CloseBrowser {} -> IgnoredAny;
    "Browser.getVersion" => GetVersion {} -> BrowserVersion;

    "DOM.resolveNode" => ResolveNode { backend_node_id: u64 } -> ResolvedNode;
    "DOM.setFileInputFiles" => SetFileInputFiles { files: Vec<String>, backend_node_id: u64 } -> IgnoredAny;

    "Emulation.setDeviceMetricsOverride" => SetDeviceMetrics {
        width: u32,
        height: u32,
        device_scale_factor: f64,
        mobile: bool,
    } -> IgnoredAny;
    "Emulation.setFocusEmulationEnabled" => SetFocusEmulation { enabled: bool } -> IgnoredAny;
    "Emulation.setUserAgentOverride" => SetUserAgent { user_agent: String } -> IgnoredAny;

    "Fetch.disable" => DisableFetch {} -> IgnoredAny;
    "Fetch.enable" => EnableFetch { patterns: Vec<RequestPattern> } -> IgnoredAny;
    "Fetch.fulfillRequest" => FulfillRequest {
        request_id: String,
        response_code: u16,
        response_headers: Vec<Header>,
        body: String,
    } -> IgnoredAny;

    "Input.dispatchKeyEvent" => DispatchKeyEvent {
        r#type: KeyEventType,
        key: String,
        code: String,
        windows_virtual_key_code: u8,
        text: String,
        modifiers: u8,
    } -> IgnoredAny;
    "Input.dispatchMouseEvent" => DispatchMouseEvent {
        r#type: MouseEventType,
        x: f64,
        y: f64,
        button: MouseButton,
        click_count: u32,
    } -> IgnoredAny;
    "Input.insertText" => InsertText { text: String } -> IgnoredAny;

    "Inspector.enable" => EnableInspector {} -> IgnoredAny;

    "Network.clearBrowserCookies" => ClearCookies {} -> IgnoredAny;
    "Network.enable" => EnableNetwork {} -> IgnoredAny;
    "Network.getAllCookies" => GetCookies {} -> Cookies;
    "Network.setCookies" => SetCookies { cookies: Vec<Value> } -> IgnoredAny;

    "Page.addScriptToEvaluateOnNewDocument" => AddScriptToNewDocuments { source: String } -> IgnoredAny;
    "Page.captureScreenshot" => CaptureScreenshot { format: ImageFormat, quality: u8 } -> Screenshot;
    "Page.enable" => EnablePage {} -> IgnoredAny;
    "Page.handleJavaScriptDialog" => HandleDialog { accept: bool } -> IgnoredAny;
    "Page.navigate" => Navigate { url: String } -> Navigation;
    "Page.screencastFrameAck" => AckScreencastFrame { session_id: i64 } -> IgnoredAny;
    "Page.setInterceptFileChooserDialog" => InterceptFileChooser { enabled: bool } -> IgnoredAny;
    "Page.startScreencast" => StartScreencast { format: ImageFormat, quality: u8 } -> IgnoredAny;

    "Runtime.callFunctionOn" => CallFunctionOn {
        function_declaration: String,
        object_id: String,
        arguments: Vec<CallArgument>,
        return_by_value: bool,
    } -> ScriptResult;
    "Runtime.enable" => EnableRuntime {} -> IgnoredAny;
    "Runtime.evaluate" => Evaluate { expression: String, await_promise: bool, return_by_value: bool } -> ScriptResult;

    "Target.attachToTarget" => AttachToTarget { target_id: String, flatten: bool } -> AttachedSession;
    "Target.closeTarget" => CloseTarget { target_id: String } -> IgnoredAny;
    "Target.createBrowserContext" => CreateBrowserContext {} -> CreatedContext;
    "Target.createTarget" => CreateTarget {
        url: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        browser_context_id: Option<String>,
    } -> CreatedTarget;
    "Target.detachFromTarget" => DetachFromTarget { session_id: String } -> IgnoredAny;
    "Target.disposeBrowserContext" => DisposeBrowserContext { browser_context_id: String } -> IgnoredAny;
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPattern {
    pub url_pattern: String,
}

#[derive(Clone, Serialize)]
pub struct Header {
    pub name: &'static str,
    pub value: &'static str,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CallArgument {
    ObjectId(String),
    Value(String),
}

#[derive(Clone, Copy, Serialize)]
pub enum KeyEventType {
    #[serde(rename = "keyDown")]
    Down,
    #[serde(rename = "keyUp")]
    Up,
}

#[derive(Clone, Copy, Serialize)]
pub enum MouseEventType {
    #[serde(rename = "mouseMoved")]
    Moved,
    #[serde(rename = "mousePressed")]
    Pressed,
    #[serde(rename = "mouseReleased")]
    Released,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MouseButton {
    None,
    Left,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageFormat {
    Jpeg,
    Webp,
}
