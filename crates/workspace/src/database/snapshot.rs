//! Taking a snapshot of a database, and replacing the live one with a snapshot.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{Sha, text::shorten};
use takeback_sandbox::wait;

use super::{
    admin::Transactions,
    cluster::{Cluster, KnownSnapshot, LEAVING, LIVE, Mark, Place, Promoted, STAGED},
    dump::{self, DumpOptions},
    load::{Loaded, load},
    log::{self, Log},
    parking,
    probe::Probe,
};
use crate::{
    error::{DataError, is_too_large},
    owner::Owner,
};

/// Costs nothing if nothing was written since the last snapshot, and takes a dump only if the log is not enough.
pub fn capture(owner: &dyn Owner, cluster: &mut Cluster) -> Result<Option<Sha>> {
    let mark = wait(cluster.mark())?;
    without_dump(owner, cluster, &mark).unwrap_or_else(|| take(owner, cluster, mark))
}

/// The snapshot at this mark, if it is known or the log leads to it.
pub(crate) fn without_dump(
    owner: &dyn Owner,
    cluster: &mut Cluster,
    mark: &Mark,
) -> Option<Result<Option<Sha>>> {
    if cluster.too_large_at.as_ref() == Some(mark) {
        return Some(Err(DataError::OverLimit { limit_bytes: owner.data_limit() }.into()));
    }
    if let Some(known) = cluster.stored.as_ref().filter(|known| known.mark == *mark) {
        return Some(Ok(known.snapshot));
    }
    let log = cluster.log.take()?;
    let followed = wait(cluster.flush_log()).and_then(|()| log.follow(owner, wait(cluster.probe())?));
    let snapshot = keep_log(cluster, followed)?;
    cluster.stored = Some(KnownSnapshot { mark: mark.clone(), snapshot });
    Some(Ok(snapshot))
}

/// Whatever kept the log from being followed, a dump can still be tried.
fn keep_log(cluster: &mut Cluster, followed: Result<Option<Log>>) -> Option<Option<Sha>> {
    cluster.log = followed.inspect_err(|error| tracing::debug!("a database's log failed: {error}")).ok()?;
    cluster.log.as_ref().map(|log| log.snapshot)
}

/// `mark` is from before the dump, so a write during it counts as a change.
pub(crate) fn take(owner: &dyn Owner, cluster: &mut Cluster, mark: Mark) -> Result<Option<Sha>> {
    cluster.close_probe();
    let slot = match cluster.place {
        Place::Sandbox => wait(async { log::renew_slot(cluster.probe().await?).await })?,
        Place::Hosted => None,
    };
    let options = DumpOptions { starts_log: slot.is_some(), ..DumpOptions::default() };
    let dumped = dump::take(owner, &cluster.guest, LIVE, options).inspect_err(|error| {
        cluster.too_large_at = is_too_large(error).then(|| mark.clone());
    })?;
    let (snapshot, dump) = (dumped.dump.snapshot, Arc::new(dumped.dump));
    cluster.known.note_identities(&dump, dumped.identities);
    cluster.known.add(snapshot, dump.clone());
    cluster.log = slot.zip(dumped.log_start).map(|(slot, start)| Log::new(slot, start, snapshot, dump));
    cluster.stored = Some(KnownSnapshot { mark, snapshot });
    Ok(snapshot)
}

/// The last snapshot of a database that has been taken out of the app's reach.
pub(crate) fn of_fenced(owner: &dyn Owner, cluster: &mut Cluster) -> Result<Option<Sha>> {
    if let Some(log) = cluster.log.take() {
        let probe = wait(cluster.flush_log()).and_then(|()| wait(Probe::connect(&cluster.guest, LEAVING)));
        if let Some(snapshot) = keep_log(cluster, probe.and_then(|mut probe| log.follow(owner, &mut probe))) {
            return Ok(snapshot);
        }
    }
    let dump = dump::take(owner, &cluster.guest, LEAVING, DumpOptions::default())?.dump;
    let snapshot = dump.snapshot;
    cluster.known.add(snapshot, Arc::new(dump));
    Ok(snapshot)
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
    log_staged_if_large(owner, cluster)?;
    let Promoted { transactions, warnings } = wait(cluster.promote())?;
    if !warnings.is_empty() {
        let message =
            format!("The database's rows are back, but not all of its definitions. {}", warnings.join(" "));
        owner.notify(shorten(&message, 2_000));
    }
    Ok(transactions)
}

/// Spares a large database the dump that its next snapshot would take.
fn log_staged_if_large(owner: &dyn Owner, cluster: &mut Cluster) -> Result<()> {
    let snapshot = cluster.staged().filter(|staged| staged.log.is_none()).map(|staged| staged.snapshot);
    let dump = snapshot.and_then(|snapshot| cluster.dump_at_hand(snapshot));
    if let Some(dump) = dump.filter(|dump| parking::is_wanted(owner, cluster, dump)) {
        let mut staged = cluster.borrow_staged();
        staged.log =
            wait(Log::begin(&mut wait(Probe::connect(&cluster.guest, STAGED))?, staged.snapshot, dump))?;
        cluster.return_staged(staged);
    }
    Ok(())
}

/// Makes the staged database hold the snapshot.
pub(crate) fn stage(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<()> {
    if cluster.staged().is_some_and(|staged| staged.snapshot == snapshot)
        || parking::stage(owner, cluster, snapshot)?
    {
        return Ok(());
    }
    wait(cluster.claim_staged())?;
    let loaded =
        snapshot.map(|snapshot| load(owner.snapshots(), &cluster.guest, STAGED, snapshot)).transpose()?;
    cluster.note_staged(snapshot, loaded.unwrap_or_else(Loaded::nothing));
    Ok(())
}
