//! The app's server side during a check: a process of its own, on a copy of the database.
//!
//! The dev server passes it the requests of the checks' pages, so what those write is thrown away.
//! It also compares the Drizzle schema with the real database.

use std::{io, sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use serde_json::json;
use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    inspect::{MAX_REPORT_BYTES, Outcome},
    limits::MAX_CHECKED_DATABASE_BYTES,
};
use takeback_sandbox::{
    Command, Guest, Process, ProcessHandle, ProcessStdin, ProcessStdout, STAND_IN_PORT, node_file,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split, Take},
    time::timeout,
};

const SCRATCH_DATABASE_PORT: u16 = 3131;
const SCRIPT: &str =
    concat!(include_str!("scratch.js"), include_str!("drift.js"), include_str!("stand_in.js"));
/// The prefix of a message's line. The app's code may print to stdout too.
const MESSAGE_PREFIX: &str = "takeback-stand-in:";
const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs `checks` with a stand-in to answer their pages, if the app has a server side. Also gives how its
/// schema differs from the database, and which routes failed for those pages.
pub(crate) async fn with_stand_in<T>(
    app: &Arc<App>,
    guest: &Guest,
    checks: impl Future<Output = Result<T>>,
) -> Result<(T, Option<Outcome>)> {
    let has_server_side = Command::new(["test", "-f", "server/api.ts", "-o", "-f", "src/db/migrate.js"]);
    if guest.exec(has_server_side, TIMEOUT, 0).await?.exit_code != 0 {
        return Ok((checks.await?, None));
    }
    // A route may write to /data, which is not copied. Such writes must not count as the turn's.
    let not_by_the_turn = app.maker_at_work().await;
    let stand_in = StandIn::start(guest, app.environment()).await;
    let checked = checks.await?;
    let outcome = async { stand_in?.finish().await }.await.unwrap_or_else(|error| Outcome::Skipped {
        reason: format!("The app's server side could not be checked: {error}."),
    });
    not_by_the_turn.end().await;
    Ok((checked, Some(app.scrubber().all(outcome))))
}

/// Dropping it ends the process, and the copy's PostgreSQL with it.
struct StandIn {
    stdin: ProcessStdin,
    lines: Split<BufReader<Take<ProcessStdout>>>,
    process: ProcessHandle,
}

impl StandIn {
    /// Returns once the process listens. Requests then wait until the database has been copied.
    async fn start(guest: &Guest, environment: Vec<(String, String)>) -> io::Result<Self> {
        let settings = json!({
            "port": STAND_IN_PORT,
            "scratchPort": SCRATCH_DATABASE_PORT,
            "mark": MESSAGE_PREFIX,
            "maxCopiedBytes": MAX_CHECKED_DATABASE_BYTES,
        });
        let mut command = node_file("stand-in", SCRIPT, &settings);
        command.env.extend(environment);
        let Process { stdin, stdout, handle } = guest.spawn(command).await.map_err(io::Error::other)?;
        let lines = BufReader::new(stdout.take(MAX_REPORT_BYTES as u64)).split(b'\n');
        let mut this = Self { stdin, lines, process: handle };
        this.next_message::<String>().await.map(|_| this)
    }

    async fn finish(mut self) -> io::Result<Outcome> {
        self.stdin.write_all(b"\n").await?;
        let outcome = self.next_message().await;
        // The next check needs its ports.
        self.process.kill().await;
        outcome
    }

    async fn next_message<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let read = async {
            while let Some(line) = self.lines.next_segment().await? {
                if let Some(json) = line.strip_prefix(MESSAGE_PREFIX.as_bytes()) {
                    return Ok(serde_json::from_slice(json)?);
                }
            }
            Err(io::Error::other("it ended without a result"))
        };
        timeout(TIMEOUT, read).await?
    }
}
