//! Deleting the objects that nothing names: those of a server that died between an upload and its transaction.

use std::collections::HashSet;

use futures::TryStreamExt;
use takeback_error::Result;
use takeback_record::{Json, Survives, Tables, block_on};

use crate::{
    objects::{ObjectRows, epoch_of},
    shared::SharedStore,
};

/// As many as S3 lists, and deletes, in one request.
const BATCH: usize = 1_000;

/// Gives the number of objects that it deleted. It is safe at any time, and beside any other server, since only the
/// lease that uploaded an object can name it.
pub fn collect_garbage(store: &SharedStore) -> Result<usize> {
    let (mut batches, mut deleted) = (store.bucket.keys().try_chunks(BATCH), 0);
    while let Some(keys) = block_on(batches.try_next()).map_err(|error| error.1)? {
        let garbage = store.record.read(|tables| garbage_among(tables, keys))?;
        // These rows are of an app whose making was cut short.
        let forget = |tables: Tables| garbage.iter().try_for_each(|key| tables.forget_object(key));
        store.record.write_concurrently(Survives::PowerCut, forget)?;
        deleted += garbage.len();
        store.bucket.delete(garbage)?;
    }
    let sql = "DELETE FROM leases WHERE server IS NULL AND NOT EXISTS (SELECT FROM apps WHERE id = app)";
    store.record.write_concurrently(Survives::Crash, |tables| tables.run(sql, ()))?;
    Ok(deleted)
}

fn garbage_among(tables: Tables, mut keys: Vec<String>) -> Result<Vec<String>> {
    let held = tables.all("SELECT epoch FROM leases WHERE server IS NOT NULL", (), |row| row.get(0))?;
    let sql = "SELECT key FROM objects JOIN apps ON id = app WHERE key IN (SELECT value FROM json_each(?))";
    let named = tables.all(sql, [Json(&keys)], |row| row.get(0))?;
    let (held, named) = (HashSet::<i64>::from_iter(held), HashSet::<String>::from_iter(named));
    keys.retain(|key| !named.contains(key) && epoch_of(key).is_some_and(|epoch| !held.contains(&epoch)));
    Ok(keys)
}
