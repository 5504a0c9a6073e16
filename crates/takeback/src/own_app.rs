//! What a sandbox may ask of its own app. The connection says which app that is, so no request names one.

use std::io;
use std::sync::{Arc, LazyLock};

use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use futures::future::BoxFuture;
use http::Request;
use http::header::ORIGIN;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use takeback_api::{Body, Problem};
use takeback_engine::{App, OwnApp, mail::Courier};
use takeback_gateway::{Reply, SandboxApp};
use takeback_proto::guest::layout::{MAIL_PATH, OWN_APP_PATH};
use takeback_proto::{ErrorCode, tools};
use tower::ServiceExt;

use crate::mail_carriers;

static ROUTES: LazyLock<Router> = LazyLock::new(|| {
    let routes = Router::new().route(tools::PATH, post(call_tool)).nest(MAIL_PATH, mail_carriers::routes());
    let unknown = async || Problem::new(ErrorCode::NotFound, "Takeback has no such route for apps.");
    Router::new().nest(OWN_APP_PATH, routes).fallback(unknown)
});

/// Lets the gateway reach the app that a sandbox belongs to.
pub struct OwnAppRoutes(pub OwnApp, pub Arc<dyn Courier>);

impl SandboxApp for OwnAppRoutes {
    fn answer(&self, request: Request<Incoming>) -> BoxFuture<'_, Reply> {
        Box::pin(async move {
            let response = self.route(request.map(axum::body::Body::new)).await.into_response();
            response.map(|body| body.map_err(io::Error::other).boxed_unsync())
        })
    }

    fn remove_secrets(&self, json: &[u8]) -> Option<Vec<u8>> {
        self.0.get().ok()?.scrubber().json(json)
    }
}

impl OwnAppRoutes {
    async fn route(&self, mut request: axum::extract::Request) -> Result<Response, Problem> {
        // Any page that the sandbox's browser opens shares this loopback.
        if request.headers().contains_key(ORIGIN) {
            let message = "Web pages may not call this. Call it from the app's server code.";
            return Err(Problem::new(ErrorCode::Forbidden, message));
        }
        request.extensions_mut().insert(self.0.get()?);
        request.extensions_mut().insert(self.1.clone());
        let Ok(response) = ROUTES.clone().oneshot(request).await;
        Ok(response)
    }
}

async fn call_tool(
    Extension(app): Extension<Arc<App>>,
    Body(call): Body<tools::AppCall>,
) -> Result<String, Problem> {
    Ok(app.call_tool(call).await?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mail_carriers::Carriers;

    #[tokio::test]
    async fn a_sandbox_with_no_app_and_a_web_page_are_refused() {
        let carriers = Carriers(Box::new(|_| unreachable!("nothing is sent")));
        let routes = OwnAppRoutes(OwnApp::default(), Arc::new(carriers));
        for (request, why) in [
            (Request::post("/app/tools"), "belongs to no app"),
            (Request::post("/app/mail/send"), "sends no mail"),
            (Request::post("/app/tools").header("origin", "http://localhost:5173"), "Web pages may not"),
        ] {
            let refusal = routes.route(request.body("{}".into()).unwrap()).await.unwrap_err();
            assert_eq!(refusal.status(), 403);
            assert!(refusal.0.message.contains(why), "{why}");
        }
    }
}
