//! Bringing a dump up to date from the log, at the cost of the rows that changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use bstr::ByteSlice;
use takeback_error::Result;
use takeback_history::{Objects, PackWriter};

use crate::{
    chunks::Cutter,
    dump::{Dump, Part, Sequence, Table},
    log::{Action, Cells, Event},
    text::{Row, encode, project},
};

/// The dump after `events`, with these values of its sequences. It still has to be stored. `None` if the log does
/// not say enough, as when a row with no key was deleted.
pub fn patch(
    objects: &Objects,
    dump: &Dump,
    events: &[Event],
    sequences: &[Sequence],
    pack: &mut PackWriter,
) -> Result<Option<Dump>> {
    let mut actions = HashMap::<_, Vec<_>>::new();
    events.iter().for_each(|event| actions.entry(&*event.table).or_default().push(&event.action));
    let mut patched = dump.clone();
    for part in &mut patched.parts {
        match part {
            Part::Table(table) => {
                if let Some(actions) = actions.remove(&*table.name) {
                    let Some(rewritten) = patch_table(objects, table, &actions, pack)? else {
                        return Ok(None);
                    };
                    *table = rewritten;
                }
            }
            Part::Sequence(sequence, sha) => {
                if let Some(now) = sequences.iter().find(|it| it.name == sequence.name && *it != sequence) {
                    (*sequence, *sha) = (now.clone(), pack.write_blob(now.statement().as_bytes())?);
                }
            }
            Part::Text(_) => {}
        }
    }
    Ok(actions.is_empty().then_some(patched))
}

/// A row that is written moves to the end of its table, as it usually does in PostgreSQL.
fn patch_table(
    objects: &Objects,
    table: &Table,
    actions: &[&Action],
    pack: &mut PackWriter,
) -> Result<Option<Table>> {
    let keys = actions.iter().flat_map(|action| keys_in(table, action)).collect();
    let found = table.find(objects, &keys)?;
    let mut rewritten: HashSet<_> = found.values().map(|found| found.chunk).collect();
    let mut replay = Replay { table, rows: BTreeMap::new(), orders: HashMap::new() };
    let untouched = found.len();
    for (order, (key, found)) in found.into_iter().enumerate() {
        replay.put(order, key, found.row);
    }
    if (untouched..).zip(actions).any(|(order, action)| replay.apply(order, action).is_none()) {
        return Ok(None);
    }

    rewritten.extend(table.chunks.len().checked_sub(1).filter(|_| !replay.rows.is_empty()));
    let mut cutter = Cutter::new(table.columns.len(), &table.key);
    for (position, chunk) in table.chunks.iter().enumerate() {
        if cutter.is_at_a_cut() && !rewritten.contains(&position) {
            cutter.chunks.push(chunk.clone());
            continue;
        }
        for line in objects.read_blob(chunk.sha)?.lines_with_terminator() {
            if !keys.contains(&project(line, &table.key)) {
                cutter.add(line, pack)?;
            }
        }
    }
    for row in replay.rows.values() {
        cutter.add(&[encode(row), b"\n".into()].concat(), pack)?;
    }
    Ok(Some(Table { chunks: cutter.finish(pack)?, ..table.clone() }))
}

/// The key in these cells. `None` if they lack a part of it, or the table has no key.
pub(crate) fn key_of(table: &Table, cells: &Cells) -> Option<Vec<u8>> {
    let values: Option<Vec<_>> = table.key.iter().map(|&column| cells.get(&table.columns[column])).collect();
    values.filter(|values| !values.is_empty()).map(encode)
}

fn keys_in(table: &Table, action: &Action) -> impl Iterator<Item = Vec<u8>> {
    let keys = match action {
        Action::Insert(cells) | Action::Delete(cells) => [key_of(table, cells), None],
        Action::Update { old, new } => [key_of(table, old), key_of(table, new)],
        Action::Truncate => [None, None],
    };
    keys.into_iter().flatten()
}

/// The rows that the log names, as they are at one point in it.
struct Replay<'t> {
    table: &'t Table,
    /// In the order in which they were last written.
    rows: BTreeMap<usize, Row>,
    orders: HashMap<Vec<u8>, usize>,
}

impl Replay<'_> {
    fn apply(&mut self, order: usize, action: &Action) -> Option<()> {
        let (table, mut earlier) = (self.table, None);
        let cells = match action {
            Action::Insert(cells) => cells,
            Action::Update { old, new } => {
                earlier = Some(self.take(&key_of(table, if old.is_empty() { new } else { old })?)?);
                new
            }
            Action::Delete(old) => return self.take(&key_of(table, old)?).map(drop),
            Action::Truncate => return None,
        };
        let value = |(position, name): (usize, &String)| {
            cells.get(name).or_else(|| Some(&earlier.as_ref()?[position])).cloned()
        };
        let row: Row = table.columns.iter().enumerate().map(value).collect::<Option<_>>()?;
        let key = encode(table.key.iter().map(|&column| &row[column]));
        let is_new = table.key.is_empty() || !self.orders.contains_key(&key);
        is_new.then(|| self.put(order, key, row))
    }

    fn put(&mut self, order: usize, key: Vec<u8>, row: Row) {
        self.orders.insert(key, order);
        self.rows.insert(order, row);
    }

    fn take(&mut self, key: &[u8]) -> Option<Row> {
        self.rows.remove(&self.orders.remove(key)?)
    }
}
