//! The trait that each service implements.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use takeback_error::Result;
use takeback_proto::{
    AppId, TurnId,
    tools::{ToolCall, ToolSpec},
};
use takeback_record::{SchemaPart, Tables};

use super::environment::{Stored, Variable};
use crate::app::App;

/// Something that an app can be given. Its value holds no state: that lives in the record, or in
/// [`AppHandle::state`].
#[async_trait]
pub trait Service: Sync {
    /// The service's tables. Forks, publishing, backups, redaction and quotas follow what these declare.
    fn schema(&self) -> SchemaPart {
        SchemaPart::default()
    }

    /// The variables for the app's programs. This is called when an app is loaded, and at each
    /// [`AppHandle::reload_environment`].
    fn environment(&self, _stored: &Stored) -> Result<Vec<Variable>> {
        Ok(Vec::new())
    }

    /// Called in the transaction that puts the database back whole to how it was at some time. Rows made from now on
    /// can get the ids of rows made since then.
    fn database_restored(&self, _tables: Tables, _app: &AppId, _as_of: Timestamp) -> Result<()> {
        Ok(())
    }

    /// The tools that it offers every agent.
    fn tools(&self) -> Vec<ToolSpec>;

    /// Runs one of its tools, and gives the text for the model. The running turn holds the writer's lock.
    async fn call_tool(&self, app: &AppHandle, turn: TurnId, call: ToolCall) -> Result<String>;
}

/// All that a service can do with an app.
#[derive(Clone)]
pub struct AppHandle(pub(crate) Arc<App>);

impl From<Arc<App>> for AppHandle {
    fn from(app: Arc<App>) -> Self {
        Self(app)
    }
}
