//! The copies of the database and of `/data`, and whether the turn has changed the originals since.

use std::{
    collections::HashMap,
    io,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use takeback_proto::guest::layout::DATA;
use takeback_sandbox::{Command, Guest, Process, ProcessHandle};
use takeback_workspace::Commands;
use tokio::{io::AsyncReadExt, time::timeout};

use super::script::{TIMEOUT, failure, run, script};

pub(super) const DATABASE_COPY_PORT: u16 = 3131;
const MAX_ANSWER_BYTES: usize = 16_000;
/// A step may have begun this long before the server hears of it.
const REPORT_DELAY: Duration = Duration::from_millis(100);

/// It has a cluster of its own. In the app's, each of its transactions would pass for a write to the real data.
pub(super) struct DatabaseCopy {
    pub process: ProcessHandle,
    is_hosted: bool,
}

impl DatabaseCopy {
    pub async fn make(guest: &Guest, is_hosted: bool) -> io::Result<Self> {
        let command = database_script(include_str!("copy_database.sh"), is_hosted);
        let Process { mut stdout, handle, .. } = guest.spawn(command).await.map_err(io::Error::other)?;
        if timeout(TIMEOUT, stdout.read_u8()).await?.is_err() {
            handle.wait().await.map_err(io::Error::other)?;
            return Err(failure(&handle.stderr_tail()));
        }
        Ok(Self { process: handle, is_hosted })
    }

    pub async fn query(guest: &Guest, sql: &str) -> Result<String, String> {
        let psql = r#"PGOPTIONS='-c statement_timeout=30s' exec psql -X -p "$PORT" -c "$SQL""#;
        let command = database_script(psql, false).env("SQL", sql);
        let output =
            guest.exec(command, TIMEOUT, MAX_ANSWER_BYTES).await.map_err(|error| error.to_string())?;
        if output.exit_code == 0 { Ok(output.stdout) } else { Err(output.stderr) }
    }

    /// `command_ran` says whether one of the agent's commands has finished since the last call.
    pub async fn is_outdated(&self, guest: &Guest, command_ran: bool) -> bool {
        let command = database_script(include_str!("database_changed.sh"), self.is_hosted);
        // While the real database does not answer, no better copy can be had.
        let printed = run(guest, command.env("COMMAND_RAN", command_ran.to_string())).await;
        self.process.has_exited() || printed.is_ok_and(|printed| !printed.is_empty())
    }
}

fn database_script(text: &str, is_hosted: bool) -> Command {
    script(text).env("PORT", DATABASE_COPY_PORT.to_string()).env("HOSTED", is_hosted.to_string())
}

pub(super) struct FolderCopy {
    made_at: SystemTime,
}

impl FolderCopy {
    pub async fn make(guest: &Guest) -> io::Result<Self> {
        let made_at = SystemTime::now();
        run(guest, script(include_str!("copy_folder.sh"))).await.map(|_| Self { made_at })
    }

    /// Whether an entry at the top of `/data` was last changed while a finished command ran. What a timer or the
    /// maker keeps writing to has been changed since.
    pub async fn is_outdated(&self, guest: &Guest, commands: &Commands) -> bool {
        let since = self.made_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let find = script(&format!(r"find {DATA} -newerct @{since} -printf '%C@ %P\0' || true"));
        let listing = run(guest, find).await.unwrap_or_default();
        let mut last_changes = HashMap::new();
        for (seconds, path) in listing.split('\0').filter_map(|line| line.split_once(' ')) {
            let time = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let last = last_changes.entry(path.split('/').next()).or_insert(time);
            *last = time.max(*last);
        }
        let mut times = last_changes.into_values().filter_map(|time| UNIX_EPOCH.checked_add(time?));
        let finished = commands.finished();
        times
            .any(|time| finished.iter().any(|ran| (*ran.start() - REPORT_DELAY..=*ran.end()).contains(&time)))
    }
}
