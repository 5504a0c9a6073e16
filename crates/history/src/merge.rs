//! Taking back one version's changes while keeping the later ones: a three-way revert.

use std::collections::BTreeMap;

use takeback_proto::{RelPath, Sha};

use crate::{
    Change, Entry, PackWriter, Trees,
    error::{Error, Result},
    patch::{Text, exact_renames, read_text},
};

/// The changes to the tree `now` that undo the step from the tree `before` to the tree `after`.
/// Fails with [`Error::Conflict`], naming every file that later work has made impossible to separate.
pub fn take_back(
    trees: Trees,
    before: Sha,
    after: Sha,
    now: Sha,
    pack: &mut PackWriter,
) -> Result<Vec<Change>> {
    let mut files = trees.list(now)?;
    let later = trees.diff(after, now)?;
    let moved_later: BTreeMap<_, _> = (exact_renames(&later).into_iter())
        .filter(|&(from, _)| later[from].new.is_none())
        .map(|(from, to)| (&later[from].path, &later[to].path))
        .collect();

    let (mut changes, mut conflicts) = (Vec::new(), Vec::new());
    for Change { path, old: made, new: wanted } in trees.diff(after, before)? {
        let path = moved_later.get(&path).filter(|_| wanted.is_some()).map_or(path, |&moved| moved.clone());
        let current = files.get(&path).copied();
        // Whether a folder is empty follows from the files, and is nothing to conflict over.
        let [made, wanted, held] =
            [made, wanted, current].map(|entry| (entry, entry.filter(|e| !e.is_folder())));
        let result = match pick(made.0, held.0, wanted.0).or(pick(made.1, held.1, wanted.1)) {
            Some(result) => Some(result),
            None => merge_files(trees, [made.1, held.1, wanted.1], pack)?.map(Some),
        };
        match result {
            Some(new) if new == current => {}
            Some(new) => changes.push(Change { path, old: current, new }),
            None => conflicts.push(path),
        }
    }

    for change in &changes {
        match change.new {
            Some(entry) => files.insert(change.path.clone(), entry),
            None => files.remove(&change.path),
        };
    }
    let changes = settle_folders(changes, &files, &mut conflicts);
    conflicts.sort();
    if conflicts.is_empty() { Ok(changes) } else { Err(Error::Conflict(conflicts)) }
}

/// The side that changed, if at most one did.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_files(trees: Trees, sides: [Option<Entry>; 3], pack: &mut PackWriter) -> Result<Option<Entry>> {
    let [Some(base), Some(ours), Some(theirs)] = sides.map(|side| side.filter(|entry| entry.is_file()))
    else {
        return Ok(None);
    };
    let Some(kind) = pick(base.kind, ours.kind, theirs.kind) else { return Ok(None) };
    if let Some(sha) = pick(base.sha, ours.sha, theirs.sha) {
        return Ok(Some(Entry { kind, sha }));
    }
    let read = |entry| read_text(trees.objects(), Some(entry));
    let (Text::Lines(base), Text::Lines(ours), Text::Lines(theirs)) =
        (read(base)?, read(ours)?, read(theirs)?)
    else {
        return Ok(None);
    };
    match diffy::merge_bytes(&base, &ours, &theirs) {
        Ok(merged) => Ok(Some(Entry { kind, sha: pack.write_blob(&merged)? })),
        Err(_) => Ok(None),
    }
}

/// A file that comes back where a folder now is, or the other way round, is a conflict.
/// An empty folder just stops being one.
fn settle_folders(
    changes: Vec<Change>,
    files: &BTreeMap<RelPath, Entry>,
    conflicts: &mut Vec<RelPath>,
) -> Vec<Change> {
    let mut settled = BTreeMap::new();
    for mut change in changes {
        if let Some(entry) = change.new {
            let has_content = change.path.descendants_in(files).next().is_some();
            let above = change.path.ancestors().find_map(|folder| files.get_key_value(folder));
            if let Some((folder, &held)) = above.filter(|(_, held)| held.is_folder()) {
                settled.entry(folder.clone()).or_insert(Change {
                    path: folder.clone(),
                    old: Some(held),
                    new: None,
                });
            }
            if entry.is_folder() && has_content {
                change.new = None;
            } else if has_content || above.is_some_and(|(_, held)| !held.is_folder()) {
                conflicts.push(change.path.clone());
            }
        }
        settled.insert(change.path.clone(), change);
    }
    settled.into_values().filter(|change| change.old != change.new).collect()
}
