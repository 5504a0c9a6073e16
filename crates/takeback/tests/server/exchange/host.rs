//! A git host on loopback: `git http-backend`, behind a token for the repositories under `/private`.

use std::{path::PathBuf, process::Stdio};

use axum::{Router, extract::Request, response::Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use takeback_testkit::harness::Server;
use tokio::{io::AsyncWriteExt, net::TcpListener, process::Command};

use super::Folder;
use crate::unstarted_without_vite;

pub const HOST_TOKEN: &str = "dummy-7Hq2$Lm9'Xv4";

pub struct Host {
    pub address: String,
    pub root: Folder,
}

impl Host {
    pub async fn start(server: &Server, name: &str) -> Self {
        let (root, listener) = (Folder::new(server, name), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (address, dir) = (listener.local_addr().unwrap().to_string(), root.0.clone());
        let router = Router::new().fallback(move |request: Request| answer(dir.clone(), request));
        tokio::spawn(async move { axum::serve(listener, router).await });
        Self { address, root }
    }

    /// Starts a git host, and a server whose egress policy allows that host.
    pub async fn with_server() -> (Self, Server) {
        let mut server = unstarted_without_vite().await;
        let host = Self::start(&server, "host").await;
        server.set("TAKEBACK_EGRESS_ALLOW", &host.address).start().await;
        (host, server)
    }

    pub fn url(&self, repository: &str) -> String {
        format!("http://{}/{repository}", self.address)
    }
}

async fn answer(root: PathBuf, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let header = |name| head.headers.get(name).map_or("", |value| value.to_str().unwrap());
    let signed = BASE64_STANDARD.decode(header("authorization").trim_start_matches("Basic ")).unwrap();
    if head.uri.path().starts_with("/private") && !signed.ends_with(format!(":{HOST_TOKEN}").as_bytes()) {
        return Response::builder()
            .status(401)
            .header("www-authenticate", "Basic realm=\"host\"")
            .body("".into())
            .unwrap();
    }
    let mut git = Command::new("git");
    git.arg("http-backend").env("GIT_PROJECT_ROOT", root).stdin(Stdio::piped()).stdout(Stdio::piped()).envs(
        [
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "maker"),
            ("REQUEST_METHOD", head.method.as_str()),
            ("PATH_INFO", head.uri.path()),
            ("QUERY_STRING", head.uri.query().unwrap_or_default()),
            ("CONTENT_TYPE", header("content-type")),
            ("HTTP_CONTENT_ENCODING", header("content-encoding")),
            ("HTTP_GIT_PROTOCOL", header("git-protocol")),
        ],
    );
    let mut git = git.stderr(Stdio::null()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(&body).await.unwrap();
    let printed = git.wait_with_output().await.unwrap().stdout;
    let end = printed.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let headers = str::from_utf8(&printed[..end]).unwrap().lines().filter_map(|line| line.split_once(": "));
    let response = headers.fold(Response::builder(), |response, (name, value)| match name {
        "Status" => response.status(&value[..3]),
        _ => response.header(name, value),
    });
    response.body(printed[end + 4..].to_vec().into()).unwrap()
}
