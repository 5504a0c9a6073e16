//! Bringing an attempt's work from its copy into the original: a version off the stack, with its data and memory.

use std::sync::Arc;

use takeback_app::{
    App, AppHandle, AttemptApp, AttemptAppRows, DataChangeRows, DataSnapshot, Draft, LISTED_MESSAGE_CHARS,
    ReportRows, SnapshotRows, TurnRecord, TurnRows, VersionChange, VersionReport, VersionRows, Writer,
};
use takeback_error::Result;
use takeback_proto::{
    ErrorCode, EventKind, Sha, Topic,
    api::{Attempt, Operation, OperationKind, SnapshotReason, Turn, TurnStatus, Version, without_trace},
    text::shorten,
};
use takeback_record::{Survives, Tables, now};
use takeback_workspace::{DataChange, SandboxStore, Stores};

use crate::{copies::own_turn, progress::update_in};

/// The copy's turn must be over. Twice is harmless. A copy whose attempt never began holds nothing, and is deleted.
pub async fn settle(app: &Arc<App>, copy: &Arc<App>) -> Result<()> {
    let Some(row) = copy.read(|tables, copy| tables.attempt_app(copy)).await? else { return Ok(()) };
    if row.is_settled {
        return Ok(());
    }
    if copy.record().open_turn.is_some() {
        // After a crash, starting the sandbox puts the turn's work aside as a version.
        copy.lock().await.run(|writer| writer.wake().map(drop).and_then(|()| writer.stop_now())).await?;
    }
    let Some(mut own) = own_turn(copy).await? else {
        return app.engine.delete_attempt_app(&copy.id).await;
    };
    own.turn = copy.with_unstored_end(own.turn);
    if own.turn.sha.is_some() {
        share_services(app, copy).await?;
    }
    // The copy's lock keeps its snapshots from being collected. The original's is always taken first.
    let (lock, _copy_lock, copy) = (app.lock().await, copy.lock().await, copy.clone());
    lock.run(move |writer| bring_in(writer, &copy, row, own)).await
}

/// Deletes the copy, once its work is safe.
pub async fn discard(app: &Arc<App>, copy: &Arc<App>) -> Result<()> {
    match settle(app, copy).await {
        // It would fail again, and stand in the way of all later attempts.
        Err(error) if matches!(error.code(), ErrorCode::Damaged | ErrorCode::TooLarge) => {
            let message = format!("An earlier attempt's work could not be kept. {}", error.for_user());
            app.tell_async(EventKind::Notice { message }).await;
        }
        settled => settled?,
    }
    app.engine.delete_attempt_app(&copy.id).await
}

/// As after any turn that is not head, the app has the services that the attempt added, without their files.
async fn share_services(app: &Arc<App>, copy: &Arc<App>) -> Result<()> {
    if copy.record().data.has_database && !app.record().data.has_database {
        // The database is made when it is first used. Waking the app for it could be refused by a quota.
        app.update_record(|record| record.data.has_database = true).await?;
    }
    AppHandle::from(app.clone()).set_up_like(&copy.clone().into()).await
}

fn bring_in(writer: &mut Writer, copy: &App, row: AttemptApp, own: TurnRecord) -> Result<()> {
    let (app, row) = (writer.app, AttemptApp { is_settled: true, ..row });
    let find = |id| app.engine.record.read(|tables| tables.turn(&app.id, id));
    let (Some(TurnRecord { turn: whole, .. }), None) = (find(&row.turn)?, find(&own.turn.id)?) else {
        // It was to be continued, and did not get as far as a new turn.
        return app.lease.write(Survives::PowerCut, |tables| tables.put_attempt_app(&row));
    };
    let mut turn = Turn {
        prompt: whole.prompt,
        base: whole.base,
        images: 0,
        attempt_of: Some(whole.id),
        ..own.turn.clone()
    };
    let version = own.turn.sha.map(|sha| commit(app, copy, sha, &turn)).transpose()?;
    turn.sha = version.as_ref().map(|version| version.sha);
    let data = turn.sha.map(|sha| DataOfAttempt::copy(app, copy, &own.turn, sha)).transpose()?;
    let memory = own.memory.filter(|_| version.is_some());
    app.copy_snapshots_from(copy, memory.iter().map(|memory| memory.snapshot))?;

    writer.add_versions(version.into_iter().collect(), false, |record, tables, _| {
        if let Some((own, sha)) = own.turn.sha.zip(turn.sha) {
            if let Some(faults) = tables.faults_of(&copy.id, own)? {
                let thumbnail = tables.thumbnail(&copy.id, own)?;
                tables.put_report(&app.id, sha, &VersionReport { faults, thumbnail })?;
            }
            let (kind, head) = (OperationKind::Abandon, record.position.head);
            let mut operation =
                Operation { id: 0, kind, from: Some(head), to: head, saved: Some(sha), at: now() };
            tables.add_operation(&app.id, &mut operation)?;
            app.log(tables, EventKind::Operation { operation })?;
        }
        data.iter().try_for_each(|data| data.store(tables, app))?;
        tables.copy_turn_files(&copy.id, &Turn { attachments: Vec::new(), ..turn.clone() }, &app.id)?;
        update_in(app, tables, &row, |attempt| note_end(attempt, &turn, &own.answer))?;
        tables.put_turn(&app.id, &TurnRecord { turn, memory, answer: own.answer, report: None })?;
        tables.put_attempt_app(&row)?;
        app.log_change(tables, Topic::Attempts)
    })
}

