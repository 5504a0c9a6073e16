//! Writing to the record what has been gathered in memory.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use takeback_app::{AppRows, Engine, ServerHandle};
use takeback_cluster::{Message, ask_peers};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_record::{Survives, Tables, now, today};
use takeback_sandbox::{blocking, wait};
use tokio::time::{MissedTickBehavior, interval};

use super::{error_log::ErrorLog, tables::InsightRows, visits::VisitCounter};

const FLUSH_EVERY: Duration = Duration::from_secs(5);
const DROP_OLD_EVERY: Duration = Duration::from_secs(60 * 60);

/// Held during a flush, so that whoever flushes and then reads also finds what another flush had taken.
#[derive(Default)]
struct Flushing(Mutex<()>);

/// Flushes every few seconds, and once more at shutdown.
pub fn start_saving_insights(engine: &Arc<Engine>) {
    engine.tasks.spawn(keep_saving(engine.clone()));
}

async fn keep_saving(engine: Arc<Engine>) {
    let (mut flushes, mut clearings) = (interval(FLUSH_EVERY), interval(DROP_OLD_EVERY));
    flushes.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let drops_old = tokio::select! {
            _ = flushes.tick() => false,
            _ = clearings.tick() => true,
            () = engine.shutting_down.cancelled() => false,
        };
        let (is_last, engine) = (engine.shutting_down.is_cancelled(), engine.clone());
        let save = move || {
            flush(&engine);
            match drops_old {
                true => engine.record.write(Survives::Crash, |tables| tables.drop_old_insights(now())),
                false => Ok(()),
            }
        };
        if let Err(error) = blocking(save).await {
            tracing::warn!("old visits and errors were not dropped: {error}");
        }
        if is_last {
            return;
        }
    }
}

/// Blocks until all servers have written what they have gathered. `false` if one did not answer.
pub(crate) fn flush_everywhere(engine: &Arc<Engine>) -> bool {
    flush(engine);
    wait(ask_peers(engine, &Flush)).iter().all(Result::is_ok)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Flush;

impl Message for Flush {
    const NAME: &str = "flush-insights";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        let engine = engine.clone();
        Ok(tokio::task::spawn_blocking(move || flush(&engine)).await?)
    }
}

/// Blocks. What cannot be written is dropped, so that a full disk does not fill the memory too.
fn flush(engine: &Arc<Engine>) {
    let _flushing = engine.state::<Flushing>().0.lock();
    for (app, day, counts) in engine.state::<VisitCounter>().take(today()) {
        write(engine, &app, |tables| tables.add_visits(&app, day, counts));
    }
    for (app, groups) in engine.state::<ErrorLog>().take() {
        write(engine, &app, |tables| tables.add_errors(&app, groups));
        announce_errors(engine, &app);
    }
}

/// Tells open pages to read the app's errors again.
pub(super) fn announce_errors(engine: &Arc<Engine>, app: &AppId) {
    ServerHandle::from(engine.clone()).announce("site_errors", app);
}

fn write(engine: &Engine, app: &AppId, change: impl FnOnce(Tables) -> Result<()>) {
    // This server may not hold the app, so it has no lease to keep other servers' flushes out.
    let unless_deleted = |tables: Tables| {
        tables.lock(&format!("insights of {app}"))?;
        tables.app(app)?.map_or(Ok(()), |_| change(tables))
    };
    if let Err(error) = engine.record.write_concurrently(Survives::Crash, unless_deleted) {
        tracing::warn!("the latest visits or errors of {app} were not saved: {error}");
    }
}
