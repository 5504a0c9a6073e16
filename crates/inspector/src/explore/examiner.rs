//! Playing a few steps, and finding what is wrong afterwards.

use std::collections::{BTreeSet, HashSet};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use takeback_proto::api::{JourneyStep, StepFailure, actions};
use takeback_proto::inspect::Finding;
use takeback_proto::scratch::{EXPLORER_MARK, USER_AGENT_MARK};

use super::errors;
use super::view::{Reaction, Symptom, View};
use crate::browser::{Page, Patience, People, Viewport, app_url};
use crate::error::{Error, Result};
use crate::journeys::play;
use crate::scripts::scripts;

const PHONE: Viewport = Viewport { width: 390, height: 844, ..Viewport::FOR_EVIDENCE };
/// Timers that are due within this time are fired at once, for the errors that they throw.
const HURRIED_MILLISECONDS: u32 = 20_000;

pub struct Examiner<'p> {
    pub page: &'p Page,
    people: People,
    /// The page after the latest steps.
    pub view: View,
    /// The parts of the views that have been audited. With `None`, no view is.
    pub audited: Option<BTreeSet<u32>>,
    faulty_elements: HashSet<String>,
    home_shape: Option<u32>,
}

#[derive(Default)]
pub struct Examined {
    /// The step that could not be played, if any.
    pub failure: Option<StepFailure>,
    pub findings: Vec<Finding>,
    /// The steps have stored something, or sent it to the server.
    pub has_written: bool,
    /// The page is of no more use.
    pub has_frozen: bool,
}

impl<'p> Examiner<'p> {
    /// `page` has not been used yet.
    pub async fn new(page: &'p Page) -> Result<Self> {
        page.add_script(scripts().explorer.into()).await?;
        page.mark_requests(&format!("{USER_AGENT_MARK} {EXPLORER_MARK}")).await?;
        Ok(Self {
            page,
            people: People::of_scratch_page(),
            view: View::default(),
            audited: None,
            faulty_elements: HashSet::new(),
            home_shape: None,
        })
    }

    /// The steps that use a control of the current view. `serial` makes the values that they type unique.
    pub async fn steps_for(&self, key: &str, serial: usize) -> Result<Vec<JourneyStep>> {
        self.ask(&format!("takebackExplorer.stepsFor({}, {serial})", json!(key))).await
    }

    /// Fails at the step after the last if the steps bring about the finding with this key.
    pub async fn reproduce(mut self, steps: &[JourneyStep], key: &str) -> Result<Option<StepFailure>> {
        let is_of_audit = ["accessibility", "sideways"].iter().any(|kind| key.starts_with(kind));
        let mut found = Vec::new();
        // Each press is examined as the walk did it, together with the typing that leads up to it.
        let mut groups =
            steps.split_inclusive(|step| step.fill.is_none() && step.choose.is_none()).peekable();
        let mut played = 0;
        while let Some(group) = groups.next() {
            self.faulty_elements.clear();
            self.audited = (is_of_audit && groups.peek().is_none()).then(BTreeSet::new);
            let Examined { failure, findings, .. } = self.examine(group, true).await?;
            found.extend(findings.into_iter().filter(|finding| finding.key == key));
            if let Some(failure) = failure.filter(|_| found.is_empty()) {
                return Ok(Some(StepFailure { step: played + failure.step, ..failure }));
            }
            if !found.is_empty() {
                break;
            }
            played += group.len();
        }
        if key.starts_with("sideways") {
            self.page.resize(PHONE).await?;
        }
        let step = steps.len() + 1;
        Ok(found.pop().map(|Finding { summary, detail, .. }| StepFailure { step, summary, detail }))
    }

    /// `waits` says whether a control that is not there yet is waited for.
    pub async fn examine(&mut self, steps: &[JourneyStep], waits: bool) -> Result<Examined> {
        let from = self.view.page.clone();
        match self.try_examine(steps, waits).await {
            Err(error @ (Error::Hung | Error::Crashed)) => {
                let (key, summary) =
                    (format!("freezes: {from}"), occasion(steps, &from) + " freezes the app.");
                let findings =
                    vec![Finding { key, summary, detail: error.to_string(), ..Finding::default() }];
                Ok(Examined { findings, has_frozen: true, ..Examined::default() })
            }
            examined => examined,
        }
    }

