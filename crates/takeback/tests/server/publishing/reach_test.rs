//! The owner's test of an address. Every name here is below `.localhost` or `.invalid`, so nothing leaves loopback.

use std::{fs, sync::Arc};

use parking_lot::Mutex;
use rcgen::{CertifiedKey, KeyPair};
use reqwest::Method;
use serde_json::json;
use takeback_testkit::harness::Server;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer},
};

use crate::unstarted_without_vite;

/// What a proxy does with the head of a request. A result that begins with `HTTP/` is its own reply.
type Rewrite = fn(&str) -> String;

struct Proxy {
    url: String,
    rewrite: Arc<Mutex<Rewrite>>,
}

fn faithful(head: &str) -> String {
    head.replacen("\r\n", "\r\nx-forwarded-proto: https\r\nx-forwarded-for: 127.0.0.1\r\n", 1)
}

impl Proxy {
    fn start(listener: TcpListener, key: &CertifiedKey<KeyPair>, upstream: &Server) -> Self {
        let secret = PrivatePkcs8KeyDer::from(key.signing_key.serialize_der()).into();
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![key.cert.der().clone()], secret);
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
        let proxy = Self { url: url_of(&listener), rewrite: Arc::new(Mutex::new(faithful as Rewrite)) };
        let (rewrite, upstream) = (proxy.rewrite.clone(), upstream.client.address.clone());
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let Ok(client) = acceptor.accept(socket).await else { continue };
                let (mut client, mut head) = (BufReader::new(client), String::new());
                while client.read_line(&mut head).await.unwrap() > 2 {}
                let head = (*rewrite.lock())(&head);
                if head.starts_with("HTTP/") {
                    client.write_all(head.as_bytes()).await.unwrap();
                    client.shutdown().await.ok();
                    continue;
                }
                let mut server = TcpStream::connect(&upstream).await.unwrap();
                server.write_all(head.as_bytes()).await.unwrap();
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
            }
        });
        proxy
    }
}

/// A server at the one address that `.localhost` leads to.
async fn local_server() -> Server {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_LISTEN", "127.0.0.1:0");
    server
}

async fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").await.unwrap()
}

fn url_of(listener: &TcpListener) -> String {
    format!("https://apps.localhost:{}", listener.local_addr().unwrap().port())
}

/// The first letter of each step's outcome, and the causes of the steps that failed.
async fn test(server: &Server, url: Option<&str>) -> (String, String) {
    let report = server.client.post("/reach/test", json!({ "url": url })).await;
    assert!(!report.to_string().contains("private"), "{report}");
    let steps = report["steps"].as_array().unwrap();
    assert!(steps.iter().all(|step| (step["outcome"] == "passed") == step["cure"].is_null()));
    let failed = steps.iter().filter(|step| step["outcome"] == "failed");
    (
        steps.iter().map(|step| &step["outcome"].as_str().unwrap()[..1]).collect(),
        failed.map(|step| step["cause"].as_str().unwrap()).collect(),
    )
}

async fn assert_fails(server: &Server, url: &str, outcomes: &str, cause: &str) {
    let found = test(server, Some(url)).await;
    assert!(found.0 == outcomes && found.1.contains(cause), "{cause}: {found:?}");
}

#[tokio::test]
async fn the_test_of_an_address_takes_only_a_name_and_says_which_step_fails() {
    let mut server = local_server().await;
    server.start().await;
    let setup = server.client.get("/reach/setup").await;
    assert_eq!((&setup["way"], &setup["listen_address"]), (&json!("none"), &json!("127.0.0.1")));
    assert_fails(&server, setup["url"].as_str().unwrap(), "fwpwp", "only from its own machine").await;
    assert_fails(&server, "https://apps.invalid", "fff", "no address for `*.apps.invalid`").await;

    let own_address = format!("http://{}", server.client.address);
    for bad in
        ["", "apps.invalid", "ftp://a.invalid", "http://a.invalid/x", "http://u@a.invalid", &own_address]
    {
        server
            .client
            .call(Method::POST, "/reach/test", json!({ "url": bad }))
            .await
            .error(400, "bad_request");
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_test_of_an_address_names_each_fault_of_a_proxy() {
    let key = |names: &[&str]| {
        rcgen::generate_simple_self_signed(names.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
    };
    let names = ["apps.localhost", "*.apps.localhost"];
    let (good, narrow, unknown) = (key(&names), key(&names[..1]), key(&names));
    let (mut server, listener) = (local_server().await, listen().await);
    let roots = server.dir().join("roots.pem");
    fs::write(&roots, good.cert.pem() + &narrow.cert.pem()).unwrap();
    server.set("SSL_CERT_FILE", roots.display()).set("TAKEBACK_PUBLIC_URL", url_of(&listener));
    server.on_a_known_port().start().await;
    let proxy = Proxy::start(listener, &good, &server);
    assert_eq!(server.client.get("/reach/setup").await["way"], "proxy");
    assert_eq!(test(&server, None).await, ("pwpwpp".into(), String::new()));

    let faults: [(Rewrite, &str, &str); 7] = [
        (|head| head.into(), "pwpwpf", "X-Forwarded-Proto"),
        (|head| faithful(head).replace("x-forwarded-for", "x-other"), "pwpwpf", "X-Forwarded-For"),
        (|head| faithful(head).replace("upgrade:", "x-other:"), "pwpwpf", "WebSockets"),
        (|head| head.replace("apps.localhost", "inner.localhost"), "pwfwf", "under another name"),
        (|_| "HTTP/1.1 502 private\r\n\r\nprivate".into(), "pwfwf", "can't reach Takeback"),
        (|_| "HTTP/1.1 302 Found\r\nlocation: /private\r\n\r\n".into(), "pwfwf", "redirected"),
        (|_| "HTTP/1.1 200 OK\r\n\r\nprivate".into(), "pwfwf", "other than this Takeback"),
    ];
    for (rewrite, outcomes, cause) in faults {
        *proxy.rewrite.lock() = rewrite;
        assert_fails(&server, &proxy.url, outcomes, cause).await;
    }

    let [narrow, unknown] =
        [Proxy::start(listen().await, &narrow, &server), Proxy::start(listen().await, &unknown, &server)];
    assert_fails(&server, &narrow.url, "fwpwf", "for another name").await;
    assert_fails(&server, &unknown.url, "fwfwf", "not from an authority").await;
    let port = server.client.address.rsplit(':').next().unwrap();
    assert_fails(&server, &format!("https://apps.localhost:{port}"), "fwfwf", "does not speak HTTPS").await;
    // A socket that is bound and does not listen keeps the port ours, and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("https://apps.localhost:{}", closed.local_addr().unwrap().port());
    assert_fails(&server, &url, "fwfwf", "Nothing listens").await;
    let silent = listen().await;
    assert_fails(&server, &url_of(&silent), "fwfwf", "No answer came").await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn another_takeback_at_the_address_does_not_pass_the_test() {
    let (mut server, mut other) = (local_server().await, local_server().await);
    other.start().await;
    server.off_store().set("TAKEBACK_LAN", "true").start().await;
    assert_eq!(server.client.get("/reach/setup").await["way"], "lan");
    assert_eq!(test(&server, None).await.0, "fp", "it arrives, but the server listens only on loopback");

    let setup = other.client.get("/reach/setup").await;
    assert_fails(&server, setup["url"].as_str().unwrap(), "fwfwf", "other than this Takeback").await;
}
