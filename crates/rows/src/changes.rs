//! A list of changed rows, and how it is stored and shown.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use takeback_error::Result;
use takeback_history::{self as history, Chunked, Objects};
use takeback_proto::{Sha, api::SnapshotTable};

use crate::text::{Row, plain_name};

/// In the order in which they happened. A table may come more than once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes(pub Vec<TableChanges>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableChanges {
    pub table: String,
    pub columns: Vec<String>,
    pub names: Names,
    pub rows: Vec<RowChange>,
}

/// Which side of a merge calls the table and its columns by these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Names {
    OfSource,
    OfTarget,
}

/// An insert has no `old`, and a delete no `new`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RowChange {
    pub old: Option<Row>,
    pub new: Option<Row>,
    /// Why the row was left behind. Of several changes to one row, only the last says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

impl RowChange {
    pub fn new(old: Option<Row>, new: Option<Row>) -> Self {
        Self { old, new, why: None }
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|table| table.rows.is_empty())
    }

    /// An empty list is not stored and has no sha.
    pub fn store(&self, objects: &Objects) -> Result<Option<Sha>> {
        if self.is_empty() {
            return Ok(None);
        }
        let json = serde_json::to_vec(self).expect("changes are plain data");
        let mut pack = objects.writer();
        let sha = Chunked::write(&json[..], &mut pack)?.store(&mut pack)?;
        pack.finish()?;
        Ok(Some(sha))
    }

    /// Takes out each of `others` once.
    pub fn remove(&mut self, others: &Self) {
        let mut counts = HashMap::<_, usize>::new();
        for TableChanges { table, rows, .. } in &others.0 {
            rows.iter().for_each(|row| *counts.entry((table.clone(), row.clone())).or_default() += 1);
        }
        for TableChanges { table, rows, .. } in &mut self.0 {
            rows.retain(|row| {
                let left = counts.get_mut(&(table.clone(), row.clone())).filter(|left| **left > 0);
                left.map(|left| *left -= 1).is_none()
            });
        }
    }

    pub fn load(objects: &Objects, sha: Option<Sha>) -> Result<Self> {
        let Some(sha) = sha else { return Ok(Self::default()) };
        let json = Chunked::load(objects, sha)?.read(objects)?.collect::<Result<Vec<_>, _>>()?.concat();
        let damaged = |reason| history::Error::Corrupt { sha, reason };
        let changes: Self = serde_json::from_slice(&json).map_err(|error| damaged(error.to_string()))?;
        let is_whole = |table: &TableChanges| {
            let mut rows = table.rows.iter().flat_map(|change| [&change.old, &change.new]).flatten();
            rows.all(|row| row.len() == table.columns.len())
        };
        match changes.0.iter().all(is_whole) {
            true => Ok(changes),
            false => Err(damaged("a row does not fit its table".into()).into()),
        }
    }

    /// The rows that were left behind, for people to read: each with what was done to it, and why it stayed.
    pub fn left_behind(&self) -> Vec<SnapshotTable> {
        let mut tables = BTreeMap::<_, Vec<Row>>::new();
        for TableChanges { table, columns, rows, .. } in &self.0 {
            for RowChange { old, new, why } in rows.iter().filter(|row| row.why.is_some()) {
                let (what, row) = match (old, new) {
                    (None, row) => ("added", row),
                    (row, None) => ("deleted", row),
                    (_, row) => ("changed", row),
                };
                let values = row.iter().flatten().cloned().chain([Some(what.into()), why.clone()]);
                tables.entry((table, columns)).or_default().push(values.collect());
            }
        }
        let describe = |((table, columns), rows): ((&String, &Vec<String>), Vec<Row>)| {
            let columns = columns.iter().map(|column| plain_name(column));
            let columns = columns.chain(["(change)".into(), "(why it stayed)".into()]).collect();
            SnapshotTable { name: plain_name(table), columns, total: rows.len() as u64, rows }
        };
        tables.into_iter().map(describe).collect()
    }
}
