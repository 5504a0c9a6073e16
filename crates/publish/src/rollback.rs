//! Reversing a switch that failed, or that a crash cut short, and saying how far that worked.

use std::sync::Arc;

use parking_lot::Mutex;
use takeback_app::{App, Move, Route};
use takeback_error::Result;
use takeback_proto::{ErrorCode, EventKind, Sha, api::DataChoice};
use takeback_workspace::SandboxStore;

use crate::{
    error::{Outcome, RollbackFailure},
    traffic::Traffic,
};

/// The version at which the last finished switch left the published copy.
pub(crate) fn settled_head(copy: &App) -> &Mutex<Sha> {
    &copy.published.as_ref().expect("only a published copy is switched").settled
}

/// Whether no switch is half done.
pub(crate) fn is_settled(published: &App) -> bool {
    published.record().position.head == *settled_head(published).lock()
}

/// Reverses a switch that a crash cut short, if there was one.
pub(crate) async fn reverse_unfinished_switch(published: &Arc<App>) -> Result<()> {
    let _switching = published.state::<Traffic>().switching.lock().await;
    if is_settled(published) {
        return Ok(());
    }
    let _held_back = published.state::<Traffic>().gate.shut().await;
    let failures = go_back(published).await?;
    if !failures.is_empty() {
        tell_of_rollback(published, &Outcome::PartlyRolledBack(failures)).await;
    }
    Ok(())
}

/// Reverses a switch that has just failed.
pub(crate) async fn roll_back(published: &Arc<App>) -> Outcome {
    let mut failures = go_back(published)
        .await
        .unwrap_or_else(|error| vec![RollbackFailure::ReleaseNotPutBack { cause: error.for_user() }]);
    if is_settled(published) && !matches!(published.preview().await, Ok(Ok(_))) {
        failures.push(RollbackFailure::ServerDoesNotStart);
    }
    if failures.is_empty() {
        return Outcome::Unchanged;
    }
    let outcome = Outcome::PartlyRolledBack(failures);
    tell_of_rollback(published, &outcome).await;
    outcome
}

async fn tell_of_rollback(published: &Arc<App>, outcome: &Outcome) {
    let message = format!("A failed publish could not be undone in full. {outcome}");
    published.tell_async(EventKind::Notice { message }).await;
}

/// Moves the code and the data back to the settled head. Returns a failure for each data store that stayed.
async fn go_back(published: &Arc<App>) -> Result<Vec<RollbackFailure>> {
    if is_settled(published) {
        return Ok(Vec::new());
    }
    let (settled, mut failures) = (*settled_head(published).lock(), Vec::new());
    match published.move_to(Move::Revert(settled), DataChoice::Restore).await {
        // A data store that cannot go back must not keep the code or the other one from doing so.
        Err(error) if error.code() == ErrorCode::DataNotRestored => {
            let before = published.change(move |writer| writer.app.last_seen(settled)).await?;
            published.move_to(Move::Revert(settled), DataChoice::Keep).await?;
            for store in [SandboxStore::Database, SandboxStore::Files] {
                let route = Route::RestoreData(vec![(store, before[store])]);
                if let Err(error) = published.change(move |writer| writer.make_move(route)).await {
                    let message = error.for_user().message;
                    // The first sentence of that error says that nothing was changed, which is not so here.
                    let cause = message.split_once(". ").map_or(&*message, |(_, cause)| cause).into();
                    failures.push(RollbackFailure::DataNotRestored { data_store: store.name(), cause });
                }
            }
        }
        moved => drop(moved?),
    }
    published.restart_dev_server();
    Ok(failures)
}
