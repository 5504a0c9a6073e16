//! Joining the other servers, keeping up with them, and leaving.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_sandbox::blocking;
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    ask::ask_peers,
    chores::{Erased, clear_up},
    cluster::Cluster,
    hints::{Hints, relay_hints},
    message::{Handler, Message},
    published_data::keep_saving_published_data,
    route::ChooseServer,
};

const CHORES_EVERY: Duration = Duration::from_secs(60 * 60);

/// A server has joined, is stopping or has left. The others need not wait for their next heartbeat to see it.
#[derive(Serialize, Deserialize)]
struct RosterChanged;

impl Message for RosterChanged {
    const NAME: &str = "roster-changed";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        let leases = engine.leases.clone();
        blocking(move || leases.iter().try_for_each(|leases| leases.member.beat())).await
    }
}

impl Cluster {
    /// `None` unless the engine is on a shared store. The server must answer requests soon after.
    pub fn join(engine: &Arc<Engine>, mut handlers: Vec<Handler>) -> Option<Arc<Self>> {
        handlers.extend([
            Handler::of::<ChooseServer>(),
            Handler::of::<Hints>(),
            Handler::of::<Erased>(),
            Handler::of::<RosterChanged>(),
        ]);
        let (cluster, (relay, hints)) = (Self::install(engine, handlers)?.clone(), mpsc::unbounded_channel());
        engine.changes.relay.set(relay).ok();
        tokio::spawn(relay_hints(cluster.clone(), hints));
        let its = cluster.clone();
        tokio::spawn(engine.shutting_down.clone().run_until_cancelled_owned(async move {
            tokio::join!(
                its.greet(),
                its.keep_up(),
                its.keep_doing_chores(),
                its.clone().keep_giving_up_lost_apps(),
                keep_saving_published_data(its.engine.clone()),
            )
        }));
        Some(cluster)
    }

    /// Takes no more apps, and hands over those that it has, unless no server is left to take them.
    pub async fn drain(&self, too_late: &CancellationToken) {
        let (member, reader) = (self.member().clone(), self.member().clone());
        if blocking(move || reader.read_peers()).await.unwrap_or_default().iter().all(|peer| peer.is_draining)
        {
            return;
        }
        if let Err(error) = blocking(move || member.begin_draining()).await {
            tracing::warn!("the other servers may not know that this one is stopping: {error}");
        }
        tokio::join!(ask_peers(&self.engine, &RosterChanged), self.hand_over(too_late));
    }

    /// Call this last. If it fails, the others take over when the leases time out.
    pub async fn leave(&self) {
        let member = self.member().clone();
        match blocking(move || member.leave()).await {
            Ok(()) => drop(ask_peers(&self.engine, &RosterChanged).await),
            Err(error) => tracing::warn!("this server's leases were not given back: {error}"),
        }
    }

    async fn greet(&self) {
        for (peer, reply) in self.peers().iter().zip(ask_peers(&self.engine, &RosterChanged).await) {
            if reply.is_err() {
                tracing::warn!(
                    "the server at {} does not answer. If it is running, check its --advertise",
                    peer.url
                );
            }
        }
    }

    /// Reads again what is kept in memory, whenever a message may have been lost.
    async fn keep_up(&self) {
        let (mut roster, mut made_up_for) = (self.member().roster(), 0);
        loop {
            let gaps = roster.borrow_and_update().gaps;
            self.connections.close_all_but(&self.peers());
            if gaps != made_up_for {
                let catching_up = self.handlers.iter().map(|it| (it.catch_up)(self.engine.clone()));
                match futures::future::join_all(catching_up).await.into_iter().find_map(Result::err) {
                    Some(error) => tracing::warn!("catching up with the other servers: {error}"),
                    None => made_up_for = gaps,
                }
            }
            roster.changed().await.expect("the member holds the sender");
        }
    }

    /// A server that is lost leaves a gap at all the others, which then finish its work.
    async fn keep_doing_chores(&self) {
        let mut roster = self.member().roster();
        let (mut gaps, mut done) = (roster.borrow().gaps, Ok(()));
        loop {
            match done.and(clear_up(self).await) {
                Ok(()) => drop(timeout(CHORES_EVERY, roster.wait_for(|roster| roster.gaps != gaps)).await),
                Err(error) => {
                    tracing::warn!("clearing up failed, and will be tried again: {error}");
                    sleep(self.lease_timeout()).await;
                }
            }
            gaps = roster.borrow().gaps;
            done = self.engine.finish_last_run().await;
        }
    }
}
