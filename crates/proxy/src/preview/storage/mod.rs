//! The reserved path at which a preview's pages save and restore their storage. The other end is
//! `web/src/injected/storage`.
//!
//! A page first posts here, and learns whether the app may run. Then it opens a socket: to keep the server up
//! to date while the app runs, or to catch up before it does.

mod cookies;
mod socket;

use std::sync::{Arc, Weak};

use axum::{
    Json,
    extract::{FromRequestParts, Request, WebSocketUpgrade},
    response::{AppendHeaders, IntoResponse, Response},
};
use http::{
    HeaderMap, Method,
    header::{HOST, ORIGIN, SET_COOKIE},
};
use parking_lot::Mutex;
use serde::Serialize;
use takeback_accounts as accounts;
use takeback_api::Problem;
use takeback_app::{App, PreviewBrowser};
use takeback_proto::{AppId, ErrorCode, inspect::MAX_CAPTURE_BYTES};
use takeback_workbench::VersionRun;

pub use self::cookies::withhold_cookies;
use self::socket::Tabs;

pub const PATH: &str = "/__takeback/storage";

/// What a page is to do before the app runs.
#[derive(Serialize)]
#[serde(tag = "next", rename_all = "snake_case")]
enum NextStep {
    Run { restores: u64 },
    CatchUp,
    Seed { image: String },
    LeaveAlone,
}

#[derive(Default)]
pub struct Storage {
    /// The open tabs of each app in each browser.
    open: Mutex<Vec<(AppId, String, Weak<Tabs>)>>,
}

impl Storage {
    pub async fn serve(&self, app: Arc<App>, key: &str, request: Request) -> Result<Response, Problem> {
        let (mut request, _) = request.into_parts();
        let (host, known) = (own_host(&request.headers)?, cookies::secret(&request.headers));
        let browser = |secret: String| PreviewBrowser {
            device: cookies::device(&secret),
            label: cookies::label(&request.headers),
            host: host.clone(),
        };
        if request.method == Method::POST {
            let secret = known.unwrap_or_else(cookies::new_secret);
            let cookies = cookies::set_secret(&secret, &host).map(|cookie| (SET_COOKIE, cookie));
            let next = match app.admit_page(browser(secret)).await? {
                Some(restores) => NextStep::Run { restores },
                None => NextStep::CatchUp,
            };
            return Ok((AppendHeaders(cookies), Json(next)).into_response());
        }

        let no_cookie =
            || Problem::bad_request("This browser keeps no cookies, so its storage can't be followed.");
        let browser = browser(known.ok_or_else(no_cookie)?);
        let restores = request.uri.query().and_then(|query| query.strip_prefix("restores=")?.parse().ok());
        let upgrade =
            WebSocketUpgrade::from_request_parts(&mut request, &()).await.map_err(Problem::bad_request)?;
        let (tabs, key) = (self.tabs(&app, &browser), key.to_owned());
        let upgrade = upgrade.max_message_size(MAX_CAPTURE_BYTES).max_frame_size(MAX_CAPTURE_BYTES);
        Ok(upgrade.on_upgrade(async move |socket| {
            tokio::select! {
                () = tabs.serve(socket, &app, browser, restores) => {}
                () = accounts::preview_key_revoked(&app, &key) => {}
            }
        }))
    }

    fn tabs(&self, app: &App, browser: &PreviewBrowser) -> Arc<Tabs> {
        let mut open = self.open.lock();
        open.retain(|(.., tabs)| tabs.upgrade().is_some());
        let same = open.iter().find(|(id, device, _)| id == app.id() && *device == browser.device);
        same.and_then(|(.., tabs)| tabs.upgrade()).unwrap_or_else(|| {
            let tabs = Arc::default();
            open.push((app.id().clone(), browser.device.clone(), Arc::downgrade(&tabs)));
            tabs
        })
    }
}

/// Answers [`PATH`] for a page whose storage is neither saved nor restored.
pub fn untracked() -> Response {
    Json(NextStep::LeaveAlone).into_response()
}

/// Answers [`PATH`] for the preview of a version: a browser gets the version's storage once, and nothing is saved.
pub async fn seed(run: &VersionRun, headers: &HeaderMap) -> Result<Response, Problem> {
    own_host(headers)?;
    let image = match cookies::secret(headers).filter(|_| !cookies::is_seeded(headers)) {
        Some(secret) => run.storage_on(cookies::device(&secret)).await?,
        None => None,
    };
    let next = image.map_or(NextStep::LeaveAlone, |image| NextStep::Seed { image });
    Ok((AppendHeaders(cookies::set_seeded().map(|cookie| (SET_COOKIE, cookie))), Json(next)).into_response())
}

/// The request's host, if it comes from a page of that host. Other previews are same-site, so their requests would
/// carry the cookie too.
fn own_host(headers: &HeaderMap) -> Result<String, Problem> {
    let text = |name| headers.get(name)?.to_str().ok();
    let origin = text(ORIGIN).and_then(|origin| origin.split_once("://"));
    match (origin, text(HOST)) {
        (Some((_, from)), Some(host)) if from.eq_ignore_ascii_case(host) => Ok(host.to_ascii_lowercase()),
        _ => Err(Problem::new(ErrorCode::Forbidden, "Only the preview's own pages may use this path.")),
    }
}
