//! What deleting an app does to its site, and the list of deleted apps, which says which of them were published.

use std::sync::Arc;

use async_trait::async_trait;
use takeback_app::{App, AppRecord, BinRows, Engine, Listener};
use takeback_error::Result;
use takeback_proto::{AppId, UserId, api::BinnedApp};
use takeback_record::Tables;

use crate::{online::reload_site, tables::SiteRows};

pub async fn binned_apps(engine: &Arc<Engine>, maker: UserId) -> Result<Vec<BinnedApp>> {
    let list = move |tables: Tables| {
        let describe = |(app, deleted_at): (AppRecord, _)| {
            let was_published = tables.releases(&app.id)?.iter().any(|it| it.release.live_at.is_some());
            Ok(BinnedApp { id: app.id, name: app.name, deleted_at, was_published })
        };
        tables.binned_apps(Some(&maker))?.into_iter().map(describe).collect()
    };
    engine.read(list).await
}

/// Takes an app's site offline when the app is deleted.
pub struct SiteListener;

#[async_trait]
impl Listener for SiteListener {
    fn binning(&self, tables: Tables, app: &AppId) -> Result<()> {
        tables.take_offline(app)
    }

    async fn deleted(&self, app: &Arc<App>) {
        let app = app.clone();
        tokio::task::spawn_blocking(move || reload_site(&app.engine, &app.id)).await.ok();
    }
}
