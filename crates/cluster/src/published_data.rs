//! Copying what visitors write to the shared store, every second.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use takeback_app::{App, Engine};
use takeback_proto::{ErrorCode, api::AppState};
use tokio::time::sleep;

/// A lost server costs a published app this much of its data, plus the time that a save takes.
const SAVE_EVERY: Duration = Duration::from_millis(750);

pub(crate) async fn keep_saving_published_data(engine: Arc<Engine>) {
    loop {
        sleep(SAVE_EVERY).await;
        let is_due = |app: &Arc<App>| app.is_published_copy() && app.sandbox_state() == AppState::Running;
        engine.loaded_apps().into_iter().filter(is_due).for_each(|app| drop(tokio::spawn(save(app))));
    }
}

/// It is skipped while the last save is still running.
async fn save(app: Arc<App>) {
    let (Some(copy), Some(lock)) = (&app.published, app.try_lock()) else { return };
    let saved = lock.run(|writer| if writer.is_running() { writer.save_working_snapshot() } else { Ok(()) });
    let is_cut_off = saved.await.is_err_and(|error| error.code() == ErrorCode::StoreUnavailable);
    if copy.is_cut_off.swap(is_cut_off, Ordering::Relaxed) != is_cut_off && is_cut_off {
        tracing::warn!("the site of {} refuses changes until its data can be stored", copy.original);
    }
}
