//! What a sandbox may ask of its own app. The connection says which app that is, so no request names one.

use std::io;
use std::sync::{Arc, LazyLock};

use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use http::Request;
use http::header::ORIGIN;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use takeback_engine::{App, OwnApp};
use takeback_proto::guest::layout::{MAIL_PATH, OWN_APP_PATH};
use takeback_proto::{ErrorCode, tools};
use tower::ServiceExt;

use super::reply::Reply;
use crate::api::{Body, Problem};

pub type ItsApp = Extension<Arc<App>>;

static ROUTES: LazyLock<Router> = LazyLock::new(|| {
    let routes = Router::new().route(tools::PATH, post(call_tool)).nest(MAIL_PATH, super::mail::routes());
    let unknown = async || Problem::new(ErrorCode::NotFound, "Takeback has no such route for apps.");
    Router::new().nest(OWN_APP_PATH, routes).fallback(unknown)
});

pub fn takes(path: &str) -> bool {
    path.strip_prefix(OWN_APP_PATH).is_some_and(|rest| rest.starts_with('/'))
}

pub async fn answer(app: &OwnApp, request: Request<Incoming>) -> Reply {
    route(app, request).await.into_response().map(|body| body.map_err(io::Error::other).boxed_unsync())
}

async fn route(app: &OwnApp, mut request: Request<Incoming>) -> Result<Response, Problem> {
    // Any page that the sandbox's browser opens shares this loopback.
    if request.headers().contains_key(ORIGIN) {
        let message = "Web pages may not call this. Call it from the app's server code.";
        return Err(Problem::new(ErrorCode::Forbidden, message));
    }
    request.extensions_mut().insert(app.get()?);
    let Ok(response) = ROUTES.clone().oneshot(request).await;
    Ok(response)
}

async fn call_tool(Extension(app): ItsApp, Body(call): Body<tools::AppCall>) -> Result<String, Problem> {
    Ok(app.call_tool(call).await?)
}
