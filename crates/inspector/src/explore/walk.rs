//! Trying each control of an app once, with as few page loads as it takes.

use std::collections::HashSet;
use std::time::Duration;

use takeback_proto::api::{JourneyStep, VISITOR};
use takeback_proto::inspect::{Explored, Finding, Suspect};
use takeback_proto::limits::MAX_JOURNEY_STEPS;

use super::examiner::{Examined, Examiner};
use super::touched::Touched;
use super::view::{Control, ControlKind};
use crate::clock::Stopwatch;
use crate::error::{Error, Result};

const MAX_TARGETS: usize = 500;
const MAX_SUSPECTS: usize = 30;

type Steps = Vec<JourneyStep>;

#[derive(Default)]
pub struct Plan {
    /// No control is tried after this.
    pub time: Duration,
    pub touched: Touched,
    /// Whether the controls that show after signing in or up are tried.
    pub goes_past_sign_in: bool,
    /// Controls of these kinds are left alone.
    pub spared: &'static [ControlKind],
    /// Values that are typed are numbered from here.
    pub first_serial: usize,
}

struct Target {
    control: Control,
    /// The address at which it was first seen.
    address: String,
    /// The target whose use made it appear.
    parent: Option<usize>,
    /// The steps from loading `address` to seeing it.
    way: Steps,
    /// The target that had last written something when it appeared, as "Add to cart" has before "Remove".
    enabler: Option<usize>,
    is_touched: bool,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untried,
    /// With the number of uses until then.
    Tried(usize),
    /// A link whose page may show more by now.
    ToRevisit,
}

pub struct Walk<'p> {
    examiner: Examiner<'p>,
    plan: Plan,
    /// The step that signs in, unless the role is the visitor.
    sign_in: Option<JourneyStep>,
    targets: Vec<Target>,
    /// The steps from loading the current page's address to its current state.
    way: Steps,
    /// All steps since the last real page load. They carry what an app keeps only in memory.
    since_load: Steps,
    /// The ways of the steps that have written something, and how much of that came before the last load.
    writes: Steps,
    writes_before_load: usize,
    explored: Explored,
    uses: usize,
    /// The target that has written last, and the number of that use.
    last_write: Option<(usize, usize)>,
    has_frozen: bool,
}

impl<'p> Walk<'p> {
    pub fn new(examiner: Examiner<'p>, role: &str, plan: Plan) -> Self {
        Self {
            examiner,
            plan,
            sign_in: (role != VISITOR).then(|| JourneyStep::in_role(role)),
            targets: Vec::new(),
            way: Vec::new(),
            since_load: Vec::new(),
            writes: Vec::new(),
            writes_before_load: 0,
            explored: Explored::default(),
            uses: 0,
            last_write: None,
            has_frozen: false,
        }
    }

    pub async fn run(mut self) -> Result<Explored> {
        let stopwatch = Stopwatch::start();
        let first = self.sign_in.clone().unwrap_or_else(|| JourneyStep::open("/"));
        let examined = self.examiner.examine(&[first], true).await?;
        if let Some(failure) = &examined.failure {
            return Err(Error::Unable(failure.summary.clone()));
        }
        self.note_load("/", examined);
        let mut has_revisited = false;
        while stopwatch.elapsed() < self.plan.time && !self.has_frozen {
            let has_ordinary =
                self.next().is_some_and(|next| self.targets[next].control.kind <= ControlKind::Link);
            if !has_ordinary && !std::mem::replace(&mut has_revisited, true) {
                self.revisit_after_writes();
            }
            let Some(next) = self.next() else { break };
            let state = std::mem::replace(&mut self.targets[next].state, State::Tried(self.uses));
            if self.reach(next).await? && self.use_control(next).await? && state == State::Untried {
                self.explored.controls_tried += 1;
            }
        }
        let left = self.targets.into_iter().filter(|target| target.state == State::Untried);
        let not_reached = left.map(|target| target.control.name).collect();
        Ok(Explored { not_reached, audited: self.examiner.audited.unwrap_or_default(), ..self.explored })
    }

    /// What could spoil the rest comes last. Before that, what the turn touched comes first, then what is at hand.
    fn next(&self) -> Option<usize> {
        (0..self.targets.len()).filter(|&at| !matches!(self.targets[at].state, State::Tried(_))).min_by_key(
            |&at| {
                let Target { control, is_touched, .. } = &self.targets[at];
                (control.kind.max(ControlKind::Link), !is_touched, !self.shows(at), control.kind)
            },
        )
    }

    fn shows(&self, target: usize) -> bool {
        self.examiner.view.controls.iter().any(|control| control.key == self.targets[target].control.key)
    }

    /// A cart that was empty at the first look has its own controls once something has been added.
    fn revisit_after_writes(&mut self) {
        let Some((_, written)) = self.last_write else { return };
        let mut pages = HashSet::new();
        for Target { control, state, .. } in &mut self.targets {
            let is_new_page = control.page.as_ref().is_some_and(|page| pages.insert(page.clone()));
            if is_new_page && matches!(*state, State::Tried(uses) if uses < written) {
                *state = State::ToRevisit;
            }
        }
    }

