//! Taking back one version's changes while keeping the later ones: a three-way revert.

use std::collections::BTreeMap;

use takeback_proto::{RelPath, Sha};

use crate::{
    Change, Entry, PackWriter, Trees,
    error::{Error, Result},
    patch::{Text, exact_renames, read_text},
};

/// Computes the changes to the tree `now` that undo the step from the tree `before` to the tree `after`.
/// Fails with [`Error::Conflict`], which names every file where later changes overlap that step.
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
        // Whether a folder is empty follows from the files in it, so an empty folder never causes a conflict.
        let sides = [made, current, wanted].map(|entry| entry.filter(|entry| !entry.is_folder()));
        let [base, ours, theirs] = sides;
        let result = match merge_trivially(made, current, wanted).or(merge_trivially(base, ours, theirs)) {
            Some(result) => Some(result),
            None => merge_files(trees, sides, pack)?.map(Some),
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
    let changes = resolve_folders(changes, &files, &mut conflicts);
    conflicts.sort();
    if conflicts.is_empty() { Ok(changes) } else { Err(Error::Conflict(conflicts)) }
}

/// A trivial three-way merge: the side that changed, or `None` if both changed differently.
fn merge_trivially<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_files(trees: Trees, sides: [Option<Entry>; 3], pack: &mut PackWriter) -> Result<Option<Entry>> {
    let [Some(base), Some(ours), Some(theirs)] = sides.map(|side| side.filter(|entry| entry.is_file()))
    else {
        return Ok(None);
    };
    let Some(kind) = merge_trivially(base.kind, ours.kind, theirs.kind) else { return Ok(None) };
    if let Some(sha) = merge_trivially(base.sha, ours.sha, theirs.sha) {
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

/// Resolves clashes between files and folders. Restoring a file where a folder now is, or the reverse, is a
/// conflict. An empty folder that gains content just loses its own entry.
fn resolve_folders(
    changes: Vec<Change>,
    files: &BTreeMap<RelPath, Entry>,
    conflicts: &mut Vec<RelPath>,
) -> Vec<Change> {
    let mut resolved = BTreeMap::new();
    for mut change in changes {
        if let Some(entry) = change.new {
            let has_content = change.path.descendants_in(files).next().is_some();
            let above = change.path.ancestors().find_map(|folder| files.get_key_value(folder));
            if let Some((folder, &existing)) = above.filter(|(_, existing)| existing.is_folder()) {
                resolved.entry(folder.clone()).or_insert(Change {
                    path: folder.clone(),
                    old: Some(existing),
                    new: None,
                });
            }
            if entry.is_folder() && has_content {
                change.new = None;
            } else if has_content || above.is_some_and(|(_, existing)| !existing.is_folder()) {
                conflicts.push(change.path.clone());
            }
        }
        resolved.insert(change.path.clone(), change);
    }
    resolved.into_values().filter(|change| change.old != change.new).collect()
}
