//! Connections go only to listeners that the test starts on loopback. Other addresses meet only the policy.

mod clouds;
mod egress;
mod environment;
mod metering;
mod model;
mod policy;
mod probe;
mod sandbox_app;
mod settings;
mod tour;

use std::{io, net::SocketAddr, sync::Arc};

use axum::{body::Body, extract::Request, response::IntoResponse};
use bytes::Bytes;
use http::Response;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use takeback_proto::model::{ModelGrant, ModelSettings, ModelSource, Provider, Secret};
use tokio::{
    io::{AsyncRead, AsyncReadExt, DuplexStream},
    net::{TcpListener, TcpSocket},
    sync::{mpsc, watch},
};

use crate::{EgressConfig, Gateway, SandboxApp};

const TOKEN: &str = "token-of-this-turn";
const KEY: &str = "dummy-provider-key/0123456789";

/// The guest's side of a gateway.
struct Sandbox {
    gateway: Arc<Gateway>,
    grant: watch::Sender<Option<ModelGrant>>,
    meter: Arc<metering::RecordingMeter>,
    app: Option<Arc<dyn SandboxApp>>,
}

impl Sandbox {
    fn new(config: EgressConfig) -> Self {
        Self::behind(Arc::new(Gateway::new(config).unwrap()))
    }

    fn behind(gateway: Arc<Gateway>) -> Self {
        Self { gateway, grant: watch::Sender::new(None), meter: Arc::default(), app: None }
    }

    fn in_turn(source: ModelSource) -> Self {
        let sandbox = Self::new(EgressConfig::default());
        sandbox.start_turn(TOKEN, source);
        sandbox
    }

    fn start_turn(&self, token: &str, source: ModelSource) {
        self.grant.send_replace(Some(ModelGrant {
            token: Secret::new(token),
            source,
            profile: Default::default(),
            meter: self.meter.clone(),
        }));
    }

    fn connect(&self) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(1 << 20);
        let (gateway, grant, app) = (self.gateway.clone(), self.grant.subscribe(), self.app.clone());
        tokio::spawn(async move { gateway.serve(theirs, grant, app).await });
        ours
    }

    async fn send(&self, request: http::request::Builder, body: &str) -> Response<Incoming> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(self.connect())).await.unwrap();
        tokio::spawn(connection.with_upgrades());
        sender.send_request(request.body(body.to_owned()).unwrap()).await.unwrap()
    }

    /// The answer to one request, in a turn whose model is at `base_url`.
    async fn ask_model_at(&self, base_url: &str) -> String {
        self.start_turn(TOKEN, ModelSource::Live(settings(Provider::OpenAi, base_url)));
        text(self.ask_model("/model/v1/chat/completions", "{}").await).await
    }

    async fn ask_model(&self, path: &str, body: &str) -> Response<Incoming> {
        self.send(Request::post(path).header("authorization", format!("Bearer {TOKEN}")), body).await
    }
}

/// A web server that keeps the requests that it gets.
struct Server {
    address: SocketAddr,
    seen: Arc<Mutex<Vec<Request<Bytes>>>>,
}

impl Server {
    async fn start<R: IntoResponse>(reply: impl Fn(&str) -> R + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { address: listener.local_addr().unwrap(), seen: Arc::default() };
        let (seen, reply) = (server.seen.clone(), Arc::new(reply));
        let app = axum::Router::new().fallback(move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = body.collect().await.unwrap().to_bytes();
            let response = reply(head.uri.path()).into_response();
            seen.lock().push(Request::from_parts(head, body));
            response
        });
        tokio::spawn(axum::serve(listener, app).into_future());
        server
    }

    /// Its one answer comes as the test sends it.
    async fn streaming() -> (Self, mpsc::UnboundedSender<io::Result<&'static str>>) {
        let (sender, chunks) = mpsc::unbounded_channel();
        let chunks = Mutex::new(Some(chunks));
        let reply = move |_: &str| {
            let mut chunks = chunks.lock().take().unwrap();
            Body::from_stream(futures::stream::poll_fn(move |context| chunks.poll_recv(context)))
        };
        (Self::start(reply).await, sender)
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn last(&self) -> Request<Bytes> {
        self.seen.lock().pop().expect("a request arrived")
    }

    fn got_no_request(&self) -> bool {
        self.seen.lock().is_empty()
    }
}

/// A port that refuses connections, and that nothing else can take while the socket lives.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

fn gateway() -> Gateway {
    Gateway::new(EgressConfig::default()).unwrap()
}

fn settings(provider: Provider, base_url: &str) -> ModelSettings {
    ModelSettings {
        base_url: Some(base_url.into()),
        api_key: Some(Secret::new(KEY)),
        ..ModelSettings::new(provider, "m")
    }
}

async fn text(response: Response<Incoming>) -> String {
    String::from_utf8(response.collect().await.unwrap().to_bytes().into()).unwrap()
}

async fn read_head(stream: &mut (impl AsyncRead + Unpin)) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap().into());
    }
    head
}
