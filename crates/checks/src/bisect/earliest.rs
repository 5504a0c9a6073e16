//! Guessing, without running anything, when the feature that some steps use was built.

use std::io::Read;

use takeback_app::{App, ReportRows};
use takeback_error::{Error, Result};
use takeback_history::Trees;
use takeback_proto::{
    Sha,
    api::{Action, SavedJourney},
};

use crate::journeys::PASSED_JOURNEYS;

/// A larger file is a lockfile or an asset.
const MAX_SOURCE_BYTES: u64 = 256 << 10;
/// An import may bring years of history, which would take longer to read than to bisect.
const MAX_VERSIONS_READ: usize = 1_000;

/// The last version of `line` in which the journey in this file passed the checks.
pub fn last_marked(app: &App, line: &[Sha], file: &str) -> Result<Option<usize>> {
    for (place, &sha) in line.iter().enumerate().rev().skip(1).take(MAX_VERSIONS_READ) {
        let faults = app.engine.record.read(|tables| tables.faults_of(&app.id, sha))?.unwrap_or_default();
        if faults.get(PASSED_JOURNEYS).is_some_and(|files| files.contains(file)) {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// The first version of `line` by which the code has had each label of the steps that it ever has. What the steps
/// type in themselves is no label.
pub fn first_with_labels(app: &App, line: &[Sha], steps: &[Action]) -> Result<usize> {
    let is_typed =
        |text: &str| steps.iter().any(|step| matches!(step, Action::Fill(_, typed) if *typed == text));
    let mut missing: Vec<_> = (steps.iter().filter_map(|step| match *step {
        Action::Press(it) | Action::Fill(it, _) | Action::Choose(it, _) | Action::Upload(it, _) => {
            Some(it.name)
        }
        Action::See(text) if !is_typed(text) => Some(text),
        _ => None,
    }))
    .collect();
    let (mut earliest, mut parent) = (0, Trees::EMPTY);
    for (place, &sha) in line.iter().enumerate().skip(line.len().saturating_sub(MAX_VERSIONS_READ)) {
        if missing.is_empty() {
            break;
        }
        let tree = app.history.tree_of(sha)?;
        for change in app.history.trees().diff(std::mem::replace(&mut parent, tree), tree)? {
            let is_source = |entry: &_| {
                !SavedJourney::is_at(&change.path.to_string()) && takeback_history::Entry::is_file(*entry)
            };
            let Some(entry) = change.new.filter(is_source) else { continue };
            let (mut blob, mut content) = (app.history.objects().open_entry(entry)?, Vec::new());
            if blob.size <= MAX_SOURCE_BYTES {
                blob.content.read_to_end(&mut content).map_err(Error::io("a version's file"))?;
            }
            let text = String::from_utf8_lossy(&content);
            if missing.extract_if(.., |label| text.contains(*label)).count() > 0 {
                earliest = place;
            }
        }
    }
    Ok(earliest)
}
