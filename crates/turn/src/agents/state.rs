//! An agent's state folder, before it starts and after it has ended.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::{guest::layout::HOME, model::ModelGrant};
use takeback_sandbox::{Command, Guest};

use super::catalog::{Agent, dialect_and_name};
use crate::error::AgentError;

const TIMEOUT: Duration = Duration::from_secs(60);

const CLEAR: &str = r#"mkdir -p "$STATE"; chmod -R u+rwX "$STATE"; find "$STATE/" -mindepth 1 -delete"#;
const WRITE: &str = r#"mkdir -p "$(dirname "$1")"; printf %s "$2" > "$1""#;
/// Writes the model's name into the folder, and prints `same` if the name has not changed.
const NOTE_MODEL: &str = r#"mkdir -p "$STATE"; note=$STATE/.takeback-model
if [ "$(cat "$note" 2>/dev/null)" = "$1" ]; then echo same; fi
printf %s "$1" > "$note""#;
/// A command such as `env` puts the token in the transcript. The token is overwritten in text
/// files. If a binary file holds it, the script fails.
const TIDY: &str = r#"token=$1; shift; cd "$STATE"; IFS=
for pattern; do rm -rf -- $pattern; done
grep -rlIZF -e "$token" . | xargs -0r sed -i "s/$token/${token//?/x}/g"
if grep -rlF -e "$token" . >&2; then echo "holds the turn's token" >&2; exit 1; fi"#;

#[derive(PartialEq, Eq)]
pub(crate) enum Continuity {
    /// The session in the state folder can be loaded.
    SameModel,
    NewModel,
}

impl Agent {
    pub(crate) async fn clear_state(&self, guest: &Guest) -> Result<()> {
        self.run(guest, CLEAR, &[]).await.map(drop)
    }

    /// Writes the config files for this turn.
    pub(crate) async fn configure(
        &self,
        guest: &Guest,
        grant: &ModelGrant,
        retry_for: Duration,
    ) -> Result<Continuity> {
        for (path, content) in self.config_files(grant, retry_for) {
            self.run(guest, WRITE, &[path, &content]).await?;
        }
        let (dialect, model) = dialect_and_name(&grant.source);
        let is_same = self.spec.can_change_model
            || self.run(guest, NOTE_MODEL, &[&format!("{dialect:?} {model}")]).await? == "same\n";
        Ok(if is_same { Continuity::SameModel } else { Continuity::NewModel })
    }

    /// Leaves only memory in the folder. If this fails, the folder must not be kept.
    pub(crate) async fn tidy_state(&self, guest: &Guest, grant: &ModelGrant) -> Result<()> {
        let inside = format!("{}/", self.spec.state);
        let mut arguments = vec![grant.token.reveal()];
        arguments.extend(self.spec.not_memory.iter().map(String::as_str));
        arguments.extend(self.spec.files.keys().filter_map(|path| path.strip_prefix(&inside)));
        self.run(guest, TIDY, &arguments).await.map(drop)
    }

    async fn run(&self, guest: &Guest, script: &str, arguments: &[&str]) -> Result<String> {
        let command = Command::new(["bash", "-ec", script, "bash"].iter().chain(arguments).copied());
        let output = guest
            .exec(command.cwd(HOME).env("STATE", format!("{HOME}/{}", self.spec.state)), TIMEOUT, 500)
            .await?;
        if output.exit_code == 0 {
            return Ok(output.stdout);
        }
        Err(AgentError::StateFolder { agent: self.label().into(), stderr: output.stderr.trim().into() }
            .into())
    }
}