fn note_end(attempt: &mut Attempt, turn: &Turn, answer: &str) {
    let Turn { status, sha, checks, repairs, usage, error, .. } = turn.clone();
    let (activity, permission, answer) = (None, None, answer.into());
    *attempt = Attempt {
        status,
        sha,
        checks,
        repairs,
        usage,
        error,
        activity,
        permission,
        answer,
        ..attempt.clone()
    };
}

/// Writes the files of the copy's version `sha` as a child of the turn's base.
fn commit(app: &App, copy: &App, sha: Sha, turn: &Turn) -> Result<Version> {
    let base = app.history.tree_of(turn.base)?;
    let changes = copy.history.trees().diff(base, copy.history.tree_of(sha)?)?;
    let (objects, blobs) = (app.history.objects(), changes.iter().filter_map(|change| Some(change.new?.sha)));
    let missing = blobs.filter(|&blob| !objects.contains(blob) && copy.history.objects().contains(blob));
    copy.history.objects().copy_objects(missing, objects)?;

    let (mut pack, draft) = (objects.writer(), Draft::of_turn(turn));
    let tree = app.history.trees().edit(base, &changes, &mut pack)?;
    // Two attempts may write the same files in the same second, and must still be two versions.
    let trailer = format!("\n\nAttempt: {}", turn.id);
    let mut version =
        Draft { message: draft.message + &trailer, ..draft }.commit(tree, Some(turn.base), &mut pack)?;
    pack.finish()?;
    version.message = shorten(without_trace(&turn.prompt).trim(), LISTED_MESSAGE_CHARS);
    Ok(version)
}

/// What an attempt's version holds in each data store, and how that differs from what it started with.
pub struct DataOfAttempt {
    version: Sha,
    stores: Stores,
    changes: Vec<VersionChange>,
}

impl DataOfAttempt {
    /// Copies its snapshots to the original. All that the copy holds counts as the attempt's, even rows that people
    /// entered in its preview. `own` is the copy's turn, and `version` the original's version of it.
    pub fn copy(app: &App, copy: &App, own: &Turn, version: Sha) -> Result<Self> {
        let sha = own.sha.unwrap_or(own.base);
        let (before, stores, mut changes) = (copy.last_seen(own.base)?, copy.data_of(sha)?, Vec::new());
        for store in SandboxStore::ALL {
            let by_turn = copy.engine.record.read(|tables| tables.data_change(&copy.id, store, sha))?;
            let change = match (by_turn.map(|row| row.change), own.status) {
                (by_turn, TurnStatus::Accepted) => (before[store] != stores[store]).then(|| DataChange {
                    renames: by_turn.map(|change| change.renames).unwrap_or_default(),
                    ..DataChange::between(before[store], stores[store])
                }),
                (put_aside, _) => put_aside,
            };
            let not_applied =
                |it| VersionChange { is_applied: false, ..VersionChange::applied(version, store, it) };
            changes.extend(change.map(not_applied));
        }
        app.copy_snapshots_from(
            copy,
            stores.snapshots().chain(changes.iter().flat_map(VersionChange::snapshots)),
        )?;
        Ok(Self { version, stores, changes })
    }

    pub fn store(&self, tables: Tables, app: &App) -> Result<()> {
        for store in SandboxStore::ALL {
            let snapshot = self.stores[store];
            let seen =
                DataSnapshot::new(self.version, store, snapshot, now()).because(SnapshotReason::AfterTurn);
            let by_turn = self.changes.iter().any(|change| change.store == store);
            tables.add_data_snapshot(&app.id, &DataSnapshot { by_turn, ..seen })?;
        }
        self.changes.iter().try_for_each(|change| tables.put_data_change(&app.id, change))
    }
}
