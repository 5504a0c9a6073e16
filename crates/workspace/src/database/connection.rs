//! The host's connection to a sandbox's PostgreSQL, and the lock on it.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use takeback_error::Result;
use takeback_proto::{
    Sha,
    guest::layout::{DATABASE_PORT, HOME, SHELL_VARIABLES},
    scratch::TURN_VARIABLE,
};
use takeback_sandbox::{Command, Guest, Sandbox, wait};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};
use tokio_postgres::Client;
use tokio_util::task::AbortOnDropHandle;

use super::{
    cluster::{Cluster, LIVE, Mark, Place},
    neon_driver, server, turn_log,
};

/// The turn's commands reach a hosted database through a port of their own, which tells their writes from people's.
pub(super) const TURNS_HOSTED_PORT: u16 = 3132;

/// A sandbox that holds an app, with the connection to its database.
pub struct AppSandbox {
    sandbox: Sandbox,
    pub database: Database,
}

impl AppSandbox {
    pub fn new(sandbox: Sandbox) -> Arc<Self> {
        Arc::new(Self { sandbox, database: Database::default() })
    }
}

impl Deref for AppSandbox {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// The connection to a sandbox's PostgreSQL. Its lock is held for each capture and swap, and never across a turn.
#[derive(Default)]
pub struct Database {
    pub(crate) cluster: Arc<Mutex<Option<Cluster>>>,
    pub(crate) relay: OnceLock<AbortOnDropHandle<()>>,
}

pub type LockedCluster = OwnedMappedMutexGuard<Option<Cluster>, Cluster>;

impl Database {
    /// `None` if PostgreSQL is not running.
    pub async fn mark(&self) -> Option<Mark> {
        self.cluster.lock().await.as_mut()?.mark().await.ok()
    }

    /// Returns a guard that prevents new snapshots, and those that the cluster builds on. `None` if one may be in
    /// progress.
    pub fn hold_snapshots(&self) -> Option<(impl Sized + use<>, Vec<Sha>)> {
        let slot = self.cluster.clone().try_lock_owned().ok()?;
        let snapshots = slot.as_ref().map(Cluster::snapshots_in_use).unwrap_or_default();
        Some((slot, snapshots))
    }

    /// Lets PostgreSQL forget the log of the turn that has ended.
    pub async fn end_turn(&self) {
        if let Some(cluster) = self.cluster.lock().await.as_mut()
            && let Err(error) = turn_log::end(cluster).await
        {
            tracing::debug!("a turn's log stays until the next turn: {error}");
        }
    }

    pub fn has_parked_copies(&self) -> bool {
        self.cluster.blocking_lock().as_ref().is_some_and(|cluster| !cluster.parked.is_empty())
    }

    /// Frees the disk that they take. Moves are slower until there are new ones.
    pub async fn drop_parked_copies(&self) -> Result<()> {
        match self.cluster.lock().await.as_mut() {
            Some(cluster) => cluster.keep_parked(0).await,
            None => Ok(()),
        }
    }

    /// Locks the cluster. If there is no open connection to it, `start` makes one.
    pub(crate) fn lock(
        &self,
        sandbox: &Sandbox,
        start: impl FnOnce() -> Result<Client>,
    ) -> Result<LockedCluster> {
        let mut slot = self.cluster.clone().blocking_lock_owned();
        if slot.as_ref().is_none_or(Cluster::is_closed) {
            neon_driver::install(&sandbox.guest)?;
            let admin = start()?;
            let place = if self.relay.get().is_some() { Place::Hosted } else { Place::Sandbox };
            *slot = Some(Cluster::new(&sandbox.guest, admin, place));
            write_shell_variables(&sandbox.guest, place)?;
        }
        Ok(OwnedMutexGuard::map(slot, |slot| slot.as_mut().expect("it was just opened")))
    }
}

/// Gives the database's variables to every command from now on, also to those of an agent that already runs.
pub(crate) fn write_shell_variables(guest: &Guest, place: Place) -> Result<()> {
    let mut exports: String =
        database_variables().iter().map(|(name, value)| format!("export {name}={value}\n")).collect();
    let marks_sessions = match place {
        Place::Sandbox => turn_log::MARK_SESSIONS.into(),
        Place::Hosted => format!("export PGPORT={TURNS_HOSTED_PORT} DATABASE_URL={}", url(TURNS_HOSTED_PORT)),
    };
    exports += &format!("if [[ ${{{}-}} ]]; then\n{marks_sessions}\nfi\n", TURN_VARIABLE.0);
    let write = Command::shell(format!("printf %s \"$EXPORTS\" >{SHELL_VARIABLES}")).env("EXPORTS", exports);
    Ok(wait(guest.exec(write.cwd(HOME), server::TIMEOUT, 0)).map(drop)?)
}

/// The environment variables with which programs in the sandbox find the database.
pub fn database_variables() -> Vec<(String, String)> {
    let url = url(DATABASE_PORT);
    [("DATABASE_URL", url.as_str()), ("PGHOST", "127.0.0.1"), ("PGUSER", server::USER), ("PGDATABASE", LIVE)]
        .map(|(name, value)| (name.into(), value.into()))
        .into_iter()
        .chain([neon_driver::variable()])
        .collect()
}

fn url(port: u16) -> String {
    format!("postgres://{}@127.0.0.1:{port}/{LIVE}", server::USER)
}
