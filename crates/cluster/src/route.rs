//! Choosing the server that must answer a request.

use std::{sync::Arc, time::Duration};

use axum::extract::Request;
use moka::sync::Cache;
use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_sandbox::blocking;
use takeback_store::Peer;

use crate::{ask::ask_keeper, cluster::Cluster, forward::Routed, message::Message, trip::Trip};

/// As long as a server keeps its reply to an `Idempotency-Key`.
const CHOICE_KEPT_FOR: Duration = Duration::from_secs(15 * 60);
const MAX_KEPT_CHOICES: u64 = 10_000;

/// What a request is about. Those with the same `Idempotency-Key` must meet on one server, which remembers the first
/// one's reply.
pub enum Subject {
    App(AppId),
    NewApp { idempotency_key: Option<Vec<u8>> },
    Other { idempotency_key: Vec<u8> },
}

impl Cluster {
    pub async fn route(&self, subject: Subject, trip: Trip, request: Request) -> Result<Routed> {
        let chosen = match subject {
            Subject::App(app) => return self.route_to_holder(app, trip, request).await,
            _ if trip.is_from_peer() && !self.member().is_draining() => None,
            Subject::NewApp { idempotency_key: None } => least_busy_server(&self.engine).await?,
            Subject::NewApp { idempotency_key: Some(key) } => {
                let id = ask_keeper(&self.engine, &key, ChooseServer(key.clone())).await?;
                self.peers().into_iter().find(|peer| Some(&peer.id) == id.as_ref())
            }
            Subject::Other { idempotency_key } => self.keeper_of(idempotency_key),
        };
        match chosen.filter(|peer| !self.is_at(peer) && !trip.is_too_long()) {
            Some(peer) => self.forward(&peer, trip, request).await,
            None => Ok(Routed::Here(request, None)),
        }
    }
}

async fn least_busy_server(engine: &Engine) -> Result<Option<Peer>> {
    let Some(leases) = engine.leases.clone() else { return Ok(None) };
    blocking(move || leases.least_busy_server()).await
}

/// The id of the server that was chosen for each idempotency key.
struct Choices(Cache<Vec<u8>, Option<String>>);

impl Default for Choices {
    fn default() -> Self {
        Self(Cache::builder().time_to_live(CHOICE_KEPT_FOR).max_capacity(MAX_KEPT_CHOICES).build())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ChooseServer(Vec<u8>);

impl Message for ChooseServer {
    const NAME: &str = "choose-server";
    type Reply = Option<String>;

    async fn handle(self, engine: &Arc<Engine>) -> Result<Self::Reply> {
        let least_busy = least_busy_server(engine).await?.map(|server| server.id);
        Ok(engine.state::<Choices>().0.get_with(self.0, || least_busy))
    }
}
