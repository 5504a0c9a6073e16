//! The host's connection to a sandbox's PostgreSQL, and the lock on it.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use takeback_error::Result;
use takeback_proto::{
    Sha,
    guest::layout::{DATABASE_PORT, HOME, SHELL_VARIABLES},
};
use takeback_sandbox::{Command, Sandbox, wait};
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard};
use tokio_postgres::Client;
use tokio_util::task::AbortOnDropHandle;

use super::{
    cluster::{Cluster, LIVE, Mark},
    neon_driver, server,
};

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

    /// Returns a guard that prevents new dumps, and the last dump. `None` if a dump may be in progress.
    pub fn hold_last_snapshot(&self) -> Option<(impl Sized + use<>, Option<Sha>)> {
        let slot = self.cluster.clone().try_lock_owned().ok()?;
        let snapshot = slot.as_ref().and_then(|cluster| cluster.stored.as_ref()?.snapshot);
        Some((slot, snapshot))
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
            *slot = Some(Cluster::new(&sandbox.guest, start()?));
            let exports: String =
                database_variables().iter().map(|(name, value)| format!("export {name}={value}\n")).collect();
            let write =
                Command::shell(format!("printf %s \"$EXPORTS\" >{SHELL_VARIABLES}")).env("EXPORTS", exports);
            wait(sandbox.guest.exec(write.cwd(HOME), server::TIMEOUT, 0))?;
        }
        Ok(OwnedMutexGuard::map(slot, |slot| slot.as_mut().expect("it was just opened")))
    }
}

/// The environment variables with which programs in the sandbox find the database.
pub fn database_variables() -> Vec<(String, String)> {
    let url = format!("postgres://{}@127.0.0.1:{DATABASE_PORT}/{LIVE}", server::USER);
    [("DATABASE_URL", url.as_str()), ("PGHOST", "127.0.0.1"), ("PGUSER", server::USER), ("PGDATABASE", LIVE)]
        .map(|(name, value)| (name.into(), value.into()))
        .into_iter()
        .chain([neon_driver::variable()])
        .collect()
}
