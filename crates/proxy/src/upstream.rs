//! Sends one request to the server in an app's sandbox. A connection costs a fraction of a millisecond, so none is kept.

use std::time::Duration;

use axum::{body::Body, extract::Request, response::Response};
use http::{
    HeaderMap, HeaderName, HeaderValue, StatusCode,
    header::{CONNECTION, HOST, TE, TRAILER, TRANSFER_ENCODING, UPGRADE},
};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use takeback_proto::guest::layout::DEV_PORT;
use takeback_sandbox::{Guest, wire::Stream};

use crate::notice::Notice;

const CONNECT_ATTEMPTS: u32 = 40;
const ORIGIN_HEADER: HeaderName = HeaderName::from_static("takeback-origin");

/// `None` if the guest no longer reports the server as ready, so that the caller must wait for it again.
pub async fn connect(guest: &Guest) -> Result<Option<Stream>, Notice> {
    let mut attempts = 0;
    loop {
        let error = match guest.connect_port(DEV_PORT).await {
            Ok(stream) => return Ok(Some(stream)),
            Err(error) => error,
        };
        attempts += 1;
        // Vite closes its port for a moment when its config changes.
        tokio::time::sleep(Duration::from_millis(25) * attempts.min(8)).await;
        if guest.is_closed() || !takeback_sandbox::is_dev_server_ready(guest) {
            return Ok(None);
        }
        if attempts == CONNECT_ATTEMPTS {
            return Err(Notice::not_running(error.to_string(), String::new()));
        }
    }
}

/// Tells the app its address, for links in its mail. `url` is ours, whereas `Host` is the sender's to choose.
pub fn name_origin(headers: &mut HeaderMap, url: &str) {
    let origin = url.match_indices('/').nth(2).map_or(url, |(path, _)| &url[..path]);
    headers.remove(ORIGIN_HEADER);
    headers.extend(origin.try_into().map(|origin| (ORIGIN_HEADER, origin)));
}

pub async fn send(port: Stream, mut request: Request) -> Result<Response, Notice> {
    let headers = request.headers_mut();
    if let Some(host) = headers.get(HOST).cloned() {
        // Vite refuses other names, for fear of DNS rebinding. This one has been checked already.
        if !host
            .to_str()
            .is_ok_and(|host| host.split(':').next().is_some_and(|name| name.ends_with("localhost")))
        {
            headers.insert(HOST, HeaderValue::from_static("localhost"));
        }
        headers.insert("x-forwarded-host", host);
    }
    let upgrading = headers.contains_key(UPGRADE);
    strip_hop_by_hop(headers, upgrading);

    let broke_off = |error: hyper::Error| {
        Notice::not_running(format!("The app's dev server broke off its answer: {error}."), String::new())
    };
    let (mut sender, connection) = http1::handshake(TokioIo::new(port)).await.map_err(broke_off)?;
    tokio::spawn(connection.with_upgrades());
    let mut response = sender.send_request(request).await.map_err(broke_off)?.map(Body::new);
    let upgraded = response.status() == StatusCode::SWITCHING_PROTOCOLS;
    strip_hop_by_hop(response.headers_mut(), upgraded);
    // This header would clear the builder's cookies too.
    response.headers_mut().remove("clear-site-data");
    Ok(response)
}

fn strip_hop_by_hop(headers: &mut HeaderMap, upgrading: bool) {
    for name in [CONNECTION.as_str(), TE.as_str(), TRAILER.as_str(), TRANSFER_ENCODING.as_str(), "keep-alive"]
    {
        headers.remove(name);
    }
    if upgrading {
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    }
}
