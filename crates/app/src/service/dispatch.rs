//! Asking every service for its variables and tools, calling a tool, and telling of a release.

use std::sync::{Arc, atomic::Ordering};

use takeback_error::Result;
use takeback_proto::{
    Sha,
    tools::{ToolCall, ToolSpec},
};
use takeback_record::Tables;
use takeback_sandbox::{SourceTree, blocking};
use takeback_workspace::{Owner, SandboxStore, Scrubber, env_variables};

use super::{
    definition::{AppHandle, Offer, Service},
    environment::{Environment, Stored, Variable},
};
use crate::{app::App, engine::Engine, error::AppError, tables::published_copies::PublishedCopyRows};

impl Engine {
    pub fn tools(&self) -> Vec<ToolSpec> {
        self.services.iter().flat_map(|&service| tools_of(service)).collect()
    }

    pub(crate) fn offers(&self) -> impl Iterator<Item = (&'static dyn Service, &'static Offer)> {
        self.services.iter().filter_map(|&service| Some((service, service.offer()?)))
    }
}

fn tools_of(service: &dyn Service) -> Vec<ToolSpec> {
    let adding =
        service.offer().map(|it| ToolSpec::without_arguments(it.tool, it.title, it.tool_description));
    adding.into_iter().chain(service.tools()).collect()
}

impl App {
    /// The variables that the app's own programs run with.
    pub fn environment(&self) -> Vec<(String, String)> {
        match self.attempt_of {
            Some(_) => self.environment_for_attempts(),
            None => self.environment.read().variables.clone(),
        }
    }

    /// The variables for code that an attempt wrote, and that the maker has not kept.
    pub fn environment_for_attempts(&self) -> Vec<(String, String)> {
        self.environment.read().for_attempts.clone()
    }

    /// Whether the maker has given it any, in a `.env` file or otherwise.
    pub fn has_secrets(&self) -> bool {
        self.environment.read().has_secrets
    }

    /// Nobody can tell what a secret opens, so an attempt that has one stays off the web, unless the maker allows it.
    pub fn keeps_attempt_offline(&self, may_use_secrets: bool) -> bool {
        self.has_secrets() && !may_use_secrets
    }

    pub fn is_offline_attempt(&self) -> bool {
        self.attempt_of.is_some() && self.keeps_attempt_offline(self.may_use_secrets)
    }

    /// Takes the values of the app's secrets out of text.
    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.environment.read().scrubber.clone()
    }

    /// Asks the services for their variables again, and restarts the app's server with them.
    pub fn reload_environment(&self) -> Result<()> {
        self.load_environment().map(|()| self.restart_dev_server())
    }

    /// A change to a `.env` file does not load the environment again. Call this before relying on what they hold.
    pub async fn load_env_files(self: &Arc<Self>) -> Result<()> {
        let app = self.clone();
        blocking(move || app.load_environment()).await
    }

    /// A server that is running keeps those that it has.
    pub fn load_environment(&self) -> Result<()> {
        // No transaction may come in between, or an older environment could replace a newer one.
        let _in_order = self.transaction_lock.lock();
        let variables = self.with_stored(|stored| {
            self.engine.services.iter().map(|service| service.environment(stored)).collect::<Result<Vec<_>>>()
        })?;
        let env_files = self.record().data.stored[SandboxStore::Env];
        // An app whose snapshots are damaged must still open.
        let in_files = env_variables(self.snapshots.objects(), env_files).unwrap_or_default();
        *self.environment.write() = Environment::new(
            variables.into_iter().flatten().collect(),
            in_files.into_iter().map(Variable::from_file).collect(),
            |secret| self.engine.services.iter().any(|it| it.withholds_from_attempts(secret)),
        );
        Ok(())
    }

    pub(crate) fn with_stored<T>(&self, read: impl FnOnce(&Stored) -> Result<T>) -> Result<T> {
        let (engine, has_database) = (&self.engine, self.record().data.has_database);
        engine.record.read(|tables| {
            read(&Stored { app: &self.id, tables, seal: &engine.seal, role: self.role(), has_database })
        })
    }

    /// Refuses a version that a service could not work with once it is published.
    pub fn check_release(&self, version: Sha) -> Result<()> {
        let files = SourceTree::at(&self.history, version)?;
        self.engine.services.iter().try_for_each(|service| service.check_release(&files))
    }

    /// Call this in the transaction that has the app's published copy serve this version.
    pub fn tell_services_of_release(&self, tables: Tables, version: Sha) -> Result<()> {
        let Some(copy) = tables.published_copy_of(&self.id)? else { return Ok(()) };
        let files = SourceTree::at(&self.history, version)?;
        self.engine.services.iter().try_for_each(|service| service.went_live(tables, &copy.id, &files))
    }

    /// Runs a service's tool for the running turn, and gives the text for the model.
    pub async fn call_tool(self: &Arc<Self>, call: ToolCall) -> Result<String> {
        let offers_it = |&service: &&'static dyn Service| {
            Some((service, tools_of(service).into_iter().find(|tool| tool.name == call.tool)?))
        };
        let unknown = || AppError::NoSuchTool { name: call.tool.to_string() };
        let (service, tool) = self.engine.services.iter().find_map(offers_it).ok_or_else(unknown)?;
        let turn = self.turn.working().ok_or(AppError::ToolOutsideTurn)?;
        if !tool.only_reads && self.find_turn(turn.clone()).await?.mode.keeps_nothing() {
            return Err(AppError::ToolInAskMode.into());
        }
        let app = AppHandle::from(self.clone());
        // The tool gets a task of its own, so that an agent that hangs up leaves nothing half done.
        let run = async move {
            match service.offer().filter(|offer| offer.tool == call.tool) {
                Some(offer) => app.add_service_in_turn(offer.name).await,
                None => service.call_tool(&app, turn, call).await,
            }
        };
        tokio::spawn(run).await?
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
