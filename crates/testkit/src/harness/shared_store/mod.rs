//! What several servers share: a database in a real PostgreSQL, and a prefix in a real S3 server's bucket.

mod bucket;
mod daemons;
mod relay;

use std::{net::SocketAddr, path::Path, sync::Arc};

use object_store::{ObjectStoreExt, aws::AmazonS3};
use tokio::net::TcpStream;
use tokio_postgres::{NoTls, SimpleQueryMessage};

pub use self::relay::Relay;
use self::{
    bucket::{ACCESS_KEY, BUCKET, REGION, SECRET_KEY},
    daemons::{ADMIN, Daemons, USER},
};

/// An empty database and an empty prefix. Clones are handles on the same ones.
#[derive(Clone)]
pub struct SharedStore {
    database: Arc<Database>,
    bucket: AmazonS3,
    relays: Option<Arc<Relays>>,
}

struct Database {
    daemons: &'static Daemons,
    /// It is also the prefix of the objects.
    name: String,
}

struct Relays {
    postgres: Relay,
    s3: Relay,
}

impl SharedStore {
    /// The first call starts PostgreSQL and SeaweedFS, whose files go in the target folder that holds `binary`.
    pub async fn new(binary: impl AsRef<Path>) -> Self {
        let daemons = Daemons::of_this_process(binary.as_ref()).await;
        let name = format!("store_{:016x}", fastrand::u64(..));
        let admin = connect(daemons.postgres, ADMIN, "postgres").await;
        admin.batch_execute(&format!("CREATE DATABASE {name} OWNER {USER}")).await.unwrap();
        Self {
            database: Arc::new(Database { daemons, name }),
            bucket: bucket::open(daemons.s3),
            relays: None,
        }
    }

    /// A store that servers reach through relays, which [`Self::postgres`] and [`Self::s3`] control.
    /// The test's own calls, such as [`Self::sql`], do not pass through them.
    pub async fn behind_relays(binary: impl AsRef<Path>) -> Self {
        let store = Self::new(binary).await;
        let [postgres, s3] = store.addresses();
        let relays = Relays { postgres: Relay::to(postgres).await, s3: Relay::to(s3).await };
        Self { relays: Some(Arc::new(relays)), ..store }
    }

    pub fn postgres(&self) -> &Relay {
        &self.relays.as_ref().expect("the store is behind relays").postgres
    }

    pub fn s3(&self) -> &Relay {
        &self.relays.as_ref().expect("the store is behind relays").s3
    }

    /// The value for `--store`.
    pub fn url(&self) -> String {
        let address = self.relays.as_ref().map_or(self.database.daemons.postgres, |it| it.postgres.address());
        format!("postgres://{USER}@{address}/{}", self.database.name)
    }

    /// The variables that put a server on this store.
    pub fn env(&self) -> Vec<(String, String)> {
        let s3 = self.relays.as_ref().map_or(self.database.daemons.s3, |it| it.s3.address());
        let env = [
            ("TAKEBACK_STORE", self.url()),
            ("TAKEBACK_OBJECTS", format!("s3://{BUCKET}/{}", self.database.name)),
            ("AWS_ENDPOINT_URL", format!("http://{s3}")),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
            ("AWS_REGION", REGION.into()),
        ];
        env.map(|(name, value)| (name.to_owned(), value)).into()
    }

    /// Where PostgreSQL and S3 listen.
    pub fn addresses(&self) -> [SocketAddr; 2] {
        [self.database.daemons.postgres, self.database.daemons.s3]
    }

    pub async fn connect(&self) -> tokio_postgres::Client {
        connect(self.database.daemons.postgres, USER, &self.database.name).await
    }

    /// Runs statements as the servers' user, and gives their rows as text. NULL is an empty string.
    pub async fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        let messages =
            self.connect().await.simple_query(sql).await.unwrap_or_else(|error| panic!("{sql}\n{error:?}"));
        let rows = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row),
            _ => None,
        });
        rows.map(|row| (0..row.len()).map(|index| row.get(index).unwrap_or_default().into()).collect())
            .collect()
    }

    /// The keys that the bucket has under the prefix, sorted, and without the prefix.
    pub async fn object_keys(&self) -> Vec<String> {
        bucket::keys_under(&self.bucket, &self.database.name).await
    }

    pub async fn put_object(&self, key: &str, bytes: impl Into<Vec<u8>>) {
        self.bucket.put(&self.path_of(key), bytes.into().into()).await.unwrap();
    }

    pub async fn delete_object(&self, key: &str) {
        self.bucket.delete(&self.path_of(key)).await.unwrap();
    }

    fn path_of(&self, key: &str) -> object_store::path::Path {
        object_store::path::Path::parse(format!("{}/{key}", self.database.name)).unwrap()
    }
}

impl Drop for Database {
    /// Even an empty database takes 8 MB. It is dropped in a thread, since the test's runtime is about to end.
    fn drop(&mut self) {
        let (address, sql) = (self.daemons.postgres, format!("DROP DATABASE {} (FORCE)", self.name));
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async {
                try_connect(address, ADMIN, "postgres").await?.batch_execute(&sql).await.ok()
            })
        });
    }
}

async fn connect(address: SocketAddr, user: &str, database: &str) -> tokio_postgres::Client {
    try_connect(address, user, database).await.expect("PostgreSQL takes connections")
}

async fn try_connect(address: SocketAddr, user: &str, database: &str) -> Option<tokio_postgres::Client> {
    let socket = TcpStream::connect(address).await.ok()?;
    socket.set_nodelay(true).ok()?;
    let mut config = tokio_postgres::Config::new();
    config.user(user).dbname(database).application_name("test");
    let (client, connection) = config.connect_raw(socket, NoTls).await.ok()?;
    tokio::spawn(connection);
    Some(client)
}
