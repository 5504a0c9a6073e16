//! Requests that the server sends to its own public names, to learn whether they arrive here and in what state.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};
use takeback_cluster::{Message, gather};
use takeback_error::Result;

use http::{HeaderMap, header::UPGRADE};
use parking_lot::Mutex;
use takeback_api::host_name;
use takeback_app::Engine;
use takeback_proto::random_name;

const PREFIX: &str = "/.well-known/takeback-probe/";

/// The probes that are under way, by their paths.
#[derive(Default)]
struct Expected(Mutex<HashMap<String, Option<Arrival>>>);

/// A secret path that this process answers on any host name, until this is dropped.
pub struct Probe {
    engine: Arc<Engine>,
    pub path: String,
}

/// What a proxy in between has left of the request, and added to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arrival {
    pub host: Option<String>,
    pub is_marked_https: bool,
    pub names_client: bool,
    pub asks_for_upgrade: bool,
}

impl Probe {
    pub fn new(engine: &Arc<Engine>) -> Self {
        let path = format!("{PREFIX}{}", random_name(26));
        engine.state::<Expected>().0.lock().insert(path.clone(), None);
        Self { engine: engine.clone(), path }
    }

    pub fn arrival(&self) -> Option<Arrival> {
        self.engine.state::<Expected>().0.lock().get(&self.path).cloned().flatten()
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.engine.state::<Expected>().0.lock().remove(&self.path);
    }
}

/// Notes a request's arrival, if it is a probe that this server or another has under way.
pub(super) async fn receive(engine: &Engine, path: &str, headers: &HeaderMap) -> bool {
    if !path.starts_with(PREFIX) {
        return false;
    }
    let arrival = Arrival {
        host: host_name(headers),
        is_marked_https: headers
            .get("x-forwarded-proto")
            .is_some_and(|it| it.as_bytes().starts_with(b"https")),
        names_client: headers.contains_key("x-forwarded-for"),
        asks_for_upgrade: headers.contains_key(UPGRADE),
    };
    let arrived = ProbeArrived { path: path.into(), arrival };
    arrived.note(engine) || Box::pin(gather(engine, &arrived)).await.contains(&true)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ProbeArrived {
    path: String,
    arrival: Arrival,
}

impl ProbeArrived {
    fn note(&self, engine: &Engine) -> bool {
        let mut expected = engine.state::<Expected>().0.lock();
        expected.get_mut(&self.path).map(|arrival| *arrival = Some(self.arrival.clone())).is_some()
    }
}

impl Message for ProbeArrived {
    const NAME: &str = "probe-arrived";
    type Reply = bool;

    async fn handle(self, engine: &Arc<Engine>) -> Result<bool> {
        Ok(self.note(engine))
    }
}
