//! The course of a turn with attempts: make the copies, run an attempt in each, and settle it.

use std::sync::Arc;

use futures::future::{BoxFuture, join_all};
use takeback_app::{App, AttemptApp, AttemptAppRows, TurnRows};
use takeback_error::Result;
use takeback_proto::{
    ApiError, Topic,
    api::{Attempt, Turn, TurnStatus},
};
use takeback_record::Survives;
use takeback_turn::{AttemptsTurn, finished_turn, is_cut_short};
use tokio_util::sync::CancellationToken;

use crate::{
    control::Stops,
    copies::{self, Busy, move_sequences_ahead, own_turn, shows_its_work},
    progress::{follow, update},
    room::Room,
    settle::{discard, settle},
};

pub fn run_attempts(job: AttemptsTurn) -> BoxFuture<'static, Turn> {
    Box::pin(async move {
        let failure = run_all(&job).await.err().map(ApiError::from);
        job.app.state::<Stops>().clear();
        let mut turn = job.app.find_turn(job.turn.id.clone()).await.unwrap_or_else(|_| job.turn.clone());
        let (status, error) = ending_without_turn(&job.app, &job.stop, failure);
        turn.attempts.iter_mut().for_each(|attempt| attempt.end(status, error.clone()));
        (turn.status, turn.error) = ending_of(&turn.attempts);
        turn
    })
}

async fn run_all(job: &AttemptsTurn) -> Result<()> {
    let mut copies = Vec::new();
    for row in prepare(job).await? {
        copies.push((job.app.engine.app(&row.record.id).await?, row));
    }
    let room = Room::new(copies.iter().map(|(copy, _)| copy).chain([&job.app]).cloned().collect());
    let to_run = copies.iter().filter(|(_, row)| !job.turn.attempts[row.index].has_ended());
    join_all(to_run.map(|(copy, row)| run_one(job, &room, copy, row))).await;
    Ok(())
}

/// Gives the turn its copies: those of the turn that it continues, and new ones. The app's other copies go.
async fn prepare(job: &AttemptsTurn) -> Result<Vec<AttemptApp>> {
    let (app, turn) = (&job.app, job.turn.clone());
    for row in app.read(|tables, app| tables.undeleted_attempt_apps_of(app)).await? {
        let Ok(copy) = app.engine.app(&row.record.id).await else { continue };
        let _busy = copy.state::<Busy>().0.lock().await;
        // Its turn may have ended well just as the server stopped. Then there is nothing in it to carry on with.
        let is_done = own_turn(&copy).await?.is_some_and(|own| !is_cut_short(&own.turn));
        let is_needed = Some(&row.turn) == job.continues() && turn.attempts[row.index].has_ended() == is_done;
        if is_needed { settle(app, &copy).await? } else { discard(app, &copy).await? }
    }
    let _in_use = app.mark_in_use();
    let lock = app.lock().await;
    lock.run(move |writer| {
        let app = writer.app;
        let rows = || -> Result<Vec<_>> {
            app.engine.record.read(|tables| tables.undeleted_attempt_apps_of(&app.id))
        };
        let (earlier, runs) = (rows()?, |index: usize| !turn.attempts[index].has_ended());
        let lacks_copy = |&index: &usize| runs(index) && earlier.iter().all(|row| row.index != index);
        let base =
            copies::create(writer, &turn, &Vec::from_iter((0..turn.attempts.len()).filter(lacks_copy)))?;
        app.transact(Survives::PowerCut, |_, tables| {
            for row in earlier {
                tables.put_attempt_app(&AttemptApp {
                    turn: turn.id.clone(),
                    is_settled: !runs(row.index),
                    ..row
                })?;
            }
            let Some(mut record) = tables.turn(&app.id, &turn.id)? else { return Ok(()) };
            record.turn.base = base;
            record.turn.attempts.iter_mut().for_each(|attempt| attempt.base = Some(base));
            tables.put_turn(&app.id, &record)?;
            app.log_change(tables, Topic::Attempts)
        })?;
        rows()
    })
    .await
}

/// Whatever goes wrong here ends only this attempt.
async fn run_one(job: &AttemptsTurn, room: &Room, copy: &Arc<App>, row: &AttemptApp) {
    let (app, _busy) = (&job.app, copy.state::<Busy>().0.lock().await);
    let stop = app.state::<Stops>().token(&job.turn.attempts[row.index].id, &job.stop);
    let waiting = update(app, row, |attempt| attempt.activity = Some("Waiting for room".into()));
    let worked = match stop.run_until_cancelled(room.enter(copy, waiting)).await {
        None => Ok(None),
        Some(Err(error)) => Err(error),
        Some(Ok(place)) => work(job, copy, row, &stop).await.map(|turn| Some((turn, place))),
    };
    let settled = settle(app, copy).await;
    let (ended, failure) = match (worked, settled) {
        (Err(error), _) | (_, Err(error)) => (None, Some(error.into())),
        (Ok(ended), Ok(())) => (ended, None),
    };
    let status = ended.map(|(turn, _place)| turn.status);
    if status.is_none() {
        let (status, error) = ending_without_turn(app, &stop, failure);
        update(app, row, move |attempt| attempt.end(status, error)).await;
    }
    if !status.is_some_and(shows_its_work) && !copy.is_gone() {
        copy.stop().await.ok();
    }
    app.hint(Topic::Attempts);
}

async fn work(
    job: &AttemptsTurn,
    copy: &Arc<App>,
    row: &AttemptApp,
    stop: &CancellationToken,
) -> Result<Turn> {
    let (app, attempt) = (&job.app, &job.turn.attempts[row.index]);
    app.engine.refuse_if_draining()?;
    let earlier = own_turn(copy).await?.map(|record| record.turn.id);
    if earlier.is_none() {
        move_sequences_ahead(copy, row.index).await?;
    }
    let seen = copy.last_event_id().await?;
    job.begin(copy, attempt, earlier).await?;
    update(app, row, |it| (it.status, it.activity) = (TurnStatus::Running, Some("Starting".into()))).await;
    app.hint(Topic::Attempts);
    tokio::select! {
        ended = finished_turn(copy, attempt.id.clone()) => ended,
        () = stop.cancelled() => job.runner.cancel_turn(copy, attempt.id.clone()).await,
        never = follow(app, row, copy, seen) => match never {},
    }
}

/// How an attempt ends whose agent never began, or whose work could not be settled.
fn ending_without_turn(
    app: &App,
    stop: &CancellationToken,
    failure: Option<ApiError>,
) -> (TurnStatus, Option<ApiError>) {
    match failure {
        _ if app.engine.draining.is_cancelled() || !app.lease.is_open() => (TurnStatus::Interrupted, None),
        None if stop.is_cancelled() => (TurnStatus::Cancelled, None),
        failure => (TurnStatus::Failed, app.scrubber().all(failure)),
    }
}

/// The whole turn is never `accepted`, which would say that it has moved head.
fn ending_of(attempts: &[Attempt]) -> (TurnStatus, Option<ApiError>) {
    use TurnStatus::{Accepted, Cancelled, Failed, Interrupted, Rejected, Unchanged};
    let has = |status: &TurnStatus| attempts.iter().any(|attempt| attempt.status == *status);
    match [Interrupted, Accepted, Unchanged, Cancelled, Rejected].into_iter().find(has) {
        Some(Accepted) => (Unchanged, None),
        Some(status) => (status, None),
        None => (Failed, attempts.iter().find_map(|attempt| attempt.error.clone())),
    }
}
