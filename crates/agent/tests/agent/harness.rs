//! An app's folder, a home and a model, with a new agent process for each turn, as the engine has it.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, InitializeRequest, LoadSessionRequest, McpServer, NewSessionRequest,
    PromptRequest, SessionId, SessionNotification, StopReason,
};
use agent_client_protocol::{Agent, ByteStreams, Client, Error, on_receive_notification};
use parking_lot::Mutex;
use serde_json::{Value, json};
use takeback_proto::model::{Dialect, agent_env};
use takeback_testkit::model::{Reply, ScriptedModel};
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::task::AbortHandle;
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

pub const DIALECTS: [Dialect; 6] = [
    Dialect::Anthropic,
    Dialect::Responses,
    Dialect::ChatCompletions,
    Dialect::OpenRouter,
    Dialect::Gemini,
    Dialect::Ollama,
];
pub const TOKEN: &str = "turn-token";
/// One transparent pixel.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYAAAAAYAAjCB0C8AAAAASUVORK5CYII=";

pub struct World {
    pub model: ScriptedModel,
    pub dialect: Dialect,
    pub session: Option<SessionId>,
    pub mcp_servers: Vec<McpServer>,
    /// Variables that replace the usual ones.
    pub env: Vec<(&'static str, &'static str)>,
    folder: TempDir,
}

/// Runs `test` once for each dialect. Each is a thread of that name, which a failure then shows.
pub fn in_every_dialect(test: impl AsyncFn(World) + Sync) {
    std::thread::scope(|scope| {
        for dialect in DIALECTS {
            let test = &test;
            let run = move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
                runtime.block_on(async { test(World::speaking(dialect).await).await });
            };
            std::thread::Builder::new().name(format!("{dialect:?}")).spawn_scoped(scope, run).unwrap();
        }
    });
}

impl World {
    pub async fn new() -> Self {
        Self::speaking(Dialect::ChatCompletions).await
    }

    pub async fn speaking(dialect: Dialect) -> Self {
        let model = ScriptedModel::start().await;
        model.require_key(TOKEN);
        let world = Self {
            model,
            dialect,
            session: None,
            mcp_servers: Vec::new(),
            env: Vec::new(),
            folder: TempDir::new().unwrap(),
        };
        fs::create_dir(world.path("")).unwrap();
        world
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("app").join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn transcript(&self) -> PathBuf {
        self.folder
            .path()
            .join(agent_env::STATE_FOLDER)
            .join(format!("{}.jsonl", self.session.as_ref().unwrap()))
    }

    /// Starts the agent, and loads the conversation or makes one.
    pub async fn try_start(&mut self) -> Result<Running, Error> {
        let name = match self.dialect {
            Dialect::Anthropic => "claude-sonnet-5-6",
            Dialect::Responses => "gpt-5",
            Dialect::OpenRouter => "anthropic/claude-sonnet-5.6",
            Dialect::Gemini => "gemini-3-pro-preview",
            Dialect::ChatCompletions | Dialect::Ollama => "scripted",
        };
        let prefix = if self.dialect == Dialect::OpenRouter { "/api" } else { "" };
        let mut process = Command::new(env!("CARGO_BIN_EXE_takeback-agent"))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path())
            // Not a proxy at all: a request sent through it has the whole URL for a path.
            .env("http_proxy", self.model.url())
            .env(agent_env::DIALECT, json!(self.dialect).as_str().unwrap())
            .env(agent_env::MODEL, name)
            .env(agent_env::BASE_URL, format!("{}{prefix}", self.model.url()))
            .env(agent_env::TOKEN, TOKEN)
            .env(agent_env::RETRY_FOR, "5")
            .envs(self.env.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let updates = Arc::<Mutex<Vec<Value>>>::default();
        let (agent, client) = connect(&mut process, updates.clone()).await;
        let hello = agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
        assert!(hello.agent_capabilities.load_session);

        let servers = self.mcp_servers.clone();
        let session = match self.session.clone() {
            Some(id) => {
                let load = LoadSessionRequest::new(id.clone(), self.path("")).mcp_servers(servers);
                agent.send_request(load).block_task().await.map(|_| id)?
            }
            None => {
                agent
                    .send_request(NewSessionRequest::new(self.path("")).mcp_servers(servers))
                    .block_task()
                    .await?
                    .session_id
            }
        };
        self.session = Some(session.clone());
        let replayed = Shown(std::mem::take(&mut updates.lock()));
        Ok(Running { process, client, agent, session, updates, replayed })
    }

    pub async fn start(&mut self) -> Running {
        self.try_start().await.unwrap()
    }

    /// One turn that must end well.
    pub async fn turn(&mut self, prompt: &str, replies: impl IntoIterator<Item = Reply>) -> Shown {
        self.model.queue(replies);
        let agent = self.start().await;
        assert_eq!(agent.prompt(prompt).await.unwrap(), StopReason::EndTurn);
        assert_eq!(self.model.unused_replies(), 0);
        agent.shown()
    }

    /// One turn that must fail: its code and its message.
    pub async fn failed_turn(&mut self, replies: impl IntoIterator<Item = Reply>) -> (String, String) {
        self.model.queue(replies);
        let error = self.start().await.prompt("Go").await.unwrap_err();
        (error.data.unwrap()["code"].as_str().unwrap().to_owned(), error.message)
    }

    /// One turn of one call: what the model was told.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.turn("Go", [Reply::tool(tool, arguments), Reply::text("Done.")]).await;
        self.model.last_request().tool_results().last().unwrap().to_string()
    }
}

