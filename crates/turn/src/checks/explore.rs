//! The `explore` check: the inspector uses the app in each role, and what it suspects is then tried again.

use std::{collections::BTreeSet, time::Duration};

use takeback_app::Faults;
use takeback_checks::inspector;
use takeback_proto::{
    api::{SavedJourney, VISITOR},
    inspect::{CheckKind, ExploreRequest, Explored, Finding, Outcome, Report, Suspect},
    text::{count, shorten},
};
use tokio::time::Instant;

use super::{in_use::Trial, verdict};

/// For all roles together. Signing in and confirming come on top.
const WALK_BUDGET: Duration = Duration::from_secs(30);
const CONFIRM_BUDGET: Duration = Duration::from_secs(40);
const MAX_ROLES: usize = 5;
const MAX_SUSPECTS: usize = 50;
const MAX_NAMED: usize = 5;

/// Adds the check to the report. `touched` are the files that the turn has changed, and `before` its base's faults.
pub async fn check(
    trial: Trial<'_>,
    journeys: &[SavedJourney],
    touched: Vec<String>,
    before: &Faults,
    report: &mut Report,
) {
    let mut gaps = Vec::new();
    let walked = match report.page_shows {
        true => walk(trial, journeys, touched, &mut gaps).await,
        false => Err("The app does not open.".into()),
    };
    let outcome = match walked {
        Err(reason) => Outcome::Skipped { reason },
        Ok(mut explored) => {
            let is_reported =
                |suspect: &Suspect| report.findings().any(|known| known.key == suspect.finding.key);
            explored.suspects.retain(|suspect| !is_reported(suspect));
            let known = before.get(CheckKind::Explore.name()).cloned().unwrap_or_default();
            let findings = confirm(trial, std::mem::take(&mut explored.suspects), &known, &mut gaps).await;
            report.notes.insert(CheckKind::Explore, note(&explored, &gaps));
            Outcome::Ran { findings }
        }
    };
    report.checks.insert(CheckKind::Explore, outcome);
}

/// Each role has a fresh copy. It fails only if the app cannot be used signed out.
async fn walk(
    trial: Trial<'_>,
    journeys: &[SavedJourney],
    touched: Vec<String>,
    gaps: &mut Vec<String>,
) -> Result<Explored, String> {
    let mut roles: Vec<_> =
        [VISITOR].into_iter().chain(journeys.iter().filter_map(SavedJourney::role)).collect();
    gaps.extend(
        roles.split_off(roles.len().min(MAX_ROLES)).iter().map(|role| format!("It was not used as {role}.")),
    );
    let (mut all, deadline) = (Explored::default(), Instant::now() + WALK_BUDGET);
    for (done, &role) in roles.iter().enumerate() {
        let time = deadline.saturating_duration_since(Instant::now()) / (roles.len() - done) as u32;
        let request = ExploreRequest {
            role: role.into(),
            time,
            touched: touched.clone(),
            audited: all.audited.clone(),
        };
        trial.scratch.start_over(trial.app).await?;
        match trial.app.scrubber().all(inspector::explore(trial.guest, &request).await) {
            Ok(Explored { suspects, pages, controls_tried, not_reached, audited }) => {
                all.suspects.extend(suspects.into_iter().take(MAX_SUSPECTS));
                all.pages.extend(pages);
                all.not_reached.extend(not_reached);
                (all.controls_tried, all.audited) =
                    (all.controls_tried.saturating_add(controls_tried), audited);
            }
            Err(why) if role == VISITOR => return Err(why),
            Err(why) => gaps.push(format!("It could not be used as {role}. {}", shorten(&why, 200))),
        }
    }
    Ok(all)
}

/// A false alarm costs a round of repair, so a suspect counts only if it comes again on a fresh copy.
async fn confirm(
    trial: Trial<'_>,
    mut suspects: Vec<Suspect>,
    known: &BTreeSet<String>,
    gaps: &mut Vec<String>,
) -> Vec<Finding> {
    let is_known = |finding: &Finding| known.contains(&verdict::key(finding));
    suspects.sort_by_key(|suspect| is_known(&suspect.finding));
    let (mut findings, mut unconfirmed) = (Vec::<Finding>::new(), 0);
    let deadline = Instant::now() + CONFIRM_BUDGET;
    for Suspect { mut finding, ways } in suspects {
        let has_time = Instant::now() < deadline;
        if findings.iter().any(|found| found.key == finding.key) {
            continue;
        }
        // An earlier turn has confirmed it, and it is too far down the list for the maker to need its evidence.
        if is_known(&finding) && (!has_time || findings.len() >= verdict::MAX_SHOWN) {
            findings.push(finding);
            continue;
        }
        unconfirmed += u64::from(!has_time);
        for steps in ways.iter().take(3).filter(|_| has_time) {
            let replayed = trial.replay(steps, Some(&finding.key), findings.len() < verdict::MAX_SHOWN).await;
            if let Some(failed) = replayed.ok().flatten().filter(|failed| failed.failure.step > steps.len()) {
                let evidence = trial.evidence(failed).await;
                let steps = serde_json::to_string(&evidence.steps).expect("they are plain data");
                finding.detail = format!("{}\nThe steps, for run_steps: {steps}", evidence.trace);
                findings.push(Finding { evidence: Some(evidence), ..finding });
                break;
            }
        }
    }
    gaps.extend(
        (unconfirmed > 0)
            .then(|| format!("There was no time to confirm {}.", count(unconfirmed, "more suspicion"))),
    );
    findings
}

fn note(Explored { pages, controls_tried, not_reached, .. }: &Explored, gaps: &[String]) -> String {
    let mut note = format!(
        "Tried {} on {}.",
        count(*controls_tried as u64, "control"),
        count(pages.len() as u64, "page")
    );
    if !not_reached.is_empty() {
        let names: Vec<_> =
            not_reached.iter().take(MAX_NAMED).map(|name| format!("“{}”", shorten(name, 40))).collect();
        note += &format!(" There was no time for {} more, such as {}.", not_reached.len(), names.join(", "));
    }
    gaps.iter().fold(note, |note, gap| format!("{note} {gap}"))
}
