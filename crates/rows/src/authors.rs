//! Splitting the log of a turn into what the turn's commands did, and what people did meanwhile.

use std::collections::{BTreeMap, HashMap, HashSet};

use takeback_error::Result;
use takeback_history::Objects;

use crate::{
    changes::{Changes, Names, RowChange, TableChanges},
    diff::{diff, have_same_rows},
    dump::{Dump, Table},
    log::{Action, Cells, Event},
    patch::key_of,
    renames::Renames,
    text::{Row, encode},
};

#[derive(Debug, Default)]
pub struct Authorship {
    /// Whether the turn's own transactions left any row different. Adding a row and deleting it again does not.
    pub turn_changed_rows: bool,
    /// What everybody else did, ready to be applied to the database from before the turn.
    pub by_people: Changes,
}

/// `events` lead from `before` to `after`, and `renames` from the names of the first to those of the second.
pub fn split_by_author(
    objects: &Objects,
    (before, after): (&Dump, &Dump),
    renames: &Renames,
    events: &[Event],
    is_turns: impl Fn(u32) -> bool,
) -> Result<Authorship> {
    let (back, mut authorship) = (renames.reversed(), Authorship::default());
    let (mut of_old_tables, mut of_new_tables) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for event in events {
        let written = Written { action: event.action.clone(), is_turns: is_turns(event.transaction) };
        match in_old_names(before, after, &back, event) {
            Some((table, action)) => {
                of_old_tables.entry(table).or_default().push(Written { action, ..written })
            }
            None => of_new_tables.entry(&*event.table).or_default().push(written),
        }
    }
    for (name, writes) in of_old_tables {
        let later = renames.relation(name).and_then(|name| after.table(name));
        let table = before.table(name).expect("the name came from this dump");
        authorship.add(objects, table, later, Names::OfTarget, &writes)?;
    }
    for (name, writes) in of_new_tables {
        if let Some(later) = after.table(name) {
            let empty = Table { chunks: Vec::new(), ..later.clone() };
            authorship.add(objects, &empty, Some(later), Names::OfSource, &writes)?;
        }
    }
    Ok(authorship)
}

struct Written {
    action: Action,
    is_turns: bool,
}

/// The log has the names of the moment, which may be from before the turn's migration or from after it.
fn in_old_names<'d>(
    before: &'d Dump,
    after: &Dump,
    back: &Renames,
    event: &Event,
) -> Option<(&'d str, Action)> {
    let fits = |table: &&Table| match &event.action {
        Action::Insert(cells) | Action::Update { new: cells, .. } | Action::Delete(cells) => {
            let positions: Option<Vec<_>> = cells.keys().map(|name| table.position(name)).collect();
            positions.is_some_and(|positions| positions.is_sorted())
        }
        Action::Truncate => true,
    };
    let (old, new) = (before.table(&event.table), after.table(&event.table));
    if let Some(old) = old.filter(|old| new.is_none() || fits(old)) {
        return Some((&old.name, event.action.clone()));
    }
    let table = before.table(back.relation(&event.table)?)?;
    let rename = |cells: &Cells| -> Cells {
        let old_name = |name: &String| {
            let is_new_name = new.is_some_and(|new| new.position(name).is_some());
            if is_new_name { back.column(&event.table, name).map(Into::into) } else { Some(name.clone()) }
        };
        cells.iter().filter_map(|(name, value)| Some((old_name(name)?, value.clone()))).collect()
    };
    let action = match &event.action {
        Action::Insert(cells) => Action::Insert(rename(cells)),
        Action::Update { old, new } => Action::Update { old: rename(old), new: rename(new) },
        Action::Delete(cells) => Action::Delete(rename(cells)),
        Action::Truncate => Action::Truncate,
    };
    Some((&table.name, action))
}

impl Authorship {
    /// Adds the writes to one table, which began as `table` and ended as `later`.
    fn add(
        &mut self,
        objects: &Objects,
        table: &Table,
        later: Option<&Table>,
        names: Names,
        writes: &[Written],
    ) -> Result<()> {
        let is_vague = |write: &Written| match &write.action {
            Action::Insert(_) => false,
            Action::Update { new: cells, .. } | Action::Delete(cells) => key_of(table, cells).is_none(),
            Action::Truncate => true,
        };
        let vague: Vec<_> = writes.iter().filter(|write| is_vague(write)).collect();
        // Where the log does not say which rows were meant, the table's end has to.
        if let Some(later) = later.filter(|later| !vague.is_empty() && later.columns == table.columns)
            && !writes.iter().any(|write| write.is_turns)
        {
            let later = Table { name: table.name.clone(), ..later.clone() };
            let changes = diff(objects, &Dump::of_table(table), &Dump::of_table(&later))?;
            self.by_people.0.extend(changes.0.into_iter().map(|changes| TableChanges { names, ..changes }));
            return Ok(());
        }

        let empties_it = writes.iter().any(|write| write.action == Action::Truncate && !write.is_turns);
        let mut replay = Replay::begin(objects, table, writes, empties_it)?;
        writes.iter().for_each(|write| replay.apply(write));
        self.turn_changed_rows |= match later {
            Some(later) if vague.iter().any(|write| write.is_turns) => {
                !replay.by_people.is_empty() || !have_same_rows(objects, table, later)?
            }
            _ => replay.has_turns_rows_without_key || replay.by_turn.values().any(|(old, new)| old != new),
        };
        self.by_people
            .0
            .extend(replay.by_people.into_iter().map(|changes| TableChanges { names, ..changes }));
        Ok(())
    }
}

