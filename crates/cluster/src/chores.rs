//! Clearing away what nothing names any more: from this server's disk, and from the bucket.

use std::{fs, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use takeback_app::{Engine, Listener, PublishedCopyRows};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_sandbox::{blocking, wait};
use takeback_store::collect_garbage;

use crate::{ask::tell_peers, cluster::Cluster, message::Message};

/// A younger folder with no row may be that of an app that is being made.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);

/// Has the other servers forget what a redaction or a deletion has erased.
pub struct ClusterListener;

impl Listener for ClusterListener {
    fn erased(&self, engine: &Arc<Engine>, app: &AppId) {
        if engine.leases.is_some() {
            wait(tell_peers(engine, &Erased(app.clone())));
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Erased(AppId);

impl Message for Erased {
    const NAME: &str = "erased";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        let its_engine = engine.clone();
        blocking(move || tidy_cache(&its_engine, &self.0, true)).await?;
        engine.destroy_orphans().await
    }
}

pub(crate) async fn clear_up(cluster: &Cluster) -> Result<()> {
    let engine = cluster.engine.clone();
    let store = cluster.keeper_of("garbage").is_none().then(|| cluster.member().store.clone());
    blocking(move || {
        for folder in fs::read_dir(engine.data_dir.apps()).into_iter().flatten().flatten() {
            let age =
                folder.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if let Ok(app) = folder.file_name().to_string_lossy().parse() {
                tidy_cache(&engine, &app, age > Some(ABANDONED_AFTER))?;
            }
        }
        if let Some(objects @ 1..) = store.map(|store| collect_garbage(&store)).transpose()? {
            tracing::info!(objects, "Deleted objects that nothing names");
        }
        Ok(())
    })
    .await
}

fn tidy_cache(engine: &Engine, app: &AppId, even_without_row: bool) -> Result<()> {
    let original = engine.record.read(|tables| tables.original_of(app))?;
    match (&engine.leases, original.or_else(|| even_without_row.then(|| app.clone()))) {
        (Some(leases), Some(original)) => leases.tidy_cache(app, &original, &engine.data_dir.app(app)),
        _ => Ok(()),
    }
}
