//! Asking the gateway why it refuses a host, which npm and git would show only as a status.

use takeback_proto::guest::layout::GATEWAY_PORT;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use url::Url;

use crate::{npm_registry, sandbox::Sandbox};

/// The gateway's reason, if it refuses to connect this sandbox to npm's registry.
pub(crate) async fn why_no_registry(sandbox: &Sandbox) -> Option<String> {
    let registry = tokio::task::spawn_blocking(npm_registry).await.ok()??;
    gateway_refusal(sandbox.guest.connect_port(GATEWAY_PORT).await.ok()?, &registry).await
}

/// The gateway's reason, if it refuses to connect to `url`.
pub async fn gateway_refusal(mut gateway: impl AsyncRead + AsyncWrite + Unpin, url: &Url) -> Option<String> {
    let target = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
    let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n");
    gateway.write_all(request.as_bytes()).await.ok()?;
    let mut reply = BufReader::new(gateway).lines();
    if reply.next_line().await.ok()??.starts_with("HTTP/1.1 200") {
        return None;
    }
    while !reply.next_line().await.ok()??.is_empty() {}
    reply.next_line().await.ok()?
}
