//! An app's journeys as its history has them, and how each went in each version.

use std::{io::Read, sync::Arc};

use takeback_app::{App, ReportRows};
use takeback_error::{Error, Result};
use takeback_history::Entry;
use takeback_proto::{
    Sha,
    api::{JourneyMark, JourneyStep, Journeys, ListedJourney, SavedJourney, StepFailure},
    inspect::{CheckKind, Replay, ReplayRequest},
    limits::{MAX_JOURNEY_BYTES, MAX_JOURNEYS},
    text::{shorten, tail},
};
use takeback_sandbox::blocking;

use crate::{in_version::in_version, inspector};

/// A key in a version's faults that is not a check. It lists the files of the journeys that passed.
pub const PASSED_JOURNEYS: &str = "journeys that passed";
const MARKED_VERSIONS: usize = 20;
const LOG_BYTES: usize = 1_200;

pub async fn list_journeys(app: &Arc<App>) -> Result<Journeys> {
    let app = app.clone();
    blocking(move || {
        let line = line_to_head(&app);
        let mut reports = Vec::new();
        for &sha in &line[line.len().saturating_sub(MARKED_VERSIONS)..] {
            reports.extend(
                app.engine.record.read(|tables| tables.faults_of(&app.id, sha))?.map(|faults| (sha, faults)),
            );
        }
        let with_marks = |journey: SavedJourney| {
            let marks = reports.iter().filter_map(|(sha, faults)| {
                let is_among = |key| faults.get(key).is_some_and(|files| files.contains(&journey.file));
                let passed = is_among(PASSED_JOURNEYS);
                (passed || is_among(CheckKind::Journeys.name())).then_some(JourneyMark { sha: *sha, passed })
            });
            ListedJourney { marks: marks.collect(), journey }
        };
        Ok(Journeys {
            journeys: journeys_at(&app, line[line.len() - 1])?.into_iter().map(with_marks).collect(),
        })
    })
    .await
}

/// Plays steps on a version, with its own data. It is false too if they could not be tried.
pub async fn fails_in_version(app: &Arc<App>, sha: Sha, steps: Vec<JourneyStep>) -> bool {
    let request = ReplayRequest { steps, symptom: None, wants_picture: false };
    let replayed =
        in_version(app, sha, |guest| async move { Ok(inspector::replay(&guest, &request).await) }).await;
    matches!(replayed, Ok(Ok(Replay { failure: Some(_), .. })))
}

/// From the first version on.
pub(crate) fn line_to_head(app: &App) -> Vec<Sha> {
    let head = app.record().position.head;
    app.timeline().line_to(head).into_iter().map(|version| version.sha).collect()
}

pub(crate) fn journeys_at(app: &App, version: Sha) -> Result<Vec<SavedJourney>> {
    let files = app.history.trees().list(app.history.tree_of(version)?)?;
    let files = files.into_iter().map(|(path, entry)| (path.to_string(), entry));
    let journeys = files.filter(|(file, entry)| entry.is_file() && SavedJourney::is_at(file));
    journeys.take(MAX_JOURNEYS).map(|(file, entry)| read_journey(app, file, entry)).collect()
}

/// `entry` is in one of the app's versions.
pub fn read_journey(app: &App, file: String, entry: Entry) -> Result<SavedJourney> {
    let (blob, mut content) = (app.history.objects().open_entry(entry)?, Vec::new());
    blob.content
        .take(MAX_JOURNEY_BYTES as u64 + 1)
        .read_to_end(&mut content)
        .map_err(Error::io("a journey"))?;
    Ok(SavedJourney::parse(file, &content))
}

/// A failure as the inspector gave it, cut to size, with the end of the server's log and without the app's secrets.
pub fn with_server_log(
    app: &App,
    StepFailure { step, summary, detail }: StepFailure,
    log: &str,
) -> StepFailure {
    let scrubber = app.scrubber();
    let log = scrubber.all(log.to_owned());
    let is_telling = |line: &&str| {
        !(line.trim_start().starts_with("at ")
            && ["node_modules", "node:"].iter().any(|it| line.contains(it)))
    };
    let log = log.lines().filter(is_telling).collect::<Vec<_>>().join("\n");
    let mut detail = shorten(&scrubber.all(detail), 1_250);
    if !log.trim().is_empty() {
        detail += &format!("\nThe server's log ends:\n{}", tail(&log, LOG_BYTES));
    }
    StepFailure { step, summary: shorten(&scrubber.all(summary), 300), detail }
}
