//! Visitors' requests to a published server.

use std::sync::Arc;

use takeback_app::{App, Awake, Engine};
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, api::PreviewStatus};
use takeback_sandbox::Guest;

use crate::{
    gate::GateEntry,
    rollback::{is_settled, reverse_unfinished_switch},
    site::Site,
    traffic::Traffic,
};

const MAX_WORKING_PATHS: usize = 20;
const MAX_PATH_BYTES: usize = 200;

/// While this is held, the server is neither put to sleep nor replaced.
pub struct Visit {
    pub app: Arc<App>,
    awake: Awake,
    _pass: GateEntry,
}

impl Visit {
    pub fn guest(&self) -> &Guest {
        self.awake.guest()
    }

    /// For a GET with no credentials that succeeded, so that a trial can repeat it.
    pub fn note_working_path(&self, path: &str) {
        let mut paths = self.app.state::<Traffic>().working_paths.lock();
        if path.len() <= MAX_PATH_BYTES && paths.insert(path.into()) && paths.len() > MAX_WORKING_PATHS {
            paths.shift_remove_index(0);
        }
    }
}

/// Wakes the site's server and waits for it, as for a switch that is under way.
pub async fn begin_visit(engine: &Arc<Engine>, site: &Site) -> Result<Visit> {
    let is_down = || Error::new(ErrorCode::SandboxFailed, "The published app's server is not running.");
    let app = engine.app(site.live_side.as_ref().ok_or_else(is_down)?).await?;
    let live = app.state::<Traffic>();
    loop {
        let pass = live.gate.enter().await;
        if !is_settled(&app) {
            drop(pass);
            let app = app.clone();
            tokio::spawn(async move { reverse_unfinished_switch(&app).await }).await??;
            continue;
        }
        match app.preview().await? {
            Ok(awake) => return Ok(Visit { app: app.clone(), awake, _pass: pass }),
            Err(PreviewStatus::Failed { .. }) if live.may_retry() => app.retry_failed_dev_server(),
            Err(_) => return Err(is_down()),
        }
    }
}
