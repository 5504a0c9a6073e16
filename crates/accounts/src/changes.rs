//! Changing who may do what, and telling the open streams, which may have lost their access.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_cluster::{Message, tell_peers};
use takeback_error::Result;
use takeback_proto::Topic;
use takeback_record::{Survives, Tables};
use takeback_sandbox::{blocking, wait};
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
        wait(tell_peers(&engine, &AccessChanged));
        engine.changes.announce(Topic::Users);
        Ok(value)
    })
    .await
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AccessChanged;

impl Message for AccessChanged {
    const NAME: &str = "access-changed";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        Self::catch_up(engine).await
    }

    async fn catch_up(engine: &Arc<Engine>) -> Result<()> {
        engine.state::<AccessChanges>().0.send_replace(());
        Ok(())
    }
}
