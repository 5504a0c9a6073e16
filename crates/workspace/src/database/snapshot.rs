//! Taking a snapshot of the live database, and replacing it with one.

use takeback_error::Result;
use takeback_proto::{Sha, text::shorten};
use takeback_sandbox::wait;

use super::{
    cluster::{Cluster, KnownSnapshot, LIVE, Mark, Promoted, STAGED, Transactions},
    dump,
    load::load,
};
use crate::{
    error::{DataError, is_too_large},
    owner::Owner,
};

/// Takes a dump only if something was written since the last.
pub fn capture(owner: &dyn Owner, cluster: &mut Cluster) -> Result<Option<Sha>> {
    let mark = wait(cluster.mark())?;
    known_at(owner, cluster, &mark).unwrap_or_else(|| take(owner, cluster, mark))
}

/// The result of an earlier dump at this mark, if there was one.
pub(crate) fn known_at(owner: &dyn Owner, cluster: &Cluster, mark: &Mark) -> Option<Result<Option<Sha>>> {
    if cluster.too_large_at.as_ref() == Some(mark) {
        return Some(Err(DataError::OverLimit { limit_bytes: owner.data_limit() }.into()));
    }
    cluster.stored.as_ref().filter(|known| known.mark == *mark).map(|known| Ok(known.snapshot))
}

/// `mark` is from before the dump, so a write during it counts as a change.
pub(crate) fn take(owner: &dyn Owner, cluster: &mut Cluster, mark: Mark) -> Result<Option<Sha>> {
    let taken = dump::take(owner, &cluster.guest, LIVE);
    match &taken {
        Ok(snapshot) => cluster.stored = Some(KnownSnapshot { mark, snapshot: *snapshot }),
        Err(error) if is_too_large(error) => cluster.too_large_at = Some(mark),
        Err(_) => {}
    }
    taken
}

/// Fills a database in a scratch sandbox, where there is nobody to warn.
pub(crate) fn fill_scratch(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    stage(owner, cluster, snapshot)?;
    wait(cluster.promote()).map(drop)
}

/// Overwrites the live database, if there is one.
pub(crate) fn replace(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    stage(owner, cluster, snapshot)?;
    let promoted = promote(owner, cluster)?;
    wait(cluster.note_promoted(promoted, snapshot))
}

pub(crate) fn promote(owner: &dyn Owner, cluster: &mut Cluster) -> Result<Transactions> {
    let Promoted { transactions, warnings } = wait(cluster.promote())?;
    if !warnings.is_empty() {
        let message =
            format!("The database's rows are back, but not all of its definitions. {}", warnings.join(" "));
        owner.notify(shorten(&message, 2_000));
    }
    Ok(transactions)
}

pub(crate) fn stage(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    wait(cluster.claim_staged())?;
    if let Some(snapshot) = snapshot {
        let loaded = load(owner.snapshots(), &cluster.guest, STAGED, snapshot)?;
        cluster.note_staged(loaded);
    }
    Ok(())
}
