//! The `journeys` check: each of the app's journeys is replayed on a fresh scratch copy.

use std::{collections::HashSet, sync::Arc, time::Duration};

use takeback_app::{App, Faults, SnapshotRows, TurnProgress};
use takeback_checks::{PASSED_JOURNEYS, fails_in_version, read_journey};
use takeback_error::Result;
use takeback_proto::{
    api::SavedJourney,
    inspect::{CheckKind, Finding, Outcome, Report},
    limits::MAX_JOURNEYS,
    text::count,
};
use takeback_sandbox::blocking;
use tokio::time::Instant;

use super::in_use::Trial;

/// No journey begins after this.
const TIME_BUDGET: Duration = Duration::from_secs(180);

/// Adds the check to the report, if the app has journeys.
pub(super) async fn check(trial: Trial<'_>, mut journeys: Vec<SavedJourney>, report: &mut Report) {
    if journeys.is_empty() {
        return;
    }
    let deadline = Instant::now() + TIME_BUDGET;
    let (mut findings, mut skipped) = (Vec::new(), Vec::new());
    // A role's journey has passed once another that begins in that role has.
    let mut signed_in = HashSet::new();
    journeys.truncate(MAX_JOURNEYS);
    journeys.sort_by_key(|journey| journey.role().is_some());
    for journey in journeys {
        let fault = match &journey.problem {
            None if journey.role().is_some_and(|role| signed_in.contains(role)) => Ok(None),
            Some(problem) => Ok(Some(Finding {
                summary: format!("{} is not a journey. {problem}", journey.file),
                ..Finding::default()
            })),
            None if !report.page_shows => Err("The app does not open.".into()),
            None if Instant::now() > deadline => {
                Err(format!("The others took {} seconds.", TIME_BUDGET.as_secs()))
            }
            None => confirmed_fault(trial, &journey).await,
        };
        match fault {
            Ok(None) => {
                signed_in.extend(journey.steps.first().and_then(|step| step.role.clone()));
                report.passed_journeys.insert(journey.file);
            }
            Ok(Some(fault)) => {
                let summary = trial.app.scrubber().all(fault.summary);
                findings.push(Finding {
                    key: journey.file.clone(),
                    summary,
                    file: Some(journey.file),
                    ..fault
                })
            }
            Err(why) => skipped.push(why),
        }
    }
    let gap = skipped
        .first()
        .map(|why| format!("{} could not be tried. {why}", count(skipped.len() as u64, "journey")));
    let outcome = match gap {
        Some(reason) if findings.is_empty() => Outcome::Skipped { reason },
        gap => {
            report.notes.extend(gap.map(|gap| (CheckKind::Journeys, gap)));
            Outcome::Ran { findings }
        }
    };
    report.checks.insert(CheckKind::Journeys, outcome);
}

/// A false alarm costs a round of repair, so a failure counts only if it happens twice. The error says why the
/// journey could not be tried.
async fn confirmed_fault(trial: Trial<'_>, journey: &SavedJourney) -> Result<Option<Finding>, String> {
    if trial.replay(&journey.steps, None, false).await?.is_none() {
        return Ok(None);
    }
    let Some(failed) = trial.replay(&journey.steps, None, true).await? else { return Ok(None) };
    let summary = format!("“{}” does not work. {}", journey.name, failed.failure.summary);
    let evidence = trial.evidence(failed).await;
    Ok(Some(Finding {
        summary,
        detail: evidence.trace.clone(),
        evidence: Some(evidence),
        ..Finding::default()
    }))
}

/// A journey that passed in head may fail there by now, as when somebody has booked the last seat. That is not the
/// turn's doing, so such a journey joins the faults from `before` it.
pub async fn note_failures_of_base(
    app: &Arc<App>,
    report: &Report,
    changes: &TurnProgress,
    before: &mut Faults,
) -> Result<()> {
    let head = app.record().position.head;
    let Some(Outcome::Ran { findings }) = report.checks.get(&CheckKind::Journeys) else { return Ok(()) };
    if findings.is_empty() || !app.read(move |tables, app| tables.has_seen_data(app, head)).await? {
        return Ok(());
    }
    for Finding { key, evidence, .. } in findings.iter().filter(|finding| !changes.touches(&finding.key)) {
        // Each is looked into once in a turn, however many repairs follow.
        let has_passed = before.get_mut(PASSED_JOURNEYS).is_some_and(|files| files.remove(key));
        if let Some(evidence) = evidence.as_ref().filter(|_| has_passed)
            && fails_in_version(app, head, evidence.steps.clone()).await
        {
            before.entry(CheckKind::Journeys.name().into()).or_default().insert(key.clone());
        }
    }
    Ok(())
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
