//! What the server service declares.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_app::{AppHandle, Service};
use takeback_error::Result;
use takeback_proto::{
    TurnId,
    tools::{ToolCall, ToolSpec},
};

use super::scaffold::{SERVER_FILES, SERVER_INSTRUCTIONS};
use crate::web::WebService;

pub struct ServerService;

/// The model reads these doc comments.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Tool {
    /// Give the app server routes under /api, for secrets, mail and calls to other services. Calling it again is harmless.
    #[schemars(title = "Add a server")]
    ProvisionServer {},
}

#[async_trait]
impl Service for ServerService {
    fn tools(&self) -> Vec<ToolSpec> {
        ToolSpec::list::<Tool>()
    }

    async fn call_tool(&self, app: &AppHandle, _: TurnId, call: ToolCall) -> Result<String> {
        let Tool::ProvisionServer {} = call.parse()?;
        Ok(app.add_files_in_turn(&[SERVER_FILES]).await? + SERVER_INSTRUCTIONS)
    }
}

impl WebService for ServerService {}
