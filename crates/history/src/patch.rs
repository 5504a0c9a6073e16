//! Diffs for display.

use std::{collections::HashMap, io::Read};

use bstr::ByteSlice;
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use takeback_proto::api::{ChangedFile, FileDiff, FileStatus};

use crate::{
    Change, Entry, Objects,
    error::{Error, Result},
};

const MAX_TEXT_BYTES: u64 = 1 << 20;
/// Once a diff has this much patch, the remaining files are listed without one.
const MAX_PATCH_BYTES: usize = 8 << 20;

pub fn describe_changes(objects: &Objects, changes: &[Change]) -> Result<Vec<FileDiff>> {
    let mut budget = MAX_PATCH_BYTES;
    let mut files = Vec::new();
    for (change, status, partner) in classify(changes) {
        let old = partner.unwrap_or(change).old;
        let mode = |entry: Entry| entry.kind.to_git().as_octal_str().to_string();
        let mut file = FileDiff {
            path: change.path.to_string(),
            status,
            old_path: partner.map(|source| source.path.to_string()),
            old_mode: old.map(mode),
            new_mode: change.new.map(mode),
            binary: false,
            additions: 0,
            deletions: 0,
            patch: None,
        };
        if budget > 0 {
            match (read_text(objects, old)?, read_text(objects, change.new)?) {
                (Text::Lines(old), Text::Lines(new)) => add_patch(&mut file, &old, &new),
                (Text::Binary, _) | (_, Text::Binary) => file.binary = true,
                _ => {}
            }
            budget = budget.saturating_sub(file.patch.as_ref().map_or(0, String::len));
        }
        files.push(file);
    }
    Ok(files)
}

/// What [`describe_changes`] lists, without reading any file.
pub fn name_changes(changes: &[Change]) -> Vec<ChangedFile> {
    classify(changes)
        .map(|(change, status, _)| ChangedFile { path: change.path.to_string(), status })
        .collect()
}

/// Gives each change its status. A rename appears once, paired with the deletion of its old path.
fn classify(changes: &[Change]) -> impl Iterator<Item = (&Change, FileStatus, Option<&Change>)> {
    let renames = exact_renames(changes);
    changes.iter().enumerate().filter_map(move |(position, change)| {
        let partner = renames.get(&position).map(|&other| &changes[other]);
        let status = match (change.old, change.new, partner) {
            (_, None, Some(_)) => return None,
            (_, Some(_), Some(_)) => FileStatus::Renamed,
            (None, _, None) => FileStatus::Added,
            (_, None, None) => FileStatus::Deleted,
            (_, Some(_), None) => FileStatus::Modified,
        };
        Some((change, status, partner))
    })
}

/// Pairs each added file with a deleted file of the same content. The map goes from each one's index in
/// `changes` to the other's.
pub(crate) fn exact_renames(changes: &[Change]) -> HashMap<usize, usize> {
    let mut deleted = HashMap::<_, Vec<_>>::new();
    for (position, change) in changes.iter().enumerate().rev() {
        if let (Some(old), None) = (change.old.filter(|old| old.is_file()), change.new) {
            deleted.entry(old.sha).or_default().push(position);
        }
    }
    let mut pairs = HashMap::new();
    for (position, change) in changes.iter().enumerate() {
        if let (None, Some(new)) = (change.old, change.new.filter(|new| new.is_file()))
            && let Some(source) = deleted.get_mut(&new.sha).and_then(Vec::pop)
        {
            pairs.extend([(position, source), (source, position)]);
        }
    }
    pairs
}

pub(crate) enum Text {
    Lines(Vec<u8>),
    Binary,
    TooLong,
}

/// An absent entry reads as no lines.
pub(crate) fn read_text(objects: &Objects, entry: Option<Entry>) -> Result<Text> {
    let Some(entry) = entry.filter(|entry| !entry.is_folder()) else { return Ok(Text::Lines(Vec::new())) };
    let blob = objects.open_blob(entry.sha)?;
    let mut bytes = Vec::new();
    let read = blob.content.take(MAX_TEXT_BYTES).read_to_end(&mut bytes);
    read.map_err(|error| Error::corrupt(entry.sha, error))?;
    Ok(match (bytes.contains(&0), blob.size > MAX_TEXT_BYTES) {
        (true, _) => Text::Binary,
        (false, true) => Text::TooLong,
        (false, false) => Text::Lines(bytes),
    })
}

fn add_patch(file: &mut FileDiff, old: &[u8], new: &[u8]) {
    let (old, new) = (old.to_str_lossy(), new.to_str_lossy());
    let input = InternedInput::new(&*old, &*new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let printer = BasicLineDiffPrinter(&input.interner);
    file.patch = Some(diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input).to_string());
    (file.additions, file.deletions) = (diff.count_additions(), diff.count_removals());
}
