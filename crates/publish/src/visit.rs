//! Visitors' requests to a published server.

use std::sync::Arc;

use takeback_app::{App, Awake, Engine};
use takeback_error::Result;
use takeback_proto::api::PreviewStatus;
use takeback_sandbox::Guest;

use crate::{
    error::SiteError,
    gate::GateEntry,
    insights::{Failure, ServerWatch, report_server_down},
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
    release: u32,
    _entry: GateEntry,
}

impl Visit {
    pub fn guest(&self) -> &Guest {
        self.awake.guest()
    }

    /// Call this for an answer with a status of 500 or more, and with `None` if the connection broke.
    pub fn note_failure(&self, path: &str, status: Option<u16>) {
        self.app.state::<ServerWatch>().report(Failure { path: path.into(), status, release: self.release });
    }

    /// Call this for a GET with no credentials that succeeded, so that a trial can repeat it.
    pub fn note_working_path(&self, path: &str) {
        let mut paths = self.app.state::<Traffic>().working_paths.lock();
        if path.len() <= MAX_PATH_BYTES && paths.insert(path.into()) && paths.len() > MAX_WORKING_PATHS {
            paths.shift_remove_index(0);
        }
    }
}

/// Wakes the site's server and waits for it. It also waits for a switch that is under way.
pub async fn begin_visit(engine: &Arc<Engine>, site: &Site) -> Result<Visit> {
    let app = engine.app(site.published_copy.as_ref().ok_or(SiteError::ServerDown)?).await?;
    let traffic = app.state::<Traffic>();
    loop {
        let entry = traffic.gate.enter().await;
        if !is_settled(&app) {
            drop(entry);
            let app = app.clone();
            tokio::spawn(async move { reverse_unfinished_switch(&app).await }).await??;
            continue;
        }
        match app.preview().await? {
            Ok(awake) => {
                app.state::<ServerWatch>().start(&app, awake.guest(), site);
                return Ok(Visit { app: app.clone(), awake, release: site.release, _entry: entry });
            }
            Err(PreviewStatus::Failed { .. }) if traffic.may_retry() => app.retry_failed_dev_server(),
            Err(status) => {
                if let PreviewStatus::Failed { message, log } = status {
                    report_server_down(engine, site, &message, &log);
                }
                return Err(SiteError::ServerDown.into());
            }
        }
    }
}
