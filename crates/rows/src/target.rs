//! The database that a merge writes to, and how another's rows fit into it.

use std::collections::{HashMap, HashSet};

use crate::{
    changes::{Names, TableChanges},
    dump::{Dump, Table},
    edit::Edit,
    renames::Renames,
    text::{Row, encode, plain_name},
};

/// The tables in which migration tools list what they have applied. They always follow the target.
const MIGRATION_LISTS: &[&str] = &[
    "migrations.applied",
    "drizzle.__drizzle_migrations",
    "supabase_migrations.schema_migrations",
    "_prisma_migrations",
    "knex_migrations",
    "kysely_migration",
    "pgmigrations",
    "schema_migrations",
    "SequelizeMeta",
];

pub struct Target<'d> {
    pub dump: &'d Dump,
    /// The tables whose key the database hands out. Two different rows can have the same such key.
    pub numbered: HashSet<String>,
    pub references: Vec<Reference>,
    /// The type of each column, such as `integer`, by its [`plain_name`], such as `todos.id`.
    pub types: HashMap<String, String>,
}

/// A foreign key.
pub struct Reference {
    pub table: String,
    pub columns: Vec<String>,
    pub parent: String,
    pub parent_columns: Vec<String>,
}

impl Target<'_> {
    /// The number of foreign keys on the longest way from the table to one that has none. A circle is cut short.
    pub fn depths(&self) -> HashMap<&str, usize> {
        let mut depths = HashMap::new();
        for _ in 0..self.references.len().min(16) {
            for Reference { table, parent, .. } in self.references.iter().filter(|it| it.table != it.parent) {
                let depth = depths.get(&**parent).map_or(1, |depth| depth + 1);
                depths.entry(&**table).and_modify(|known| *known = depth.max(*known)).or_insert(depth);
            }
        }
        depths
    }

    /// Those of the numbered edits whose rows refer to each other in a circle, or hang from one.
    pub fn circles<'e>(&self, mut edits: Vec<(usize, &'e Edit<'e>)>) -> Vec<(usize, &'e Edit<'e>)> {
        let values = |edit: &Edit, table: &str, columns: &[String]| {
            let values = columns.iter().map(|column| edit.value(edit.table.position(column)?));
            values.collect::<Option<Vec<_>>>().filter(|_| edit.table.name == table).map(encode)
        };
        loop {
            let parents = |it: &Reference| -> HashSet<_> {
                edits.iter().filter_map(|(_, edit)| values(edit, &it.parent, &it.parent_columns)).collect()
            };
            let (parents, count): (Vec<_>, _) = (self.references.iter().map(parents).collect(), edits.len());
            edits.retain(|(_, edit)| {
                let mut references = self.references.iter().zip(&parents);
                references.any(|(it, parents)| {
                    values(edit, &it.table, &it.columns).is_some_and(|key| parents.contains(&key))
                })
            });
            if edits.len() == count {
                return edits;
            }
        }
    }
}

pub(crate) fn lists_migrations(table: &str) -> bool {
    MIGRATION_LISTS.contains(&&*plain_name(table))
}

/// Where the columns of some changes go in the target.
pub(crate) struct Fit<'d> {
    pub table: &'d Table,
    /// For each column of the changes that has a place.
    columns: Vec<Place>,
}

struct Place {
    from: usize,
    to: usize,
    convert: fn(&str) -> &str,
}

impl<'d> Fit<'d> {
    /// `None` if the target has no such table. `types` are those of the side that the changes come from.
    pub fn of(
        changes: &TableChanges,
        types: &HashMap<String, String>,
        renames: &Renames,
        target: &Target<'d>,
    ) -> Option<Self> {
        let same_names = Renames::default();
        let renames = if changes.names == Names::OfSource { renames } else { &same_names };
        let table = target.dump.table(renames.relation(&changes.table)?)?;
        let path = |table: &str, column: &str| format!("{}.{}", plain_name(table), plain_name(column));
        let place = |(from, name): (usize, &String)| {
            let to = table.position(renames.column(&changes.table, name)?)?;
            let old_type = types.get(&path(&changes.table, name)).map_or("", String::as_str);
            let new_type =
                target.types.get(&path(&table.name, &table.columns[to])).map_or("", String::as_str);
            Some(Place { from, to, convert: conversion(old_type, new_type) })
        };
        Some(Self { table, columns: changes.columns.iter().enumerate().filter_map(place).collect() })
    }

    pub fn has_key(&self) -> bool {
        let has_place = |column: &usize| self.columns.iter().any(|place| place.to == *column);
        !self.table.key.is_empty() && self.table.key.iter().all(has_place)
    }

    /// Whether each of the target's columns gets the column at the same position.
    pub fn is_one_to_one(&self) -> bool {
        self.columns.len() == self.table.columns.len() && self.columns.iter().all(|it| it.from == it.to)
    }

    /// The columns of `changes` that have no place, and in which some row was given a value.
    pub fn dropped_values<'c>(&self, changes: &'c TableChanges) -> impl Iterator<Item = &'c String> {
        let is_dropped = |column: usize| {
            let value = |row: &'c Option<Row>| row.as_ref().and_then(|row| row[column].as_ref());
            self.columns.iter().all(|place| place.from != column)
                && changes.rows.iter().any(|row| row.new.is_some() && value(&row.new) != value(&row.old))
        };
        changes
            .columns
            .iter()
            .enumerate()
            .filter(move |&(column, _)| is_dropped(column))
            .map(|(_, name)| name)
    }

    /// The row's values, by the position of their column in the target.
    pub fn cells(&self, row: &Row) -> impl Iterator<Item = (usize, Option<String>)> {
        self.columns.iter().map(|it| (it.to, row[it.from].as_deref().map(|text| (it.convert)(text).into())))
    }
}

/// Respells a value that one type prints in a way that the other does not read. It never rounds.
fn conversion(from: &str, to: &str) -> fn(&str) -> &str {
    const WHOLE_NUMBERS: [&str; 3] = ["smallint", "integer", "bigint"];
    match (from, to) {
        ("boolean", "text" | "character varying") => |text| respell_boolean(text, "true", "false"),
        ("boolean", _) if WHOLE_NUMBERS.contains(&to) => |text| respell_boolean(text, "1", "0"),
        ("numeric", _) if WHOLE_NUMBERS.contains(&to) => |text| match text.split_once('.') {
            Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
            _ => text,
        },
        _ => |text| text,
    }
}

fn respell_boolean<'t>(text: &'t str, yes: &'t str, no: &'t str) -> &'t str {
    match text {
        "t" => yes,
        "f" => no,
        _ => text,
    }
}
