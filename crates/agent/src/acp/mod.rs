//! The Agent Client Protocol on stdin and stdout.
//!
//! A handler blocks every later message until it returns. So a turn runs in its own task, where a cancel can
//! reach it.

mod convert;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, Implementation, InitializeRequest, InitializeResponse,
    LoadSessionRequest, LoadSessionResponse, McpCapabilities, McpServer, NewSessionRequest,
    NewSessionResponse, PromptCapabilities, PromptRequest, PromptResponse, SessionId, SessionNotification,
};
use agent_client_protocol::{Agent, ByteStreams, Client, Error, on_receive_notification, on_receive_request};
use parking_lot::Mutex;
use takeback_proto::{ApiError, ErrorCode};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::content::Content;
use crate::model::Model;
use crate::report::Reporter;
use crate::tools::Toolbox;
use crate::transcript::{Entry, Transcript, TranscriptError};
use crate::turn::{Ending, Turn};

/// ACP's "resource not found".
const NOT_FOUND: i32 = -32002;
const STOPPED: &str = "The maker stopped you here. Do not take this work up again unless they ask.";

struct Session {
    transcript: Transcript,
    tools: Toolbox,
}

/// A session, locked while a turn runs, and the way to cancel that turn.
struct Slot {
    session: Arc<tokio::sync::Mutex<Session>>,
    cancel: CancellationToken,
}

struct Server {
    config: Config,
    slots: Mutex<HashMap<SessionId, Slot>>,
}

pub async fn serve(config: Config) -> Result<(), Error> {
    let server = &Server { config, slots: Mutex::default() };
    Agent
        .v1()
        .name("takeback")
        .on_receive_request(
            async |_: InitializeRequest, responder, _| responder.respond(initialize_response()),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: NewSessionRequest, responder, _| {
                responder.respond_with_result(server.create(request))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: LoadSessionRequest, responder, client| {
                responder.respond_with_result(server.load(request, client))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: PromptRequest, responder, client| match server.prompt(request, client.clone()) {
                Ok(turn) => client.spawn(async move { responder.respond_with_result(turn.await) }),
                Err(error) => responder.respond_with_error(error),
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |notice: CancelNotification, _| {
                if let Some(slot) = server.slots.lock().get(&notice.session_id) {
                    slot.cancel.cancel();
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(ByteStreams::new(tokio::io::stdout().compat_write(), tokio::io::stdin().compat()))
        .await
}

fn initialize_response() -> InitializeResponse {
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(McpCapabilities::new().http(true));
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("takeback", env!("CARGO_PKG_VERSION")))
}

impl Server {
    fn create(&self, request: NewSessionRequest) -> Result<NewSessionResponse, Error> {
        let transcript = Transcript::create(&self.config.state_folder).map_err(convert::failure)?;
        Ok(NewSessionResponse::new(self.open(transcript, request.cwd, request.mcp_servers)))
    }

    fn load(
        &self,
        request: LoadSessionRequest,
        client: ConnectionTo<Client>,
    ) -> Result<LoadSessionResponse, Error> {
        let id = request.session_id;
        if self.slots.lock().get(&id).is_some_and(|slot| slot.session.try_lock().is_err()) {
            return Err(busy());
        }
        let transcript = Transcript::open(&self.config.state_folder, &id.0).map_err(|error| match error {
            TranscriptError::Missing(_) => Error::new(NOT_FOUND, error.to_string()),
            error => convert::failure(error),
        })?;
        transcript.replay(&reporter(client, id));
        self.open(transcript, request.cwd, request.mcp_servers);
        Ok(LoadSessionResponse::new())
    }

    fn open(&self, transcript: Transcript, cwd: PathBuf, servers: Vec<McpServer>) -> SessionId {
        let id = SessionId::new(transcript.id().to_owned());
        let tools = Toolbox::new(
            cwd,
            servers.into_iter().filter_map(convert::mcp_server).collect(),
            transcript.entries(),
        );
        let session = Arc::new(Session { transcript, tools }.into());
        self.slots.lock().insert(id.clone(), Slot { session, cancel: CancellationToken::new() });
        id
    }

    /// Locks the session before returning, so that a cancel that arrives right after the prompt finds its
    /// turn.
    fn prompt(
        &self,
        request: PromptRequest,
        client: ConnectionTo<Client>,
    ) -> Result<impl Future<Output = Result<PromptResponse, Error>> + use<>, Error> {
        let id = request.session_id;
        let prompt = convert::prompt(request.prompt)?;
        let mut slots = self.slots.lock();
        let slot =
            slots.get_mut(&id).ok_or_else(|| convert::failure(TranscriptError::Missing(id.to_string())))?;
        let mut session = slot.session.clone().try_lock_owned().map_err(|_| busy())?;
        slot.cancel = CancellationToken::new();
        let (cancel, config) = (slot.cancel.clone(), self.config.clone());
        Ok(async move {
            let reporter = reporter(client, id);
            let ending = cancel.run_until_cancelled(session.answer(&config, prompt, &reporter)).await;
            reporter.fail_open_steps(if ending.is_none() { "Stopped." } else { "This step did not finish." });
            let ending = ending.unwrap_or_else(|| {
                session.transcript.append(Entry::Note(STOPPED.into()))?;
                Ok(Ending::Cancelled)
            });
            ending.map(|ending| PromptResponse::new(convert::stop_reason(ending))).map_err(convert::failure)
        })
    }
}

impl Session {
    async fn answer(
        &mut self,
        config: &Config,
        prompt: Vec<Content>,
        reporter: &Reporter,
    ) -> Result<Ending, ApiError> {
        let model = Model::new(config.model.clone(), self.transcript.id())?;
        self.tools.connect(reporter).await;
        Turn::new(&model, &self.tools, &mut self.transcript, reporter).run(prompt).await
    }
}

fn reporter(client: ConnectionTo<Client>, id: SessionId) -> Reporter {
    // Sending fails only once the client is gone, which ends the process.
    Reporter::new(move |update| {
        _ = client.send_notification(SessionNotification::new(id.clone(), convert::update(update)))
    })
}

fn busy() -> Error {
    convert::failure(ApiError::new(ErrorCode::AgentFailed, "A turn is under way. Wait for it, or stop it."))
}
