//! The sandboxes in which releases are built and tried.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_sandbox::Packages;
use takeback_workspace::AppSandbox;

use crate::error::PublishError;

/// Does one step of a publish in a scratch sandbox. It ends early if the server stops or the app is deleted.
pub(crate) async fn in_scratch_sandbox<T, Work: Future<Output = Result<T>>>(
    app: &App,
    work: impl FnOnce(Arc<AppSandbox>) -> Work,
) -> Result<T> {
    let until_cancelled = async |sandbox| {
        tokio::select! {
            done = work(AppSandbox::new(sandbox)) => done,
            () = app.engine.shutting_down.cancelled() => Err(PublishError::ServerStopped.into()),
            () = app.wait_while(|_| true) => Err(PublishError::AppDeleted.into()),
        }
    };
    app.engine.sandboxes.with_scratch(Packages::OfTemplate, until_cancelled).await
}
