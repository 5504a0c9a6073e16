//! What a merge is given and what it gives back, and the merge of a data store that is a set of files.
//!
//! A version that changed a data store has two sides: the store without its change, and with it. Both hold the same
//! work of people's. To cross from one side, the merge takes the other and adds what people have done since.

use std::collections::{BTreeMap, BTreeSet};

use takeback_error::Result;
use takeback_history::{Objects, Snapshot};
use takeback_proto::{RelPath, Sha, text::count};
use takeback_rows::{Changes, Renames};

/// What a version did to a data store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataChange {
    pub before: Side,
    pub after: Side,
    pub renames: Renames,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub snapshot: Option<Sha>,
    /// People's [`Changes`] that the other side lacks: those that were left behind, or made during the turn.
    pub pending: Option<Sha>,
}

/// One version's change, in the direction of a move.
#[derive(Clone, Debug)]
pub struct Crossing {
    pub from: Side,
    pub to: Side,
    /// What the store held on the far side when a restore left it, without carrying anything across.
    pub left_at: Option<Sha>,
    pub renames: Renames,
    /// Set if the version is taken back from under later ones, which made these renames.
    pub later_renames: Option<Renames>,
}

/// The two sides after a crossing.
#[derive(Clone, Debug)]
pub struct Crossed {
    pub from: Side,
    pub to: Side,
    pub renames: Renames,
}

#[derive(Clone, Debug, Default)]
pub struct Merged {
    pub result: Option<Sha>,
    /// One for each crossing.
    pub crossed: Vec<Crossed>,
    /// How many of people's rows came along, by table.
    pub kept: BTreeMap<String, u64>,
    pub left_behind: BTreeMap<String, u64>,
    /// Those rows, as [`Changes`].
    pub left_behind_rows: Option<Sha>,
    /// The columns in which people entered values that have no place in the result.
    pub dropped_values: BTreeSet<String>,
    /// Further sentences for the maker.
    pub notes: Vec<String>,
}

impl DataChange {
    pub fn between(before: Option<Sha>, after: Option<Sha>) -> Self {
        Self { before: Side::at(before), after: Side::at(after), renames: Renames::default() }
    }

    pub(crate) fn storing(
        objects: &Objects,
        (before, after): (Option<Sha>, Option<Sha>),
        by_people: &Changes,
        renames: Renames,
    ) -> Result<Self> {
        Ok(Self {
            before: Side::at(before),
            after: Side { snapshot: after, pending: by_people.store(objects)? },
            renames,
        })
    }

    /// The part of this change to the database that came after `earlier`, which is its first part.
    pub fn since(&self, objects: &Objects, earlier: &Self) -> Result<Self> {
        let mut by_people = Changes::load(objects, self.after.pending)?;
        by_people.remove(&Changes::load(objects, earlier.after.pending)?);
        let renames = earlier.renames.reversed().then(self.renames.clone());
        Self::storing(objects, (earlier.after.snapshot, self.after.snapshot), &by_people, renames)
    }

    /// What a turn did to a set of files, of which people wrote `peoples_paths` meanwhile. `None` if it did nothing.
    pub fn of_files(
        objects: &Objects,
        (before, after): (Option<Sha>, Option<Sha>),
        peoples_paths: &BTreeSet<RelPath>,
    ) -> Result<Option<Self>> {
        let before = match peoples_paths.is_empty() {
            true => before,
            false => {
                let (old, new) = (Snapshot::load(objects, before)?, Snapshot::load(objects, after)?);
                store(objects, &with_paths_of(old, &new, peoples_paths))?
            }
        };
        Ok((before != after).then(|| Self::between(before, after)))
    }

    pub fn undone(&self) -> Crossing {
        let renames = self.renames.reversed();
        Crossing { from: self.after, to: self.before, left_at: None, renames, later_renames: None }
    }

