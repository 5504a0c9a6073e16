//! An agent's command and config files, with their placeholders filled in for one turn.

use std::time::Duration;

use takeback_proto::{
    guest::layout::{BINARY, GATEWAY_PORT, HOME, MODEL_PATH, NODE_LINKS},
    model::{Dialect, ModelGrant, ModelProfile, ModelSource, Secret},
};
use takeback_sandbox::Command;
use toml::Value;

use super::catalog::{Agent, dialect_and_name};

/// The output limit for an agent that needs one, when the model's profile has none.
const ASSUMED_MAX_OUTPUT: u64 = 32_000;
/// Some agents take a number of retries and not a time. Each retry waits about this long, at full backoff.
const SECONDS_PER_RETRY: u64 = 20;

impl Agent {
    pub(crate) fn command(&self, grant: &ModelGrant, retry_for: Duration) -> Command {
        let placeholders = Placeholders::new(self, &grant.source, &grant.profile, &grant.token, retry_for);
        let command = Command::new(self.spec.command.iter().map(|word| placeholders.fill(word)));
        let env =
            self.spec.env.iter().filter_map(|(name, value)| Some((name, placeholders.render(value, "")?)));
        env.fold(command, |command, (name, value)| command.env(name, value))
    }

    /// Each path below the home folder, with its content.
    pub(crate) fn config_files(&self, grant: &ModelGrant, retry_for: Duration) -> Vec<(&str, String)> {
        let placeholders = Placeholders::new(self, &grant.source, &grant.profile, &grant.token, retry_for);
        let files = self.spec.files.iter();
        files
            .map(|(path, value)| (path.as_str(), placeholders.render(value, path).unwrap_or_default()))
            .collect()
    }
}

/// Each placeholder with its value, or with `None` for a setting that is not set.
struct Placeholders(Vec<(&'static str, Option<Value>)>);

impl Placeholders {
    fn new(
        agent: &Agent,
        model: &ModelSource,
        profile: &ModelProfile,
        token: &Secret,
        retry_for: Duration,
    ) -> Self {
        let (dialect, model) = dialect_and_name(model);
        let url = format!("http://127.0.0.1:{GATEWAY_PORT}{MODEL_PATH}");
        let version = match dialect {
            Dialect::Gemini => "v1beta",
            Dialect::Ollama => "api",
            _ => "v1",
        };
        let dialect = serde_json::json!(dialect);
        let dialect = dialect.as_str().unwrap_or_default();
        let text = |text: &str| Some(Value::from(text));
        let number = |number: u64| Value::try_from(number).ok();
        let reply_room = profile.max_output.unwrap_or(ASSUMED_MAX_OUTPUT).min(profile.window / 4);
        Self(vec![
            ("{api}", text(&format!("{url}/{version}"))),
            ("{url}", text(&url)),
            ("{token}", text(token.reveal())),
            ("{model}", text(model)),
            ("{dialect}", text(agent.spec.dialect_names.get(dialect).map_or(dialect, String::as_str))),
            ("{bin}", text(&agent.bin_folder())),
            ("{node}", text(&format!("{NODE_LINKS}/default/bin/node"))),
            ("{home}", text(HOME)),
            ("{takeback}", text(BINARY)),
            ("{window}", number(profile.window)),
            ("{max_output}", profile.max_output.and_then(number)),
            ("{reply_room}", number(reply_room)),
            (
                "{request_room_in_millions}",
                Some(((profile.window - reply_room) as f64 / f64::from(1 << 20)).into()),
            ),
            ("{effort}", profile.effort.and_then(|effort| Value::try_from(effort).ok())),
            ("{takes_images}", Some(profile.takes_images.into())),
            ("{retry_seconds}", number(retry_for.as_secs())),
            ("{retries}", number(retry_for.as_secs() / SECONDS_PER_RETRY)),
        ])
    }

    /// Placeholders are filled before the value is encoded, so a model's name can't break out of its string.
    fn render(&self, value: &Value, path: &str) -> Option<String> {
        Some(match self.fill_all(value)? {
            Value::String(text) => text,
            Value::Table(table) if path.ends_with(".toml") => table.to_string(),
            value => serde_json::json!(value).to_string(),
        })
    }

    /// A string that is exactly one placeholder takes the type of its value, and is left out if it has no value.
    fn fill_all(&self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) => match self.0.iter().find(|(name, _)| name == text) {
                Some((_, value)) => value.clone()?,
                None => Value::String(self.fill(text)),
            },
            Value::Array(items) => {
                Value::Array(items.iter().filter_map(|item| self.fill_all(item)).collect())
            }
            Value::Table(table) => Value::Table(
                table
                    .iter()
                    .filter_map(|(key, value)| Some((self.fill(key), self.fill_all(value)?)))
                    .collect(),
            ),
            other => other.clone(),
        })
    }

    /// Fills in one pass, so what has been filled in is not searched again.
    fn fill(&self, text: &str) -> String {
        let pieces = text.split_inclusive('}').map(|piece| {
            let filled = |(name, value): &(&str, Option<Value>)| {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                Some(piece.strip_suffix(name)?.to_owned() + &value.as_ref().map(text).unwrap_or_default())
            };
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
    fn a_models_name_stays_text_and_a_number_a_number_in_every_format() {
        let name = r#"o"dd\ {token} $(name)"#;
        let model = ModelSource::Live(ModelSettings::new(Provider::OpenAi, name));
        let agent = Agents::default().get("codex").unwrap();
        let placeholders = Placeholders::new(
            &agent,
            &model,
            &ModelProfile::default(),
            &Secret::new("token"),
            Duration::ZERO,
        );
        let config = "models.'{model}' = { name = 'my/{model}', window = '{window}', effort = '{effort}' }";
        let config = Value::Table(config.parse().unwrap());

        let expected =
            serde_json::json!({ "models": { name: { "name": format!("my/{name}"), "window": 128_000 } } });
        let from_toml: serde_json::Value =
            toml::from_str(&placeholders.render(&config, "a.toml").unwrap()).unwrap();
        let from_json: serde_json::Value =
            serde_json::from_str(&placeholders.render(&config, "a.json").unwrap()).unwrap();
        assert_eq!((&from_toml, &from_json), (&expected, &expected));
    }
}
