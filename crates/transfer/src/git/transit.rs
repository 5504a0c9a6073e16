//! A temporary repository that borrows an app's objects, for git's own commands to work on.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_history::Transit;
use takeback_sandbox::blocking;

/// The repository has head as `main`, and each other leaf of the history as `versions/NUMBER`.
pub(crate) async fn open_transit(app: &Arc<App>) -> Result<Transit> {
    let app = app.clone();
    blocking(move || {
        let timeline = app.timeline();
        let head = timeline.head().sha;
        let others = timeline.leaves().filter(|leaf| leaf.sha != head);
        let others = others.map(|leaf| (format!("versions/{}", leaf.number), leaf.sha));
        let branches: Vec<_> = [("main".into(), head)].into_iter().chain(others).collect();
        drop(timeline);
        let transit = Transit::new(&app.engine.data_dir.transit(), Some(&app.history))?;
        transit.set_branches(&branches)?;
        Ok(transit)
    })
    .await
}
