//! The known agents, and which models each can use.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{
    api::AgentInfo,
    model::{Dialect, ModelSettings, ModelSource, Provider},
};
use tokio::sync::Mutex;
use toml::{Table, Value};

use super::spec::Spec;
use crate::error::TurnError;

pub(crate) const BUILT_IN_AGENT: &str = "takeback";

/// Every agent that a turn can use. The built-in one comes first.
pub struct Agents(Vec<Arc<Agent>>);

pub(crate) struct Agent {
    pub name: String,
    pub(crate) spec: Spec,
    /// Held during the install, so that apps which need the agent at the same time share one download.
    pub(crate) installing: Mutex<()>,
}

/// A mistake in an `[agents.NAME]` table of the config file.
#[derive(Debug, thiserror::Error)]
#[error("[agents.{name}]: {problem}")]
pub struct BadAgent {
    name: String,
    problem: String,
}

impl Default for Agents {
    fn default() -> Self {
        Self::new(Table::new()).expect("the known agents are well described")
    }
}

impl Agents {
    /// Adds the owner's agents to the known ones. A table with a known name replaces the keys that it has.
    pub fn new(owners: Table) -> Result<Self, BadAgent> {
        let mut tables: Table = include_str!("agents.toml").parse().expect("every start reads it");
        for (name, keys) in owners {
            match (tables.get_mut(&name), keys) {
                (Some(Value::Table(known)), Value::Table(keys)) => known.extend(keys),
                (_, keys) => drop(tables.insert(name, keys)),
            }
        }
        let agents = tables.into_iter().map(|(name, keys)| match Spec::read(&name, keys) {
            Ok(spec) => Ok(Arc::new(Agent { name, spec, installing: Mutex::new(()) })),
            Err(problem) => Err(BadAgent { name, problem }),
        });
        let mut agents: Vec<_> = agents.collect::<Result<_, _>>()?;
        agents.sort_by_key(|agent| agent.name != BUILT_IN_AGENT);
        Ok(Self(agents))
    }

    pub(crate) fn list(&self, model: Option<&ModelSettings>) -> Vec<AgentInfo> {
        let model = model.cloned().map(ModelSource::Live);
        let describe = |agent: &Arc<Agent>| AgentInfo {
            name: agent.name.clone(),
            label: agent.spec.label.clone(),
            providers: agent.providers(),
            package: agent.spec.packages.first().cloned(),
            unusable: model.as_ref().and_then(|model| Some(agent.check_model(model).err()?.to_string())),
        };
        self.0.iter().map(describe).collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Arc<Agent>> {
        self.0.iter().find(|agent| agent.name == name).cloned().ok_or_else(|| {
            let known = self.0.iter().map(|agent| agent.name.clone()).collect();
            TurnError::UnknownAgent { name: name.into(), known }.into()
        })
    }
}

impl Agent {
    pub fn label(&self) -> &str {
        &self.spec.label
    }

    /// Refuses a model whose wire format this agent does not speak.
    pub fn check_model(&self, model: &ModelSource) -> Result<()> {
        let (dialect, name) = dialect_and_name(model);
        if self.spec.dialects.contains(&dialect) {
            return Ok(());
        }
        let (agent, spoken) = (self.label().into(), self.spec.dialects.clone());
        Err(TurnError::WrongDialect { agent, spoken, model: name.into(), dialect }.into())
    }

    fn providers(&self) -> Vec<Provider> {
        let mut providers = Vec::new();
        for provider in self.spec.dialects.iter().copied().map(provider_of) {
            if !providers.contains(&provider) {
                providers.push(provider);
            }
        }
        providers
    }
}

fn provider_of(dialect: Dialect) -> Provider {
    match dialect {
        Dialect::Anthropic => Provider::Anthropic,
        Dialect::Responses | Dialect::ChatCompletions => Provider::OpenAi,
        Dialect::Gemini => Provider::Gemini,
        Dialect::OpenRouter => Provider::OpenRouter,
        Dialect::Ollama => Provider::Ollama,
    }
}

pub(crate) fn dialect_and_name(model: &ModelSource) -> (Dialect, &str) {
    match model {
        ModelSource::Live(settings) => (settings.dialect(), &settings.name),
        ModelSource::Recording { .. } => (Dialect::ChatCompletions, "recording"),
    }
}
