//! Planning a merge: which edits carry people's changes over to the target, and which rows can't come along.
//!
//! Rows are matched by the target's primary key, and compared column by column. Constraints and casts are left to
//! PostgreSQL, so the caller reports the edits that it refuses.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use takeback_error::Result;
use takeback_history::Objects;

use crate::{
    changes::{Changes, Names, RowChange, TableChanges},
    diff::have_same_rows,
    dump::{Dump, Table},
    edit::{Edit, EditKind},
    renames::Renames,
    target::{Fit, Reference, Target, lists_migrations},
    text::{Row, encode, plain_name},
};

const NO_TABLE: &str = "This version has no such table.";
const NO_KEY: &str = "Its table has no primary key to match it by.";
const KEY_IS_TAKEN: &str = "Another row has its key in this version.";
const PARENT_STAYED: &str = "It refers to a row that was left behind.";
const PARENT_WAS_DELETED: &str = "It refers to a row that was deleted.";

/// The side of a merge that the changes come from.
pub struct Source<'s> {
    pub changes: &'s Changes,
    /// What the changes were made to.
    pub base: &'s Dump,
    /// As in [`Target`].
    pub types: HashMap<String, String>,
    /// From the source's names to the target's.
    pub renames: &'s Renames,
}

/// Whose value stays where both sides changed a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Source,
    Target,
}

pub struct Plan<'a> {
    changes: &'a Changes,
    rows: Vec<PlannedRow<'a>>,
    dropped_values: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// How many rows came along, by table.
    pub kept: BTreeMap<String, u64>,
    pub left_behind: Changes,
    /// The columns, such as `todos.due`, in which people entered values that have no place in the target.
    pub dropped_values: BTreeSet<String>,
}

type Cells = BTreeMap<usize, Option<String>>;

/// All that was done to one row.
#[derive(Default)]
struct PlannedRow<'a> {
    /// The positions of its changes in [`Changes`].
    changes: Vec<(usize, usize)>,
    table: Option<&'a Table>,
    /// The row before the first change, and after the last, in the target's columns.
    old: Option<Cells>,
    new: Option<Cells>,
    changed: BTreeSet<usize>,
    fate: Fate<'a>,
}

#[derive(Default)]
enum Fate<'a> {
    /// The target needs no edit for it.
    #[default]
    Settled,
    Edit(Edit<'a>),
    LeftBehind(String),
}

impl<'a> Plan<'a> {
    pub fn new(objects: &Objects, source: &Source<'a>, target: &Target<'a>, winner: Winner) -> Result<Self> {
        let mut plan = Self { changes: source.changes, rows: Vec::new(), dropped_values: BTreeSet::new() };
        let (mut by_key, mut by_row) = (HashMap::new(), HashMap::new());
        for (list, changes) in
            source.changes.0.iter().enumerate().filter(|(_, it)| !lists_migrations(&it.table))
        {
            match Fit::of(changes, &source.types, source.renames, target) {
                None => plan.leave_all(list, NO_TABLE, &mut by_row),
                Some(fit) if fit.has_key() => plan.add_by_key(list, &fit, &mut by_key),
                Some(fit) => {
                    // Without a key, it is only certain which row is meant if the turn left the table alone.
                    let base = source.base.table(&changes.table).filter(|_| fit.is_one_to_one());
                    let is_untouched =
                        base.map(|base| have_same_rows(objects, base, fit.table)).transpose()?;
                    match is_untouched == Some(true) || winner == Winner::Target && fit.is_one_to_one() {
                        true => plan.add_by_value(list, &fit),
                        false => plan.leave_all(list, NO_KEY, &mut by_row),
                    }
                }
            }
        }
        for table in target.dump.tables().filter(|table| !table.key.is_empty()) {
            plan.decide(objects, table, target.numbered.contains(&table.name), winner)?;
        }
        target.references.iter().for_each(|reference| plan.leave_children_behind(reference));
        Ok(plan)
    }

