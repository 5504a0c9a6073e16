//! What a release needs of its data, and which of that a start on some data did not find.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use takeback_workspace::{Column, Shape, TableColumns};

use super::source::Source;

/// What one start of a release showed.
pub(crate) struct Observation {
    pub start: Start,
    /// After the release's migrations.
    pub tables: TableColumns,
    pub answers: IndexMap<String, Answer>,
    /// What PostgreSQL was asked for during the requests and did not have, in its own words.
    pub missing_objects: IndexSet<String>,
}

#[derive(PartialEq)]
pub(crate) enum Start {
    Serving,
    /// It failed, and the migrations or the server printed this.
    Failed(String),
    /// It failed after trying to reach the network, which it would have on the published copy.
    NeedsNetwork,
    /// The data could not be copied whole, for this reason.
    NoCopy(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    Works,
    /// A 5xx status, or a crash.
    Fails,
    /// It took too long, or needed the network.
    Unknown,
}

impl Observation {
    pub fn new(start: Start) -> Self {
        Self {
            start,
            tables: TableColumns::new(),
            answers: IndexMap::new(),
            missing_objects: IndexSet::new(),
        }
    }

    /// A note for the maker, if the trial could not show that the release works.
    pub fn caveat(&self) -> Option<String> {
        let note = "This release's server needs the network to start, and a trial has none. So its routes were \
                    not tried on a copy of the live data first.";
        (self.start == Start::NeedsNetwork).then(|| note.into())
    }
}

pub(crate) struct Needs {
    /// The tables that the release's migrations make in an empty database.
    migrated: TableColumns,
    /// Tables that were made by hand in the preview and that the code names, with the columns that it names.
    handmade: TableColumns,
    /// Paths that have worked for visitors, or that work with no data.
    paths: HashSet<String>,
    start_with_no_data: Start,
}

impl Needs {
    pub fn of(with_no_data: Observation, source: &Source, preview: &Shape, visited: Vec<String>) -> Self {
        let Observation { start, tables, answers, .. } = with_no_data;
        // Migrations that stopped half way show nothing about the code.
        let migrated =
            if matches!(start, Start::Serving | Start::NeedsNetwork) { tables } else { TableColumns::new() };
        let mut handmade = TableColumns::new();
        for (path, kind) in preview.parts() {
            if let Some((table, column)) = path.rsplit_once('.')
                && !migrated.contains_key(table)
                && source.uses_without_migrating(table, column)
            {
                let found = Column { kind: kind.into(), is_required: false };
                handmade.entry(table.into()).or_default().insert(column.into(), found);
            }
        }
        let working =
            answers.into_iter().filter(|&(_, answer)| answer == Answer::Works).map(|(path, _)| path);
        let paths = working.chain(visited).chain(["/".into()]).collect();
        Self { migrated, handmade, paths, start_with_no_data: start }
    }

    /// The problems, as sentences for the maker. With none, the release works with the data
    /// as far as a trial can tell.
    pub fn unmet_by(&self, seen: &Observation) -> Vec<String> {
        let mut problems = match &seen.start {
            Start::Failed(_) => {
                return vec!["It can't update the database, or its server does not start.".into()];
            }
            Start::NoCopy(why) => {
                let fails_anyway = matches!(self.start_with_no_data, Start::Failed(_));
                let warning =
                    "With no data at all, it can't set up its database, or its server does not start.";
                return [why.clone()].into_iter().chain(fails_anyway.then(|| warning.into())).collect();
            }
            Start::NeedsNetwork if self.start_with_no_data == Start::Serving => {
                let why = "It starts with no data, but not on the copy. That may be only because a trial has no network.";
                return vec![why.into()];
            }
            Start::NeedsNetwork if self.start_with_no_data != Start::NeedsNetwork => Vec::new(),
            // Two starts that stopped at the same call have run the same migrations.
            Start::NeedsNetwork | Start::Serving => self.unmet_by_tables(&seen.tables),
        };
        // A route that fails on any data may only lack a parameter. That needs the database's complaint as proof.
        let counts = |path: &String| self.paths.contains(path) || !seen.missing_objects.is_empty();
        let failing: Vec<_> =
            seen.answers.iter().filter(|&(path, &answer)| answer == Answer::Fails && counts(path)).collect();
        if problems.is_empty() && !failing.is_empty() {
            problems.extend(seen.missing_objects.iter().map(|said| format!("The database says: {said}.")));
        }
        problems.extend(failing.iter().map(|(path, _)| format!("Visitors would get an error at {path}.")));
        problems
    }

    fn unmet_by_tables(&self, found: &TableColumns) -> Vec<String> {
        [
            missing(&self.migrated, found),
            missing(&self.handmade, found),
            newly_required(&self.migrated, found),
        ]
        .concat()
    }

    /// The paths that fail, if the database has no complaint. The data may be to blame, as when a row has gone.
    pub fn unexplained_failures(&self, seen: &Observation) -> Vec<String> {
        let is_unexplained = seen.missing_objects.is_empty() && self.unmet_by_tables(&seen.tables).is_empty();
        let fails = |&(path, &answer): &(&String, _)| answer == Answer::Fails && self.paths.contains(path);
        seen.answers.iter().filter(|_| is_unexplained).filter(fails).map(|(path, _)| path.clone()).collect()
    }

