//! A database as plain SQL, which psql and any later PostgreSQL can read. [`load`](super::load) reads it whole.
//!
//! A directive begins each part: the cluster's roles; then the database's own properties and `pg_dump`'s output;
//! then, after a `\quit` that stops psql, the stored values that `pg_dump` leaves to be computed again. A dump from
//! release 0.1.0 has no directives, no owners and no stored values.

use std::{io::Read, iter};

use takeback_error::{Error, Result};
use takeback_proto::guest::layout::HOME;
use takeback_rows::{
    Dump, Identities, RowsError, literal,
    script::{DATABASE, DIRECTIVE, HAS_STORED_VALUES, ROLES, STORED_VALUES},
};
use takeback_sandbox::{Command, Guest, Process, ProcessHandle, wait};
use tokio::{io::AsyncWriteExt, time::timeout};
use tokio_postgres::Client;
use tokio_util::{io::SyncIoBridge, task::AbortOnDropHandle};

use super::{
    catalog,
    probe::{LogStart, Probe},
    roles,
    server::{self, DUMP_TIMEOUT, OWN_SETTINGS, USER, await_reply},
    sql::{self, ADOPT_SETTINGS, Cells, fill_template},
};
use crate::{
    error::{DataError, DatabaseError},
    owner::Owner,
};

const BUFFER: u64 = 64 << 10;
/// A dump of an empty database is shorter than this, and lacks the comment that heads each object.
const EMPTY_DUMP_BYTES: u64 = 4 << 10;
const OBJECT_HEADING: &str = "\n-- Name: ";

/// Newer versions put a random key into each dump unless they are given one, and older ones refuse the option.
const DUMP: &str = r#"grep -qs restrict-key "$(command -v pg_dump)" && key=--restrict-key=takeback
pg_dump --encoding=UTF8 --lock-wait-timeout=5s $key --snapshot="$SNAPSHOT" || exit
[[ -z $HAS_STORED_VALUES ]] || PGCLIENTENCODING=UTF8 psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1"#;

/// What goes around `pg_dump`'s output.
struct Frame {
    header: String,
    /// The header holds something of the app's, so even a database with no objects is not empty.
    has_content: bool,
    /// The script with which psql prints the stored values, if there are any.
    stored_values: String,
}

#[derive(Clone, Copy, Default)]
pub struct DumpOptions<'r> {
    /// The roles to list in place of the cluster's, for a database that is not live yet.
    pub roles: Option<&'r [String]>,
    /// Whether to note the point from which the log continues the dump. That takes a superuser.
    pub starts_log: bool,
}

pub struct Dumped {
    pub dump: Dump,
    pub identities: Identities,
    pub log_start: Option<LogStart>,
}

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// Changes whenever a table is emptied or rewritten.
const TABLE_FILES: &str = "SELECT sum(relfilenode::int8)::text FROM pg_class WHERE relpersistence != 't'";
const ATTEMPTS: usize = 3;

/// Stores the database's rows and definitions. An empty database has no snapshot.
pub fn take(owner: &dyn Owner, guest: &Guest, database: &str, options: DumpOptions) -> Result<Dumped> {
    let mut session = Probe::of(wait(server::connect(guest, database))?);
    for attempt in 1.. {
        wait(await_reply(session.client.batch_execute(BEGIN)))?;
        let files = wait(sql::query_texts(&session.client, TABLE_FILES))?;
        let identities = wait(catalog::identities(&session.client))?;
        let log_start = options.starts_log.then(|| wait(session.log_start())).transpose()?;
        let dump = write(owner, guest, database, &session, options.roles)?;
        wait(await_reply(session.client.batch_execute("ROLLBACK")))?;
        // A table that was rewritten before `pg_dump` had locked it looks empty to a transaction that began earlier.
        if attempt == ATTEMPTS || wait(sql::query_texts(&session.client, TABLE_FILES))? == files {
            return Ok(Dumped { dump, identities, log_start });
        }
    }
    unreachable!("the last attempt returns")
}

