//! The data rule: whether a move restores a data store to what the target version last saw.

use takeback_error::Result;
use takeback_history::Objects;
use takeback_proto::{Sha, api::DataStore};

use super::{
    plan::Ruling,
    shape::{Contents, Shape},
};

/// Restores a store only if `current` has lost something that the code that saw `target` may rely on.
pub fn rule_by_shape(
    objects: &Objects,
    store: DataStore,
    target: Option<Sha>,
    current: Option<Sha>,
) -> Result<Ruling> {
    const UNCHANGED: &str = "No turn had changed it.";
    if target.is_none() || target == current {
        return Ok(Ruling::keep(UNCHANGED));
    }
    let (seen, now) = (shape(objects, store, target)?, shape(objects, store, current)?);
    Ok(match (what_breaks(store, &seen, &now), seen.added_in(&now)) {
        (Some(loss), _) => Ruling::restore(format!("This version might have failed on it: {loss}.")),
        (None, Some(new)) => {
            Ruling::keep(format!("{UNCHANGED} It has `{new}`, which this version has not seen."))
        }
        (None, None) => Ruling::keep(UNCHANGED),
    })
}

/// Whether code that read `seen` can still read `data`.
pub fn is_readable(
    objects: &Objects,
    store: DataStore,
    seen: Option<Sha>,
    data: Option<Sha>,
) -> Result<bool> {
    let is_same = seen.is_none() || seen == data;
    Ok(is_same || what_breaks(store, &shape(objects, store, seen)?, &shape(objects, store, data)?).is_none())
}

fn what_breaks(store: DataStore, seen: &Shape, now: &Shape) -> Option<String> {
    match store {
        // People empty tables and delete files in the ordinary use of an app.
        DataStore::Database => seen.misfit_in(now),
        DataStore::Files => None,
        DataStore::Env | DataStore::Browser => seen.lost_in(now),
    }
}

/// What `later` lacks that code may have relied on in `earlier`.
pub fn data_loss(
    objects: &Objects,
    store: DataStore,
    earlier: Option<Sha>,
    later: Option<Sha>,
) -> Result<Option<String>> {
    if earlier.is_none() || earlier == later {
        return Ok(None);
    }
    Ok(shape(objects, store, earlier)?.lost_in(&shape(objects, store, later)?))
}

/// Warns the maker if the version that last saw `seen` may fail on `data`. A damaged snapshot gives no
/// warning, since the move has been made by now.
pub fn misfit_warning(
    objects: &Objects,
    store: DataStore,
    seen: Option<Sha>,
    data: Option<Sha>,
) -> Option<String> {
    if seen.is_none() || seen == data {
        return None;
    }
    let misfit = shape(objects, store, seen).ok()?.misfit_in(&shape(objects, store, data).ok()?)?;
    Some(format!("This version may not be able to read that data: {misfit}."))
}

fn shape(objects: &Objects, store: DataStore, snapshot: Option<Sha>) -> Result<Shape> {
    Ok(Contents::of(objects, store, snapshot)?.shape)
}
