//! Starting an app's database, and keeping it at the working snapshot.

use takeback_error::Result;
use takeback_proto::{Sha, guest::layout::HOME};
use takeback_sandbox::{Command, wait};
use tokio_postgres::Client;

use super::{
    cluster::{Cluster, LEAVING, LIVE, Place},
    connection::{AppSandbox, LockedCluster, write_shell_variables},
    dump::{self, DumpOptions},
    hosted::connect_hosted,
    server, snapshot,
};
use crate::{
    data::stores::SandboxStore,
    error::{DatabaseError, is_database_failure},
    owner::{Owner, Relay},
};

fn start_local(sandbox: &AppSandbox) -> impl FnOnce() -> Result<Client> {
    || wait(server::start(&sandbox.guest))
}

/// Starts the app's PostgreSQL. A preview's cluster that is damaged is put aside for a new one.
pub fn open_database(owner: &dyn Owner, sandbox: &AppSandbox) -> Result<LockedCluster> {
    if let Some(relay) = owner.hosted_database()? {
        return sandbox.database.lock(sandbox, || connect_hosted(sandbox, relay, owner.authors()));
    }
    sandbox.database.lock(sandbox, start_local(sandbox)).or_else(|error| {
        if owner.role().has_durable_data() || !server::is_damaged(&sandbox.guest) {
            return Err(error);
        }
        wait(server::discard_cluster(&sandbox.guest))?;
        let cluster = sandbox.database.lock(sandbox, start_local(sandbox))?;
        owner.notify(format!("{} The database is made anew from its last snapshot.", error.for_user()));
        Ok(cluster)
    })
}

/// Starts PostgreSQL, and fills the live database from the working snapshot if that is missing or behind.
pub fn ready_database(owner: &dyn Owner, sandbox: &AppSandbox) -> Result<LockedCluster> {
    let mut cluster = open_database(owner, sandbox)?;
    let data = owner.data();
    if data.database_is_behind || !wait(cluster.has_live())? {
        snapshot::replace(owner, &mut cluster, data.stored[SandboxStore::Database])?;
        owner.note_caught_up(SandboxStore::Database)?;
    }
    Ok(cluster)
}

pub fn capture_live_database(owner: &dyn Owner, sandbox: &AppSandbox) -> Result<Option<Sha>> {
    // A connection that has just been ended looks open until it is used, so the first failure is retried.
    let attempt = || snapshot::capture(owner, &mut *ready_database(owner, sandbox)?);
    let was_open = sandbox.database.cluster.blocking_lock().is_some();
    attempt().or_else(|error| if was_open && is_database_failure(&error) { attempt() } else { Err(error) })
}

pub(crate) fn fill_database(owner: &dyn Owner, sandbox: &AppSandbox, snapshot: Option<Sha>) -> Result<()> {
    snapshot::fill_scratch(owner, &mut *sandbox.database.lock(sandbox, start_local(sandbox))?, snapshot)
}

/// From its next start on, the cluster syncs each commit, and so survives a power cut.
pub fn make_durable(sandbox: &AppSandbox) -> Result<()> {
    let touch = Command::shell("mkdir -p ~/.takeback && touch ~/.takeback/durable").cwd(HOME);
    match wait(sandbox.guest.exec(touch, server::TIMEOUT, 500))? {
        output if output.exit_code == 0 => Ok(()),
        output => Err(DatabaseError::CannotSync { stderr: output.stderr }.into()),
    }
}

/// Discards the cluster of a disk that lost power, since nothing in it was synced.
pub fn distrust_database(sandbox: &AppSandbox) -> Result<()> {
    wait(server::discard_cluster(&sandbox.guest))
}

/// Moves the database from the sandbox to a hosting service.
///
/// `record_move` gets the last local snapshot, and must make the owner use the service from then on. `keep_found`
/// gets a snapshot of whatever the service already held, as it does after a data folder is restored from a backup.
pub fn move_to_host(
    owner: &dyn Owner,
    sandbox: &AppSandbox,
    record_move: impl FnOnce(Option<Sha>) -> Result<Relay>,
    keep_found: impl FnOnce(Sha) -> Result<()>,
) -> Result<()> {
    let (mut cluster, guest) = (ready_database(owner, sandbox)?, &sandbox.guest);
    wait(cluster.fence())?;
    let rows = dump::take(owner, guest, LEAVING, DumpOptions::default())?.dump.snapshot;
    wait(server::stop(guest))?;
    *cluster =
        Cluster::new(guest, connect_hosted(sandbox, record_move(rows)?, owner.authors())?, Place::Hosted);
    write_shell_variables(guest, Place::Hosted)?;
    if wait(cluster.has_live())?
        && let Some(found) = dump::take(owner, guest, LIVE, DumpOptions::default())?.dump.snapshot
    {
        keep_found(found)?;
    }
    snapshot::replace(owner, &mut cluster, rows)?;
    owner.note_caught_up(SandboxStore::Database)
}
