//! The `data` check: whether the code can still read what the app has stored.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::inspect::Outcome;
use takeback_sandbox::Guest;

use super::browser_storage::Code;
use crate::{checks::browser_storage, scratch::Scratch};

/// `None` if the app has stored nothing.
pub async fn check(app: &Arc<App>, guest: &Guest, code: Code) -> Result<Option<Outcome>> {
    // One outcome for each kind of data store, and `None` where the app has no such data.
    let sources = [browser_storage::check(app, guest, code).await];
    Ok(sources.into_iter().flatten().reduce(merge))
}

/// Runs the `other` checks and then this one. The pages of both use a fresh scratch copy.
pub async fn after<T>(
    app: &Arc<App>,
    guest: &Guest,
    scratch: &Scratch,
    code: Code,
    other: impl Future<Output = Result<T>>,
) -> Result<(T, Option<Outcome>)> {
    let _checking = app.begin_checks();
    let both = async { Result::<_>::Ok((other.await?, check(app, guest, code).await?)) };
    let (both, server_side) = scratch.check(app, both).await;
    let (checked, stored) = both?;
    Ok((checked, server_side.into_iter().chain(stored).reduce(merge)))
}

/// Combines two data stores' outcomes. A skipped one hides no finding in the other, and never counts as a
/// pass.
fn merge(one: Outcome, other: Outcome) -> Outcome {
    match (one, other) {
        (Outcome::Ran { findings }, Outcome::Ran { findings: more }) => {
            Outcome::Ran { findings: [findings, more].concat() }
        }
        (Outcome::Ran { findings }, skipped) | (skipped, Outcome::Ran { findings }) => {
            if findings.is_empty() { skipped } else { Outcome::Ran { findings } }
        }
        (skipped, _) => skipped,
    }
}
