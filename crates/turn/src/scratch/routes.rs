//! The scratch server of an app with the template's routes: `server/api.ts`, in a process of its own.
//!
//! For the `data` check, it also compares the Drizzle schema with the real database.

use std::{io, time::Duration};

use serde::de::DeserializeOwned;
use serde_json::json;
use takeback_proto::inspect::{MAX_REPORT_BYTES, Outcome};
use takeback_sandbox::{Command, Guest, Process, ProcessHandle, ProcessStdin, ProcessStdout, node_file};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    time::timeout,
};

use super::{
    environment::{Variables, on_copy},
    script::{FOLDER, script},
};

/// The migrations are replayed in an empty cluster, where the roles that they create do not exist yet.
const REPLAY_PORT: u16 = 3130;
const SCRIPT: &str = concat!(include_str!("drift.js"), include_str!("routes.js"));
/// The prefix of the report's line. Whatever the app starts may print to stdout too.
const REPORT_PREFIX: &str = "takeback-report:";
const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Routes {
    stdin: ProcessStdin,
    stdout: ProcessStdout,
    pub process: ProcessHandle,
}

impl Routes {
    /// Whether the app in `folder` has the template's routes or migrations.
    pub async fn are_in(guest: &Guest, folder: &str) -> bool {
        let test = Command::new(["test", "-f", "server/api.ts", "-o", "-f", "src/db/migrate.js"]).cwd(folder);
        guest.exec(test, TIMEOUT, 0).await.is_ok_and(|output| output.exit_code == 0)
    }

    /// It runs none of the app's code before a request or [`Self::begin_check`], so the copy need not be ready.
    pub async fn start(
        guest: &Guest,
        folder: &str,
        port: u16,
        variables: &Variables,
        copy: &str,
    ) -> io::Result<Self> {
        let start_replay = script(&format!("start_empty_cluster {FOLDER}/replay {REPLAY_PORT}"));
        let settings = json!({
            "port": port,
            "mark": REPORT_PREFIX,
            "real": variables.iter().find(|(name, _)| name == "DATABASE_URL").map(|(_, url)| url),
            "replay": { "start": start_replay.argv, "url": format!("postgres://app@127.0.0.1:{REPLAY_PORT}/postgres") },
        });
        let command = on_copy(node_file("scratch-routes", SCRIPT, &settings).cwd(folder), variables, copy);
        let Process { stdin, stdout, handle } = guest.spawn(command).await.map_err(io::Error::other)?;
        Ok(Self { stdin, stdout, process: handle })
    }

    pub async fn begin_check(&mut self) -> io::Result<()> {
        self.stdin.write_all(b"check\n").await?;
        self.stdin.flush().await
    }

    /// How the schema differs from the database, and which routes have failed.
    pub async fn finish_check(&mut self) -> io::Result<Outcome> {
        self.ask(b"report\n").await
    }

    /// Drops the state and the timers of the app's code, which the next request loads again.
    pub async fn forget(&mut self) -> io::Result<()> {
        self.ask(b"forget\n").await
    }

    /// What the app's code has printed since it was last loaded.
    pub fn log(&self) -> String {
        let log = self.process.stderr_tail();
        log.rsplit(REPORT_PREFIX).next().unwrap_or_default().into()
    }

    async fn ask<T: DeserializeOwned>(&mut self, line: &[u8]) -> io::Result<T> {
        self.stdin.write_all(line).await?;
        self.stdin.flush().await?;
        let mut lines = BufReader::new((&mut self.stdout).take(MAX_REPORT_BYTES as u64)).split(b'\n');
        let read = async {
            while let Some(line) = lines.next_segment().await? {
                if let Some(json) = line.strip_prefix(REPORT_PREFIX.as_bytes()) {
                    return Ok(serde_json::from_slice(json)?);
                }
            }
            Err(io::Error::other("It ended without a result."))
        };
        timeout(TIMEOUT, read).await?
    }
}
