//! The `journeys` check: each of the app's journeys is replayed on a fresh scratch copy.

use std::{sync::Arc, time::Duration};

use takeback_app::{App, TurnProgress};
use takeback_checks::{inspector, read_journey, with_server_log};
use takeback_error::Result;
use takeback_proto::{
    api::{SavedJourney, StepFailure},
    inspect::{CheckKind, Finding, Outcome, Replay, ReplayRequest, Report},
    limits::MAX_JOURNEYS,
    text::count,
};
use takeback_sandbox::{Guest, blocking};
use tokio::time::Instant;

use crate::scratch::Scratch;

/// No journey begins after this.
const TIME_BUDGET: Duration = Duration::from_secs(180);

/// Adds the check to the report, if the app has journeys.
pub async fn check(app: &Arc<App>, guest: &Guest, scratch: &Scratch, report: &mut Report) {
    let journeys = match inspector::journeys(guest).await {
        Ok(journeys) if !journeys.is_empty() => journeys,
        // If the inspector does not answer, the other checks have said so.
        _ => return,
    };
    let (_checking, deadline) = (app.begin_checks(), Instant::now() + TIME_BUDGET);
    let (mut findings, mut skipped) = (Vec::new(), Vec::new());
    for journey in journeys.into_iter().take(MAX_JOURNEYS) {
        let failure = match &journey.problem {
            Some(problem) => {
                Ok(Some((format!("{} is not a journey. {problem}", journey.file), String::new())))
            }
            None if !report.page_shows => Err("The app does not open.".into()),
            None if Instant::now() > deadline => {
                Err(format!("The others took {} seconds.", TIME_BUDGET.as_secs()))
            }
            None => confirmed_failure(app, guest, scratch, &journey).await.map(|failure| {
                failure.map(|failure| {
                    (format!("“{}” does not work. {}", journey.name, failure.summary), failure.detail)
                })
            }),
        };
        match failure {
            Ok(None) => _ = report.passed_journeys.insert(journey.file),
            Ok(Some((summary, detail))) => findings.push(Finding {
                key: journey.file.clone(),
                summary,
                file: Some(journey.file),
                line: None,
                detail,
            }),
            Err(why) => skipped.push(why),
        }
    }
    let outcome = match skipped.first().filter(|_| findings.is_empty()) {
        Some(why) => Outcome::Skipped {
            reason: format!("{} could not be tried. {why}", count(skipped.len() as u64, "journey")),
        },
        None => Outcome::Ran { findings },
    };
    report.checks.insert(CheckKind::Journeys, app.scrubber().all(outcome));
}

/// A false alarm costs a round of repair, so a failure counts only if it happens twice. The error says why the
/// journey could not be tried.
async fn confirmed_failure(
    app: &Arc<App>,
    guest: &Guest,
    scratch: &Scratch,
    journey: &SavedJourney,
) -> Result<Option<StepFailure>, String> {
    let request = ReplayRequest { steps: journey.steps.clone(), wants_picture: false };
    let replay = || async {
        match inspector::replay(guest, &request).await {
            Replay::Ran { failure: None, .. } => Ok(None),
            Replay::Ran { failure: Some(failure), .. } => {
                Ok(Some(with_server_log(app, failure, &scratch.server_log().await)))
            }
            Replay::Skipped { reason } => Err(reason),
        }
    };
    match scratch.on_fresh_copy(app, replay()).await?? {
        Some(_) => scratch.on_fresh_copy(app, replay()).await?,
        None => Ok(None),
    }
}

/// A sentence for the maker if the turn has changed or removed journeys, which could hide that it broke something.
pub async fn notice_of_edits(app: &Arc<App>, progress: &TurnProgress) -> Result<Option<String>> {
    let files = progress.files().iter().map(|change| (change.path.to_string(), change));
    let edited: Vec<_> = (files.filter(|(file, _)| SavedJourney::is_at(file)))
        .filter_map(|(file, change)| {
            Some((file, change.old.filter(|old| old.is_file())?, change.new.is_some()))
        })
        .take(MAX_JOURNEYS)
        .collect();
    if edited.is_empty() {
        return Ok(None);
    }
    let app = app.clone();
    blocking(move || {
        let mut edits = Vec::new();
        for (file, old, is_kept) in edited {
            let verb = if is_kept { "changed" } else { "removed" };
            edits.push(format!("{verb} “{}”", read_journey(&app, file, old)?.name));
        }
        Ok(Some(format!("Of the journeys that show what works, this turn {}.", edits.join(", and "))))
    })
    .await
}
