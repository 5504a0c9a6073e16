//! Copying what visitors write to the shared store, and holding them back when that falls behind.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use takeback_app::{App, Engine};
use takeback_proto::{ErrorCode, api::AppState};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

/// What a lost server costs a published app is at most this, and the time of two saves.
const SAVE_EVERY: Duration = Duration::from_millis(750);
/// New changes wait for a save that has taken longer than this.
const SLOW_SAVE: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default, PartialEq)]
enum Saving {
    #[default]
    Done,
    Since(Instant),
    /// It stays so until a save succeeds.
    Failed,
}

/// Call this before a request that may change a published copy's data. `false` if the change could not be stored.
pub async fn until_changes_are_safe(copy: &App) -> bool {
    let mut saving = copy.state::<watch::Sender<Saving>>().subscribe();
    let is_slow = |state: &Saving| matches!(state, Saving::Since(start) if start.elapsed() > SLOW_SAVE);
    let settled = timeout(PATIENCE, saving.wait_for(|state| !is_slow(state))).await;
    matches!(settled, Ok(Ok(state)) if *state != Saving::Failed)
}

pub(crate) async fn keep_saving_published_data(engine: Arc<Engine>) {
    loop {
        sleep(SAVE_EVERY).await;
        let is_due = |app: &Arc<App>| app.is_published_copy() && app.sandbox_state() == AppState::Running;
        engine.loaded_apps().into_iter().filter(is_due).for_each(|copy| drop(tokio::spawn(save(copy))));
    }
}

/// It is skipped while the last save, or any other change, is still running.
async fn save(copy: Arc<App>) {
    let (Some(lock), saving) = (copy.try_lock(), copy.state::<watch::Sender<Saving>>()) else { return };
    let has_failed = *saving.borrow() == Saving::Failed;
    if !has_failed {
        saving.send_replace(Saving::Since(Instant::now()));
    }
    let saved = lock.run(|writer| if writer.is_running() { writer.save_working_snapshot() } else { Ok(()) });
    let failure = saved.await.err().filter(|error| error.code() == ErrorCode::StoreUnavailable);
    if let Some(error) = failure.as_ref().filter(|_| !has_failed) {
        tracing::warn!("the published app {} refuses changes until its data can be stored: {error}", copy.id);
    }
    saving.send_replace(failure.map_or(Saving::Done, |_| Saving::Failed));
}
