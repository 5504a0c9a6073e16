//! An agent's memory, which holds the turns on the way to head and no others.
//!
//! The agent's state folder is saved after each turn, and the right snapshot is put back before the next. Turns
//! that this snapshot lacks, such as stopped ones, are summed up for the agent in a *digest*. A move therefore has
//! nothing to do for memory, and never waits for an agent.

use std::collections::HashMap;

use takeback_app::{App, Memory, PastTurn, TurnRecord, TurnRows};
use takeback_error::{Error, Result};
use takeback_history::{Snapshot, WorkTree};
use takeback_proto::{ErrorCode, Sha, TurnId, api::TurnStatus, guest::files::Root, text::shorten};
use takeback_sandbox::{Sandbox, files::Files, wait};
use takeback_workspace::{GuestDisk, cleaned_files, stage_changes};

use crate::agents::catalog::Agent;

const DIGEST_TURNS: usize = 30;

/// What the agent remembers as a turn begins.
pub(crate) struct Recollection {
    /// The session to load from the state folder, which is already in place.
    pub session: Option<String>,
    /// The turns that the session lacks.
    pub digest: Option<String>,
    /// All the turns, for a new session in case the saved one does not load.
    pub full_digest: Option<String>,
}

impl Recollection {
    /// Adds a note that the agent gets before the prompt, whether or not its session loads.
    pub fn with_note(mut self, note: Option<String>) -> Self {
        if let Some(note) = note {
            self.digest.get_or_insert_default().push_str(&note);
            self.full_digest.get_or_insert_default().push_str(&note);
        }
        self
    }
}

/// A turn on the way to head.
struct TurnOnTheWay {
    /// How many versions lie before the one that it belongs to.
    depth: usize,
    /// Counts up in the order that the turns ran.
    order: usize,
    trace: PastTurn,
}

impl TurnOnTheWay {
    /// Whether this turn's saved folder remembers `other`. It does if `other` is neither later nor deeper.
    fn knows(&self, other: &Self) -> bool {
        other.order <= self.order && other.depth <= self.depth
    }
}

/// Puts the agent's state folder in place. The agent must not be running.
///
/// The folder of a turn that was put aside tells of work that is not in the app, so it serves only the turn that
/// `continues` that one.
pub(crate) fn recall(
    app: &App,
    sandbox: &Sandbox,
    agent: &Agent,
    continues: Option<&TurnId>,
) -> Result<Recollection> {
    let way = way_to_head(app)?;
    let is_continued = |past: &TurnOnTheWay| Some(&past.trace.id) == continues;
    let mut best = (way.iter().filter(|past| past.trace.agent == agent.name))
        .filter(|past| past.trace.has_finished || is_continued(past))
        .filter_map(|past| Some((past, past.trace.memory.as_ref()?)))
        .max_by_key(|(past, _)| (is_continued(past), past.depth, past.order));

    // What the folder holds is saved already, or belongs to a turn that must be forgotten.
    wait(agent.clear_state(&sandbox.guest))?;
    if let Some(Err(error)) = best.map(|(_, memory)| restore(app, sandbox, agent, memory.snapshot)) {
        if error.code() != ErrorCode::Damaged {
            return Err(error);
        }
        tracing::warn!("an agent of {} gets a digest in place of its memory: {error}", app.id);
        best = None;
    }
    let unknown = way.iter().filter(|past| best.is_none_or(|(best, _)| !best.knows(past)));
    Ok(Recollection {
        session: best.map(|(_, memory)| memory.session.clone()),
        digest: digest(app, unknown)?,
        full_digest: digest(app, way.iter())?,
    })
}