/// Follows the rows that the log names, to learn what each write changed.
struct Replay<'t> {
    table: &'t Table,
    rows: HashMap<Vec<u8>, Cells>,
    /// Each row before the turn first wrote it, and after it last did.
    by_turn: HashMap<Vec<u8>, (Option<Cells>, Option<Cells>)>,
    has_turns_rows_without_key: bool,
    by_people: Vec<TableChanges>,
}

impl<'t> Replay<'t> {
    fn begin(objects: &Objects, table: &'t Table, writes: &[Written], needs_all_rows: bool) -> Result<Self> {
        let mut rows: Vec<Row> = Vec::new();
        if needs_all_rows {
            let all = diff(objects, &Dump::default(), &Dump::of_table(table))?;
            rows.extend(all.0.into_iter().flat_map(|table| table.rows).filter_map(|change| change.new));
        } else {
            let keys = writes.iter().filter_map(|write| match &write.action {
                Action::Update { old, new } => key_of(table, if old.is_empty() { new } else { old }),
                Action::Delete(cells) => key_of(table, cells),
                Action::Insert(_) | Action::Truncate => None,
            });
            rows.extend(table.find(objects, &keys.collect::<HashSet<_>>())?.into_values().map(|it| it.row));
        }
        let named = |row: Row| {
            let key = encode(table.key.iter().map(|&column| &row[column]));
            (key, table.columns.iter().cloned().zip(row).collect())
        };
        let rows = rows.into_iter().filter(|_| !table.key.is_empty()).map(named).collect();
        Ok(Self {
            table,
            rows,
            by_turn: HashMap::new(),
            has_turns_rows_without_key: false,
            by_people: Vec::new(),
        })
    }

    fn apply(&mut self, Written { action, is_turns }: &Written) {
        let table = self.table;
        let mut take = |cells: &Cells| {
            // The row may be one that the turn wrote in bulk, and so only its key is known.
            key_of(table, cells).map(|key| self.rows.remove(&key).unwrap_or_else(|| key_cells(table, cells)))
        };
        let changes = match action {
            Action::Insert(cells) => vec![(None, Some(cells.clone()))],
            Action::Update { old, new } => {
                let earlier = take(if old.is_empty() { new } else { old });
                let now = |earlier: &Cells| earlier.clone().into_iter().chain(new.clone()).collect();
                earlier.map(|earlier| (Some(earlier.clone()), Some(now(&earlier)))).into_iter().collect()
            }
            Action::Delete(cells) => take(cells).map(|row| (Some(row), None)).into_iter().collect(),
            Action::Truncate => self.rows.drain().map(|(_, row)| (Some(row), None)).collect(),
        };
        for (old, new) in changes {
            let key = |row: &Option<Cells>| key_of(table, row.as_ref()?);
            self.rows.extend(key(&new).zip(new.clone()));
            if !is_turns {
                self.note_persons(old, new);
                continue;
            }
            self.has_turns_rows_without_key |= key(&old).or(key(&new)).is_none();
            if let Some(key) = key(&old) {
                self.by_turn.entry(key).or_insert((old, None)).1 = None;
            }
            if let Some(key) = key(&new) {
                self.by_turn.entry(key).or_default().1 = new;
            }
        }
    }

    fn note_persons(&mut self, old: Option<Cells>, new: Option<Cells>) {
        // A column that the turn had dropped by then has no value, which is not the same as NULL.
        let has_value =
            |name: &&String| new.as_ref().or(old.as_ref()).is_some_and(|it| it.contains_key(*name));
        let columns: Vec<_> = self.table.columns.iter().filter(has_value).cloned().collect();
        let row = |cells: Cells| columns.iter().map(|name| cells.get(name).cloned().flatten()).collect();
        let change = RowChange::new(old.map(row), new.map(row));
        match self.by_people.last_mut().filter(|last| last.columns == columns) {
            Some(last) => last.rows.push(change),
            None => {
                let table = self.table.name.clone();
                self.by_people.push(TableChanges {
                    table,
                    columns,
                    names: Names::OfTarget,
                    rows: vec![change],
                });
            }
        }
    }
}

fn key_cells(table: &Table, cells: &Cells) -> Cells {
    let is_key = |name: &String| table.position(name).is_some_and(|column| table.key.contains(&column));
    cells.iter().filter(|(name, _)| is_key(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}
