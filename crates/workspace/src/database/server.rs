//! Starting PostgreSQL in a sandbox, and connecting to it. Its answers are bounded in size and time.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::guest::layout::{DATABASE_PORT, HOME};
use takeback_sandbox::{Command, Guest, Service, ServiceState};
use tokio::{
    io::{AsyncReadExt, join, split},
    time::{sleep, timeout},
};
use tokio_postgres::{Client, Config, NoTls, error::SqlState};

use crate::error::{DatabaseError, postgres};

pub(crate) const SERVICE: &str = "database";
const NOT_INSTALLED: &str = "command not found";
/// Owns the app's database, and may do anything in the cluster.
pub(crate) const USER: &str = "app";
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);
/// For taking a dump, and for loading one.
pub(crate) const DUMP_TIMEOUT: Duration = Duration::from_secs(900);
/// Overrides the settings of a database or role that would break our own sessions.
pub(crate) const OWN_SETTINGS: &str = "-c lock_timeout=5s -c statement_timeout=0 -c idle_session_timeout=0 \
    -c idle_in_transaction_session_timeout=0 -c default_transaction_read_only=off -c role=none \
    -c standard_conforming_strings=on -c quote_all_identifiers=off -c array_nulls=on \
    -c synchronous_commit=on";
/// A connection is closed once it has received this much.
const MAX_RECEIVED_BYTES: u64 = 256 << 20;

/// Starts the server unless it is up, and connects to the database that is always there.
pub(crate) async fn start(guest: &Guest) -> Result<Client> {
    if *guest.watch_service(SERVICE).borrow() != ServiceState::Stopped
        && let Ok(client) = connect_when_up(guest).await
    {
        return Ok(client);
    }
    let command = Command::shell(include_str!("start.sh")).cwd(HOME);
    guest
        .start_service(Service {
            name: SERVICE.into(),
            command,
            port: DATABASE_PORT,
            may_use_another_port: false,
        })
        .await?;
    connect_when_up(guest).await
}

pub(crate) async fn stop(guest: &Guest) -> Result<()> {
    Ok(guest.stop_service(SERVICE).await?)
}

/// Whether PostgreSQL has failed to start, and neither the machine's programs nor its disk are to blame.
pub(crate) fn is_damaged(guest: &Guest) -> bool {
    let blames_the_machine = |log: &str| {
        [NOT_INSTALLED, "No space left", "quota exceeded"].iter().any(|cause| log.contains(cause))
    };
    matches!(&*guest.watch_service(SERVICE).borrow(), ServiceState::Failed { log, .. } if !blames_the_machine(log))
}

/// Makes the next start begin with a new cluster. The old one is kept beside it until the next time.
pub(crate) async fn discard_cluster(guest: &Guest) -> Result<()> {
    guest.stop_service(SERVICE).await?;
    guest.exec(Command::shell("rm -f ~/.takeback/postgres/PG_VERSION").cwd(HOME), TIMEOUT, 0).await?;
    Ok(())
}

async fn connect_when_up(guest: &Guest) -> Result<Client> {
    let mut state = guest.watch_service(SERVICE);
    let answered = async {
        loop {
            let settled =
                state.wait_for(|state| *state != ServiceState::Starting).await.map(|state| state.clone());
            match settled {
                Ok(ServiceState::Failed { log, .. }) if log.contains(NOT_INSTALLED) => {
                    return Err(DatabaseError::NotInstalled.into());
                }
                Ok(ServiceState::Failed { log, .. }) => {
                    let last_log_line = log.lines().last().unwrap_or_default().into();
                    return Err(DatabaseError::DoesNotStart { last_log_line }.into());
                }
                _ => {}
            }
            // Its port is open while it still replays its log, and it may have died this instant.
            match try_connect(guest, "postgres", OWN_SETTINGS).await {
                Ok(Ok(client)) => return Ok(client),
                Ok(Err(error)) if error.code().is_some_and(|code| *code != SqlState::CANNOT_CONNECT_NOW) => {
                    return Err(postgres(error));
                }
                Err(error) if guest.is_closed() => return Err(error.into()),
                _ => sleep(Duration::from_millis(5)).await,
            }
        }
    };
    with_timeout(answered).await
}

pub async fn connect(guest: &Guest, database: &str) -> Result<Client> {
    connect_with(guest, database, OWN_SETTINGS).await
}

pub async fn connect_with(guest: &Guest, database: &str, settings: &str) -> Result<Client> {
    with_timeout(async {
        match try_connect(guest, database, settings).await {
            Err(error) if !guest.is_closed() => Err(DatabaseError::Unreachable(error).into()),
            connected => connected?.map_err(postgres),
        }
    })
    .await
}

async fn try_connect(
    guest: &Guest,
    database: &str,
    settings: &str,
) -> takeback_sandbox::Result<Result<Client, tokio_postgres::Error>> {
    let (from, to) = split(guest.connect_port(DATABASE_PORT).await?);
    let mut config = Config::new();
    config.user(USER).dbname(database).application_name("takeback").options(settings);
    Ok(config.connect_raw(join(from.take(MAX_RECEIVED_BYTES), to), NoTls).await.map(
        |(client, connection)| {
            tokio::spawn(connection);
            client
        },
    ))
}

pub async fn with_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| DatabaseError::TimedOut { after: TIMEOUT };
    timeout(TIMEOUT, work).await.map_err(late)?
}

/// Waits for PostgreSQL's reply, for at most [`TIMEOUT`].
pub(crate) async fn await_reply<T>(
    request: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    with_timeout(async { request.await.map_err(postgres) }).await
}
