//! Replacing the live database: fill another, take the live one out of reach, then rename.

use std::{mem, thread};

use takeback_error::{Error, Result};
use takeback_proto::Sha;
use takeback_sandbox::wait;
use tokio::runtime::Handle;

use super::{
    cluster::{Cluster, KnownSnapshot, STAGED},
    connection::{AppSandbox, LockedCluster},
    live::open_database,
    load::load,
    merge::merge,
    parking::{self, MAX_PARKED},
    snapshot,
};
use crate::{
    data::{
        merge::{Crossing, Merged},
        stores::SandboxStore,
    },
    owner::Owner,
};

/// If it is dropped before [`commit`](Self::commit), it leaves the live database as it was.
pub struct Swap {
    /// `None` once [`finish`](Self::finish) has passed the lock on.
    cluster: Option<LockedCluster>,
    /// What the live database held when it was fenced, if that is known.
    leaving: Option<Sha>,
    progress: Progress,
}

/// How far a swap has come, which decides what dropping it must undo.
enum Progress {
    Opened,
    /// The target was loaded during the capture, with this result.
    StagedEarly(Result<()>),
    /// The staged database may hold some or all of the target.
    Staging,
    /// In addition, the live database may be out of the app's reach.
    Fenced,
    /// The move is recorded, so nothing may be undone.
    Committed,
}

impl Swap {
    /// Starts PostgreSQL if need be, and locks the cluster.
    pub fn open(owner: &dyn Owner, sandbox: &AppSandbox) -> Result<Self> {
        Ok(Self { cluster: Some(open_database(owner, sandbox)?), leaving: None, progress: Progress::Opened })
    }

    /// Saves the live database. If that takes a dump, `to_stage` is staged meanwhile.
    pub fn capture(&mut self, owner: &dyn Owner, to_stage: Option<Sha>) -> Result<Option<Sha>> {
        let (cluster, data) = (self.cluster.as_deref_mut().expect("the swap is not finished"), owner.data());
        if data.database_is_behind || !wait(cluster.has_live())? {
            // What is there need not be saved. Nor is the working snapshot loaded first: it may fail where the
            // target would load.
            (cluster.stored, cluster.log) = (None, None);
            return Ok(data.stored[SandboxStore::Database]);
        }
        let mark = wait(cluster.mark())?;
        if let Some(known) = snapshot::without_dump(owner, cluster, &mark) {
            return known;
        }
        let Some(target) = to_stage.filter(|_| cluster.parked.is_empty()) else {
            return snapshot::take(owner, cluster, mark);
        };
        self.progress = Progress::Staging;
        wait(cluster.claim_staged())?;
        let (guest, runtime) = (cluster.guest.clone(), Handle::current());
        let (found, staged) = thread::scope(|scope| {
            let staging = scope.spawn(|| {
                let _in_runtime = runtime.enter();
                load(owner.snapshots(), &guest, STAGED, target)
            });
            (snapshot::take(owner, cluster, mark), staging.join().expect("loading a dump does not panic"))
        });
        self.progress = Progress::StagedEarly(staged.map(|loaded| cluster.note_staged(Some(target), loaded)));
        found
    }

    pub fn stage(&mut self, owner: &dyn Owner, target: Option<Sha>) -> Result<()> {
        takeback_fault::step("database staged").map_err(Error::files)?;
        match mem::replace(&mut self.progress, Progress::Staging) {
            Progress::StagedEarly(result) => result,
            _ => snapshot::stage(owner, self.cluster(), target),
        }
    }

    /// Takes the live database out of the app's reach, and returns its final snapshot.
    pub fn fence(&mut self, owner: &dyn Owner) -> Result<Option<Sha>> {
        let Some(KnownSnapshot { mark, snapshot }) = self.cluster().stored.clone() else {
            return Ok(owner.data().stored[SandboxStore::Database]);
        };
        self.progress = Progress::Fenced;
        let cluster = self.cluster();
        wait(cluster.fence())?;
        let is_unchanged = wait(cluster.is_still_at(&mark))?;
        self.leaving = if is_unchanged { snapshot } else { snapshot::of_fenced(owner, cluster)? };
        Ok(self.leaving)
    }

    /// Leaves the staged database with the result of merging `found` across each of `crossings`.
    pub fn merge(&mut self, owner: &dyn Owner, found: Option<Sha>, crossings: &[Crossing]) -> Result<Merged> {
        if !matches!(self.progress, Progress::Fenced) {
            self.progress = Progress::Staging;
        }
        let merged = merge(owner, self.cluster(), found, crossings)?;
        takeback_fault::step("database merged").map_err(Error::files)?;
        Ok(merged)
    }

    /// Call it once the move is recorded.
    pub fn commit(&mut self) {
        self.progress = Progress::Committed;
    }

    /// Makes the staged database the live one.
    pub fn finish(mut self, owner: &dyn Owner) -> Result<()> {
        takeback_fault::step("database fenced").map_err(Error::files)?;
        let mut cluster = self.cluster.take().expect("the swap is not finished");
        let to_park =
            cluster.dump_at_hand(self.leaving).filter(|dump| parking::is_wanted(owner, &cluster, dump));
        let target = cluster.staged().and_then(|staged| staged.snapshot);
        let promoted = snapshot::promote(owner, &mut cluster)?;
        owner.note_caught_up(SandboxStore::Database)?;
        // If this fails, the next capture takes a dump and the next swap cleans up.
        tokio::spawn(async move {
            cluster.note_promoted(promoted, target).await?;
            if let Some(dump) = to_park {
                cluster.park_leaving(dump).await?;
                cluster.keep_parked(MAX_PARKED).await?;
            }
            cluster.tidy().await
        });
        Ok(())
    }

    fn cluster(&mut self) -> &mut Cluster {
        self.cluster.as_mut().expect("the swap is not finished")
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        let Some(cluster) = self.cluster.as_mut() else { return };
        match self.progress {
            Progress::Opened | Progress::Committed => return,
            Progress::StagedEarly(_) | Progress::Staging => {}
            Progress::Fenced => {
                if let Err(error) = wait(cluster.has_live()) {
                    tracing::warn!("a database stays out of reach until it is next needed: {error}");
                }
            }
        }
        // The app would otherwise see the roles that were added for the staged database.
        if let Err(error) = wait(cluster.tidy()) {
            tracing::warn!("a staged database stays until the next swap: {error}");
        }
    }
}