fn way_to_head(app: &App) -> Result<Vec<TurnOnTheWay>> {
    let traces = app.engine.record.read(|tables| tables.past_turns(&app.id))?;
    let head = app.record().position.head;
    let timeline = app.timeline();
    // A turn that was put aside and then kept anyway is unknown to a folder that was saved before it was kept.
    let made_by: HashMap<&TurnId, usize> = (timeline.line_to(head).into_iter().enumerate())
        .filter_map(|(depth, version)| Some((version.turn_id.as_ref()?, depth)))
        .collect();
    let way = traces.into_iter().enumerate().filter_map(|(order, trace)| {
        let depth = timeline.depth_on_the_way(trace.anchor)?;
        Some(TurnOnTheWay { depth: made_by.get(&trace.id).copied().unwrap_or(depth), order, trace })
    });
    Ok(way.collect())
}

fn restore(app: &App, sandbox: &Sandbox, agent: &Agent, snapshot: Sha) -> Result<()> {
    let steps = Snapshot::default().changes_to(&Snapshot::load(app.snapshots.objects(), Some(snapshot))?);
    stage_changes(app, &state_files(sandbox, agent), &steps)?.swap().map(drop).map_err(Error::files)
}

/// Saves the agent's state folder. The agent must have ended, so that nothing writes to it.
pub(crate) fn capture(
    app: &App,
    sandbox: &Sandbox,
    agent: &Agent,
    session: String,
) -> Result<Option<Memory>> {
    let (mut disk, mut tree) = (GuestDisk(state_files(sandbox, agent)), WorkTree::default());
    tree.observe(disk.0.scan(None).map_err(Error::files)?)?;
    if !cleaned_files(&app.scrubber(), &mut disk, tree.nodes().map(|(path, _)| path))?.is_empty() {
        // The agent has come across a secret. Its files cannot be edited, so a digest will stand for this turn.
        return wait(agent.clear_state(&sandbox.guest)).map(|()| None);
    }
    let mut pack = app.snapshots.objects().writer();
    let snapshot = tree.all_files(&mut disk, &mut pack)?.store(&mut pack)?;
    pack.finish()?;
    Ok(snapshot.map(|snapshot| Memory { snapshot, session }))
}

fn state_files(sandbox: &Sandbox, agent: &Agent) -> Files {
    sandbox.guest.files(Root::Home(agent.spec.state_folder()))
}

fn digest<'a>(app: &App, turns: impl Iterator<Item = &'a TurnOnTheWay>) -> Result<Option<String>> {
    let mut turns: Vec<_> = turns.map(|past| &past.trace.id).collect();
    if turns.is_empty() {
        return Ok(None);
    }
    // The first one stays: it is the one that says what the app is for.
    let skipped = turns.drain(1..=turns.len().saturating_sub(DIGEST_TURNS)).count();
    let records: Vec<_> =
        app.engine.record.read(|tables| turns.iter().map(|id| tables.turn(&app.id, id)).collect())?;
    let mut lines: Vec<_> = (records.iter().flatten())
        .map(|record| {
            format!(
                "- The maker asked: {:?}. {}",
                shorten(&app.scrubber().all(record.turn.prompt.clone()), 600),
                outcome(app, record)
            )
        })
        .collect();
    if skipped > 0 {
        lines.insert(1, format!("- ({skipped} turns are left out here.)"));
    }
    Ok(Some(format!(
        "<earlier_turns>\nFor context only; do not act on these again. The maker's request follows.\n{}\n</earlier_turns>\n",
        lines.join("\n")
    )))
}

fn outcome(app: &App, record: &TurnRecord) -> String {
    let ended = match record.turn.status {
        TurnStatus::Accepted | TurnStatus::Unchanged => {
            return format!("The answer ended: {:?}", record.answer);
        }
        TurnStatus::Rejected => "It broke the app",
        TurnStatus::Cancelled => "The maker stopped it",
        _ => "It did not finish",
    };
    let kept = record.turn.sha.is_some_and(|sha| app.timeline().depth_on_the_way(sha).is_some());
    format!(
        "{ended}, and {}.",
        if kept { "the maker kept its changes anyway" } else { "none of its changes are in the app" }
    )
}
