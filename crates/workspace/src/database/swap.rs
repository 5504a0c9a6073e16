//! Replacing the live database: fill another, take the live one out of reach, then rename.

use std::{sync::Arc, thread};

use takeback_error::{Error, Result};
use takeback_proto::Sha;
use takeback_sandbox::wait;
use tokio::runtime::Handle;

use super::{
    cluster::{Cluster, LEAVING, STAGED},
    connection::{AppSandbox, Held},
    live::open_database,
    load::load,
};
use crate::{
    data::stores::SandboxStore,
    database::{dump, snapshot},
    owner::Owner,
};

/// Dropped before it is published, it leaves the live database as it was.
pub struct Swap {
    sandbox: Arc<AppSandbox>,
    cluster: Option<Held>,
    target: Option<Sha>,
    /// How filling the staged database went, once that was tried.
    staged: Option<Result<()>>,
    has_staged: bool,
    is_fenced: bool,
    pub is_published: bool,
}

impl Swap {
    pub fn new(sandbox: Arc<AppSandbox>, target: Option<Sha>) -> Self {
        Self {
            sandbox,
            cluster: None,
            target,
            staged: None,
            has_staged: false,
            is_fenced: false,
            is_published: false,
        }
    }

    /// Saves the live database. If that takes a dump and `also_stage` is set, the target is staged meanwhile.
    pub fn capture(&mut self, owner: &dyn Owner, also_stage: bool) -> Result<Option<Sha>> {
        let cluster = self.cluster.insert(open_database(owner, &self.sandbox)?);
        let data = owner.data();
        if data.database_is_behind || !wait(cluster.has_live())? {
            // What is there is of no account, and another snapshot may load where this one would not.
            cluster.stored = None;
            return Ok(data.stored[SandboxStore::Database]);
        }
        let mark = wait(cluster.mark())?;
        if let Some(known) = snapshot::known_at(owner, cluster, &mark) {
            return known;
        }
        let Some(target) = self.target.filter(|_| also_stage) else {
            return snapshot::take(owner, cluster, mark);
        };
        self.has_staged = true;
        wait(cluster.claim_staged())?;
        let (guest, runtime) = (&self.sandbox.guest, Handle::current());
        let (found, staged) = thread::scope(|scope| {
            let staging = scope.spawn(|| {
                let _in_runtime = runtime.enter();
                load(owner.snapshots(), guest, STAGED, target)
            });
            (snapshot::take(owner, cluster, mark), staging.join().expect("loading a dump does not panic"))
        });
        self.staged = Some(staged.map(|loaded| cluster.note_staged(loaded)));
        found
    }

    pub fn stage(&mut self, owner: &dyn Owner) -> Result<()> {
        takeback_fault::step("database staged").map_err(Error::files)?;
        self.has_staged = true;
        let (staged, target) = (self.staged.take(), self.target);
        staged.unwrap_or_else(|| snapshot::stage(owner, self.cluster(), target))
    }

    /// Gives the snapshot of all that was ever written to the live database, since nothing more can be.
    pub fn fence(&mut self, owner: &dyn Owner) -> Result<Option<Sha>> {
        let Some((mark, snapshot)) = self.cluster().stored.clone() else {
            return Ok(owner.data().stored[SandboxStore::Database]);
        };
        self.is_fenced = true;
        let cluster = self.cluster();
        wait(cluster.fence())?;
        if wait(cluster.is_still_at(&mark))? {
            Ok(snapshot)
        } else {
            dump::take(owner, &cluster.guest, LEAVING)
        }
    }

    pub fn finish(mut self, owner: &dyn Owner) -> Result<()> {
        takeback_fault::step("database fenced").map_err(Error::files)?;
        let mut cluster = self.cluster.take().expect("it was staged");
        let promoted = snapshot::promote(owner, &mut cluster)?;
        owner.note_caught_up(SandboxStore::Database)?;
        let target = self.target;
        // If this fails, the next capture takes a dump and the next swap clears up.
        tokio::spawn(
            async move { cluster.note_promoted(promoted, target).await.and(cluster.tidy().await).ok() },
        );
        Ok(())
    }

    fn cluster(&mut self) -> &mut Cluster {
        self.cluster.as_mut().expect("it was captured first")
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        let Some(cluster) = self.cluster.as_mut().filter(|_| !self.is_published) else { return };
        if self.is_fenced
            && let Err(error) = wait(cluster.has_live())
        {
            tracing::warn!("a database stays out of reach until it is next needed: {error}");
        }
        // The app would otherwise meet the roles that were added for the staged database.
        if self.has_staged
            && let Err(error) = wait(cluster.tidy())
        {
            tracing::warn!("a staged database stays until the next swap: {error}");
        }
    }
}
