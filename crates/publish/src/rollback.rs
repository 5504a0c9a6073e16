//! Reversing a switch that failed, or that a crash cut short, and saying how far that worked.

use std::sync::Arc;

use parking_lot::Mutex;
use takeback_app::{App, Move, Route};
use takeback_error::Result;
use takeback_proto::{ErrorCode, EventKind, Sha, api::DataChoice};
use takeback_workspace::SandboxStore;

use crate::{error::UNCHANGED, traffic::Traffic};

pub(crate) fn is_settled(app: &App) -> bool {
    app.record().position.head == *settled_head(app).lock()
}

/// Reverses a switch that a crash cut short, if there was one.
pub(crate) async fn reverse_unfinished_switch(app: &Arc<App>) -> Result<()> {
    let _alone = app.state::<Traffic>().switching.lock().await;
    if is_settled(app) {
        return Ok(());
    }
    let _held_back = app.state::<Traffic>().gate.shut().await;
    let failures = go_back(app).await?;
    if !failures.is_empty() {
        tell_of_rollback(app, &failures.join(" ")).await;
    }
    Ok(())
}

/// For a switch that has just failed. Gives sentences on what visitors get now.
pub(crate) async fn roll_back(app: &Arc<App>) -> String {
    let mut failures = go_back(app).await.unwrap_or_else(|error| {
        let why = error.for_user().message;
        vec![format!("The site is down, because the earlier release could not be put back. Each visit tries again. {why}")]
    });
    if is_settled(app) && !matches!(app.preview().await, Ok(Ok(_))) {
        failures.push("The earlier release's server does not start either, so the site is down.".into());
    }
    if failures.is_empty() {
        return UNCHANGED.into();
    }
    let outcome = failures.join(" ");
    tell_of_rollback(app, &outcome).await;
    outcome
}

async fn tell_of_rollback(app: &Arc<App>, failures: &str) {
    let message = format!("A failed publish could not be undone in full. {failures}");
    app.tell_async(EventKind::Notice { message }).await;
}

/// Returns the code and the data to the last whole switch. Gives a sentence for each store that stayed.
async fn go_back(app: &Arc<App>) -> Result<Vec<String>> {
    if is_settled(app) {
        return Ok(Vec::new());
    }
    let (settled, mut failures) = (*settled_head(app).lock(), Vec::new());
    match app.move_to(Move::Revert(settled), DataChoice::Restore).await {
        // One store that cannot go back must not keep the code or the other store from doing so.
        Err(error) if error.code() == ErrorCode::DataNotRestored => {
            let before = app.change(move |writer| writer.app.last_seen(settled)).await?;
            app.move_to(Move::Revert(settled), DataChoice::Keep).await?;
            for store in [SandboxStore::Database, SandboxStore::Files] {
                let route = Route::RestoreData(vec![(store, before[store])]);
                if let Err(error) = app.change(move |writer| writer.make_move(route)).await {
                    let (name, why) = (store.name(), error.for_user().message);
                    // The first sentence of that error says that nothing was changed, which is not so here.
                    let why = why.split_once(". ").map_or(&*why, |(_, cause)| cause);
                    failures.push(format!(
                        "The earlier code is back, but {name} is as the failed release left it, so the site \
                         may not work. The snapshot from before is in the Data tab, under Live data. {why}"
                    ));
                }
            }
        }
        moved => drop(moved?),
    }
    app.restart_dev_server();
    Ok(failures)
}

pub fn settled_head(copy: &App) -> &Mutex<Sha> {
    &copy.published.as_ref().expect("only a published copy is switched").settled
}
