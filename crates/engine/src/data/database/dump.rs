//! A database as plain SQL from `pg_dump`, which any later PostgreSQL can read.

use std::{io::Read, time::Duration};

use bstr::ByteSlice;
use takeback_history::Chunked;
use takeback_proto::{Sha, guest::layout::HOME};
use takeback_sandbox::{Command, Guest, Process, ProcessHandle};
use tokio::{
    io::{AsyncWriteExt, BufReader, BufWriter},
    time::timeout,
};
use tokio_util::{io::SyncIoBridge, task::AbortOnDropHandle};

use super::{
    catalog,
    server::{self, USER, failed},
};
use crate::{App, Error, Result, data::capture::past_the_limit, wait};

const LONGEST: Duration = Duration::from_secs(900);
const BUFFER: usize = 64 << 10;
/// A dump of nothing is shorter than this, and lacks the comment that heads each object.
const EMPTY_DUMP_BYTES: u64 = 4 << 10;
const OBJECT_HEADING: &str = "\n-- Name: ";

/// With no search path, a function that a column or a check calls would not find the ones that it calls.
const SEARCH_PATH: [&[u8]; 2] =
    [b"set_config('search_path', '', false)", b"set_config('search_path', 'public', false)"];

/// Newer versions put a random key into each dump unless they are given one, and older ones refuse the option.
const DUMP: &str = r#"grep -qs restrict-key "$(command -v pg_dump)" && key=--restrict-key=takeback
exec pg_dump --no-owner --lock-wait-timeout=5s $key $ACL"#;

/// Stores the database's rows and all else in it. One that holds nothing has no snapshot.
pub fn take(app: &App, guest: &Guest, database: &'static str) -> Result<Option<Sha>> {
    let limit = app.shared.config.data_limit;
    // Neon adds grants that only its own role can restore.
    let command = Command::shell(DUMP).env("ACL", if app.record().is_hosted() { "--no-acl" } else { "" });
    let Process { stdout, handle, .. } = wait(guest.spawn(tool(command, database)))?;
    let ended = AbortOnDropHandle::new(tokio::spawn(succeeds(handle, "pg_dump")));
    let client = wait(server::connect(guest, database))?;
    let preamble = wait(catalog::preamble(&client))?;
    let tables = AbortOnDropHandle::new(tokio::spawn(async move { catalog::tables(&client).await }));

    let mut dump = SyncIoBridge::new(BufReader::with_capacity(BUFFER, stdout)).take(limit + 1);
    let mut start = Vec::new();
    dump.by_ref().take(EMPTY_DUMP_BYTES).read_to_end(&mut start).map_err(Error::Files)?;
    let is_empty =
        (start.len() as u64) < EMPTY_DUMP_BYTES && !String::from_utf8_lossy(&start).contains(OBJECT_HEADING);

    let start = start.replacen(SEARCH_PATH[0], SEARCH_PATH[1], 1);

    let mut pack = app.private.objects().writer();
    let mut stream = Chunked::write(preamble.as_bytes().chain(&start[..]).chain(&mut dump), &mut pack)?;
    if dump.limit() == 0 {
        return Err(past_the_limit(app));
    }
    wait(ended)??;
    if is_empty {
        return Ok(None);
    }
    stream.note = catalog::contents(&wait(tables)??).to_note();
    let snapshot = stream.store(&mut pack)?;
    pack.finish()?;
    Ok(Some(snapshot))
}

/// Fills an empty database in one transaction, which is sure to take a number.
pub fn load(app: &App, guest: &Guest, database: &str, snapshot: Sha) -> Result<()> {
    let objects = app.private.objects();
    let chunks = Chunked::load(objects, snapshot)?.read(objects)?;
    let psql =
        Command::new(["psql", "--no-psqlrc", "--quiet", "--output=/dev/null", "--set=ON_ERROR_STOP=1"]);
    let Process { stdin, handle, stdout: _open } = wait(guest.spawn(tool(psql, database)))?;
    let ended = tokio::spawn(succeeds(handle, "psql"));

    // It commits only at the very end, so a dump that breaks off leaves nothing.
    let (begin, commit) = (b"BEGIN; SELECT pg_current_xact_id();\n".to_vec(), b"\nCOMMIT;\n".to_vec());
    let mut stdin = BufWriter::with_capacity(BUFFER, stdin);
    for chunk in [Ok(begin)].into_iter().chain(chunks).chain([Ok(commit)]) {
        if wait(stdin.write_all(&chunk?)).is_err() {
            // It has stopped reading, and says why.
            break;
        }
    }
    wait(stdin.shutdown()).ok();
    wait(ended)?
}

fn tool(command: Command, database: &str) -> Command {
    // The app can write to the file that shells start with, and to the home folder's settings.
    let command = command.cwd(HOME).env("BASH_ENV", "").env("PGHOST", "127.0.0.1");
    command.env("PGUSER", USER).env("PGDATABASE", database.to_owned())
}

/// Dropping it kills the process.
async fn succeeds(process: ProcessHandle, name: &'static str) -> Result<()> {
    let late = |_| failed(format!("{name} did not finish within {} minutes.", LONGEST.as_secs() / 60));
    match timeout(LONGEST, process.wait()).await.map_err(late)?? {
        0 => Ok(()),
        _ => {
            let said = process.stderr_tail();
            let cause =
                said.lines().find(|line| line.to_lowercase().contains("error:")).unwrap_or(said.trim());
            Err(failed(format!("{name} said: {cause}.")))
        }
    }
}
