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

use super::error::{failed, postgres};

pub const SERVICE: &str = "database";
const NOT_INSTALLED: &str = "command not found";
/// Owns the app's database, and may do anything in the cluster.
pub const USER: &str = "app";
pub const PATIENCE: Duration = Duration::from_secs(120);
/// Overrides the settings of a database or role that would break our own sessions.
pub const OWN_SETTINGS: &str = "-c lock_timeout=5s -c statement_timeout=0 -c idle_session_timeout=0 \
    -c idle_in_transaction_session_timeout=0 -c default_transaction_read_only=off -c role=none \
    -c standard_conforming_strings=on -c quote_all_identifiers=off -c array_nulls=on";
/// A connection ends once it has brought this much.
const MAX_RECEIVED_BYTES: u64 = 256 << 20;

/// Starts the server unless it is up, and connects to the database that is always there.
pub async fn start(guest: &Guest) -> Result<Client> {
    if *guest.watch_service(SERVICE).borrow() != ServiceState::Stopped
        && let Ok(client) = when_up(guest).await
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
    when_up(guest).await
}

pub async fn stop(guest: &Guest) -> Result<()> {
    Ok(guest.stop_service(SERVICE).await?)
}

/// Whether it has failed to start, and neither the machine's programs nor its disk are to blame.
pub fn is_damaged(guest: &Guest) -> bool {
    let is_the_machines = |log: &str| {
        [NOT_INSTALLED, "No space left", "quota exceeded"].iter().any(|cause| log.contains(cause))
    };
    matches!(&*guest.watch_service(SERVICE).borrow(), ServiceState::Failed { log, .. } if !is_the_machines(log))
}

/// Makes the next start begin with a new cluster. The old one stays beside it until that happens again.
pub async fn distrust(guest: &Guest) -> Result<()> {
    guest.stop_service(SERVICE).await?;
    guest.exec(Command::shell("rm -f ~/.takeback/postgres/PG_VERSION").cwd(HOME), PATIENCE, 0).await?;
    Ok(())
}

async fn when_up(guest: &Guest) -> Result<Client> {
    let mut state = guest.watch_service(SERVICE);
    let answered = async {
        loop {
            let settled =
                state.wait_for(|state| *state != ServiceState::Starting).await.map(|state| state.clone());
            match settled {
                Ok(ServiceState::Failed { log, .. }) if log.contains(NOT_INSTALLED) => {
                    return Err(failed("PostgreSQL is not installed on the server. `./run` installs it."));
                }
                Ok(ServiceState::Failed { log, .. }) => {
                    return Err(failed(format!(
                        "PostgreSQL does not start: {}",
                        log.lines().last().unwrap_or_default()
                    )));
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
    patiently(answered).await
}

pub async fn connect(guest: &Guest, database: &str) -> Result<Client> {
    connect_with(guest, database, OWN_SETTINGS).await
}

pub async fn connect_with(guest: &Guest, database: &str, settings: &str) -> Result<Client> {
    patiently(async {
        match try_connect(guest, database, settings).await {
            Err(error) if !guest.is_closed() => Err(failed(format!("PostgreSQL does not answer: {error}"))),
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

pub async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| failed(format!("PostgreSQL did not answer within {} seconds.", PATIENCE.as_secs()));
    timeout(PATIENCE, work).await.map_err(late)?
}

pub const LONGEST: Duration = Duration::from_secs(900);

/// Waits for one of PostgreSQL's answers, but not for ever.
pub async fn ask<T>(question: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
    patiently(async { question.await.map_err(postgres) }).await
}
