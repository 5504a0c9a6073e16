//! Parked copies: databases beside the live one that hold a snapshot, so that a move to it need not load a dump.
//!
//! A copy need not hold the very snapshot that a move wants. One with the same definitions is brought there row by row.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::Sha;
use takeback_rows::{Changes, Dump, Edit, diff};
use takeback_sandbox::wait;

use super::{
    apply::{apply_unchecked, try_each},
    cluster::{Cluster, Parked, Place, STAGED, Staged},
    load::{Loaded, load},
    probe::Probe,
};
use crate::{error::cannot_be_saved, owner::Owner};

/// One for an undo, and one for a redo.
pub(crate) const MAX_PARKED: usize = 2;
/// A smaller database loads about as quickly as a copy is brought up to date.
const MIN_BYTES: usize = 256 << 10;
/// Past this many changed rows, loading the dump is quicker.
const MAX_ROWS_BEHIND: usize = 50_000;

/// A database with roles is never parked, since the copy would keep the app from dropping them.
pub(crate) fn is_wanted(owner: &dyn Owner, cluster: &Cluster, dump: &Dump) -> bool {
    let is_large = dump.bytes_of_rows() >= MIN_BYTES;
    owner.role().parks_copies() && cluster.place == Place::Sandbox && is_large && !dump.has_roles
}

/// Begins to fill a copy with `dump` in the background, unless one can be brought there.
pub(crate) fn prepare(owner: Arc<dyn Owner>, cluster: &mut Cluster, dump: Arc<Dump>) -> Result<()> {
    let has_copy = cluster.parked.iter().any(|parked| parked.dump.definitions == dump.definitions);
    let Some(snapshot) = dump.snapshot.filter(|_| !has_copy && is_wanted(&*owner, cluster, &dump)) else {
        return Ok(());
    };
    wait(cluster.keep_parked(MAX_PARKED - 1))?;
    let parked = Parked::new(dump);
    wait(cluster.create(&parked.name))?;
    let (guest, name) = (cluster.guest.clone(), parked.name.clone());
    let loading = tokio::task::spawn_blocking(move || load(owner.snapshots(), &guest, &name, snapshot));
    cluster.parked.push_back(Parked { loading: Some(loading), ..parked });
    Ok(())
}

/// Makes a parked copy the staged database, holding `snapshot`. Returns false if none is of use.
pub(crate) fn stage(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<bool> {
    if cluster.parked.is_empty() || snapshot.is_none() {
        return Ok(false);
    }
    match try_to_stage(owner, cluster, snapshot) {
        Err(error) if cannot_be_saved(&error) => {
            tracing::debug!("a parked copy was of no use: {error}");
            wait(cluster.keep_parked(MAX_PARKED)).map(|()| false)
        }
        staged => staged,
    }
}

fn try_to_stage(owner: &dyn Owner, cluster: &mut Cluster, snapshot: Option<Sha>) -> Result<bool> {
    let wanted = cluster.dump(owner.snapshots(), snapshot)?;
    let alike = cluster.parked.iter().enumerate().filter(|(_, it)| it.dump.definitions == wanted.definitions);
    let Some((position, nearest)) = alike.min_by_key(|(_, parked)| wanted.bytes_not_in(&parked.dump)) else {
        return Ok(false);
    };
    let changes = diff(owner.snapshots(), &nearest.dump, &wanted)?;
    if changes.0.iter().map(|table| table.rows.len()).sum::<usize>() > MAX_ROWS_BEHIND {
        return Ok(false);
    }

    let mut parked = cluster.parked.remove(position).expect("it was just found");
    let loaded =
        parked.loading.take().map(|loading| wait(loading)?).transpose()?.unwrap_or_else(Loaded::nothing);
    wait(cluster.stage_parked(&parked))?;
    let sequences = wanted.sequences().filter(|&wanted| parked.dump.sequences().all(|it| it != wanted));
    let sequences: Vec<_> = sequences.map(|sequence| sequence.statement()).collect();
    if !changes.is_empty() || !sequences.is_empty() {
        let client = wait(Probe::connect(&cluster.guest, STAGED))?.client;
        wait(apply_unchecked(&client, &edits(&wanted, changes)))?;
        wait(try_each(&client, &sequences))?;
    }
    cluster.return_staged(Staged { snapshot, loaded, log: None });
    Ok(true)
}

/// Deletes the old form of each row and then inserts the new, so that no two ever clash.
fn edits(dump: &Dump, changes: Changes) -> Vec<Edit<'_>> {
    let (mut deletes, mut inserts) = (Vec::new(), Vec::new());
    for changes in changes.0 {
        let table = dump.table(&changes.table).expect("the changes lead to this dump");
        for change in changes.rows {
            deletes.extend(change.old.map(|row| Edit::delete(table, row)));
            inserts.extend(change.new.map(|row| Edit::insert(table, row)));
        }
    }
    deletes.into_iter().chain(inserts).collect()
}
