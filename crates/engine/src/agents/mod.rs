//! The agents that can take a turn. Each is data: no code is particular to one of them.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use takeback_proto::{
    ErrorCode,
    api::AgentInfo,
    guest::layout::{GATEWAY_PORT, MODEL_PATH},
    model::{Dialect, ModelGrant, ModelSettings, ModelSource, Provider},
};
use takeback_sandbox::Command;

use crate::{Error, Result};

pub const BUILT_IN_AGENT: &str = "takeback";

#[derive(Deserialize)]
pub struct Agent {
    #[serde(skip)]
    pub name: String,
    pub label: String,
    command: Vec<String>,
    env: BTreeMap<String, String>,
    dialects: Vec<Dialect>,
    pub(crate) state: String,
}

pub struct Agents(Vec<Arc<Agent>>);

impl Default for Agents {
    fn default() -> Self {
        let known: BTreeMap<String, Agent> =
            toml::from_str(include_str!("agents.toml")).expect("every turn reads it");
        Self(known.into_iter().map(|(name, agent)| Arc::new(Agent { name, ..agent })).collect())
    }
}

impl Agents {
    pub fn list(&self, model: Option<&ModelSettings>) -> Vec<AgentInfo> {
        let model = model.cloned().map(ModelSource::Live);
        let describe = |agent: &Arc<Agent>| AgentInfo {
            name: agent.name.clone(),
            label: agent.label.clone(),
            providers: agent.providers(),
            package: None,
            unusable: model.as_ref().and_then(|model| Some(agent.check_model(model).err()?.to_string())),
        };
        self.0.iter().map(describe).collect()
    }

    pub fn get(&self, name: &str) -> Result<Arc<Agent>> {
        self.0.iter().find(|agent| agent.name == name).cloned().ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|agent| agent.name.as_str()).collect();
            let message = format!("There is no agent {name:.80?}. Choose one of: {}.", names.join(", "));
            Error::new(ErrorCode::BadRequest, message)
        })
    }
}

impl Agent {
    /// Refuses a model whose wire format this agent does not speak.
    pub fn check_model(&self, model: &ModelSource) -> Result<()> {
        if self.dialects.contains(&dialect_and_name(model).0) {
            return Ok(());
        }
        let message = format!("{} cannot use this model. Choose another agent or model.", self.label);
        Err(Error::new(ErrorCode::BadRequest, message))
    }

    pub(crate) fn command(&self, grant: &ModelGrant) -> Command {
        let (dialect, model) = dialect_and_name(&grant.source);
        let fill = |text: &str| {
            text.replace("{dialect}", serde_json::json!(dialect).as_str().unwrap_or_default())
                .replace("{url}", &format!("http://127.0.0.1:{GATEWAY_PORT}{MODEL_PATH}"))
                .replace("{token}", grant.token.reveal())
                .replace("{model}", model)
        };
        self.env
            .iter()
            .fold(Command::new(&self.command), |command, (name, value)| command.env(name, fill(value)))
    }

    fn providers(&self) -> Vec<Provider> {
        let mut providers: Vec<_> = (self.dialects.iter())
            .map(|dialect| match dialect {
                Dialect::Anthropic => Provider::Anthropic,
                Dialect::Responses | Dialect::ChatCompletions => Provider::OpenAi,
                Dialect::Gemini => Provider::Gemini,
                Dialect::OpenRouter => Provider::OpenRouter,
                Dialect::Ollama => Provider::Ollama,
            })
            .collect();
        providers.dedup();
        providers
    }
}

fn dialect_and_name(model: &ModelSource) -> (Dialect, &str) {
    match model {
        ModelSource::Live(settings) => (settings.dialect(), &settings.name),
        ModelSource::Recording { .. } => (Dialect::ChatCompletions, "recording"),
    }
}
