//! Keeping an attempt, which is a revert to its version.

use std::sync::Arc;

use takeback_app::{App, AttemptAppRows, Move, Writer};
use takeback_error::Result;
use takeback_proto::{
    AppId, ErrorCode, Sha, TurnId,
    api::{Attempt, DataChoice, Moved, Turn, TurnStatus},
};
use takeback_record::{Survives, Tables};
use takeback_sandbox::wait;
use takeback_turn::finished_turn;

use crate::{
    control::running_turn_with,
    copies::{Busy, own_turn_in},
    settle::{DataOfAttempt, settle},
};

/// Reverts to any version. For an attempt's that is not on the way to head, `auto` merges the data.
pub async fn revert(app: &Arc<App>, sha: Sha, data: DataChoice) -> Result<Moved> {
    let Some(attempt) = app.unkept_attempt(sha).await? else {
        return app.move_to(Move::Revert(sha), data).await;
    };
    if let Some(turn) = running_turn_with(app, &attempt).await? {
        app.turn.stop(&turn.id);
        finished_turn(app, turn.id).await?;
    }
    take_latest_data(app, attempt, sha).await?;
    let data = if data == DataChoice::Auto { DataChoice::Merge } else { data };
    match app.move_to(Move::Revert(sha), data).await {
        // The back end is full, and the copies may be what fills it.
        Err(error) if error.code() == ErrorCode::OverQuota => {
            for copy in app.engine.loaded_apps().iter().filter(|it| it.attempt_of.as_ref() == Some(&app.id)) {
                copy.stop().await.ok();
            }
            app.move_to(Move::Revert(sha), data).await
        }
        moved => moved,
    }
}

/// Makes the app's own history hold all that its copies do, before they are deleted.
pub async fn save_all(app: &Arc<App>) -> Result<()> {
    if app.turn.running().is_some() {
        return Ok(());
    }
    for row in app.read(|tables, app| tables.undeleted_attempt_apps_of(app)).await? {
        let copy = app.engine.app(&row.record.id).await?;
        let Ok(_busy) = copy.state::<Busy>().0.try_lock() else { continue };
        settle(app, &copy).await?;
        if let Some(Attempt { id, sha: Some(sha), .. }) =
            app.find_turn(row.turn.clone()).await?.attempts.get(row.index)
        {
            take_latest_data(app, id.clone(), *sha).await?;
        }
    }
    Ok(())
}

/// The maker may have used the attempt's preview since it was settled.
async fn take_latest_data(app: &Arc<App>, attempt: TurnId, version: Sha) -> Result<()> {
    let accepted = app.read(move |tables, app| accepted_in_copy(tables, app, &attempt)).await?;
    let Some((copy, own)) = accepted else { return Ok(()) };
    let Ok(copy) = app.engine.app(&copy).await else { return Ok(()) };
    copy.unless_in_a_turn(|writer| writer.save_working_snapshot()).await.ok();
    app.change(move |writer: &mut Writer| {
        let (app, _copy_lock) = (writer.app, wait(copy.lock()));
        // Another request may have kept it meanwhile.
        if copy.is_gone() || app.timeline().depth_on_the_way(version).is_some() {
            return Ok(());
        }
        let data = DataOfAttempt::copy(app, &copy, &own, version)?;
        app.transact(Survives::PowerCut, |_, tables| data.store(tables, app))?;
        app.devices().take_from_attempt(&copy.devices(), version)
    })
    .await
}

/// The copy that ran the attempt, with its turn. `None` if it is gone, or its work was put aside.
fn accepted_in_copy(tables: Tables, app: &AppId, attempt: &TurnId) -> Result<Option<(AppId, Turn)>> {
    for row in tables.undeleted_attempt_apps_of(app)? {
        if let Some(own) = own_turn_in(tables, &row.record)?.filter(|own| own.turn.id == *attempt) {
            return Ok((own.turn.status == TurnStatus::Accepted).then_some((row.record.id, own.turn)));
        }
    }
    Ok(None)
}
