//! Databases that are hosted at Neon. The API key and the database's password never enter a sandbox.

mod api;
mod handshake;

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use rustls_platform_verifier::BuilderVerifierExt;
use takeback_proto::{ApiError, api::NeonAccount, root_cause};
use tokio::{sync::OnceCell, time::timeout};
use tokio_rustls::{
    TlsConnector,
    client::TlsStream,
    rustls::{ClientConfig, crypto::aws_lc_rs, pki_types::ServerName},
};
use url::Url;

pub use self::api::ProjectNames;
use self::api::{Api, failed};
use crate::{
    egress::{Connection, Stream, Target},
    gateway::Gateway,
};

/// A project that has been idle takes a moment to start.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Neon {
    gateway: Arc<Gateway>,
    api_url: Url,
    names: ProjectNames,
    /// Each project's connection URI. It holds a password, so it is kept only in memory.
    addresses: Mutex<HashMap<String, Url>>,
    /// Made at its first use, because loading root certificates is slow.
    tls: OnceCell<TlsConnector>,
}

impl Neon {
    pub fn new(gateway: Arc<Gateway>, api_url: Url, names: ProjectNames) -> Self {
        Self { gateway, api_url, names, addresses: Mutex::default(), tls: OnceCell::new() }
    }

    /// Tries the account's key, and returns the id of the organization that it will be used with.
    pub async fn check(&self, account: &NeonAccount) -> Result<String, ApiError> {
        self.api(account).await?.organization().await
    }

    /// Returns the id of the project with this name, and creates it first if there is none.
    pub async fn ensure_project(
        &self,
        account: &NeonAccount,
        name: &str,
        postgres_major: u32,
    ) -> Result<String, ApiError> {
        self.api(account).await?.ensure_project(name, postgres_major).await
    }

    /// Connects one PostgreSQL client to the project's database, or tells the client why that failed.
    pub async fn relay(&self, account: Option<NeonAccount>, project: &str, mut client: impl Stream) {
        let opened = timeout(LOGIN_TIMEOUT, self.open(account, project, &mut client)).await;
        match opened.unwrap_or_else(|late| Err(unreachable(late.into()))) {
            Ok(mut server) => drop(tokio::io::copy_bidirectional(&mut client, &mut server).await),
            Err(error) => drop(handshake::refuse(&mut client, &error.message).await),
        }
    }

    async fn api<'a>(&'a self, account: &'a NeonAccount) -> Result<Api<'a>, ApiError> {
        let client = self.gateway.client_for(&self.api_url).await;
        Ok(Api::new(client.map_err(|error| failed(root_cause(&error)))?, &self.api_url, account, self.names))
    }

    async fn open(
        &self,
        account: Option<NeonAccount>,
        project: &str,
        client: &mut impl Stream,
    ) -> Result<TlsStream<Connection>, ApiError> {
        let startup = handshake::read_startup(client).await.map_err(unreachable)?;
        let known = self.addresses.lock().get(project).cloned();
        let address = match (known, account) {
            (Some(address), _) => address,
            (None, Some(account)) => self.api(&account).await?.connection_uri(project).await?,
            (None, None) => return Err(failed("The database is at Neon, but no Neon API key is set".into())),
        };
        let password: Vec<_> = percent_decode_str(address.password().unwrap_or_default()).collect();
        let logged_in = async {
            let mut server = self.connect(&address).await?;
            handshake::log_in(client, &mut server, &startup, &password)
                .await
                .map(|accepted| (server, accepted))
        };
        let logged_in = logged_in.await;
        // After a failure the URI is fetched again, as the password or the host may have changed.
        match logged_in {
            Ok((_, true)) => self.addresses.lock().insert(project.into(), address),
            _ => self.addresses.lock().remove(project),
        };
        logged_in.map(|(server, _)| server).map_err(unreachable)
    }

    /// Always uses TLS, and checks the certificate against the host's name.
    async fn connect(&self, address: &Url) -> io::Result<TlsStream<Connection>> {
        let host = address.host_str().unwrap_or_default();
        let target = Target::new(host, address.port().unwrap_or(5432));
        let target = target.ok_or_else(|| io::Error::other("its address makes no sense"))?;
        let mut plain = self
            .gateway
            .egress
            .connect_as_server(&target)
            .await
            .map_err(|it| io::Error::other(it.message))?;
        handshake::ask_for_tls(&mut plain).await?;
        let connector = self.tls.get_or_try_init(async || {
            let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
            let config = config.with_safe_default_protocol_versions()?.with_platform_verifier();
            config.map(|config| TlsConnector::from(Arc::new(config.with_no_client_auth())))
        });
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        connector.await.map_err(io::Error::other)?.connect(name, plain).await
    }
}

fn unreachable(error: io::Error) -> ApiError {
    failed(format!("The database at Neon cannot be reached: {error}"))
}
