//! Making the hidden apps that attempts run in.
//!
//! A copy has only what one turn needs. Unlike a fork, it gets no chat, and no data or memory of earlier versions.

use std::{collections::HashMap, sync::Arc};

use takeback_app::{
    App, AppHandle, AppRecord, AttemptApp, AttemptAppRows, BY_HAND, DataSnapshot, Draft, ReportRows,
    SnapshotRows, TurnRecord, TurnRows, Writer, add_app, create_with, new_record, no_such_version,
};
use takeback_error::{Error, Result};
use takeback_history::Overflow;
use takeback_proto::{
    ApiError, AppId, ErrorCode, Sha,
    api::{OperationKind, Turn, TurnStatus, Version},
};
use takeback_record::{CopyFor, Survives, Tables};
use takeback_workspace::{SandboxStore, Stores};

/// How far ahead of the original's each attempt's sequences start.
const ID_GAP: usize = 1_000;

/// Held while a copy's attempt runs, is settled or is deleted.
#[derive(Default)]
pub struct Busy(pub tokio::sync::Mutex<()>);

/// Makes a copy for each of these attempts of the turn. Gives the version that they start from.
pub fn create(writer: &mut Writer, turn: &Turn, indexes: &[usize]) -> Result<Sha> {
    let head = writer.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?.sha;
    writer.save_working_snapshot()?;
    let base = turn.attempts.iter().find_map(|attempt| attempt.base).unwrap_or(head);
    // An earlier version gets the data that going back to it would leave, with the rows entered since.
    let data = writer.data_after_merge(base)?.unwrap_or_else(|| writer.app.record().data.stored);

    let app = writer.app;
    let numbered = |(number, version): (usize, &Version)| Version { number, ..version.clone() };
    let line: Vec<_> = app.timeline().line_to(base).into_iter().enumerate().map(numbered).collect();
    if line.is_empty() {
        return Err(no_such_version(base));
    }
    let source = Source { app, turn, base, data, past_turns: past_turns(app, &line)?, line };
    indexes.iter().try_for_each(|&index| source.copy_for(index).map(drop))?;
    Ok(base)
}

struct Source<'a> {
    app: &'a App,
    turn: &'a Turn,
    base: Sha,
    data: Stores,
    line: Vec<Version>,
    past_turns: Vec<TurnRecord>,
}

impl Source<'_> {
    fn copy_for(&self, index: usize) -> Result<AppId> {
        let Self { app, turn, base, data, .. } = *self;
        create_with(&app.engine, Some(app.lease.clone()), |id, lease, history, snapshots| {
            // This may store a device's data, so no guard on the record may be held meanwhile.
            let devices = app.devices().for_fork(base)?;
            let original = app.record().clone();
            let mut record = new_record(id.clone(), original.name, turn.attempts[index].agent.clone(), base);
            // It has no Neon project, so a hosted database becomes a local one.
            (record.data.stored, record.data.has_database) = (data, original.data.has_database);

            let memories = self.past_turns.iter().filter_map(|past| Some(past.memory.as_ref()?.snapshot));
            let needed = memories.chain(devices.iter().filter_map(|it| it.snapshot)).chain(data.snapshots());
            app.snapshots.objects().copy_objects(app.snapshot_objects(needed)?, snapshots.objects())?;
            app.history.objects().copy_history([base], history.objects())?;

            lease.write(Survives::PowerCut, |tables| {
                add_app(tables, &record, OperationKind::Fork, &self.line)?;
                tables.copy_app_rows(app.engine.data_dir.schema(), &[CopyFor::Fork], &app.id, &id)?;
                tables.copy_report(&app.id, base, &id)?;
                for store in SandboxStore::ALL {
                    tables.add_data_snapshot(
                        &id,
                        &DataSnapshot::new(base, store, data[store], record.created_at),
                    )?;
                }
                devices.iter().try_for_each(|device| device.add_to(tables, &id))?;
                self.past_turns.iter().try_for_each(|past| tables.put_turn(&id, past))?;
                let turns = self.past_turns.iter().map(|past| &past.turn).chain([turn]);
                for file in turns.flat_map(|turn| &turn.attachments) {
                    tables.copy_attached_file(&app.id, &file.id, &id)?;
                }
                let (original, turn) = (app.id.clone(), turn.id.clone());
                tables.put_attempt_app(&AttemptApp { record, original, turn, index, is_settled: false })
            })
        })
    }
}

/// The turns that an agent remembers at the end of `line`. Only each agent's latest memory can be recalled, so the
/// others are left out.
fn past_turns(app: &App, line: &[Version]) -> Result<Vec<TurnRecord>> {
    let depths: HashMap<_, _> = line.iter().map(|version| (version.sha, version.number)).collect();
    let (mut traces, mut records) =
        app.engine.record.read(|tables| Ok((tables.past_turns(&app.id)?, tables.all_turns(&app.id)?)))?;
    traces.retain(|trace| depths.contains_key(&trace.anchor));
    traces.sort_by_key(|trace| depths[&trace.anchor]);
    let with_memory = traces.iter().filter(|trace| trace.has_finished && trace.memory.is_some());
    let latest: HashMap<_, _> = with_memory.map(|trace| (&trace.agent, &trace.id)).collect();
    let is_recalled: HashMap<_, _> =
        traces.iter().map(|it| (&it.id, latest.get(&it.agent) == Some(&&it.id))).collect();

    records.retain(|record| is_recalled.contains_key(&record.turn.id));
    for TurnRecord { turn, memory, .. } in &mut records {
        memory.take_if(|_| !is_recalled[&turn.id]);
        (turn.sha, turn.images, turn.checks) =
            (turn.sha.filter(|sha| depths.contains_key(sha)), 0, Vec::new());
    }
    Ok(records)
}

/// The turn that the attempt ran as. `None` if it has not begun.
pub async fn own_turn(copy: &Arc<App>) -> Result<Option<TurnRecord>> {
    let record = copy.record().clone();
    copy.read(move |tables, _| own_turn_in(tables, &record)).await
}

/// The same, for a copy that may not be loaded.
pub fn own_turn_in(tables: Tables, copy: &AppRecord) -> Result<Option<TurnRecord>> {
    // A copy also has the turns that led to its base.
    Ok(tables.latest_turn(&copy.id)?.filter(|latest| latest.turn.created_at >= copy.created_at))
}

/// Whether the copy runs the attempt's code. Work that did not end well has been put aside there.
pub fn shows_its_work(status: TurnStatus) -> bool {
    matches!(status, TurnStatus::Running | TurnStatus::Accepted | TurnStatus::Unchanged)
}

/// People go on adding rows to the original, and a merge could not keep both of two rows with one id.
pub async fn move_sequences_ahead(copy: &Arc<App>, index: usize) -> Result<()> {
    if !copy.record().data.has_database {
        return Ok(());
    }
    let database = AppHandle::from(copy.clone()).open_database().await?;
    let sql = include_str!("move_sequences.sql").replace("$GAP", &(ID_GAP * (index + 1)).to_string());
    database.connect("").await?.batch_execute(&sql).await.map_err(|error| {
        let message = "The attempt's copy of the database could not be prepared. Try again.";
        Error::withheld(ApiError::new(ErrorCode::DatabaseFailed, message), format!("{error:?}"))
    })
}
