//! A database as plain SQL, which psql and any later PostgreSQL can read. [`load`](super::load) reads it whole.
//!
//! A directive begins each part: the cluster's roles; then the database's own properties and `pg_dump`'s output;
//! then, after a `\quit` that stops psql, the stored values that `pg_dump` leaves to be computed again. A dump from
//! release 0.1.0 has no directives, no owners and no stored values.

use std::io::Read;

use takeback_error::{Error, Result};
use takeback_history::Chunked;
use takeback_proto::{Sha, guest::layout::HOME};
use takeback_sandbox::{Command, Guest, Process, ProcessHandle, wait};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    time::timeout,
};
use tokio_postgres::Client;
use tokio_util::{io::SyncIoBridge, task::AbortOnDropHandle};

use super::{
    catalog, roles,
    script::{DATABASE, DIRECTIVE, HAS_STORED_VALUES, ROLES, STORED_VALUES},
    server::{self, DUMP_TIMEOUT, OWN_SETTINGS, USER, await_reply},
    sql::{self, ADOPT_SETTINGS, Cells, fill_template, literal},
};
use crate::{
    error::{DataError, DatabaseError},
    owner::Owner,
};

const BUFFER: usize = 64 << 10;
/// A dump of an empty database is shorter than this, and lacks the comment that heads each object.
const EMPTY_DUMP_BYTES: u64 = 4 << 10;
const OBJECT_HEADING: &str = "\n-- Name: ";

/// Newer versions put a random key into each dump unless they are given one, and older ones refuse the option.
const DUMP: &str = r#"grep -qs restrict-key "$(command -v pg_dump)" && key=--restrict-key=takeback
pg_dump --encoding=UTF8 --lock-wait-timeout=5s $key ${SNAPSHOT:+--snapshot=$SNAPSHOT} || exit
[[ -z $SNAPSHOT ]] || PGCLIENTENCODING=UTF8 psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1"#;

/// What goes around `pg_dump`'s output.
struct Frame {
    header: String,
    /// The header holds something of the app's, so even a database with no objects is not empty.
    has_content: bool,
    /// Lets `pg_dump` and psql see the same moment. Empty if there are no stored values.
    exported_snapshot: String,
    /// The script with which psql prints the stored values.
    stored_values: String,
}

/// Stores the database's rows and definitions. An empty database has no snapshot.
pub fn take(owner: &dyn Owner, guest: &Guest, database: &'static str) -> Result<Option<Sha>> {
    let client = wait(server::connect(guest, database))?;
    let Frame { header, has_content, exported_snapshot, stored_values } = wait(frame(&client))?;
    let command = with_own_settings(Command::shell(DUMP).env("SNAPSHOT", exported_snapshot), database);
    let Process { mut stdin, stdout, handle } = wait(guest.spawn(command))?;
    let ended = AbortOnDropHandle::new(tokio::spawn(wait_for_success(handle)));
    // If this write fails, the process has ended, and its exit reports why.
    let _feeding = AbortOnDropHandle::new(tokio::spawn(async move {
        stdin.write_all(stored_values.as_bytes()).await?;
        stdin.shutdown().await
    }));
    // The exported snapshot lasts only as long as the client.
    let tables =
        AbortOnDropHandle::new(tokio::spawn(async move { (catalog::tables(&client).await, client) }));

    let mut dump = SyncIoBridge::new(BufReader::with_capacity(BUFFER, stdout)).take(owner.data_limit() + 1);
    let mut start = Vec::new();
    dump.by_ref().take(EMPTY_DUMP_BYTES).read_to_end(&mut start).map_err(Error::files)?;
    let has_objects =
        start.len() as u64 == EMPTY_DUMP_BYTES || String::from_utf8_lossy(&start).contains(OBJECT_HEADING);

    let mut pack = owner.snapshots().writer();
    let mut stream = Chunked::write(header.as_bytes().chain(&start[..]).chain(&mut dump), &mut pack)?;
    if dump.limit() == 0 {
        return Err(DataError::OverLimit { limit_bytes: owner.data_limit() }.into());
    }
    wait(ended)??;
    if !has_objects && !has_content {
        return Ok(None);
    }
    stream.note = catalog::contents(&wait(tables)?.0?).to_note();
    let snapshot = stream.store(&mut pack)?;
    pack.finish()?;
    Ok(Some(snapshot))
}

async fn frame(client: &Client) -> Result<Frame> {
    let [properties, computed] =
        [include_str!("sql/properties.sql"), include_str!("sql/computed_relations.sql")]
            .map(|it| fill_template(it, &[]));
    let (roles, properties, computed) = tokio::try_join!(
        roles::facts(client),
        sql::query_texts(client, &properties),
        await_reply(client.query_typed(&computed, &[])),
    )?;
    let has_content = !properties.is_empty() || roles.iter().any(|fact| fact.undo.is_some());
    let mut header = vec![format!("{DIRECTIVE}{ROLES}")];
    header.extend(roles.into_iter().map(|fact| fact.statement));
    header.push(format!("{DIRECTIVE}{DATABASE}"));
    header.extend(properties);

    let (mut exported_snapshot, mut stored_values) = (String::new(), String::new());
    let print = |text: &str| format!("SELECT {};\n", literal(text));
    if !computed.is_empty() {
        const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        await_reply(client.batch_execute(BEGIN)).await?;
        exported_snapshot = sql::query_texts(client, "SELECT pg_export_snapshot()").await?.concat();
        stored_values = format!(
            "{BEGIN}; SET TRANSACTION SNAPSHOT {}; SET row_security = off;
             \\o /dev/null\n{ADOPT_SETTINGS}\\o
             SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;\n{}",
            literal(&exported_snapshot),
            print(&format!("\\quit\n{DIRECTIVE}{STORED_VALUES}")),
        );
    }
    for relation in computed {
        let (name, columns): (String, String) = (relation.cell(0)?, relation.cell(1)?);
        header.push(format!("{DIRECTIVE}{HAS_STORED_VALUES}{}", serde_json::Value::from(&*name)));
        let list = if columns.is_empty() { String::new() } else { format!("({columns})") };
        stored_values += &print(&format!("COPY {name} {list} FROM stdin;"));
        stored_values += &format!("COPY (SELECT {columns} FROM ONLY {name}) TO STDOUT;\n{}", print("\\."));
    }
    Ok(Frame { header: header.join("\n") + "\n", has_content, exported_snapshot, stored_values })
}

fn with_own_settings(command: Command, database: &str) -> Command {
    // The app can write to the file that shells start with, and to the home folder's settings.
    let command = command.cwd(HOME).env("BASH_ENV", "").env("PGHOST", "127.0.0.1");
    command.env("PGOPTIONS", OWN_SETTINGS).env("PGUSER", USER).env("PGDATABASE", database.to_owned())
}

/// Dropping the future kills the process.
async fn wait_for_success(process: ProcessHandle) -> Result<()> {
    let late = |_| DatabaseError::DumpTimedOut { after: DUMP_TIMEOUT };
    match timeout(DUMP_TIMEOUT, process.wait()).await.map_err(late)?? {
        0 => Ok(()),
        _ => {
            let output = process.stderr_tail();
            let cause =
                output.lines().find(|line| line.to_lowercase().contains("error:")).unwrap_or(output.trim());
            Err(DatabaseError::DumpFailed { cause: cause.into() }.into())
        }
    }
}