    /// Each edit, with the number by which [`leave_behind`](Self::leave_behind) knows it.
    pub fn edits(&self) -> impl Iterator<Item = (usize, &Edit<'a>)> {
        self.rows.iter().enumerate().filter_map(|(number, row)| match &row.fate {
            Fate::Edit(edit) => Some((number, edit)),
            _ => None,
        })
    }

    pub fn leave_behind(&mut self, number: usize, why: String) {
        self.rows[number].fate = Fate::LeftBehind(why);
    }

    /// `merged` is the target after the edits.
    pub fn finish(mut self, objects: &Objects, merged: &Dump) -> Result<Outcome> {
        if self.edits().any(|(_, edit)| edit.kind() == EditKind::Delete) {
            merged.tables().try_for_each(|table| self.notice_cascades(objects, table))?;
        }
        let (mut outcome, mut left) = (Outcome::default(), BTreeMap::<_, Vec<_>>::new());
        for row in self.rows.iter().filter(|row| !row.is_moot()) {
            let last = *row.changes.last().expect("a row is planned for a change");
            let Fate::LeftBehind(why) = &row.fate else {
                *outcome.kept.entry(plain_name(&self.changes.0[last.0].table)).or_default() += 1;
                continue;
            };
            for &(list, position) in &row.changes {
                let why = ((list, position) == last).then(|| why.clone());
                left.entry(list).or_default().push((position, why));
            }
        }
        for (list, mut positions) in left {
            let TableChanges { table, columns, names, rows } = &self.changes.0[list];
            positions.sort_unstable();
            let rows = positions.into_iter().map(|(at, why)| RowChange { why, ..rows[at].clone() }).collect();
            let (table, columns) = (table.clone(), columns.clone());
            outcome.left_behind.0.push(TableChanges { table, columns, names: *names, rows });
        }
        Ok(Outcome { dropped_values: self.dropped_values, ..outcome })
    }

    /// Takes the rows that this plan writes out of changes that are waiting in the target, since those are outdated.
    pub fn supersede(&self, waiting: &mut Changes) {
        let key_after = |edit: &Edit| encode(edit.table.key.iter().filter_map(|&column| edit.value(column)));
        for changes in waiting.0.iter_mut().filter(|changes| changes.names == Names::OfSource) {
            let edits: Vec<_> =
                self.edits().map(|(_, edit)| edit).filter(|it| it.table.name == changes.table).collect();
            let Some(Table { key, columns, .. }) = edits.first().map(|edit| edit.table) else { continue };
            let position = |&column: &usize| changes.columns.iter().position(|name| *name == columns[column]);
            let Some(key) = key.iter().map(position).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
            else {
                continue;
            };
            let edits: HashMap<_, _> = edits.into_iter().map(|edit| (key_after(edit), edit)).collect();
            let key_of = |row: &Row| encode(key.iter().map(|&column| &row[column]));
            changes.rows.retain(|change| {
                change
                    .new
                    .as_ref()
                    .or(change.old.as_ref())
                    .is_none_or(|row| !edits.contains_key(&key_of(row)))
            });
        }
    }