    async fn try_examine(&mut self, steps: &[JourneyStep], waits: bool) -> Result<Examined> {
        let (page, actions) = (self.page, actions(steps).map_err(Error::Unable)?);
        let (calls, outside_failures) = {
            let log = page.log();
            (log.calls.len(), log.outside_failures)
        };
        let pressed = steps.last().and_then(|step| step.press.as_deref());
        self.ask::<Value>(&format!("takebackActivity.holdIntervals({})", !waits || pressed.is_some()))
            .await?;
        let patience = if waits { Patience::ALL } else { Patience::REACTION };
        let failure = play(page, &mut self.people, &actions, patience).await?;
        if failure.is_some() && !(page.is_open() && page.responds().await) {
            return Err(Error::Hung);
        }
        let reaction: Reaction =
            self.ask("takebackActivity.holdIntervals(false), takebackExplorer.reaction()").await?;
        let from = std::mem::take(&mut self.view).page;
        self.view = self.look(pressed, &from).await?;

        let mut symptoms = reaction.symptoms;
        let is_new = self
            .audited
            .as_ref()
            .is_none_or(|audited| self.view.parts.iter().any(|it| !audited.contains(it)));
        if is_new && self.audited.is_some() {
            symptoms.extend(self.audit().await?);
        }
        // What was on the page only while it loaded, as a total of NaN may be, is gone after this.
        if self.hurry(is_new || reaction.has_stored || page.log().calls.len() > calls).await?
            || !self.view.symptoms.is_empty()
        {
            page.until_quiet(if self.view.symptoms.is_empty() {
                Patience::REACTION
            } else {
                Patience::LINGERING
            })
            .await?;
            self.view = self.look(pressed, &from).await?;
        }
        symptoms.append(&mut self.view.symptoms);
        if self.view.page == "/" {
            self.home_shape = Some(self.view.shape);
        }

        let mut findings = errors::take_new(page, &occasion(steps, &from)).await;
        if findings.is_empty() {
            findings.extend(symptoms.into_iter().map(Finding::from));
        }
        let log = page.log();
        if !log.url.starts_with(&app_url()) || reaction.was_held || log.outside_failures > outside_failures {
            findings.clear();
        }
        let has_written = reaction.has_stored || log.calls[calls..].iter().any(|call| call.is_write());
        Ok(Examined { failure, findings, has_written, has_frozen: false })
    }

    /// `from` is the page on which `pressed` was pressed.
    async fn look(&self, pressed: Option<&str>, from: &str) -> Result<View> {
        let arrival =
            pressed.map(|pressed| json!({ "pressed": pressed, "from": from, "home": self.home_shape }));
        self.ask(&format!("takebackExplorer.look({})", json!(arrival))).await
    }

    async fn hurry(&self, intervals_too: bool) -> Result<bool> {
        self.ask(&format!("takebackActivity.hurry({HURRIED_MILLISECONDS}, {intervals_too})")).await
    }

    async fn audit(&mut self) -> Result<Vec<Symptom>> {
        self.audited.get_or_insert_default().extend(&self.view.parts);
        if !self.ask::<bool>("'axe' in window").await? {
            self.ask::<Value>(&format!("{};0", scripts().axe)).await?;
        }
        let mut symptoms: Vec<Symptom> = self.ask("takebackExplorer.accessibilityFaults()").await?;
        self.page.resize(PHONE).await?;
        symptoms.extend(self.ask::<Vec<_>>("takebackExplorer.sidewaysScrolling()").await?);
        self.page.resize(Viewport::FOR_EVIDENCE).await?;
        symptoms.retain(|symptom| self.faulty_elements.insert(symptom.element.clone().unwrap_or_default()));
        Ok(symptoms)
    }

    /// A page that is between two documents, or has left the app, has nothing to say.
    async fn ask<T: DeserializeOwned + Default>(&self, expression: &str) -> Result<T> {
        match self.page.evaluate(expression).await {
            Err(Error::Refused(_)) => Ok(T::default()),
            answer => answer,
        }
    }
}

/// Begins a sentence about what the steps caused.
fn occasion(steps: &[JourneyStep], page: &str) -> String {
    let used = |step: &JourneyStep| step.fill.clone().or(step.choose.clone());
    match steps.iter().rfind(|step| step.key.is_none()) {
        Some(JourneyStep { open: Some(path), .. }) => format!("Opening {path}"),
        Some(JourneyStep { role: Some(role), .. }) => format!("Opening the app as {role}"),
        Some(JourneyStep { press: Some(name), .. }) => format!("Pressing “{name}” on {page}"),
        step => format!("Using “{}” on {page}", step.and_then(used).unwrap_or_default()),
    }
}
