//! Finding the server, and calling it.

use std::{env, net::SocketAddr, time::Duration};

use reqwest::{Client, Method, RequestBuilder, Response, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use takeback_proto::{ErrorBody, ErrorCode, api::App, root_cause};
use url::{Host, Url};

use crate::{
    data_dir::DataDir,
    failure::{Failure, Outcome},
    running::RunningServer,
};

pub struct Connection {
    http: Client,
    origin: Url,
    token: String,
}

impl Connection {
    /// Connects to the `named` server, or else to the data folder's. The folder's token is never sent to another.
    pub fn find(named: Option<&str>, data_dir: &DataDir) -> Outcome<Self> {
        let token = env::var("TAKEBACK_TOKEN").ok().filter(|token| !token.trim().is_empty());
        let Some(named) = named.map(str::trim).filter(|named| !named.is_empty()) else {
            let local = running_on(data_dir)?;
            return Self::local(RunningServer { token: token.unwrap_or(local.token), ..local });
        };
        let url = parse(named)?;
        let in_link =
            url.query_pairs().find(|(name, _)| name == "token").map(|(_, token)| token.into_owned());
        let no_token = || Failure::new(ErrorCode::Unauthorized, "Set TAKEBACK_TOKEN to that server's token.");
        Self::new(url, in_link.or(token).ok_or_else(no_token)?)
    }

    pub fn local(server: RunningServer) -> Outcome<Self> {
        Self::new(parse(&server.address.to_string())?, server.token)
    }

    fn new(mut origin: Url, token: String) -> Outcome<Self> {
        origin.set_path("/");
        origin.set_query(None);
        let mut http = Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            // Browsers know this name, and some systems' resolvers don't.
            .resolve(takeback_proto::LOCAL_DOMAIN, SocketAddr::from(([127, 0, 0, 1], 0)));
        if origin.scheme() == "http" {
            // A proxy would see the token.
            http = http.no_proxy().tls_certs_only([]);
        }
        let http = http.build().map_err(|error| Failure::new(ErrorCode::Internal, root_cause(&error)))?;
        Ok(Self { http, origin, token: token.trim().to_owned() })
    }

    /// The address of the app's page in the builder.
    pub fn page(&self, app: &App) -> Url {
        let mut page = self.origin.clone();
        page.set_path(&format!("/apps/{}", app.id));
        let is_here = match page.host() {
            Some(Host::Ipv4(ip)) => ip.is_loopback(),
            Some(Host::Ipv6(ip)) => ip.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        // The sign-in cookie and the previews belong to the name that the previews are below.
        let preview = Url::parse(&app.preview_url).ok();
        if let Some(lan) = preview.as_ref().filter(|url| url.domain().is_none()) {
            page.set_host(lan.host_str()).expect("it is an address");
        }
        if let Some((_, domain)) = preview.as_ref().and_then(|url| url.domain()?.split_once('.'))
            && (is_here || !domain.ends_with(".localhost"))
        {
            page.set_host(Some(domain)).expect("it is part of a host name");
            if let Some(proxy) = preview.as_ref().filter(|url| url.scheme() == "https") {
                page.set_scheme("https").and(page.set_port(proxy.port())).expect("it has a host");
            }
        }
        page
    }

    pub fn sign_in_link(&self, app: &App) -> Url {
        let mut link = self.page(app);
        link.query_pairs_mut().append_pair("token", &self.token);
        link
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Outcome<T> {
        self.read(self.open(path).await?).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: Value) -> Outcome<T> {
        self.read(self.send(self.request(Method::POST, path).json(&body)).await?).await
    }

    pub async fn delete(&self, path: &str) -> Outcome {
        self.send(self.request(Method::DELETE, path)).await.map(drop)
    }

    /// Sends a `GET` whose reply is read as a stream.
    pub async fn open(&self, path: &str) -> Outcome<Response> {
        self.send(self.request(Method::GET, path)).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}api/v1{path}", self.origin)).bearer_auth(&self.token)
    }

    async fn send(&self, request: RequestBuilder) -> Outcome<Response> {
        let response = request.send().await.map_err(|error| self.unreachable(&root_cause(&error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(match response.json::<ErrorBody>().await {
            Ok(body) if body.error.code == ErrorCode::Unauthorized => {
                let message = format!("{} does not accept the token. Check TAKEBACK_TOKEN.", self.name());
                Failure::new(ErrorCode::Unauthorized, message)
            }
            Ok(body) => Failure::Refused(body.error),
            Err(_) => self.unreachable(&format!("the answer was {status}")),
        })
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> Outcome<T> {
        let body = response.bytes().await.map_err(|error| self.unreachable(&root_cause(&error)))?;
        serde_json::from_slice(&body).map_err(|error| {
            let message = format!("{} gave an answer that this command cannot read: {error}.", self.name());
            Failure::Unreachable(message + " Is it Takeback, and of the same release?")
        })
    }

    fn unreachable(&self, why: &str) -> Failure {
        Failure::Unreachable(format!("No Takeback server answers at {}: {why}.", self.name()))
    }

    fn name(&self) -> String {
        self.origin.origin().ascii_serialization()
    }
}

fn running_on(data_dir: &DataDir) -> Outcome<RunningServer> {
    let folder = data_dir.path().map_err(|error| Failure::Unreachable(error.to_string()))?;
    let problem = match RunningServer::find(&folder) {
        Ok(Some(running)) => return Ok(running),
        Ok(None) => format!("No server is running on {}. Start one with `takeback serve`", folder.display()),
        Err(error) => format!("{} cannot be read: {error}. Run this as the server's user", folder.display()),
    };
    Err(Failure::Unreachable(problem + ", or name another with --data-dir or --server."))
}

fn parse(address: &str) -> Outcome<Url> {
    let url = Url::parse(&if address.contains("://") { address.into() } else { format!("http://{address}") });
    url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Failure::new(
            ErrorCode::BadRequest,
            "Write the server's address as a URL, such as http://127.0.0.1:7777",
        )
    })
}