    /// With no key to go by, `by_row` finds an earlier change to a row by all the values that it left.
    fn leave_all(&mut self, list: usize, why: &str, by_row: &mut HashMap<(&'a str, Vec<u8>), usize>) {
        let TableChanges { table, rows, .. } = &self.changes.0[list];
        for (position, RowChange { old, new, .. }) in rows.iter().enumerate() {
            let earlier = old.as_ref().and_then(|old| by_row.remove(&(&**table, encode(old))));
            let number = earlier.unwrap_or_else(|| {
                let (old, fate) = (old.as_ref().map(|_| Cells::new()), Fate::LeftBehind(why.into()));
                self.rows.push(PlannedRow { old, fate, ..PlannedRow::default() });
                self.rows.len() - 1
            });
            self.rows[number].add((list, position), None, new.as_ref().map(|_| Cells::new()));
            by_row.extend(new.as_ref().map(|new| ((&**table, encode(new)), number)));
        }
    }

    fn add_by_value(&mut self, list: usize, fit: &Fit<'a>) {
        for (position, RowChange { old, new, .. }) in self.changes.0[list].rows.iter().enumerate() {
            let values = |row: &Row| fit.cells(row).map(|(_, value)| value).collect();
            let deleted = old.iter().map(|row| Edit::delete(fit.table, values(row)));
            let edits = deleted.chain(new.iter().map(|row| Edit::insert(fit.table, values(row))));
            self.rows.extend(edits.map(|edit| PlannedRow {
                changes: vec![(list, position)],
                new: Some(Cells::new()),
                fate: Fate::Edit(edit),
                ..PlannedRow::default()
            }));
        }
    }

    /// `by_key` finds the planned row that an earlier change left at a key.
    fn add_by_key(&mut self, list: usize, fit: &Fit<'a>, by_key: &mut HashMap<(&'a str, Vec<u8>), usize>) {
        let (changes, table) = (&self.changes.0[list], fit.table);
        let dropped = fit.dropped_values(changes);
        self.dropped_values
            .extend(dropped.map(|it| format!("{}.{}", plain_name(&changes.table), plain_name(it))));
        for (position, change) in changes.rows.iter().enumerate() {
            let [old, new] =
                [&change.old, &change.new].map(|row| row.as_ref().map(|row| fit.cells(row).collect()));
            let Some(key) = old.as_ref().or(new.as_ref()).map(|cells| key_of(table, cells)) else { continue };
            // Two inserts in one list are two rows, even if the target's key makes them one.
            let is_another_row = |row: &PlannedRow| {
                old.is_none() && row.new.is_some() && row.changes.last().is_some_and(|last| last.0 == list)
            };
            let earlier = by_key.remove(&(&*table.name, key.clone()));
            let number = earlier.filter(|&number| !is_another_row(&self.rows[number])).unwrap_or_else(|| {
                self.rows.push(PlannedRow { table: Some(table), old: old.clone(), ..PlannedRow::default() });
                self.rows.len() - 1
            });
            let row = &mut self.rows[number];
            row.add((list, position), old, new);
            by_key.insert((&table.name, row.new.as_ref().map_or(key, |cells| key_of(table, cells))), number);
        }
    }

    fn decide(
        &mut self,
        objects: &Objects,
        table: &'a Table,
        is_numbered: bool,
        winner: Winner,
    ) -> Result<()> {
        let is_of_table = |row: &PlannedRow| row.table.is_some_and(|it| std::ptr::eq(it, table));
        let first_key = |row: &PlannedRow| row.old.as_ref().or(row.new.as_ref()).map(|it| key_of(table, it));
        let keys: HashSet<_> =
            self.rows.iter().filter(|row| is_of_table(row)).filter_map(first_key).collect();
        let found = table.find(objects, &keys)?;
        for row in self.rows.iter_mut().filter(|row| is_of_table(row)) {
            let present = first_key(row).and_then(|key| found.get(&key)).map(|found| &found.row);
            row.fate = row.fate_beside(table, present, is_numbered, winner);
        }
        Ok(())
    }

    /// If a new row's key is taken, the foreign key would let the rows that refer to it join the wrong parent.
    fn leave_children_behind(&mut self, Reference { table, columns, parent, parent_columns }: &Reference) {
        let values = |row: &PlannedRow, name: &str, columns: &[String]| {
            let (table, cells) = (row.table.filter(|table| table.name == name)?, row.new.as_ref()?);
            let values = columns.iter().map(|column| cells.get(&table.position(column)?));
            values.collect::<Option<Vec<_>>>().map(encode)
        };
        let stayed =
            self.rows.iter().filter(|row| matches!(&row.fate, Fate::LeftBehind(why) if why == KEY_IS_TAKEN));
        let stayed: HashSet<_> = stayed.filter_map(|row| values(row, parent, parent_columns)).collect();
        for row in self.rows.iter_mut().filter(|row| !stayed.is_empty() && matches!(row.fate, Fate::Edit(_)))
        {
            if values(row, table, columns).is_some_and(|values| stayed.contains(&values)) {
                row.fate = Fate::LeftBehind(PARENT_STAYED.into());
            }
        }
    }

