//! Relays an app's own WebSockets between a browser and the app's server.

use std::{io, sync::Arc};

use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use takeback_app::App;
use tokio::io::{AsyncRead, AsyncReadExt};

/// Which way a WebSocket's messages may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    BothWays,
    /// The browser's own messages are dropped, since the app may act on them.
    ToBrowserOnly,
}

/// Relays one socket until it closes or `revoked` resolves. An open socket does not keep the app awake, but a
/// message wakes it.
pub async fn tunnel(
    app: &Arc<App>,
    flow: Flow,
    browser: OnUpgrade,
    server: OnUpgrade,
    revoked: impl Future<Output = ()>,
) {
    let Ok((browser, server)) = tokio::try_join!(browser, server) else { return };
    let (mut from_browser, mut to_browser) = tokio::io::split(TokioIo::new(browser));
    let (mut from_server, mut to_server) = tokio::io::split(TokioIo::new(server));
    let inbound = async {
        while let Ok((header, len)) = frame_header(&mut from_browser).await {
            // Browsers answer a server's pings by themselves, so control frames are no sign of use.
            let is_control = header[0] & 0x08 != 0;
            let mut frame = header.as_slice().chain((&mut from_browser).take(len));
            let copied = if !is_control && flow == Flow::ToBrowserOnly {
                tokio::io::copy(&mut frame, &mut tokio::io::sink()).await
            } else if is_control || app.wake().await.is_ok() {
                tokio::io::copy(&mut frame, &mut to_server).await
            } else {
                break;
            };
            if copied.is_err() {
                break;
            }
        }
    };
    tokio::select! {
        () = inbound => {}
        _ = tokio::io::copy(&mut from_server, &mut to_browser) => {}
        () = revoked => {}
    }
}

/// Reads a WebSocket frame up to its length, and says how many bytes are left of it (RFC 6455, 5.2).
async fn frame_header(from: &mut (impl AsyncRead + Unpin)) -> io::Result<(Vec<u8>, u64)> {
    let mut header = vec![0; 2];
    from.read_exact(&mut header).await?;
    let (mask_len, mut len) = (if header[1] & 0x80 == 0 { 0 } else { 4 }, u64::from(header[1] & 0x7f));
    if len >= 126 {
        header.resize(if len == 126 { 4 } else { 10 }, 0);
        from.read_exact(&mut header[2..]).await?;
        len = header[2..].iter().fold(0, |len, &byte| len << 8 | u64::from(byte));
    }
    Ok((header, len.saturating_add(mask_len)))
}
