//! The preview proxy: every path and WebSocket of an app's host name goes to its dev server.

mod hot_reload;
mod inject;
mod notice;
mod upstream;

use std::sync::Arc;

use axum::{body::Body, extract::Request, response::Response};
use http::{
    HeaderValue, StatusCode,
    header::{ACCEPT, CONTENT_LENGTH},
};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use takeback_engine::{App, Engine};
use takeback_proto::{ErrorCode, api::PreviewStatus};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use self::{hot_reload::HotReload, inject::Injector, notice::Notice};
use crate::api::Problem;

pub struct Previews {
    engine: Engine,
    hot_reload: HotReload,
    injector: Injector,
}

impl Previews {
    pub fn new(engine: Engine, builder_origin: &str) -> Self {
        Self { engine, hot_reload: HotReload::default(), injector: Injector::new(builder_origin) }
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
        let app = self.engine.app_with_preview_key(key).await.map_err(|error| match error.code() {
            ErrorCode::NotFound => Notice::no_such_app(),
            _ => Problem::from(error).into(),
        })?;
        if let Some(protocol) = hot_reload::protocol(&request) {
            return Ok(self.hot_reload.accept(app, key, protocol, request).await);
        }
        if request.uri().path() == inject::SCRIPT_PATH {
            return Ok(Injector::script());
        }
        let is_shown = Injector::prepare(&mut request);

        let browser = hyper::upgrade::on(&mut request);
        let (awake, port) = loop {
            let awake = match app.preview().await.map_err(Problem::from)? {
                Ok(awake) => awake,
                Err(PreviewStatus::Failed { message, log }) => return Err(Notice::not_running(message, log)),
                Err(_) => continue,
            };
            // It may have died this instant. If so, it is about to be started again.
            if let Some(port) = upstream::connect(awake.guest()).await? {
                break (awake, port);
            }
        };
        let mut response = upstream::send(port, request).await?;
        let gets_script = is_shown && inject::is_plain_html(&response);
        if gets_script {
            self.hot_reload.listen_early(&app, awake.guest()).await;
        }
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            tokio::spawn(tunnel(app, key.to_owned(), browser, hyper::upgrade::on(&mut response)));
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
async fn tunnel(
    app: Arc<App>,
    key: String,
    browser: hyper::upgrade::OnUpgrade,
    server: hyper::upgrade::OnUpgrade,
) {
    let Ok((browser, server)) = tokio::try_join!(browser, server) else { return };
    let (mut from_browser, mut to_browser) = tokio::io::split(TokioIo::new(browser));
    let (mut from_server, mut to_server) = tokio::io::split(TokioIo::new(server));
    let inbound = async {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(read @ 1..) = from_browser.read(&mut buffer).await {
            if app.wake().await.is_err() || to_server.write_all(&buffer[..read]).await.is_err() {
                break;
            }
        }
    };
    tokio::select! {
        () = inbound => {}
        _ = tokio::io::copy(&mut from_server, &mut to_browser) => {}
        () = app.preview_key_revoked(&key) => {}
    }
}