    /// A delete can cascade to a row that the plan has just written.
    fn notice_cascades(&mut self, objects: &Objects, table: &Table) -> Result<()> {
        let written =
            self.edits().filter(|(_, it)| it.table.name == table.name && it.kind() != EditKind::Delete);
        let key = |edit: &Edit| encode(table.key.iter().filter_map(|&column| edit.value(column)));
        let keys: Vec<_> =
            written.filter(|_| !table.key.is_empty()).map(|(at, edit)| (at, key(edit))).collect();
        let found = table.find(objects, &keys.iter().map(|(_, key)| key.clone()).collect())?;
        for (number, _) in keys.into_iter().filter(|(_, key)| !found.contains_key(key)) {
            self.leave_behind(number, PARENT_WAS_DELETED.into());
        }
        Ok(())
    }
}

fn key_of(table: &Table, cells: &Cells) -> Vec<u8> {
    encode(table.key.iter().filter_map(|column| cells.get(column)))
}

impl<'a> PlannedRow<'a> {
    /// Whether it was deleted and the target never had it: it was new, or the target lacks its table.
    fn is_moot(&self) -> bool {
        self.new.is_none()
            && (self.old.is_none() || matches!(&self.fate, Fate::LeftBehind(why) if why == NO_TABLE))
    }

    fn add(&mut self, change: (usize, usize), old: Option<Cells>, new: Option<Cells>) {
        self.changes.push(change);
        let Some(new) = new else {
            self.new = None;
            return;
        };
        // A cell that this change left alone keeps the value that a person gave it, whatever a turn did to it since.
        let row = self.new.get_or_insert_with(|| new.clone());
        for (column, value) in new {
            if old.as_ref().is_none_or(|old| old.get(&column) != Some(&value)) {
                self.changed.insert(column);
                row.insert(column, value);
            }
        }
    }

    /// `present` is the target's row at the key that this one began with.
    fn fate_beside(
        &self,
        table: &'a Table,
        present: Option<&Row>,
        is_numbered: bool,
        winner: Winner,
    ) -> Fate<'a> {
        let is_as_it_was = |present: &Row, column: usize| {
            winner == Winner::Source
                || self.old.as_ref().is_some_and(|old| old.get(&column) == Some(&present[column]))
        };
        match (&self.old, &self.new, present) {
            (Some(old), None, Some(present)) if old.keys().all(|&column| is_as_it_was(present, column)) => {
                Fate::Edit(Edit::delete(table, present.clone()))
            }
            (_, None, _) => Fate::Settled,
            (Some(_), Some(_), None) if self.changed.is_empty() || winner == Winner::Target => Fate::Settled,
            (_, Some(new), None) => {
                Fate::Edit(Edit { table, old: None, cells: Some(new.clone().into_iter().collect()) })
            }
            (old, Some(new), Some(present)) => {
                let differing = new
                    .iter()
                    .filter(|&(&column, value)| self.changed.contains(&column) && *value != present[column]);
                let mut cells: Vec<_> = differing.map(|(&column, value)| (column, value.clone())).collect();
                if old.is_none() && !cells.is_empty() && (is_numbered || winner == Winner::Target) {
                    return Fate::LeftBehind(KEY_IS_TAKEN.into());
                }
                cells.retain(|&(column, _)| is_as_it_was(present, column));
                match cells.is_empty() {
                    true => Fate::Settled,
                    false => Fate::Edit(Edit { table, old: Some(present.clone()), cells: Some(cells) }),
                }
            }
        }
    }
}
