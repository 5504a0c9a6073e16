//! Serving `reporter.js`, and taking what it sends. Anybody can send anything here.

use std::{sync::Arc, time::Duration};

use axum::{
    body::to_bytes,
    extract::Request,
    response::{IntoResponse, Response},
};
use http::{
    Method, StatusCode,
    header::{CACHE_CONTROL, CONTENT_TYPE},
};
use serde::Deserialize;
use takeback_app::Engine;
use takeback_publish::{Site, report_browser_error};
use tokio::time::timeout;

use super::visitor::Visitor;

/// It is fetched with GET, and reports are posted to it.
pub const REPORTER_PATH: &str = "/.takeback/reporter.js";
const MAX_REPORT_BYTES: usize = 16 << 10;
const REPORT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Report {
    /// The page's own router has gone to another path.
    View {
        path: String,
    },
    Error {
        path: String,
        message: String,
        stack: String,
    },
}

pub async fn answer(engine: &Arc<Engine>, site: &Site, request: Request) -> Response {
    if request.method() == Method::POST {
        return receive(engine, site, request).await.into_response();
    }
    let headers =
        [(CONTENT_TYPE, "text/javascript; charset=utf-8"), (CACHE_CONTROL, "public, max-age=86400")];
    (headers, include_str!("reporter.js")).into_response()
}

async fn receive(engine: &Arc<Engine>, site: &Site, request: Request) -> StatusCode {
    // Otherwise another site could have each of its visitors report here.
    if request.headers().get("sec-fetch-site").is_some_and(|from| from != "same-origin") {
        return StatusCode::FORBIDDEN;
    }
    let visitor = Visitor::of(request.headers());
    let body = match timeout(REPORT_TIMEOUT, to_bytes(request.into_body(), MAX_REPORT_BYTES)).await {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => return StatusCode::PAYLOAD_TOO_LARGE,
        Err(_) => return StatusCode::REQUEST_TIMEOUT,
    };
    match serde_json::from_slice(&body) {
        Ok(Report::View { path }) => visitor.count_view(engine, site, &path, None),
        Ok(Report::Error { path, message, stack }) => {
            if !report_browser_error(engine, site, visitor.address, message, stack, path).await {
                return StatusCode::TOO_MANY_REQUESTS;
            }
        }
        Err(_) => return StatusCode::BAD_REQUEST,
    }
    StatusCode::NO_CONTENT
}
