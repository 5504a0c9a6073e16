//! Doing something in a scratch sandbox that runs one version.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_history::Snapshot;
use takeback_proto::{Sha, text::shorten};
use takeback_sandbox::Guest;
use takeback_workbench::VersionSandbox;
use tokio_util::sync::CancellationToken;

use crate::error::ChecksError;

/// Dropping the future stops the work, and the sandbox is still destroyed.
pub(crate) async fn in_version<T: Send + 'static, Work: Future<Output = Result<T>> + Send>(
    app: &Arc<App>,
    sha: Sha,
    work: impl FnOnce(Guest) -> Work + Send + 'static,
) -> Result<T> {
    let (its_app, cancelled) = (app.clone(), app.engine.shutting_down.child_token());
    let _cancels = cancelled.clone().drop_guard();
    let task = async move {
        let mut sandbox = VersionSandbox::claim(&its_app).await?;
        let run = async {
            let started = sandbox.start(sha, &Snapshot::default(), drop).await?;
            started.map_err(|why| ChecksError::DoesNotStart(shorten(&its_app.scrubber().all(why), 500)))?;
            work(sandbox.guest()).await
        };
        let done = unless_given_up(&its_app, sha, &cancelled, run).await;
        sandbox.destroy().await;
        done.ok_or(if cancelled.is_cancelled() {
            ChecksError::ServerStopped
        } else {
            ChecksError::VersionGone
        })?
    };
    app.engine.tasks.spawn(task).await?
}

/// `None` if the work is cancelled, or if its version goes, as when the app is deleted or redacted.
pub(crate) async fn unless_given_up<T>(
    app: &App,
    version: Sha,
    cancelled: &CancellationToken,
    work: impl Future<Output = T>,
) -> Option<T> {
    let mut transactions = app.watch_transactions();
    tokio::select! {
        done = work => Some(done),
        () = cancelled.cancelled() => None,
        _ = transactions.wait_for(|()| app.is_gone() || app.version(version).is_err()) => None,
    }
}
