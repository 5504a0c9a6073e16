//! Comparing two dumps row by row. Chunks that both have are not read.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    ops::ControlFlow,
};

use bstr::ByteSlice;
use takeback_error::Result;
use takeback_history::Objects;
use takeback_proto::{
    Sha,
    limits::{MAX_MERGED_BYTES, MAX_MERGED_ROWS},
};

use crate::{
    changes::{Changes, Names, RowChange, TableChanges},
    dump::{Dump, Table},
    error::RowsError,
    text::{Row, decode, encode, project},
};

/// What happened to the rows between `old` and `new`, in the tables and columns of `new`. A table or a column that
/// only `old` has counts as unchanged.
pub fn diff(objects: &Objects, old: &Dump, new: &Dump) -> Result<Changes> {
    let (mut changes, mut size) = (Changes::default(), Size::default());
    for (table, earlier) in pairs(old, new) {
        let empty = Table { chunks: Vec::new(), ..table.clone() };
        let rows = diff_table(objects, earlier.unwrap_or(&empty), table, &mut size)?;
        if !rows.is_empty() {
            let (table, columns) = (table.name.clone(), table.columns.clone());
            changes.0.push(TableChanges { table, columns, names: Names::OfSource, rows });
        }
    }
    Ok(changes)
}

/// Whether both tables have the same columns and rows, in whatever order.
pub fn have_same_rows(objects: &Objects, old: &Table, new: &Table) -> Result<bool> {
    if old.columns.len() != new.columns.len() || old.rows() != new.rows() {
        return Ok(false);
    }
    let new = Table { columns: old.columns.clone(), ..new.clone() };
    Ok(each_difference(objects, old, &new, |_, _| Ok(ControlFlow::Break(())))?.is_continue())
}

/// Each table of `new`, with the one of the same name in `old`. A partitioned table's name may come several times.
fn pairs<'d>(old: &'d Dump, new: &'d Dump) -> impl Iterator<Item = (&'d Table, Option<&'d Table>)> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    old.tables().for_each(|table| by_name.entry(&table.name).or_default().insert(0, table));
    new.tables().map(move |table| (table, by_name.get_mut(&table.name).and_then(Vec::pop)))
}

#[derive(Default)]
struct Size {
    rows: usize,
    bytes: usize,
}

#[derive(Clone, Copy)]
enum Side {
    Old,
    New,
}

/// Deletes come first, so that a later row may take a deleted one's key.
fn diff_table(objects: &Objects, old: &Table, new: &Table, size: &mut Size) -> Result<Vec<RowChange>> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    let _all = each_difference(objects, old, new, |side, line| {
        match side {
            Side::Old => removed.push(decode(line, old.columns.len())?),
            Side::New => added.push(decode(line, new.columns.len())?),
        }
        size.bytes += line.len();
        if size.rows + added.len().max(removed.len()) > MAX_MERGED_ROWS || size.bytes > MAX_MERGED_BYTES {
            let (max_rows, max_bytes) = (MAX_MERGED_ROWS, MAX_MERGED_BYTES);
            return Err(RowsError::TooManyChanges { max_rows, max_bytes }.into());
        }
        Ok(ControlFlow::Continue(()))
    })?;
    size.rows += added.len().max(removed.len());

    let in_old: Vec<_> = new.columns.iter().map(|column| old.position(column)).collect();
    // An old row takes the value of a column that it lacks from its new self.
    let in_new_columns = |row: &Row, later: Option<&Row>| -> Row {
        let value = |(column, position): (usize, &Option<usize>)| match position {
            Some(position) => row[*position].clone(),
            None => later.and_then(|later| later[column].clone()),
        };
        in_old.iter().enumerate().map(value).collect()
    };
    let old_key: Option<Vec<_>> = new.key.iter().map(|&column| in_old[column]).collect();
    let mut by_key = HashMap::new();
    if let Some(old_key) = old_key.filter(|key| !key.is_empty()) {
        let key_of = |row: &Row| encode(old_key.iter().map(|&column| &row[column]));
        by_key.extend(removed.iter().enumerate().map(|(position, row)| (key_of(row), position)));
    }
    let mut removed: Vec<_> = removed.into_iter().map(Some).collect();
    let written = added.into_iter().map(|row| {
        let earlier = by_key.remove(&encode(new.key.iter().map(|&column| &row[column])));
        let earlier = earlier.and_then(|position| removed[position].take());
        RowChange::new(earlier.map(|earlier| in_new_columns(&earlier, Some(&row))), Some(row))
    });
    let written: Vec<_> = written.collect();
    let deleted = removed.iter().flatten().map(|row| RowChange::new(Some(in_new_columns(row, None)), None));
    Ok(deleted.chain(written).collect())
}

/// Calls `visit` for each line that one table has more often than the other, going by the columns that both have.
/// It keeps only a hash of each line in memory.
fn each_difference(
    objects: &Objects,
    old: &Table,
    new: &Table,
    mut visit: impl FnMut(Side, &[u8]) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let is_alike = old.columns == new.columns;
    let (in_new, in_old): (Vec<_>, Vec<_>) =
        new.columns.iter().enumerate().filter_map(|(at, column)| Some((at, old.position(column)?))).unzip();
    let hasher = RandomState::new();
    let hash = |line: &[u8], columns: &[usize]| match is_alike {
        true => hasher.hash_one(line),
        false => hasher.hash_one(project(line, columns)),
    };
    let (old_chunks, new_chunks) = (chunks_only_in(old, new, is_alike), chunks_only_in(new, old, is_alike));

    let mut unmatched = HashMap::<u64, usize>::new();
    for &chunk in &old_chunks {
        for line in objects.read_blob(chunk)?.lines_with_terminator() {
            *unmatched.entry(hash(line, &in_old)).or_default() += 1;
        }
    }
    for (side, chunks, columns) in [(Side::New, new_chunks, in_new), (Side::Old, old_chunks, in_old)] {
        for chunk in chunks {
            for line in objects.read_blob(chunk)?.lines_with_terminator() {
                let count = unmatched.get_mut(&hash(line, &columns)).filter(|count| **count > 0);
                let was_unmatched = count.map(|count| *count -= 1).is_some();
                if was_unmatched == matches!(side, Side::Old) && visit(side, line)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn chunks_only_in(table: &Table, other: &Table, is_alike: bool) -> Vec<Sha> {
    let mut shared = HashMap::<Sha, usize>::new();
    other.chunks.iter().filter(|_| is_alike).for_each(|chunk| *shared.entry(chunk.sha).or_default() += 1);
    let is_only_here =
        |sha: &Sha| shared.get_mut(sha).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    table.chunks.iter().map(|chunk| chunk.sha).filter(is_only_here).collect()
}
