//! The known agents, and which models each can use.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode,
    api::AgentInfo,
    model::{Dialect, ModelSettings, ModelSource, Provider},
};
use tokio::sync::Mutex;
use toml::{Table, Value};

use super::spec::Spec;

pub const BUILT_IN_AGENT: &str = "takeback";

/// The built-in one comes first.
pub struct Agents(Vec<Arc<Agent>>);

pub struct Agent {
    pub name: String,
    pub(crate) spec: Spec,
    /// So that apps which want it at the same time share one download.
    pub(crate) installing: Mutex<()>,
}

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

    pub fn list(&self, model: Option<&ModelSettings>) -> Vec<AgentInfo> {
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

    pub fn get(&self, name: &str) -> Result<Arc<Agent>> {
        self.0.iter().find(|agent| agent.name == name).cloned().ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|agent| agent.name.as_str()).collect();
            let message = format!("There is no agent \"{name:.80}\". Choose one of: {}.", names.join(", "));
            Error::new(ErrorCode::BadRequest, message)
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
        let spoken: Vec<_> = self.spec.dialects.iter().map(|&dialect| origin(dialect).1).collect();
        let mut message = format!(
            "{} works only with {}, and the model {name} uses {}. Choose another agent or another model.",
            self.label(),
            spoken.join(" or "),
            origin(dialect).1
        );
        if dialect == Dialect::ChatCompletions && self.spec.dialects.contains(&Dialect::Responses) {
            message += " If that server also has the Responses API, end its base URL with /responses.";
        }
        Err(Error::new(ErrorCode::BadRequest, message))
    }

    fn providers(&self) -> Vec<Provider> {
        let mut providers = Vec::new();
        for (provider, _) in self.spec.dialects.iter().copied().map(origin) {
            if !providers.contains(&provider) {
                providers.push(provider);
            }
        }
        providers
    }
}

fn origin(dialect: Dialect) -> (Provider, &'static str) {
    match dialect {
        Dialect::Anthropic => (Provider::Anthropic, "Anthropic's API"),
        Dialect::Responses => (Provider::OpenAi, "OpenAI's Responses API"),
        Dialect::ChatCompletions => (Provider::OpenAi, "the Chat Completions API"),
        Dialect::Gemini => (Provider::Gemini, "Gemini's API"),
        Dialect::OpenRouter => (Provider::OpenRouter, "OpenRouter's API"),
        Dialect::Ollama => (Provider::Ollama, "Ollama's API"),
    }
}

pub(crate) fn dialect_and_name(model: &ModelSource) -> (Dialect, &str) {
    match model {
        ModelSource::Live(settings) => (settings.dialect(), &settings.name),
        ModelSource::Recording { .. } => (Dialect::ChatCompletions, "recording"),
    }
}
