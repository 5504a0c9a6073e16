//! The errors that are not yet in the record, and the limits on what browsers may report.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_cluster::{Message, ask_keeper};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::now;

use super::{
    occurrence::GroupKey,
    types::{Occurrence, SiteErrorKind},
};
use crate::site::Site;

/// Each kind has its own share, so that reports from browsers cannot push out the server's errors.
pub(super) const MAX_GROUPS_OF_A_KIND: u32 = 50;
const REPORT_WINDOW: Duration = Duration::from_secs(60);
const MAX_REPORTS_OF_A_SITE: u32 = 60;
const MAX_REPORTS_OF_A_VISITOR: u32 = 10;

#[derive(Default)]
pub(super) struct ErrorLog {
    unsaved: Mutex<HashMap<AppId, HashMap<GroupKey, UnsavedGroup>>>,
    reports: Mutex<HashMap<AppId, ReportWindow>>,
}

pub(super) struct UnsavedGroup {
    pub latest: Occurrence,
    pub count: u32,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
}

struct ReportWindow {
    began: Instant,
    by_visitor: HashMap<IpAddr, u32>,
}

/// Returns false if the visitor, or all visitors together, have reported too much in this minute.
pub async fn report_browser_error(
    engine: &Arc<Engine>,
    site: &Site,
    visitor: IpAddr,
    message: String,
    stack: String,
    path: String,
) -> bool {
    let report = BrowserError { app: site.app.clone(), release: site.release, visitor, message, stack, path };
    ask_keeper(engine, &site.app, report).await.unwrap_or(false)
}

/// One server takes all of a site's reports, so that the limits on them hold.
#[derive(Serialize, Deserialize)]
pub(crate) struct BrowserError {
    app: AppId,
    release: u32,
    visitor: IpAddr,
    message: String,
    stack: String,
    path: String,
}

impl Message for BrowserError {
    const NAME: &str = "browser-error";
    type Reply = bool;

    async fn handle(self, engine: &Arc<Engine>) -> Result<bool> {
        let (log, Self { app, release, visitor, message, stack, path }) = (engine.state::<ErrorLog>(), self);
        let is_admitted = log.admit_report(&app, visitor);
        if is_admitted {
            log.add(&app, Occurrence::new(SiteErrorKind::Browser, &message, &stack, Some(&path), release));
        }
        Ok(is_admitted)
    }
}

impl ErrorLog {
    pub fn add(&self, app: &AppId, latest: Occurrence) {
        let (key, at) = (latest.group_key(), now());
        let mut unsaved = self.unsaved.lock();
        let groups = unsaved.entry(app.clone()).or_default();
        if let Some(group) = groups.get_mut(&key) {
            (group.latest, group.count, group.last_at) = (latest, group.count + 1, at);
        } else if groups.keys().filter(|(kind, _)| *kind == key.0).count() < MAX_GROUPS_OF_A_KIND as usize {
            groups.insert(key, UnsavedGroup { latest, count: 1, first_at: at, last_at: at });
        }
    }

    /// Also forgets who has reported, once their minute is over.
    pub fn take(&self) -> HashMap<AppId, HashMap<GroupKey, UnsavedGroup>> {
        self.reports.lock().retain(|_, window| window.began.elapsed() < REPORT_WINDOW);
        std::mem::take(&mut *self.unsaved.lock())
    }

    fn admit_report(&self, app: &AppId, visitor: IpAddr) -> bool {
        let mut reports = self.reports.lock();
        let begin = || ReportWindow { began: Instant::now(), by_visitor: HashMap::new() };
        let by_visitor = &mut reports.entry(app.clone()).or_insert_with(begin).by_visitor;
        let has_room = by_visitor.values().sum::<u32>() < MAX_REPORTS_OF_A_SITE
            && by_visitor.get(&visitor).is_none_or(|&count| count < MAX_REPORTS_OF_A_VISITOR);
        if has_room {
            *by_visitor.entry(visitor).or_default() += 1;
        }
        has_room
    }
}
