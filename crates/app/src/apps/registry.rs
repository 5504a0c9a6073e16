//! The apps in memory. One is loaded when it is first needed, and dropped once it is stopped and unused.

use std::sync::Arc;

use futures::future::join_all;
use takeback_error::Result;
use takeback_proto::{AppId, ErrorCode};
use takeback_sandbox::blocking;

use crate::tables::apps::no_such_app;
use crate::{app::App, engine::Engine};

impl Engine {
    pub async fn app(self: &Arc<Self>, id: &AppId) -> Result<Arc<App>> {
        let cell = self.loaded.lock().entry(id.clone()).or_default().clone();
        if let Some(app) = cell.get() {
            return if app.record().deleted { Err(no_such_app()) } else { Ok(app.clone()) };
        }
        let (engine, id) = (self.clone(), id.clone());
        // In a task of its own: were it dropped half way, the app could come to be loaded twice at once.
        let load = move || blocking(move || App::load(engine, &id).map(Arc::new));
        tokio::spawn(async move { cell.get_or_try_init(load).await.cloned() }).await?
    }

    /// Puts running turns aside, saves all unsaved work, and stops every sandbox.
    pub async fn shut_down(self: &Arc<Self>) {
        self.shutting_down.cancel();
        let apps = self.loaded_apps();
        for (app, closed) in apps.iter().zip(join_all(apps.iter().map(App::close)).await) {
            if let Some(error) = closed.err().filter(|error| error.code() != ErrorCode::NotFound) {
                tracing::warn!("{} did not stop cleanly: {error}", app.id);
            }
        }
        self.tasks.close();
        self.tasks.wait().await;
        self.pool.drain(&self.sandboxes).await;
        // Background work may still hold the store when the process exits, so SQLite may never close it.
        let engine = self.clone();
        if let Err(error) = blocking(move || engine.record.checkpoint()).await {
            tracing::warn!("takeback.db still needs its log, takeback.db-wal: {error}");
        }
    }

    pub fn loaded_apps(&self) -> Vec<Arc<App>> {
        self.loaded.lock().values().filter_map(|cell| cell.get().cloned()).collect()
    }

    /// A running sandbox, a follower of events and background work each hold the app, and so keep it.
    pub(crate) fn unload_unused(&self) {
        let is_held = |app: &Arc<App>| Arc::strong_count(app) > 1 || app.has_failure_to_show();
        self.loaded.lock().retain(|_, cell| Arc::strong_count(cell) > 1 || cell.get().is_some_and(is_held));
    }
}

impl Engine {
    /// `None` unless the app is in memory, as it is while its sandbox runs.
    pub fn loaded_app(&self, id: &AppId) -> Option<Arc<App>> {
        self.loaded.lock().get(id)?.get().cloned()
    }
}
