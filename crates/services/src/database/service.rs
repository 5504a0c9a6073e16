//! What the database service declares.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_api::Routes;
use takeback_app::{AppHandle, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::{
    TurnId,
    tools::{ToolCall, ToolSpec},
};
use takeback_workspace::database_variables;

use super::{routes::api_routes, scaffold::DATABASE_FILES, tables::table_routes};
use crate::{
    server::scaffold::SERVER_INSTRUCTIONS,
    web::{Context, WebService},
};

pub struct DatabaseService;

/// The model reads these doc comments.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Tool {
    /// Give the app its own PostgreSQL, with Drizzle, migrations and server routes. Use it when people or devices must share data. Calling it again is harmless.
    #[schemars(title = "Add a database")]
    ProvisionDatabase {},
}

#[async_trait]
impl Service for DatabaseService {
    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        let variables = database_variables().into_iter().filter(|_| stored.has_database);
        Ok(variables.map(|(name, value)| Variable::public(name, value)).collect())
    }

    fn tools(&self) -> Vec<ToolSpec> {
        ToolSpec::list::<Tool>()
    }

    async fn call_tool(&self, app: &AppHandle, _: TurnId, call: ToolCall) -> Result<String> {
        let Tool::ProvisionDatabase {} = call.parse()?;
        let added = app.add_files_in_turn(DATABASE_FILES).await?;
        app.provision_database().await?;
        // The agent's next step may be to call a route.
        app.until_server_settles().await;
        Ok(added + SERVER_INSTRUCTIONS + include_str!("instructions.md"))
    }
}

impl WebService for DatabaseService {
    fn routes(&self) -> Routes<Context> {
        api_routes().merge(table_routes())
    }
}
