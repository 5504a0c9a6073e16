//! Copies browser storage into the sandbox and back: the agent's own storage, and a copy of the maker's for
//! the data check.

use std::{sync::Arc, time::Duration};

use takeback_app::App;
use takeback_checks::inspector;
use takeback_error::{Error, Result};
use takeback_proto::inspect::{DriftReport, DriftRequest, Outcome};
use takeback_sandbox::Guest;

/// This is short, because Stop waits for the capture and the agent's page may have hung.
const CAPTURE_TIMEOUT: Duration = Duration::from_secs(5);

/// Opens the app on a copy of the maker's browser storage. `None` if no device has stored anything.
pub async fn check(app: &Arc<App>, guest: &Guest, code: Code) -> Option<Outcome> {
    let skipped = |reason| Outcome::Skipped { reason };
    let image = match app.storage_to_check().await {
        Ok(image) => image?,
        Err(error) => {
            return Some(skipped(format!("The saved data could not be read. {}", error.for_user())));
        }
    };
    let request =
        DriftRequest { image, base: app.record().position.head, is_of_base: code == Code::BeforeTurn };
    app.dev_server_settled().await;
    // The page may send that data to the app's server. Whatever the server then stores is not the turn's
    // change.
    let _not_the_turn = app.maker_at_work().await;
    Some(match inspector::drift(guest, &request).await {
        Ok(DriftReport { outcome, reads_differently }) => {
            if reads_differently {
                report(app, app.note_rereading().await);
            }
            outcome
        }
        Err(error) => skipped(format!("The sandbox's inspector gave no report: {error}.")),
    })
}

/// Restores the agent's browser storage. If this or its capture fails, the agent merely finds different test
/// data than it left.
pub async fn give_to_agent(app: &Arc<App>, guest: &Guest) {
    let given = async {
        let Some(image) = app.storage_for_agent().await? else { return Ok(()) };
        inspector::set_storage(guest, image).await.map_err(Error::files)
    };
    report(app, given.await);
}

pub async fn take_from_agent(app: &Arc<App>, guest: &Guest) {
    if let Ok(Some(capture)) = inspector::capture_storage(guest, CAPTURE_TIMEOUT).await {
        report(app, app.save_agent_storage(capture).await);
    }
}

fn report(app: &App, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("the browser storage of {} may be out of step with a turn: {error}", app.id);
    }
}

/// Which code is in the sandbox.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    BeforeTurn,
    OfTurn,
}
