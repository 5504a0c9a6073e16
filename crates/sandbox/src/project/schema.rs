//! Making a project's tables in a database that has none, as after an import.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::Sha;

use crate::{Command, recipe::schema::SchemaCommand, sandbox::Sandbox};

const TIMEOUT: Duration = Duration::from_secs(180);

impl Sandbox {
    /// `release` is set for a published server, whose tables also follow each new release. The inner error is
    /// what the command printed.
    pub async fn apply_schema(
        &self,
        schema: &SchemaCommand,
        release: Option<Sha>,
        env: Vec<(String, String)>,
    ) -> Result<Result<(), String>> {
        let release =
            release.filter(|_| schema.runs_for_each_release).map(|sha| sha.to_string()).unwrap_or_default();
        let script =
            Command::new(["bash", "-c", include_str!("schema.sh"), "schema", &schema.command, &release]);
        let output = self.guest.exec(Command { env, ..script }.env("NO_COLOR", "1"), TIMEOUT, 1_500).await?;
        Ok(if output.exit_code == 0 { Ok(()) } else { Err(output.stdout.trim().to_owned()) })
    }

    /// The list that schema.sh keeps of the releases that it has run for.
    pub async fn schema_releases(&self) -> Result<String> {
        let read = Command::shell("tail -n 1000 ~/.takeback/schema-releases");
        Ok(self.guest.exec(read, TIMEOUT, 64 << 10).await?.stdout)
    }

    pub async fn set_schema_releases(&self, list: &str) -> Result<()> {
        let write =
            r#"file=~/.takeback/schema-releases; rm -f $file; [[ -z $LIST ]] || printf %s "$LIST" >$file"#;
        self.guest.exec(Command::shell(write).env("LIST", list.to_owned()), TIMEOUT, 0).await?;
        Ok(())
    }
}