    /// Brings the target into view. If it has gone, what it needed is written again.
    async fn reach(&mut self, target: usize) -> Result<bool> {
        if self.follow_parents(target).await? {
            return Ok(true);
        }
        let is_harmless = |&enabler: &usize| self.targets[enabler].control.kind < ControlKind::Delete;
        let Some(enabler) = self.targets[target].enabler.filter(is_harmless) else { return Ok(false) };
        Ok(self.follow_parents(enabler).await?
            && self.use_control(enabler).await?
            && self.follow_parents(target).await?)
    }

    /// Uses the controls that first led to the target, after a page load if need be.
    async fn follow_parents(&mut self, target: usize) -> Result<bool> {
        let line: Vec<_> = std::iter::successors(Some(target), |&at| self.targets[at].parent).collect();
        for loads_first in [false, true] {
            if loads_first && !self.has_frozen {
                let address = self.targets[target].address.clone();
                let examined = self.examiner.examine(&[JourneyStep::open(&address)], true).await?;
                self.note_load(&address, examined);
            }
            let mut left = &line[..];
            while let Some(nearest) = left.iter().position(|&at| self.shows(at)).filter(|_| !self.has_frozen)
            {
                if nearest == 0 {
                    return Ok(true);
                }
                self.use_control(left[nearest]).await?;
                left = &left[..nearest];
            }
        }
        Ok(false)
    }

    /// Whether its steps could be played.
    async fn use_control(&mut self, target: usize) -> Result<bool> {
        self.uses += 1;
        let Target { control, address, way, .. } = &self.targets[target];
        let steps = self.examiner.steps_for(&control.key, self.plan.first_serial + self.uses).await?;
        if steps.is_empty() || steps.len() > MAX_JOURNEY_STEPS {
            return Ok(false);
        }
        let (kind, from) = (control.kind, self.examiner.view.address.clone());
        // A control of the header is used wherever the walk is.
        let before = if *address == from { way.clone() } else { self.way.clone() };
        let Examined { failure, findings, has_written, has_frozen } =
            self.examiner.examine(&steps, false).await?;
        let played = &steps[..failure.as_ref().map_or(steps.len(), |failure| failure.step - 1)];
        self.since_load.extend_from_slice(played);
        self.way = [&before, played].concat();
        self.has_frozen = has_frozen;
        self.suspect(findings);
        if has_written {
            self.writes.extend_from_slice(&self.way);
            self.last_write = Some((target, self.uses));
        }
        let has_moved = self.examiner.view.address != from;
        if has_moved {
            self.way = vec![JourneyStep::open(&self.examiner.view.address)];
        }
        let ends_here = match kind {
            ControlKind::SignOut => true,
            ControlKind::SignIn | ControlKind::SignUp => has_written && !self.plan.goes_past_sign_in,
            _ => false,
        };
        if !ends_here {
            self.add_targets(Some(target));
        }
        Ok(failure.is_none())
    }

    fn note_load(&mut self, address: &str, examined: Examined) {
        self.way = vec![JourneyStep::open(address)];
        (self.since_load, self.writes_before_load) = (self.way.clone(), self.writes.len());
        self.has_frozen = examined.has_frozen;
        self.suspect(examined.findings);
        self.add_targets(None);
    }

    fn add_targets(&mut self, parent: Option<usize>) {
        let view = &self.examiner.view;
        if !view.address.starts_with('/') {
            return;
        }
        self.explored.pages.insert(view.page.clone());
        for control in view.controls.iter().filter(|control| !self.plan.spared.contains(&control.kind)) {
            if self.targets.len() < MAX_TARGETS && self.targets.iter().all(|it| it.control.key != control.key)
            {
                self.targets.push(Target {
                    is_touched: self.plan.touched.names(control),
                    control: control.clone(),
                    address: view.address.clone(),
                    way: self.way.clone(),
                    parent,
                    enabler: self.last_write.map(|(target, _)| target),
                    state: State::Untried,
                });
            }
        }
    }

    /// The shortest way may not do on a fresh copy, if the fault needs what earlier steps have left behind.
    fn suspect(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            let suspects = &mut self.explored.suspects;
            if suspects.len() == MAX_SUSPECTS || suspects.iter().any(|known| known.finding.key == finding.key)
            {
                continue;
            }
            // A link that leads nowhere may show the first page, which a replay must know.
            let is_link = finding.key.starts_with("dead link");
            let first = self.sign_in.clone().or(is_link.then(|| JourneyStep::open("/")));
            let ways = [
                self.way.clone(),
                [&self.writes[..], &self.way].concat(),
                [&self.writes[..self.writes_before_load], &self.since_load].concat(),
            ];
            let mut ways = Vec::from(ways.map(|way| {
                let is_at_home = |step: &JourneyStep| first.is_some() && *step == JourneyStep::open("/");
                let skipped = usize::from(way.first().is_some_and(is_at_home));
                first.iter().chain(&way[skipped..]).cloned().collect::<Steps>()
            }));
            ways.dedup();
            ways.retain(|way| way.len() <= MAX_JOURNEY_STEPS);
            suspects.push(Suspect { finding, ways });
        }
    }
}
