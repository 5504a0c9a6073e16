//! The sandboxes in which releases are built and tried.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_sandbox::Packages;
use takeback_workspace::AppSandbox;

use crate::error::failed;

/// Does one step of a publish in a new sandbox that belongs to no app, and then destroys that.
pub(crate) async fn in_scratch_sandbox<T, Work: Future<Output = Result<T>>>(
    app: &App,
    work: impl FnOnce(Arc<AppSandbox>) -> Work,
) -> Result<T> {
    let until_called_off = async |sandbox| {
        tokio::select! {
            done = work(AppSandbox::new(sandbox)) => done,
            () = app.engine.shutting_down.cancelled() => Err(failed("The server stopped, so nothing was published.")),
            () = app.wait_while(|_| true) => Err(failed("The app was deleted, so nothing was published.")),
        }
    };
    app.engine.sandboxes.with_scratch(Packages::OfTemplate, until_called_off).await
}
