use tokio::{io::AsyncWriteExt, net::TcpStream, task::JoinHandle};

use super::*;
use crate::{EgressMode, connections::MAX_PER_SANDBOX};

fn allowing(pattern: &str) -> EgressConfig {
    EgressConfig { allow: vec![pattern.parse().unwrap()], ..EgressConfig::default() }
}

/// Sends the inner request along with the `CONNECT`, as an eager client does.
async fn get_through_tunnel(sandbox: &Sandbox, authority: &str) -> String {
    let mut stream = sandbox.connect();
    let requests = format!("CONNECT {authority} HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nconnection: close\r\n\r\n");
    stream.write_all(requests.as_bytes()).await.unwrap();
    let head = read_head(&mut stream).await;
    assert!(head.starts_with("HTTP/1.1 200"), "{head}");
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

#[tokio::test]
async fn the_registry_is_reached_at_a_private_address() {
    let server = Server::start(|_| "a package").await;
    let authority = format!("localhost:{}", server.address.port());
    for mode in [EgressMode::Public, EgressMode::AllowList] {
        let registry = Some(format!("http://{authority}/npm/").parse().unwrap());
        let sandbox = Sandbox::new(EgressConfig { mode, registry, ..EgressConfig::default() });
        assert!(get_through_tunnel(&sandbox, &authority).await.ends_with("a package"));
    }
}

#[tokio::test]
async fn plain_requests_go_to_the_judged_host_without_hop_headers() {
    let server = Server::start(|_| "made").await;
    let request = Request::post(format!("{}/model/a?b=c", server.url()))
        .header("host", "other.test")
        .header("proxy-authorization", "Basic eA==")
        .header("connection", "x-hop")
        .header("x-hop", "1")
        .header("transfer-encoding", "chunked")
        .header("x-app", "kept");
    assert_eq!(text(Sandbox::new(allowing("127.0.0.1")).send(request, "form").await).await, "made");

    let seen = server.last();
    assert_eq!(seen.uri(), "/model/a?b=c");
    assert_eq!(seen.body(), "form");
    assert_eq!(seen.headers()["host"], server.address.to_string());
    assert_eq!(seen.headers()["x-app"], "kept");
    assert!(!seen.headers().contains_key("x-hop") && !seen.headers().contains_key("proxy-authorization"));
}

#[tokio::test]
async fn a_refusal_names_the_flag_that_would_allow_it() {
    let server = Server::start(|_| "private").await;
    let port = server.address.port();
    for (mode, host, advice) in [
        (EgressMode::Public, "localhost", "--egress-allow localhost:"),
        (EgressMode::Public, "127.0.0.1", "--egress-allow 127.0.0.1:"),
        (EgressMode::Public, "0x7f.1", "--egress-allow 127.0.0.1:"),
        (EgressMode::AllowList, "localhost", "--egress-allow localhost:"),
        (EgressMode::None, "localhost", "--egress allow-list"),
    ] {
        let sandbox = Sandbox::new(EgressConfig { mode, ..EgressConfig::default() });
        for request in
            [Request::connect(format!("{host}:{port}")), Request::get(format!("http://{host}:{port}/"))]
        {
            let response = sandbox.send(request, "").await;
            assert_eq!(response.status(), 403, "{mode:?} {host}");
            assert!(text(response).await.contains(advice), "{mode:?} {host}");
        }
    }
    assert!(server.got_no_request());
}

#[tokio::test]
async fn failures_and_bad_requests_get_a_status() {
    let (_socket, url) = closed_port();
    let sandbox = Sandbox::new(allowing("127.0.0.1"));
    let response = sandbox.send(Request::get(&url), "").await;
    assert_eq!(response.status(), 502);
    assert!(text(response).await.contains("refused"));
    assert_eq!(sandbox.send(Request::get(url.replace("http", "ftp")), "").await.status(), 400);
    assert_eq!(sandbox.send(Request::connect("/no-host"), "").await.status(), 400);
    assert_eq!(sandbox.send(Request::get(&url).header("x-big", "x".repeat(200_000)), "").await.status(), 431);
}

#[tokio::test]
async fn one_sandbox_cannot_take_every_connection() {
    let greedy = Sandbox::new(EgressConfig::default());
    let other = Sandbox::behind(greedy.gateway.clone());
    let mut open: Vec<_> = (0..MAX_PER_SANDBOX).map(|_| greedy.connect()).collect();
    assert_eq!(greedy.ask_model("/model", "").await.status(), 503);
    assert_eq!(other.ask_model("/model", "").await.status(), 403);

    let mut closing = open.pop().unwrap();
    closing.shutdown().await.unwrap();
    closing.read_to_end(&mut Vec::new()).await.unwrap();
    assert_eq!(greedy.ask_model("/model", "").await.status(), 403);
}

#[tokio::test]
async fn a_client_that_retries_a_refused_tunnel_in_a_loop_gets_an_empty_one() {
    let sandbox = Sandbox::new(EgressConfig { mode: EgressMode::None, ..EgressConfig::default() });
    let status = async |target| sandbox.send(Request::connect(target), "").await.status();
    for _ in 0..32 {
        assert_eq!(status("localhost:1").await, 403);
    }
    assert_eq!(status("localhost:1").await, 200);
    assert_eq!(status("localhost:2").await, 403);
}

/// Takes one tunnel request, joins it to `server` whatever was asked for, and returns the request.
async fn start_proxy(scheme: &'static str, server: &Server) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{scheme}://me:p%40ss@{}", listener.local_addr().unwrap());
    let address = server.address;
    let asked = tokio::spawn(async move {
        let (mut client, _) = listener.accept().await.unwrap();
        let asked = if scheme == "http" {
            let head = read_head(&mut client).await;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            head
        } else {
            accept_socks(&mut client).await.unwrap()
        };
        let mut remote = TcpStream::connect(address).await.unwrap();
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut remote).await });
        asked
    });
    (url, asked)
}

