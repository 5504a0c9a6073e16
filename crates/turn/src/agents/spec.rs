//! The table that describes an agent, in `agents.toml` or the config file.

use std::collections::BTreeMap;

use serde::Deserialize;
use takeback_error::Result;
use takeback_proto::{RelPath, model::Dialect};
use toml::Value;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Spec {
    pub label: String,
    /// From npm, each as `name@version`.
    pub packages: Vec<String>,
    pub command: Vec<String>,
    /// A value that is not a string is written as JSON.
    pub env: BTreeMap<String, Value>,
    /// Config files, by path below the home folder. A table is written as TOML or JSON, by the path's extension.
    pub files: BTreeMap<String, Value>,
    pub dialects: Vec<Dialect>,
    /// What `{dialect}` stands for, where that is not the dialect's own name.
    pub dialect_names: BTreeMap<String, String>,
    /// The ACP mode to set in each session.
    pub mode: Option<String>,
    /// For an agent that ends a failed turn like any other: values, by JSON pointer, that mark a session
    /// update as the report of a failure.
    pub failure_marks: BTreeMap<String, String>,
    /// Where the agent keeps its conversations, below the home folder.
    pub state: String,
    /// Shell patterns for the files in that folder that need not be saved.
    pub not_memory: Vec<String>,
    /// Whether a session can go on with another model. Most agents would return to the one that it began with.
    pub can_change_model: bool,
    /// Whether the agent tells the maker when it waits for its model. Most retry in silence.
    pub shows_retries: bool,
    /// Whether it reports each command and edit as a tool call. If not, all that changes in `/data` is its doing.
    pub reports_steps: bool,
}

impl Spec {
    /// The error says what is wrong, and what would be right.
    pub fn read(name: &str, keys: Value) -> Result<Self, String> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err("an agent's name may have only letters, digits, - and _".into());
        }
        let mut spec: Self = keys.try_into().map_err(|error| error.to_string().trim().replace('\n', " "))?;
        if spec.label.is_empty() {
            spec.label = name.into();
        }
        spec.state = spec.state.trim_start_matches("~/").trim_end_matches('/').into();
        let required = [
            (spec.command.is_empty(), r#"command = ["{bin}/my-agent", "--acp"]"#),
            (spec.dialects.is_empty(), r#"dialects = ["chat_completions"]"#),
            (spec.state.is_empty(), r#"state = ".my-agent""#),
        ];
        if let Some((_, example)) = required.into_iter().find(|&(is_missing, _)| is_missing) {
            return Err(format!("it needs a line like `{example}`"));
        }
        if let Some(package) = spec.packages.iter().find(|package| !is_pinned(package)) {
            return Err(format!("the package {package:?} needs an exact version, as in \"name@1.2.3\""));
        }
        let is_bad = |path: &&String| RelPath::new(path.as_bytes()).is_err();
        if let Some(path) = spec.files.keys().chain(&spec.not_memory).chain([&spec.state]).find(is_bad) {
            return Err(format!("the path {path:?} must be relative, with no `.` or `..` in it"));
        }
        Ok(spec)
    }

    pub fn state_folder(&self) -> RelPath {
        RelPath::new(self.state.as_bytes()).expect("checked when it was read")
    }
}

/// An install is cached for ever under these strings, so a version range would never get an update.
fn is_pinned(package: &str) -> bool {
    package.rsplit_once('@').is_some_and(|(name, version)| {
        let release = version.split(['-', '+']).next().unwrap_or_default();
        let numbers: Vec<_> = release.split('.').map(str::parse::<u64>).collect();
        !name.is_empty() && matches!(numbers[..], [Ok(_), Ok(_), Ok(_)])
    })
}

#[cfg(test)]
mod tests {
    use crate::Agents;

    #[test]
    fn a_mistake_in_the_owners_table_is_named() {
        let cases = [
            ("[mine]\nstate = '.mine'", "[agents.mine]: it needs a line like `command = "),
            ("[claude]\ncomand = []", "unknown field `comand`"),
            ("[claude]\ndialects = ['openai']", "expected one of `anthropic`"),
            ("[claude]\npackages = ['@scope/name']", "needs an exact version"),
            ("[claude]\npackages = ['name@^1.2.3']", "needs an exact version"),
            ("[claude]\nstate = '/app'", "must be relative"),
            ("[claude]\nnot_memory = ['../*']", "must be relative"),
            ("['my agent']", "only letters"),
            ("claude = 1", "invalid type"),
        ];
        for (text, expected) in cases {
            let error = Agents::new(text.parse().unwrap()).err().expect(text).to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }

    #[test]
    fn a_table_with_a_known_name_replaces_only_its_own_keys() {
        let agents = Agents::new("[codex]\npackages = ['other@1.2.3-beta.1']".parse().unwrap()).unwrap();
        let codex = &agents.get("codex").unwrap().spec;
        assert_eq!((&*codex.packages[0], &*codex.label), ("other@1.2.3-beta.1", "Codex"));
    }
}
