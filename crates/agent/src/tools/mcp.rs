//! The tools of the MCP servers that the client names.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use rig_core::completion::ToolDefinition;
use rig_core::message::ToolName;
use rmcp::model::{CallToolRequestParams, ContentBlock, ResourceContents, Tool};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use takeback_proto::{Progress, Step, StepKind};
use tokio::time::timeout;

use super::{MAX_OUTPUT_BYTES, Output};
use crate::content::{Content, clip};
use crate::report::{Reporter, new_id, pending_step};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(180);
/// The longest name that every provider takes.
const MAX_NAME_BYTES: usize = 64;

type Connection = RunningService<RoleClient, ()>;

pub struct McpAddress {
    pub name: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
}

pub struct Servers {
    /// The servers that are not connected yet. They are tried again before each turn.
    unconnected: Vec<McpAddress>,
    /// The servers' tools, by the name that the model sees.
    tools: BTreeMap<String, (Tool, Arc<Connection>)>,
}

impl Servers {
    pub fn new(addresses: Vec<McpAddress>) -> Self {
        Self { unconnected: addresses, tools: BTreeMap::new() }
    }

    pub async fn connect(&mut self, reporter: &Reporter) {
        let attempts = self.unconnected.iter().map(|address| async {
            let attempt = timeout(CONNECT_TIMEOUT, address.connect()).await;
            attempt.unwrap_or_else(|_| Err("it did not answer".into()))
        });
        let outcomes = futures::future::join_all(attempts).await;
        for (address, outcome) in std::mem::take(&mut self.unconnected).into_iter().zip(outcomes) {
            match outcome {
                Ok((connection, tools)) => {
                    for tool in tools {
                        self.tools
                            .insert(self.name_for(&address.name, &tool.name), (tool, connection.clone()));
                    }
                }
                Err(error) => {
                    let step =
                        pending_step(new_id(), StepKind::Other, format!("Connect to {}", address.name));
                    let output = format!("Its tools are missing from this turn: {error}");
                    reporter.step(&Step { status: Progress::Failed, output, ..step });
                    self.unconnected.push(address);
                }
            }
        }
    }

    pub fn definitions(&self) -> impl Iterator<Item = ToolDefinition> {
        self.tools.iter().map(|(name, (tool, _))| {
            let mut parameters = Map::clone(&tool.input_schema);
            // MCP lets a tool without arguments leave these out, and OpenAI does not.
            parameters.entry("type").or_insert("object".into());
            parameters.entry("properties").or_insert(Map::new().into());
            ToolDefinition {
                name: ToolName::new(name).expect("it has a prefix"),
                description: tool.description.as_deref().unwrap_or(&tool.name).to_owned(),
                parameters: parameters.into(),
            }
        })
    }

    /// `None` if no server has this tool.
    pub fn title(&self, name: &str) -> Option<&str> {
        let (tool, _) = self.tools.get(name)?;
        let annotated = || tool.annotations.as_ref()?.title.as_deref();
        Some(tool.title.as_deref().or_else(annotated).unwrap_or(&tool.name))
    }

    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Output, String> {
        let (tool, connection) = &self.tools[name];
        let call =
            connection.call_tool(CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments));
        let result = timeout(CALL_TIMEOUT, call).await;
        let result = result.map_err(|_| format!("{name} gave no answer in {} s.", CALL_TIMEOUT.as_secs()))?;
        let result = result.map_err(|error| format!("{name} failed: {error}"))?;
        let mut content: Vec<_> = result.content.into_iter().filter_map(convert).collect();
        if content.is_empty() {
            content
                .extend(text(&result.structured_content.map_or("Done.".into(), |value| value.to_string())));
        }
        Ok(Output { content, edit: None, failed: result.is_error == Some(true) })
    }

    /// `mcp__SERVER__TOOL`, with a digest at the end if that is too long or taken.
    fn name_for(&self, server: &str, tool: &str) -> String {
        let whole = format!("mcp__{server}__{tool}");
        let mut name = whole.replace(|next: char| !next.is_ascii_alphanumeric() && next != '-', "_");
        if name.len() > MAX_NAME_BYTES || self.tools.contains_key(&name) {
            name.truncate(MAX_NAME_BYTES - 9);
            name += &format!("_{:.8x}", Sha256::digest(&whole));
        }
        name
    }
}

impl McpAddress {
    async fn connect(&self) -> Result<(Arc<Connection>, Vec<Tool>), Box<dyn Error + Send + Sync>> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        for (name, value) in &self.headers {
            config.custom_headers.insert(name.parse()?, value.parse()?);
        }
        // A server outside the sandbox is reached like the rest of the web, through the proxy.
        let local =
            matches!(reqwest::Url::parse(&self.url)?.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        let http = if local { crate::model::local_http() } else { reqwest::Client::builder() };
        let connection = ().serve(StreamableHttpClientTransport::with_client(http.build()?, config)).await?;
        let tools = connection.list_all_tools().await?;
        Ok((Arc::new(connection), tools))
    }
}

fn convert(block: ContentBlock) -> Option<Content> {
    match block {
        ContentBlock::Text(content_text) => text(&content_text.text),
        ContentBlock::Image(image) => {
            Some(Content::Image { media_type: image.mime_type, base64: image.data })
        }
        ContentBlock::ResourceLink(link) => text(&link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text: content_text, .. } => text(&content_text),
            _ => text("[A binary attachment.]"),
        },
        _ => text("[Content that is neither text nor an image.]"),
    }
}

fn text(text: &str) -> Option<Content> {
    (!text.trim().is_empty()).then(|| Content::Text(clip(text, MAX_OUTPUT_BYTES).into_owned()))
}