    pub fn redone(&self) -> Crossing {
        let renames = self.renames.clone();
        Crossing { from: self.before, to: self.after, left_at: None, renames, later_renames: None }
    }
}

impl Side {
    pub fn at(snapshot: Option<Sha>) -> Self {
        Self { snapshot, pending: None }
    }
}

impl Crossing {
    /// The snapshot that people's changes are added to.
    pub fn arrival(&self) -> Option<Sha> {
        self.left_at.or(self.to.snapshot)
    }
}

/// The snapshot that a merge is sure to need, so that it can be staged while the app still runs.
pub(crate) fn sole_arrival(crossings: &[Crossing]) -> Option<Sha> {
    match crossings {
        [only] if only.later_renames.is_none() => only.arrival(),
        _ => None,
    }
}

impl Merged {
    pub(crate) fn unchanged(found: Option<Sha>) -> Self {
        Self { result: found, ..Self::default() }
    }

    pub(crate) fn add_note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}

/// Merges file by file. A file that both a version and a person changed stays as the person left it.
pub(crate) fn merge_files(objects: &Objects, found: Option<Sha>, crossings: &[Crossing]) -> Result<Merged> {
    let (mut merged, mut contested) = (Merged::unchanged(found), BTreeSet::new());
    let load = |snapshot| Snapshot::load(objects, snapshot);
    for crossing in crossings {
        let (base, now, other) =
            (load(crossing.from.snapshot)?, load(merged.result)?, load(crossing.to.snapshot)?);
        let by_people: BTreeSet<_> =
            base.changes_to(&now).iter().flat_map(|it| sqlite_family(&it.path)).collect();
        let by_version = base.changes_to(&other).into_iter();
        let differs = |path: &RelPath| now.paths.get(path) != other.paths.get(path);
        contested
            .extend(by_version.map(|it| it.path).filter(|path| by_people.contains(path) && differs(path)));

        let from = Side::at(merged.result);
        merged.result = store(objects, &with_paths_of(load(crossing.arrival())?, &now, &by_people))?;
        let to = Side::at(store(objects, &with_paths_of(other, &now, &by_people))?);
        merged.crossed.push(Crossed { from, to, renames: Renames::default() });
    }
    if let Some(first) = contested.first() {
        let files = match contested.len() as u64 - 1 {
            0 => format!("{first} was"),
            more => format!("{first} and {} were", count(more, "other file")),
        };
        merged.add_note(&format!("{files} also changed since the turn, and so left as last written."));
    }
    Ok(merged)
}

/// `files`, with each of `paths` as it is in `winner`. That also displaces a file or a folder in its way.
fn with_paths_of(mut files: Snapshot, winner: &Snapshot, paths: &BTreeSet<RelPath>) -> Snapshot {
    for path in paths {
        files.paths.remove(path);
        if let Some(entry) = winner.paths.get(path) {
            let inside: Vec<_> = path.descendants_in(&files.paths).map(|(inner, _)| inner.clone()).collect();
            for displaced in inside.iter().map(RelPath::as_bytes).chain(path.ancestors()) {
                files.paths.remove(displaced);
            }
            files.paths.insert(path.clone(), *entry);
        }
    }
    files
}

/// The file, and those that belong with it if it is a SQLite database or a log of one. Taking one of them from
/// another time would corrupt it.
pub(crate) fn sqlite_family(path: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    const LOGS: [&[u8]; 3] = [b"-wal", b"-shm", b"-journal"];
    let path = path.as_bytes();
    let database = LOGS.iter().find_map(|log| path.strip_suffix(*log)).unwrap_or(path);
    let family = LOGS.map(|log| [database, log].concat()).into_iter().chain([database.to_vec()]);
    family.filter_map(|path| RelPath::new(path).ok())
}

fn store(objects: &Objects, files: &Snapshot) -> Result<Option<Sha>> {
    let mut pack = objects.writer();
    let sha = files.store(&mut pack)?;
    pack.finish()?;
    Ok(sha)
}
