//! What the maker and the agent are shown. None of it wakes the app or its published copy.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use jiff::ToSpan;
use takeback_app::{App, Engine};
use takeback_error::Result;
use takeback_proto::{AppId, api::PreviewStatus};
use takeback_record::{Survives, today};
use takeback_sandbox::blocking;

use super::{
    flush::{announce_errors, flush_everywhere},
    tables::{DAYS_OF_VISITS, InsightRows},
    types::{SiteErrors, SiteVisits, ViewCount, VisitsOfDay},
    visits::ViewsByName,
};
use crate::tables::{SiteRows, find_release, published_copy_in_use};

const TOP_NAMES: usize = 20;

/// The last `days` days, or as many as are kept.
pub async fn site_visits(app: Arc<App>, days: u16) -> Result<SiteVisits> {
    blocking(move || {
        flush_everywhere(&app.engine);
        let (today, mut by_day, mut pages, mut referrers) = (today(), Vec::new(), Vec::new(), Vec::new());
        for ago in (0..days.clamp(1, DAYS_OF_VISITS)).rev() {
            let day = today - i32::from(ago).days();
            let counts = app.engine.record.read(|tables| tables.visits_on(&app.id, day))?;
            by_day.push(VisitsOfDay { day, views: counts.views, visitors: counts.visitors });
            pages.push(counts.pages);
            referrers.push(counts.referrers);
        }
        Ok(SiteVisits { days: by_day, pages: most_viewed(pages), referrers: most_viewed(referrers) })
    })
    .await
}

fn most_viewed(days: Vec<ViewsByName>) -> Vec<ViewCount> {
    let mut totals = BTreeMap::<String, u32>::new();
    for (name, views) in days.into_iter().flat_map(|day| day.0) {
        let total = totals.entry(name).or_default();
        *total = total.saturating_add(views);
    }
    let mut counts: Vec<_> = totals.into_iter().map(|(name, views)| ViewCount { name, views }).collect();
    counts.sort_by_key(|count| Reverse(count.views));
    counts.truncate(TOP_NAMES);
    counts
}

pub async fn site_errors(engine: Arc<Engine>, app: AppId) -> Result<SiteErrors> {
    blocking(move || {
        flush_everywhere(&engine);
        let (live, server, errors) = engine.record.read(|tables| {
            let live = tables.site(&app)?.and_then(|site| site.live);
            let server = match live {
                Some(number) if find_release(tables, &app, number)?.release.has_server => {
                    published_copy_in_use(tables, &app)?
                }
                _ => None,
            };
            Ok((live, server, tables.error_groups(&app, live)?))
        })?;
        // A copy whose server has failed stays in memory.
        let server =
            server.and_then(|copy| engine.loaded_app(&copy)).map(|copy| copy.describe()).transpose()?;
        let is_down = server.is_some_and(|copy| matches!(copy.preview, PreviewStatus::Failed { .. }));
        Ok(SiteErrors { live, is_down, errors })
    })
    .await
}

/// Forgets a group of errors. If one of them happens again, it begins a new group.
pub async fn dismiss_site_error(app: Arc<App>, id: i64) -> Result<()> {
    blocking(move || {
        flush_everywhere(&app.engine);
        app.lease.write(Survives::PowerCut, |tables| tables.remove_error_group(&app.id, id))?;
        announce_errors(&app.engine, &app.id);
        Ok(())
    })
    .await
}
