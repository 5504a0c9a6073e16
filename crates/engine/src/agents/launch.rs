//! An agent's command and config files, with their placeholders filled in for one turn.

use takeback_proto::{
    guest::layout::{BINARY, GATEWAY_PORT, HOME, MODEL_PATH, NODE_LINKS},
    model::{Dialect, ModelGrant, ModelSource, Secret},
};
use takeback_sandbox::Command;
use toml::Value;

use super::{Agent, dialect_and_name};

impl Agent {
    pub(crate) fn command(&self, grant: &ModelGrant) -> Command {
        let blanks = Blanks::new(self, &grant.source, &grant.token);
        let command = Command::new(self.spec.command.iter().map(|word| blanks.fill(word)));
        self.spec
            .env
            .iter()
            .fold(command, |command, (name, value)| command.env(name, blanks.write(value, "")))
    }

    /// Each path below the home folder, with its content.
    pub(super) fn config_files(&self, grant: &ModelGrant) -> Vec<(&str, String)> {
        let blanks = Blanks::new(self, &grant.source, &grant.token);
        self.spec.files.iter().map(|(path, value)| (path.as_str(), blanks.write(value, path))).collect()
    }
}

struct Blanks([(&'static str, String); 9]);

impl Blanks {
    fn new(agent: &Agent, model: &ModelSource, token: &Secret) -> Self {
        let (dialect, model) = dialect_and_name(model);
        let url = format!("http://127.0.0.1:{GATEWAY_PORT}{MODEL_PATH}");
        let version = match dialect {
            Dialect::Gemini => "v1beta",
            Dialect::Ollama => "api",
            _ => "v1",
        };
        let dialect = serde_json::json!(dialect);
        let dialect = dialect.as_str().unwrap_or_default();
        Self([
            ("{api}", format!("{url}/{version}")),
            ("{url}", url),
            ("{token}", token.reveal().into()),
            ("{model}", model.into()),
            ("{dialect}", agent.spec.dialect_names.get(dialect).map_or(dialect, String::as_str).into()),
            ("{bin}", agent.bin_folder()),
            ("{node}", format!("{NODE_LINKS}/default/bin/node")),
            ("{home}", HOME.into()),
            ("{takeback}", BINARY.into()),
        ])
    }

    /// Placeholders are filled before the value is encoded, so a model's name can't break out of its string.
    fn write(&self, value: &Value, path: &str) -> String {
        match self.fill_all(value) {
            Value::String(text) => text,
            Value::Table(table) if path.ends_with(".toml") => table.to_string(),
            value => serde_json::json!(value).to_string(),
        }
    }

    fn fill_all(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.fill(text)),
            Value::Array(items) => Value::Array(items.iter().map(|item| self.fill_all(item)).collect()),
            Value::Table(table) => Value::Table(
                table.iter().map(|(key, value)| (self.fill(key), self.fill_all(value))).collect(),
            ),
            other => other.clone(),
        }
    }

    /// In one pass: what has been filled in is not searched again.
    fn fill(&self, text: &str) -> String {
        let pieces = text.split_inclusive('}').map(|piece| {
            let filled =
                |(blank, value): &(&str, String)| Some(piece.strip_suffix(blank)?.to_owned() + value);
            self.0.iter().find_map(filled).unwrap_or_else(|| piece.into())
        });
        pieces.collect()
    }
}

#[cfg(test)]
mod tests {
    use takeback_proto::model::{ModelSettings, Provider};

    use super::*;
    use crate::Agents;

    #[test]
    fn a_models_name_stays_text_in_every_format() {
        let name = r#"o"dd\ {token} $(name)"#;
        let settings =
            ModelSettings { provider: Provider::OpenAi, name: name.into(), base_url: None, api_key: None };
        let agent = Agents::default().get("codex").unwrap();
        let blanks = Blanks::new(&agent, &ModelSource::Live(settings), &Secret::new("token"));
        let config = Value::Table("models.'{model}'.name = 'my/{model}'".parse().unwrap());

        let expected = serde_json::json!({ "models": { name: { "name": format!("my/{name}") } } });
        let from_toml: serde_json::Value = toml::from_str(&blanks.write(&config, "a.toml")).unwrap();
        let from_json: serde_json::Value = serde_json::from_str(&blanks.write(&config, "a.json")).unwrap();
        assert_eq!((&from_toml, &from_json), (&expected, &expected));
    }
}
