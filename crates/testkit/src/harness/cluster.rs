//! Several servers on one shared store, with one scripted model.

use std::{path::Path, time::Duration};

use futures::future::join_all;

use super::{App, Server, SharedStore, eventually};
use crate::model::ScriptedModel;

/// Short, so that a takeover is quick, and yet long enough for a busy machine to renew its leases in time.
pub const LEASE_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Cluster {
    pub servers: Vec<Server>,
    pub store: SharedStore,
    pub model: ScriptedModel,
}

impl Cluster {
    /// Running servers on a new store, [without Vite](Server::without_vite).
    pub async fn started(binary: impl AsRef<Path>, count: usize) -> Self {
        let mut cluster = Self::new(binary, count).await.without_vite().await;
        cluster.start().await;
        cluster
    }

    /// Makes servers on a new store, without starting them.
    pub async fn new(binary: impl AsRef<Path>, count: usize) -> Self {
        Self::on(&binary, count, SharedStore::new(&binary).await).await
    }

    pub async fn on(binary: impl AsRef<Path>, count: usize, store: SharedStore) -> Self {
        Self::with_model(binary, count, store, ScriptedModel::start().await).await
    }

    pub async fn with_model(
        binary: impl AsRef<Path>,
        count: usize,
        store: SharedStore,
        model: ScriptedModel,
    ) -> Self {
        let new_server = |_| {
            let mut server = Server::with_model(binary.as_ref(), model.clone());
            server.on_store(&store).set("TAKEBACK_LEASE_TIMEOUT", format!("{}s", LEASE_TIMEOUT.as_secs()));
            server
        };
        Self { servers: (0..count).map(new_server).collect(), store, model }
    }

    pub async fn without_vite(mut self) -> Self {
        self.servers = join_all(self.servers.into_iter().map(Server::without_vite)).await;
        self
    }

    /// Sets a variable for every server's next start.
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        for server in &mut self.servers {
            server.set(name, value.to_string());
        }
        self
    }

    /// Starts every server at once, as a first deployment does.
    pub async fn start(&mut self) {
        join_all(self.servers.iter_mut().map(Server::start)).await;
    }

    /// The index of the server that the app's lease names. That server may be dead.
    pub async fn holder_of(&self, app: &App) -> Option<usize> {
        let sql =
            format!("SELECT url FROM leases JOIN servers ON servers.id = server WHERE app = '{}'", app.id);
        let url = self.store.sql(&sql).await.pop()?.pop()?;
        self.servers.iter().position(|server| url.trim_end_matches('/') == server.url())
    }

    /// Waits until some server holds the app, and gives its index.
    pub async fn until_held(&self, app: &App) -> usize {
        eventually("a server holds the app", async || self.holder_of(app).await).await
    }

    /// The same app, called through the server with this index.
    pub fn through(&self, index: usize, app: &App) -> App {
        app.through(&self.servers[index].client.with_token(&app.client.token))
    }

    /// The same app, called through a server that does not hold it.
    pub async fn through_another(&self, app: &App) -> App {
        self.through((self.until_held(app).await + 1) % self.servers.len(), app)
    }
}
