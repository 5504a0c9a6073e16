//! An agent remembers the turns on the way to head, and no others.
//!
//! Its state folder is saved after each turn, and the right one is put back before the next. Turns on the
//! way that this folder knows nothing of, such as stopped ones, are told to it in a digest. A move
//! therefore has nothing to do for memory, and never waits for an agent.

use std::fmt::Write;

use takeback_history::{Snapshot, WorkTree};
use takeback_proto::{RelPath, TurnId, api::TurnStatus, guest::files::Root};

use crate::{
    Agent, App, Error, Result,
    app::{GuestDisk, stage},
    input::shorten,
    sandboxes::Sandbox,
    store::{Memory, TurnRecord},
};

const DIGEST_TURNS: usize = 30;

pub struct Recollection {
    /// To load from the state folder, which is in place.
    pub session: Option<String>,
    /// What the session lacks.
    pub digest: Option<String>,
    /// For a new session, should that one not load.
    pub full_digest: Option<String>,
}

pub fn recall(app: &App, sandbox: &Sandbox, agent: &Agent) -> Result<Recollection> {
    let traces = app.shared.store.read(|tables| tables.turn_traces(&app.id))?;
    let timeline = app.timeline();
    let on_the_way: Vec<_> =
        traces.iter().filter_map(|trace| Some((timeline.depth_on_the_way(trace.anchor)?, trace))).collect();
    drop(timeline);

    // A folder saved at some version holds the turns that were on the way then: earlier, and no deeper.
    let newest = (on_the_way.iter().enumerate())
        .filter_map(|(order, (depth, trace))| {
            Some((*depth, order, trace.memory.as_ref().filter(|_| trace.agent == agent.name)?))
        })
        .max_by_key(|&(depth, order, _)| (depth, order));
    let is_missing =
        |order, depth| newest.is_none_or(|(its_depth, its_order, _)| order > its_order || depth > its_depth);
    let missing = on_the_way.iter().enumerate().filter(|&(order, &(depth, _))| is_missing(order, depth));

    let memory = newest.map(|(.., memory)| memory);
    let (mut disk, mut tree) = open_folder(sandbox, agent)?;
    // Only hashed: the pack is dropped. What is there is either saved already or a stopped turn's.
    let found = tree.all_files(&mut disk, &mut app.private.objects().writer())?;
    let steps =
        found.changes_to(&Snapshot::load(app.private.objects(), memory.map(|memory| memory.snapshot))?);
    if !steps.is_empty() {
        stage(app, &disk.0, &steps)?.swap().map_err(Error::Files)?;
    }
    Ok(Recollection {
        session: memory.map(|memory| memory.session.clone()),
        digest: digest(app, missing.map(|(_, (_, trace))| &trace.id).collect())?,
        full_digest: digest(app, on_the_way.iter().map(|(_, trace)| &trace.id).collect())?,
    })
}

/// The agent must have ended, so that its folder is at rest.
pub fn capture(app: &App, sandbox: &Sandbox, agent: &Agent, session: String) -> Result<Option<Memory>> {
    let (mut disk, mut tree) = open_folder(sandbox, agent)?;
    let mut pack = app.private.objects().writer();
    let snapshot = tree.all_files(&mut disk, &mut pack)?.store(&mut pack)?;
    pack.finish()?;
    Ok(snapshot.map(|snapshot| Memory { snapshot, session }))
}

fn open_folder(sandbox: &Sandbox, agent: &Agent) -> Result<(GuestDisk, WorkTree)> {
    let folder = RelPath::new(agent.state.as_bytes()).expect("it is a plain name");
    let (disk, mut tree) = (GuestDisk(sandbox.guest.files(Root::Home(folder))), WorkTree::default());
    tree.observe(disk.0.scan(None).map_err(Error::Files)?)?;
    Ok((disk, tree))
}

fn digest(app: &App, turns: Vec<&TurnId>) -> Result<Option<String>> {
    if turns.is_empty() {
        return Ok(None);
    }
    let skipped = turns.len().saturating_sub(DIGEST_TURNS);
    let records: Vec<_> = app
        .shared
        .store
        .read(|tables| turns[skipped..].iter().map(|id| tables.turn(&app.id, id)).collect())?;
    let mut text = String::from(
        "<earlier_turns>\nFor context only; do not act on these again. The maker's request follows.\n",
    );
    if skipped > 0 {
        writeln!(text, "({skipped} older turns are left out.)").expect("a string takes any text");
    }
    for record in records.iter().flatten() {
        writeln!(
            text,
            "- The maker asked: {:?}. {}",
            shorten(&record.turn.prompt, 600),
            outcome(app, record)
        )
        .expect("a string takes any text");
    }
    Ok(Some(text + "</earlier_turns>"))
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
