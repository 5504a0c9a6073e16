//! A database at a hosting service. The sandbox's port 5432 leads there, so other code treats it as a local one.

use std::{sync::Arc, time::Duration};

use futures::{FutureExt, future::join_all};
use takeback_error::Result;
use takeback_proto::guest::layout::{DATABASE_PORT, HOME};
use takeback_sandbox::{Command, Guest, wait};
use tokio::task::JoinSet;
use tokio_postgres::Client;
use tokio_util::task::AbortOnDropHandle;

use super::{
    cluster::{LEAVING, LIVE, STAGED},
    connection::{AppSandbox, TURNS_HOSTED_PORT},
    server,
};
use crate::{
    data::authors::{Author, Authors},
    error::DatabaseError,
    owner::Relay,
};

/// What a project's role and database must be called.
pub const HOSTED_NAME: &str = LIVE;

/// The names that a project's databases can have. After a crash in mid-swap, the first is missing.
pub const HOSTED_DATABASES: [&str; 3] = [LIVE, LEAVING, STAGED];

/// The limit for one port. Further connections wait.
const MAX_CONNECTIONS: usize = 64;

pub async fn pg_dump_major(guest: &Guest) -> Result<u32> {
    let output =
        guest.exec(Command::new(["pg_dump", "--version"]).cwd(HOME), server::TIMEOUT, 200).await?.stdout;
    let major = output.split(|letter: char| !letter.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    major.ok_or_else(|| DatabaseError::NotInstalled.into())
}

/// Starts the relay unless it runs, and connects to the database that is always there.
pub(crate) fn connect_hosted(sandbox: &AppSandbox, relay: Relay, authors: &Arc<Authors>) -> Result<Client> {
    if sandbox.database.relay.get().is_none() {
        let ports = [(DATABASE_PORT, relay.clone()), (TURNS_HOSTED_PORT, as_turn(relay, authors.clone()))];
        ports.iter().try_for_each(|(port, _)| wait(sandbox.guest.listen(*port)))?;
        let accepting = ports.map(|(port, relay)| accept_clients(sandbox.guest.clone(), port, relay));
        sandbox
            .database
            .relay
            .get_or_init(|| AbortOnDropHandle::new(tokio::spawn(join_all(accepting).map(drop))));
    }
    wait(server::connect(&sandbox.guest, "postgres"))
}

/// What changes while such a connection is open is the turn's doing.
fn as_turn(relay: Relay, authors: Arc<Authors>) -> Relay {
    Arc::new(move |client| {
        let (relay, authors) = (relay.clone(), authors.clone());
        Box::pin(async move {
            let _at_work = authors.at_work(Author::Turn).await;
            relay(client).await
        })
    })
}

async fn accept_clients(guest: Guest, port: u16, relay: Relay) {
    let mut connections = JoinSet::new();
    while !guest.is_closed() {
        if connections.len() == MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let Ok(client) = guest.accept(port).await else {
            // The sandbox is out of descriptors for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        connections.spawn(relay(client));
    }
}
