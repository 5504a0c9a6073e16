//! The model's tools. A tool's error is text for the model, and says what to try next.

mod arguments;
mod edit;
mod files;
mod known_files;
mod mcp;
mod search;
mod shell;

use std::path::{Path, PathBuf};

use rig_core::completion::ToolDefinition;
use rig_core::message::{ToolFunction, ToolName};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use takeback_proto::{StepEdit, StepKind};

pub use self::files::read_regular;
use self::known_files::KnownFiles;
pub use self::mcp::McpAddress;
use crate::content::{Content, headline};
use crate::report::Reporter;
use crate::transcript::Entry;

/// The most text that one call returns.
const MAX_OUTPUT_BYTES: usize = 40_000;
const TITLE_CHARS: usize = 70;

pub struct Output {
    pub content: Vec<Content>,
    pub edit: Option<StepEdit>,
    pub failed: bool,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::Text(text.into())], edit: None, failed: false }
    }
}

pub struct Toolbox {
    cwd: PathBuf,
    known_files: KnownFiles,
    mcp: mcp::Servers,
}

impl Toolbox {
    pub fn new(cwd: PathBuf, servers: Vec<McpAddress>, earlier: &[Entry]) -> Self {
        Self { cwd, known_files: KnownFiles::from_transcript(earlier), mcp: mcp::Servers::new(servers) }
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// Connects to the MCP servers. One that is down is shown as a failed step, and the turn continues
    /// without it.
    pub async fn connect(&mut self, reporter: &Reporter) {
        self.mcp.connect(reporter).await;
    }

    /// The tools' definitions, always in the same order so that providers can cache them.
    pub fn definitions(&self) -> Vec<ToolDefinition> {
        let own = [
            define::<files::Read>("read_file"),
            define::<files::Write>("write_file"),
            define::<edit::Edit>("edit_file"),
            define::<search::List>("list_files"),
            define::<search::Search>("search"),
            define::<shell::Shell>("shell"),
        ];
        own.into_iter().chain(self.mcp.definitions()).collect()
    }

    /// The kind and title that the maker sees for a call, from as many of its arguments as have arrived.
    pub fn label(&self, name: &str, arguments: &Map<String, Value>) -> (StepKind, String) {
        let field = |name| arguments.get(name).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
        let path =
            field("path").map(|path| self.relative(&self.resolve(path))).filter(|path| !path.is_empty());
        let path = path.as_deref();
        let (kind, verb, object) = match name {
            "read_file" => (StepKind::Read, "Read", path.unwrap_or("a file")),
            "write_file" => (StepKind::Edit, "Write", path.unwrap_or("a file")),
            "edit_file" => (StepKind::Edit, "Edit", path.unwrap_or("a file")),
            "list_files" => (StepKind::Search, "List", path.unwrap_or("the files")),
            "search" => (StepKind::Search, "Search for", field("pattern").unwrap_or("text")),
            "shell" => (StepKind::Execute, "Run", field("command").unwrap_or("a command")),
            _ => return (StepKind::Other, headline(self.mcp.title(name).unwrap_or(name), TITLE_CHARS)),
        };
        (kind, format!("{verb} {}", headline(object, TITLE_CHARS)))
    }

    /// The tool that a model means by `name`. Some leave out an MCP server's prefix, or add one of their own.
    pub fn find(&self, name: &str) -> Option<ToolDefinition> {
        let name = name.trim().trim_start_matches("functions.");
        let (exact, others): (Vec<_>, Vec<_>) =
            self.definitions().into_iter().partition(|tool| tool.name.as_str() == name);
        let mut ending = others.into_iter().filter(|tool| tool.name.as_str().ends_with(&format!("__{name}")));
        exact.into_iter().next().or_else(|| ending.next().filter(|_| ending.next().is_none()))
    }

    /// A file is read in pages of at most `page_bytes`. `progress` is told what a slow command has printed so far.
    pub async fn run(
        &self,
        call: &ToolFunction,
        page_bytes: usize,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Output, String> {
        if call.invalid_arguments.is_some() {
            return Err(
                "The arguments are not a valid JSON object, so nothing ran. Send the call again.".into()
            );
        }
        let tool = self.find(call.name.as_str()).ok_or_else(|| {
            let names: Vec<_> = self.definitions().iter().map(|tool| tool.name.to_string()).collect();
            format!("There is no tool named {}. The tools are: {}.", call.name, names.join(", "))
        })?;
        let (name, arguments) = (tool.name.as_str(), arguments::coerce(&call.arguments, &tool.parameters));
        match name {
            "read_file" => parse::<files::Read>(name, arguments)?.run(self, page_bytes.min(MAX_OUTPUT_BYTES)),
            "write_file" => parse::<files::Write>(name, arguments)?.run(self),
            "edit_file" => parse::<edit::Edit>(name, arguments)?.run(self),
            "list_files" => parse::<search::List>(name, arguments)?.run(self).await,
            "search" => parse::<search::Search>(name, arguments)?.run(self).await,
            "shell" => {
                let shell = parse::<shell::Shell>(name, arguments)?;
                let current = self.known_files.current_files();
                let output = shell.run(&self.cwd, progress).await;
                self.known_files.refresh(current);
                output
            }
            _ => self.mcp.call(name, arguments).await,
        }
    }

    /// The transcript entries for the files that the model has read or written since the last call of this.
    pub fn take_seen(&self) -> Vec<Entry> {
        self.known_files.take_unsaved()
    }

    fn resolve(&self, path: &str) -> PathBuf {
        self.cwd.join(path).components().collect()
    }

    fn relative(&self, path: &Path) -> String {
        relative(&self.cwd, path)
    }
}

fn relative(cwd: &Path, path: &Path) -> String {
    path.strip_prefix(cwd).unwrap_or(path).to_string_lossy().into_owned()
}

fn parse<T: DeserializeOwned>(tool: &str, arguments: Map<String, Value>) -> Result<T, String> {
    serde_json::from_value(arguments.into()).map_err(|error| {
        format!("The arguments do not fit {tool}: {error}. Nothing ran; send the call again.")
    })
}

/// A tool's description is the doc comment of its arguments.
fn define<T: JsonSchema>(name: &str) -> ToolDefinition {
    let settings = SchemaSettings::draft07().with(|settings| settings.meta_schema = None);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    let description = schema.remove("description").and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    // Local servers and Gemini stumble over nullable types and Rust's number formats.
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for field in fields.filter_map(|(_, field)| field.as_object_mut()) {
        field.remove("format");
        if let Some(kind) = field["type"].get(0).cloned() {
            field["type"] = kind;
        }
    }
    let name = ToolName::new(name).expect("a tool has a name");
    ToolDefinition { name, description: description.unwrap_or_default(), parameters: schema.to_value() }
}
