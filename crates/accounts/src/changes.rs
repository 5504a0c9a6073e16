//! Changing who may do what, and telling the open streams, which may have lost their access.

use std::sync::Arc;

use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::Topic;
use takeback_record::{Survives, Tables};
use takeback_sandbox::blocking;
use tokio::sync::watch;

#[derive(Default)]
struct AccessChanges(watch::Sender<()>);

/// Changes whenever somebody may have lost the right to what they are reading.
pub fn watch_access(engine: &Engine) -> watch::Receiver<()> {
    engine.state::<AccessChanges>().0.subscribe()
}

/// Runs one durable transaction, and then has every open stream check its access again.
pub async fn change_access<T: Send + 'static>(
    engine: &Arc<Engine>,
    change: impl FnOnce(Tables) -> Result<T> + Send + 'static,
) -> Result<T> {
    let engine = engine.clone();
    blocking(move || {
        let value = engine.record.write(Survives::PowerCut, change)?;
        engine.state::<AccessChanges>().0.send_replace(());
        engine.changes.announce(Topic::Users);
        Ok(value)
    })
    .await
}