async fn connect(process: &mut Child, updates: Arc<Mutex<Vec<Value>>>) -> (ConnectionTo<Agent>, AbortHandle) {
    let pipes = ByteStreams::new(
        process.stdin.take().unwrap().compat_write(),
        process.stdout.take().unwrap().compat(),
    );
    let (hand_over, connection) = tokio::sync::oneshot::channel();
    let client = Client.v1().on_receive_notification(
        async move |notice: SessionNotification, _| {
            updates.lock().push(json!(notice.update));
            Ok(())
        },
        on_receive_notification!(),
    );
    let client = tokio::spawn(client.connect_with(pipes, async |agent: ConnectionTo<Agent>| {
        _ = hand_over.send(agent.clone());
        agent.incoming_closed().await;
        Ok(())
    }));
    (connection.await.unwrap(), client.abort_handle())
}

pub struct Running {
    pub process: Child,
    /// Aborting it closes the pipes.
    pub client: AbortHandle,
    pub replayed: Shown,
    agent: ConnectionTo<Agent>,
    session: SessionId,
    updates: Arc<Mutex<Vec<Value>>>,
}

impl Running {
    /// Sends the prompt at once. The future is its answer.
    pub fn prompt(&self, text: &str) -> impl Future<Output = Result<StopReason, Error>> + use<> {
        self.prompt_with(vec![text.into()])
    }

    pub fn prompt_with(
        &self,
        blocks: Vec<ContentBlock>,
    ) -> impl Future<Output = Result<StopReason, Error>> + use<> {
        let sent = self.agent.send_request(PromptRequest::new(self.session.clone(), blocks));
        async { Ok(sent.block_task().await?.stop_reason) }
    }

    pub fn cancel(&self) {
        self.agent.send_notification(CancelNotification::new(self.session.clone())).unwrap();
    }

    pub fn shown(&self) -> Shown {
        Shown(self.updates.lock().clone())
    }
}

/// Session updates, as JSON.
pub struct Shown(pub Vec<Value>);

impl Shown {
    pub fn chunks(&self, kind: &str) -> String {
        let chunks = self.0.iter().filter(|update| update["sessionUpdate"] == kind);
        chunks.filter_map(|update| update["content"]["text"].as_str()).collect()
    }

    pub fn text(&self) -> String {
        self.chunks("agent_message_chunk")
    }

    pub fn titles(&self) -> String {
        self.steps().iter().filter_map(|step| step["title"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Each tool call, with its updates applied.
    pub fn steps(&self) -> Vec<Value> {
        let mut steps: Vec<Value> = Vec::new();
        for update in &self.0 {
            if update["sessionUpdate"] == "tool_call" {
                steps.push(update.clone());
            } else if update["sessionUpdate"] == "tool_call_update" {
                let step = steps.iter_mut().find(|step| step["toolCallId"] == update["toolCallId"]).unwrap();
                step.as_object_mut().unwrap().extend(update.as_object().unwrap().clone());
            }
        }
        steps
    }
}

pub fn write_file(path: &str, content: &str) -> Reply {
    Reply::tool("write_file", json!({ "path": path, "content": content }))
}

pub async fn eventually(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("waited in vain until {what}");
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
