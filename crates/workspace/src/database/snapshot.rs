//! Going between the live database and its snapshots.

use takeback_error::Result;
use takeback_proto::{ErrorCode, Sha, text::shorten};
use takeback_sandbox::wait;

use super::{
    cluster::{Cluster, LIVE, Mark, Promoted, STAGED, Transactions},
    load::load,
};
use crate::{data::limits::past_the_limit, database::dump, owner::Owner};

/// Takes a dump only if something was written since the last.
pub fn capture(owner: &dyn Owner, cluster: &mut Cluster) -> Result<Option<Sha>> {
    let mark = wait(cluster.mark())?;
    known_at(owner, cluster, &mark).unwrap_or_else(|| take(owner, cluster, mark))
}

pub(crate) fn known_at(owner: &dyn Owner, cluster: &Cluster, mark: &Mark) -> Option<Result<Option<Sha>>> {
    if cluster.too_large_at.as_ref() == Some(mark) {
        return Some(Err(past_the_limit(owner)));
    }
    cluster.stored.as_ref().filter(|(stored_at, _)| stored_at == mark).map(|&(_, snapshot)| Ok(snapshot))
}

/// `mark` is from before the dump, so a write during it counts as a change.
pub fn take(owner: &dyn Owner, cluster: &mut Cluster, mark: Mark) -> Result<Option<Sha>> {
    let taken = dump::take(owner, &cluster.guest, LIVE);
    match &taken {
        Ok(snapshot) => cluster.stored = Some((mark, *snapshot)),
        Err(error) if error.code() == ErrorCode::TooLarge => cluster.too_large_at = Some(mark),
        Err(_) => {}
    }
    taken
}

/// Fills a database in a sandbox that no app owns, where there is nobody to warn.
pub fn lay_down(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    stage(owner, cluster, snapshot)?;
    wait(cluster.promote()).map(drop)
}

/// Overwrites the live database, if there is one.
pub fn replace(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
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

pub fn stage(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    wait(cluster.claim_staged())?;
    if let Some(snapshot) = snapshot {
        let loaded = load(owner.snapshots(), &cluster.guest, STAGED, snapshot)?;
        cluster.note_staged(loaded);
    }
    Ok(())
}
