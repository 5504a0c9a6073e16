//! Passing hints on to the pages that are open at other servers.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::ChangeHint;
use tokio::{sync::mpsc::UnboundedReceiver, time::sleep};

use crate::{cluster::Cluster, message::Message};

/// The hints of this long go in one message.
const BATCH_FOR: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub(crate) struct Hints(Vec<ChangeHint>);

impl Message for Hints {
    const NAME: &str = "hints";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        self.0.into_iter().for_each(|hint| engine.changes.send_to_own_pages(hint));
        Ok(())
    }

    async fn catch_up(engine: &Arc<Engine>) -> Result<()> {
        engine.changes.end_subscriptions();
        Ok(())
    }
}

pub(crate) async fn relay_hints(cluster: Arc<Cluster>, mut hints: UnboundedReceiver<ChangeHint>) {
    let mut batch = Vec::new();
    while hints.recv_many(&mut batch, usize::MAX).await > 0 {
        batch.dedup();
        let (cluster, hints) = (cluster.clone(), Hints(std::mem::take(&mut batch)));
        // Their order does not matter, and a server that is slow must not hold up the next batch.
        tokio::spawn(async move { cluster.tell(cluster.peers(), &hints).await });
        sleep(BATCH_FOR).await;
    }
}
