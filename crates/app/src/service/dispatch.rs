//! Asking every service for its variables and tools, and calling a tool.

use std::sync::{Arc, atomic::Ordering};

use takeback_error::Result;
use takeback_proto::{
    api::TurnMode,
    tools::{ToolCall, ToolSpec},
};
use takeback_workspace::{Owner, Scrubber};

use super::{
    definition::{AppHandle, Service},
    environment::{Environment, Stored},
};
use crate::{app::App, engine::Engine, error::AppError};

impl Engine {
    pub fn tools(&self) -> Vec<ToolSpec> {
        self.services.iter().flat_map(|service| service.tools()).collect()
    }
}

impl App {
    /// The variables that the app's own programs run with.
    pub fn environment(&self) -> Vec<(String, String)> {
        self.environment.read().variables.clone()
    }

    /// Takes the values of the app's secrets out of text.
    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.environment.read().scrubber.clone()
    }

    /// Asks the services for their variables again, and restarts the app's server with them.
    pub fn reload_environment(&self) -> Result<()> {
        self.load_environment().map(|()| self.restart_dev_server())
    }

    pub(crate) fn load_environment(&self) -> Result<()> {
        // No transaction may come in between, or an older environment could replace a newer one.
        let _in_order = self.transaction_lock.lock();
        let (engine, has_database) = (&self.engine, self.record().data.has_database);
        let variables = engine.record.read(|tables| {
            let stored =
                Stored { app: &self.id, tables, seal: &engine.seal, role: self.role(), has_database };
            engine.services.iter().map(|service| service.environment(&stored)).collect::<Result<Vec<_>>>()
        })?;
        *self.environment.write() = Environment::new(variables.into_iter().flatten().collect());
        Ok(())
    }

    /// Runs a service's tool for the running turn, and gives the text for the model.
    pub async fn call_tool(self: &Arc<Self>, call: ToolCall) -> Result<String> {
        let offers_it = |&service: &&'static dyn Service| {
            Some((service, service.tools().into_iter().find(|tool| tool.name == call.tool)?))
        };
        let unknown = || AppError::NoSuchTool { name: call.tool.to_string() };
        let (service, tool) = self.engine.services.iter().find_map(offers_it).ok_or_else(unknown)?;
        let turn = self.turn.working().ok_or(AppError::ToolOutsideTurn)?;
        if !tool.only_reads && self.find_turn(turn.clone()).await?.mode == TurnMode::Ask {
            return Err(AppError::ToolInAskMode.into());
        }
        let app = AppHandle::from(self.clone());
        // The tool gets a task of its own, so that an agent that hangs up leaves nothing half done.
        tokio::spawn(async move { service.call_tool(&app, turn, call).await }).await?
    }

    /// For as long as the result is held, the app's calls come from the checks, and have no effect in the world.
    pub fn begin_checks(&self) -> ChecksRunning<'_> {
        self.checks_running.fetch_add(1, Ordering::SeqCst);
        ChecksRunning(self)
    }
}

#[must_use]
pub struct ChecksRunning<'a>(&'a App);

impl Drop for ChecksRunning<'_> {
    fn drop(&mut self) {
        self.0.checks_running.fetch_sub(1, Ordering::SeqCst);
    }
}
