//! Connections to PostgreSQL, kept for the next transaction.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_postgres::{Client, Config, NoTls, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use crate::{error::PostgresError, network::block_on};

const MAX_CONNECTIONS: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Pool {
    config: Config,
    tls: Option<MakeRustlsConnect>,
    places: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
}

pub(super) struct Connection {
    pub client: Arc<Client>,
    /// By their SQL as it is written, before translation.
    pub statements: HashMap<String, Statement>,
    /// Dropping it closes the socket, even with requests unanswered.
    _socket: AbortOnDropHandle<Result<(), tokio_postgres::Error>>,
}

impl Pool {
    pub fn new(config: Config, tls: Option<MakeRustlsConnect>) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        Arc::new(Self { config, tls, places, idle: Mutex::default() })
    }

    pub fn take(&self) -> Result<(Connection, OwnedSemaphorePermit), PostgresError> {
        let take = async {
            let place = self.places.clone().acquire_owned().await.expect("it is never closed");
            let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|it| !it.client.is_closed());
            match idle {
                Some(connection) => Ok((connection, place)),
                None => Ok((self.connect().await.map_err(PostgresError::cannot_connect)?, place)),
            }
        };
        block_on(async { timeout(CONNECT_TIMEOUT, take).await }).unwrap_or(Err(PostgresError::timed_out()))
    }

    pub fn put_back(&self, connection: Connection) {
        self.idle.lock().push(connection);
    }

    /// What broke one connection has probably broken the others, and each would take a timeout to show it.
    pub fn close_idle(&self) {
        self.idle.lock().clear();
    }

    async fn connect(&self) -> Result<Connection, tokio_postgres::Error> {
        let (client, socket) = match self.tls.clone() {
            Some(tls) => self.config.connect(tls).await.map(|(client, it)| (client, tokio::spawn(it)))?,
            None => self.config.connect(NoTls).await.map(|(client, it)| (client, tokio::spawn(it)))?,
        };
        let _socket = AbortOnDropHandle::new(socket);
        Ok(Connection { client: Arc::new(client), statements: HashMap::new(), _socket })
    }
}