/// Dumps the database as the session's open transaction sees it.
fn write(
    owner: &dyn Owner,
    guest: &Guest,
    database: &str,
    session: &Probe,
    roles: Option<&[String]>,
) -> Result<Dump> {
    let client = session.client.clone();
    let moment = wait(sql::query_texts(&client, "SELECT pg_export_snapshot()"))?.concat();
    let Frame { header, has_content, stored_values } = wait(frame(&client, &moment, roles))?;
    let command = Command::shell(DUMP).env("SNAPSHOT", moment);
    let command = command.env("HAS_STORED_VALUES", if stored_values.is_empty() { "" } else { "yes" });
    let Process { mut stdin, stdout, handle } = wait(guest.spawn(with_own_settings(command, database)))?;
    let ended = AbortOnDropHandle::new(tokio::spawn(wait_for_success(handle)));
    // If this write fails, the process has ended, and its exit reports why.
    let _feeding = AbortOnDropHandle::new(tokio::spawn(async move {
        stdin.write_all(stored_values.as_bytes()).await?;
        stdin.shutdown().await
    }));
    let tables = AbortOnDropHandle::new(tokio::spawn(async move { catalog::tables(&client).await }));

    let mut output = SyncIoBridge::new(stdout).take(owner.data_limit() + 1);
    let mut read = |bytes| {
        let mut piece = Vec::with_capacity(bytes as usize);
        output.by_ref().take(bytes).read_to_end(&mut piece).map_err(Error::files).map(|_| piece)
    };
    let start = read(EMPTY_DUMP_BYTES)?;
    let has_objects =
        start.len() as u64 == EMPTY_DUMP_BYTES || String::from_utf8_lossy(&start).contains(OBJECT_HEADING);
    let rest =
        iter::repeat_with(|| read(BUFFER)).take_while(|piece| !piece.as_ref().is_ok_and(Vec::is_empty));

    let mut pack = owner.snapshots().writer();
    let written = Dump::write([Ok(header.into()), Ok(start)].into_iter().chain(rest), &mut pack);
    if output.limit() == 0 {
        return Err(DataError::OverLimit { limit_bytes: owner.data_limit() }.into());
    }
    // If the output broke off, the process knows why.
    let broke_off = |error: &Error| matches!(error.downcast_ref(), Some(RowsError::DumpEndsInTable));
    if written.as_ref().err().is_none_or(broke_off) {
        wait(ended)??;
    }
    let mut dump = written?;
    let tables = wait(tables)??;
    if !has_objects && !has_content {
        return Ok(Dump::default());
    }
    dump.store(catalog::contents(&tables).to_note(), &mut pack)?;
    pack.finish()?;
    Ok(dump)
}

async fn frame(client: &Client, moment: &str, other_roles: Option<&[String]>) -> Result<Frame> {
    let [properties, computed] =
        [include_str!("sql/properties.sql"), include_str!("sql/computed_relations.sql")]
            .map(|it| fill_template(it, &[]));
    let (roles, properties, computed) = tokio::try_join!(
        roles::facts(client),
        sql::query_texts(client, &properties),
        await_reply(client.query_typed(&computed, &[])),
    )?;
    let has_roles =
        other_roles.map_or(roles.iter().any(|fact| fact.undo.is_some()), |roles| !roles.is_empty());
    let has_content = has_roles || !properties.is_empty();
    let mut header = vec![format!("{DIRECTIVE}{ROLES}")];
    header.extend(
        other_roles.map_or_else(|| roles.into_iter().map(|fact| fact.statement).collect(), Vec::from),
    );
    header.push(format!("{DIRECTIVE}{DATABASE}"));
    header.extend(properties);

    let mut stored_values = String::new();
    let print = |text: &str| format!("SELECT {};\n", literal(text));
    if !computed.is_empty() {
        stored_values = format!(
            "{BEGIN}; SET TRANSACTION SNAPSHOT {}; SET row_security = off;
             \\o /dev/null\n{ADOPT_SETTINGS}\\o
             SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;\n{}",
            literal(moment),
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
    Ok(Frame { header: header.join("\n") + "\n", has_content, stored_values })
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
