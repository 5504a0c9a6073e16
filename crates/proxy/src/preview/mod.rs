//! The preview proxy: every path and WebSocket of an app's host name goes to its dev server.

mod hot_reload;
mod inject;
mod notice;
mod run;
mod storage;
pub mod upstream;

use std::{io, sync::Arc};

use axum::{body::Body, extract::Request, response::Response};
use http::{
    HeaderValue, StatusCode,
    header::{ACCEPT, CONTENT_LENGTH},
};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use takeback_engine::{App, Engine, PreviewAccess};
use takeback_proto::{ErrorCode, api::PreviewStatus};
use tokio::io::{AsyncRead, AsyncReadExt};

pub use self::storage::withhold_cookies;
use self::{hot_reload::HotReload, inject::Injector, notice::Notice, storage::Storage};
use crate::api::Problem;

/// Which way a WebSocket's messages may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    BothWays,
    /// The browser's own messages are dropped, since the app may act on them.
    ToBrowserOnly,
}

pub struct Previews {
    engine: Engine,
    hot_reload: HotReload,
    injector: Injector,
    storage: Storage,
}

impl Previews {
    pub fn new(engine: Engine, builder_origin: &str) -> Self {
        Self {
            engine,
            hot_reload: HotReload::default(),
            injector: Injector::new(builder_origin),
            storage: Storage::default(),
        }
    }

    pub async fn serve(&self, key: &str, request: Request) -> Response {
        let is_page =
            request.headers().get(ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
        let mut response = self.answer(key, request).await.unwrap_or_else(|notice| notice.render(is_page));
        // The app cannot opt into the builder's process, and its address, a secret, is not sent to other sites.
        response.headers_mut().insert("origin-agent-cluster", HeaderValue::from_static("?1"));
        response.headers_mut().entry("referrer-policy").or_insert(HeaderValue::from_static("same-origin"));
        response
    }

    async fn answer(&self, key: &str, mut request: Request) -> Result<Response, Notice> {
        if let Some(run) = self.engine.run_with_preview_key(key) {
            return self.answer_for_run(run, request).await;
        }
        let (app, access) =
            self.engine.app_with_preview_key(key).await.map_err(|error| match error.code() {
                ErrorCode::NotFound => Notice::no_such_app(),
                _ => Problem::from(error).into(),
            })?;
        // Only editors' browser storage is recorded. Everybody else keeps theirs to themselves.
        match (access, request.uri().path() == storage::PATH) {
            (PreviewAccess::Editor, true) => return Ok(self.storage.serve(app, key, request).await?),
            (PreviewAccess::Viewer, true) => return Ok(storage::leave_alone()),
            (PreviewAccess::Viewer, false) if !request.method().is_safe() => return Err(Notice::view_only()),
            _ => {}
        }
        let flow = if access == PreviewAccess::Viewer { Flow::ToBrowserOnly } else { Flow::BothWays };
        storage::withhold_cookies(request.headers_mut());
        if let Some(protocol) = hot_reload::protocol(&request) {
            return Ok(self.hot_reload.accept(app, key, flow, protocol, request).await);
        }
        if let Some(script) = Injector::script(request.uri().path()) {
            return Ok(script);
        }
        let is_shown = access != PreviewAccess::Link && Injector::prepare(&mut request);

        let browser = hyper::upgrade::on(&mut request);
        let (awake, port) = loop {
            let awake = match app.preview().await.map_err(Problem::from)? {
                Ok(awake) => awake,
                Err(PreviewStatus::Failed { .. }) if access != PreviewAccess::Editor => {
                    return Err(Notice::not_running("Tell whoever sent you the link.".into(), String::new()));
                }
                Err(PreviewStatus::Failed { message, log }) => return Err(Notice::not_running(message, log)),
                Err(_) => continue,
            };
            // It may have died this instant. If so, it is about to be started again.
            if let Some(port) = upstream::connect(awake.guest()).await? {
                break (awake, port);
            }
        };
        let by_the_maker = if request.method().is_safe() { None } else { Some(app.maker_at_work().await) };
        let path = request.uri().path().to_owned();
        let mut response = upstream::send(port, request).await?;
        drop(by_the_maker);
        let gets_script = is_shown && inject::is_plain_html(&response);
        if gets_script {
            self.hot_reload.listen_early(&app, awake.guest(), &path).await;
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let (key, server) = (key.to_owned(), hyper::upgrade::on(&mut response));
            tokio::spawn(
                async move { tunnel(&app, flow, browser, server, app.preview_key_revoked(&key)).await },
            );
        } else if response.headers().contains_key(CONTENT_LENGTH) {
            // A download keeps the app awake to its end. A stream with no end, as an idle tab holds, does not.
            let hold_awake = move |frame| {
                let _ = &awake;
                frame
            };
            response = response.map(|body| Body::new(body.map_frame(hold_awake)));
        }
        Ok(if gets_script { self.injector.inject(response) } else { response })
    }
}

/// Carries one of the app's own WebSockets. An open one does not keep the app awake; a message wakes it.
pub async fn tunnel(
    app: &Arc<App>,
    flow: Flow,
    browser: hyper::upgrade::OnUpgrade,
    server: hyper::upgrade::OnUpgrade,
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