/// RFC 1928 with the password of RFC 1929.
async fn accept_socks(client: &mut TcpStream) -> io::Result<String> {
    async fn field(client: &mut TcpStream) -> io::Result<String> {
        let mut bytes = vec![0; client.read_u8().await?.into()];
        client.read_exact(&mut bytes).await?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
    let (_version, _methods) = (client.read_u8().await?, field(client).await?);
    client.write_all(&[5, 2]).await?;
    let (_version, user, password) = (client.read_u8().await?, field(client).await?, field(client).await?);
    client.write_all(&[1, 0]).await?;
    let host = match client.read_u32().await? {
        0x0501_0001 => std::net::Ipv4Addr::from_bits(client.read_u32().await?).to_string(),
        0x0501_0004 => std::net::Ipv6Addr::from_bits(client.read_u128().await?).to_string(),
        _ => field(client).await?,
    };
    let port = client.read_u16().await?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("{user}:{password}@{host}:{port}"))
}

#[tokio::test]
async fn the_upstream_proxy_carries_tunnels() {
    let server = Server::start(|_| "by proxy").await;
    for (scheme, host, expected) in [
        ("http", "inside.test", "CONNECT inside.test:443 "),
        ("http", "inside.test", "proxy-authorization: Basic bWU6cEBzcw=="),
        ("socks5h", "inside.test", "me:p@ss@inside.test:443"),
        ("socks5", "127.1", "me:p@ss@127.0.0.1:443"),
    ] {
        let (proxy, asked) = start_proxy(scheme, &server).await;
        let sandbox = Sandbox::new(EgressConfig { upstream_proxy: proxy.parse().ok(), ..allowing(host) });
        assert!(get_through_tunnel(&sandbox, &format!("{host}:443")).await.ends_with("by proxy"));
        let asked = asked.await.unwrap();
        assert!(asked.contains(expected), "{asked}");
    }
}

#[tokio::test]
async fn the_upstream_proxy_is_no_way_around_the_policy() {
    let server = Server::start(|_| "private").await;
    let (proxy, asked) = start_proxy("socks5h", &server).await;
    let sandbox =
        Sandbox::new(EgressConfig { upstream_proxy: proxy.parse().ok(), ..EgressConfig::default() });
    let response = sandbox.send(Request::connect(format!("localhost:{}", server.address.port())), "").await;
    assert_eq!(response.status(), 403);
    assert!(!asked.is_finished());
}

#[tokio::test]
async fn model_calls_use_the_upstream_proxy_unless_the_model_is_on_loopback() {
    let server = Server::start(|_| "{}").await;
    let (proxy, asked) = start_proxy("socks5h", &server).await;
    let config = EgressConfig { upstream_proxy: proxy.parse().ok(), ..EgressConfig::default() };
    let sandbox = Sandbox::new(config);

    assert_eq!(sandbox.ask_model_at(&server.url()).await, "{}");
    assert!(!asked.is_finished());
    assert_eq!(sandbox.ask_model_at("http://models.test").await, "{}");
    assert_eq!(asked.await.unwrap(), "me:p@ss@models.test:80");
}