    /// Whether a snapshot has the columns that the release reads, with no migration left to run. A snapshot does
    /// not say which columns are required, so one that the release doesn't know is taken to be as it is `now`.
    pub fn finds_its_tables_in(&self, snapshot: &Shape, now: &TableColumns) -> bool {
        let mut found = TableColumns::new();
        for (path, kind) in snapshot.parts() {
            let Some((table, name)) = path.rsplit_once('.') else { continue };
            let in_tables =
                |tables: &TableColumns| tables.get(table)?.get(name).map(|column| column.is_required);
            let is_required = in_tables(&self.migrated).is_none() && in_tables(now) == Some(true);
            found
                .entry(table.into())
                .or_default()
                .insert(name.into(), Column { kind: kind.into(), is_required });
        }
        self.unmet_by_tables(&found).is_empty()
    }
}

fn missing(needed: &TableColumns, found: &TableColumns) -> Vec<String> {
    let is_text = |kind: &str| matches!(kind, "text" | "character varying");
    let mut problems = Vec::new();
    for (table, columns) in needed {
        let Some(found) = found.get(table) else {
            problems.push(format!("It needs the table “{table}”, which is not there."));
            continue;
        };
        for (name, Column { kind, .. }) in columns {
            let column = format!("the column “{name}” of “{table}”");
            match found.get(name).map(|found| &found.kind) {
                None => problems.push(format!("It needs {column}, which is not there.")),
                Some(now) if now == kind || is_text(now) && is_text(kind) => {}
                Some(now) => {
                    problems.push(format!("It expects {column} to hold {kind}, but that holds {now}."))
                }
            }
        }
    }
    problems
}

/// Columns that a later release made mandatory, and without which this one would add its rows.
fn newly_required(known: &TableColumns, found: &TableColumns) -> Vec<String> {
    let mut problems = Vec::new();
    for (table, known) in known {
        for (name, column) in found.get(table).into_iter().flatten() {
            if column.is_required && !known.get(name).is_some_and(|known| known.is_required) {
                problems
                    .push(format!("New rows in “{table}” must now have “{name}”, which it may leave out."));
            }
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use takeback_sandbox::SourceTree;

    use super::*;

    /// Each word is `table.column:type`, with a `!` if the column is required, or `/path=status`.
    fn serving(words: &str) -> Observation {
        let mut seen = Observation::new(Start::Serving);
        for word in words.split_whitespace() {
            if let Some((path, status)) = word.split_once('=') {
                seen.answers.insert(path.into(), if status == "500" { Answer::Fails } else { Answer::Works });
            } else if let Some((table, (name, kind))) =
                word.split_once('.').and_then(|(table, rest)| Some((table, rest.split_once(':')?)))
            {
                let column =
                    Column { kind: kind.trim_end_matches('!').into(), is_required: kind.ends_with('!') };
                seen.tables.entry(table.into()).or_default().insert(name.into(), column);
            } else {
                seen.missing_objects.insert(word.into());
            }
        }
        seen
    }

    fn needs(with_no_data: &str, code: &str) -> Needs {
        let mut preview = Shape::default();
        ["orders.item", "orders.unused", "scratch.item"]
            .iter()
            .for_each(|path| preview.add(*path, "text", true));
        let source = Source::of(&SourceTree::of(&[("server/api.ts", code)]));
        Needs::of(serving(with_no_data), &source, &preview, vec!["/visited".into()])
    }

    #[test]
    fn only_what_would_fail_is_a_problem() {
        for (with_no_data, on_copy, problem) in [
            ("a.x:text", "a.x:text a.y:int b.z:int!", None),
            ("a.x:text", "a.y:text", Some("column “x” of “a”, which is not there")),
            ("a.x:text", "b.x:text", Some("table “a”")),
            ("a.x:text", "a.x:integer", Some("to hold text, but that holds integer")),
            ("a.x:text!", "a.x:text! a.y:int!", Some("must now have “y”")),
            ("/list=200", "/list=500", Some("error at /list")),
            ("/visited=500", "/visited=500", Some("error at /visited")),
            ("/search=500", "/search=500", None),
            ("/list=500", "/list=500 no-such-column", Some("says: no-such-column")),
            ("/list=200", "/list=200 no-such-column", None),
        ] {
            let found = needs(with_no_data, "").unmet_by(&serving(on_copy)).join(" ");
            assert!(problem.map_or(found.is_empty(), |it| found.contains(it)), "{on_copy}: {found}");
        }
    }

    #[test]
    fn a_start_that_needs_the_network_excuses_only_the_routes() {
        let offline = |words| Observation { start: Start::NeedsNetwork, ..serving(words) };
        let mut needs = needs("a.x:text", "");
        assert!(needs.unmet_by(&offline("a.x:text"))[0].contains("starts with no data"));
        needs.start_with_no_data = Start::NeedsNetwork;
        assert_eq!(needs.unmet_by(&offline("a.x:text")), [""; 0]);
        assert!(needs.unmet_by(&offline("a.x:text a.y:int!"))[0].contains("must now have “y”"));
    }

    #[test]
    fn a_snapshot_fits_only_with_the_same_types_and_no_column_that_is_now_required() {
        let (needs, now) = (needs("a.x:text", ""), serving("a.x:text a.y:int! a.z:int").tables);
        for (parts, fits) in [
            (&[("a.x", "text"), ("a.z", "int")][..], true),
            (&[("a.x", "int")], false),
            (&[("a.x", "text"), ("a.y", "int")], false),
        ] {
            let mut snapshot = Shape::default();
            parts.iter().for_each(|&(path, kind)| snapshot.add(path, kind, true));
            assert_eq!(needs.finds_its_tables_in(&snapshot, &now), fits, "{parts:?}");
        }
    }

    #[test]
    fn a_table_that_was_made_by_hand_is_needed_only_as_far_as_the_code_names_it() {
        let needs = needs("", "query('insert into orders (item) values ($1)') // scratch");
        assert_eq!(needs.unmet_by(&serving("orders.item:text")), Vec::<String>::new());
        assert_eq!(
            needs.unmet_by(&serving("orders.title:text")),
            ["It needs the column “item” of “orders”, which is not there."]
        );
    }
}
