//! What the tools are called and take. The doc comments here are what the model reads.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};
use takeback_proto::tools::AppCall;

use crate::error::{Error, Result};

pub enum Call {
    Browser(BrowserCall),
    Versions(VersionsCall),
    App(AppCall),
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum BrowserCall {
    /// Load a page in your own browser, and get its outline and errors. The app's dev server is already running.
    #[schemars(title = "Open a page")]
    Navigate {
        /// A path in the app, such as /settings, or a full http(s) URL. Default: /
        url: Option<String>,
    },
    /// Get the page's outline: its text and controls, each with a [ref] for click and type.
    #[schemars(title = "Read the page")]
    ReadPage { from_line: Option<usize> },
    /// Click an element, and get the new outline and errors.
    #[schemars(title = "Click")]
    Click {
        /// The number in brackets in the outline.
        r#ref: u64,
    },
    /// Replace a field's text, or choose a select's option by its label. Dates are YYYY-MM-DD.
    #[schemars(title = "Type")]
    Type {
        r#ref: u64,
        text: String,
        /// Press Enter afterwards.
        submit: Option<bool>,
    },
    /// Press a key, such as Enter, Escape, ArrowDown, PageDown, a or Control+z.
    #[schemars(title = "Press a key")]
    PressKey { key: String },
    /// Set the viewport in pixels. It starts at 1280 by 800; a phone is 390 by 844.
    #[schemars(title = "Resize the browser")]
    Resize { width: u32, height: u32 },
    /// See the viewport as an image. Use it to judge the look; the outline is cheaper for content.
    #[schemars(title = "Take a screenshot")]
    Screenshot {},
    /// Get the logs, errors and failed requests since the page loaded, with their files and lines.
    #[schemars(title = "Read the console")]
    ReadConsole {},
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum VersionsCall {
    /// List the app's versions, newest first, each with its id and the prompt that made it.
    #[schemars(title = "List the versions")]
    ListVersions {
        /// Only versions that changed this file or folder.
        path: Option<String>,
        from_line: Option<usize>,
    },
    /// Show what changed between two versions.
    #[schemars(title = "Compare versions")]
    DiffVersions {
        /// A version's id.
        from: String,
        /// Default: the newest version, which lacks this turn's changes.
        to: Option<String>,
        /// Only this file or folder.
        path: Option<String>,
        from_line: Option<usize>,
    },
    /// Read a file as it was in a version.
    #[schemars(title = "Read an old file")]
    ReadOldFile { version: String, path: String, from_line: Option<usize> },
}

impl Call {
    pub fn parse(name: &str, mut arguments: JsonObject) -> Result<Self> {
        let is_in = |tools: Vec<Tool>| tools.iter().any(|tool| tool.name == name);
        arguments.insert("tool".into(), name.into());
        // Models often quote a ref.
        if let Some(number) = arguments.get("ref").and_then(|it| it.as_str()?.parse::<u64>().ok()) {
            arguments.insert("ref".into(), number.into());
        }
        let call = if is_in(tools_of::<BrowserCall>()) {
            serde_json::from_value(arguments.into()).map(Self::Browser)
        } else if is_in(tools_of::<VersionsCall>()) {
            serde_json::from_value(arguments.into()).map(Self::Versions)
        } else if is_in(tools_of::<AppCall>()) {
            serde_json::from_value(arguments.into()).map(Self::App)
        } else {
            return Err(Error::unable(format!("There is no tool {name:?}.")));
        };
        call.map_err(|error| Error::unable(format!("The arguments of {name} are wrong: {error}.")))
    }
}

pub fn list() -> Vec<Tool> {
    let read_only = |tool: Tool| tool.with_annotations(ToolAnnotations::new().read_only(true));
    tools_of::<BrowserCall>()
        .into_iter()
        .chain(tools_of::<VersionsCall>().into_iter().map(read_only))
        .chain(tools_of::<AppCall>())
        .collect()
}

/// One tool for each variant, with a schema plain enough for every provider.
fn tools_of<T: JsonSchema>() -> Vec<Tool> {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let tool = |variant: &Value| {
        let fields =
            variant["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "tool");
        let properties = fields.map(|(name, field)| {
            // An optional field's type is a list that ends in null.
            let mut plain = json!({ "type": field["type"].get(0).unwrap_or(&field["type"]) });
            if let Some(description) = field.get("description") {
                plain["description"] = description.clone();
            }
            (name.clone(), plain)
        });
        let required = variant["required"].as_array().into_iter().flatten().filter(|name| *name != "tool");
        let input = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.collect()),
            ("required".into(), required.cloned().collect()),
        ]);
        Tool::new(string(&variant["properties"]["tool"]["const"]), string(&variant["description"]), input)
            .with_title(string(&variant["title"]))
    };
    schema["oneOf"].as_array().into_iter().flatten().map(tool).collect()
}
