//! This server's view of the others.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use http::HeaderMap;
use moka::sync::Cache;
use takeback_app::Engine;
use takeback_proto::AppId;
use takeback_store::{Leases, Member, Peer};
use tokio::sync::watch;

use crate::{connections::Connections, message::Handler, trip::Trip};

const CACHED_APPS: u64 = 100_000;

pub struct Cluster {
    pub(crate) engine: Arc<Engine>,
    pub(crate) leases: Arc<Leases>,

    pub(crate) handlers: Vec<Handler>,
    pub(crate) connections: Connections,
    /// Where other servers' apps were a moment ago. A server that has lost one meanwhile passes the request on.
    pub(crate) holders: Cache<AppId, Peer>,
    /// The app whose lease covers each app. That never changes.
    pub(crate) originals: Cache<AppId, AppId>,
    /// How many requests are being answered. It is signalled as each begins and ends.
    pub(crate) requests: watch::Sender<usize>,
}

impl Cluster {
    /// `None` unless the engine is on a shared store.
    pub fn of(engine: &Engine) -> Option<&Arc<Self>> {
        engine.leases.as_ref().and_then(|_| engine.state::<OnceLock<Arc<Self>>>().get())
    }

    pub(crate) fn install(engine: &Arc<Engine>, handlers: Vec<Handler>) -> Option<&Arc<Self>> {
        let leases = engine.leases.clone()?;
        let holders = Cache::builder().time_to_live(leases.member.store.lease_timeout / 10).build();
        let cluster = Self {
            engine: engine.clone(),
            leases,

            handlers,
            connections: Connections::default(),
            holders,
            originals: Cache::new(CACHED_APPS),
            requests: watch::Sender::default(),
        };
        Some(engine.state::<OnceLock<Arc<Self>>>().get_or_init(|| Arc::new(cluster)))
    }

    /// Call this first for each request. `sender` is the other end of its connection.
    pub fn trip_of(&self, headers: &mut HeaderMap, sender: IpAddr) -> Trip {
        Trip::take(headers, || self.engine.seal.key_for_server(&self.member().id()), sender)
    }

    pub(crate) fn member(&self) -> &Arc<Member> {
        &self.leases.member
    }

    pub(crate) fn lease_timeout(&self) -> Duration {
        self.member().store.lease_timeout
    }

    /// The other servers, as of the last heartbeat.
    pub(crate) fn peers(&self) -> Vec<Peer> {
        let mut servers = self.member().roster().borrow().servers.clone();
        servers.retain(|server| !self.is_at(server));
        servers
    }

    /// It is also true of a server that had this one's address before, and has not been found dead yet.
    pub(crate) fn is_at(&self, server: &Peer) -> bool {
        server.url == self.member().url
    }

    /// The one server that keeps count of something that belongs to no app. `None` if that is this server.
    ///
    /// Each server ranks all by a hash, so they agree, and one that comes or goes moves only its own share.
    pub(crate) fn keeper_of(&self, what: impl Hash) -> Option<Peer> {
        let rank = |server: &&Peer| {
            let mut hasher = DefaultHasher::new();
            (&what, &server.url).hash(&mut hasher);
            (!server.is_draining, hasher.finish())
        };
        let roster = self.member().roster();
        let keeper = roster.borrow().servers.iter().max_by_key(rank).cloned();
        keeper.filter(|keeper| !self.is_at(keeper))
    }

    /// Resolves once a later heartbeat finds that the server has left, or has been taken for dead.
    pub(crate) fn until_gone(&self, peer: &Peer) -> impl Future<Output = ()> + use<> {
        let (mut roster, id) = (self.member().roster(), peer.id.clone());
        async move {
            while roster.changed().await.is_ok() && roster.borrow().servers.iter().any(|it| it.id == id) {}
        }
    }
}
