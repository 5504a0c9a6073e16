//! What a sandbox may ask of its own app. The connection says which app that is, so no request names one.

use std::{
    io,
    sync::{Arc, OnceLock},
};

use axum::{
    Extension, Json, Router,
    extract::RawQuery,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures::future::BoxFuture;
use http::{Request, header::ORIGIN};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use takeback_api::{Body, Problem};
use takeback_app::{App, AppHandle, Engine};
use takeback_connectors::{call_connector, connector_tools, is_connector_tool};
use takeback_gateway::{Gateway, Offline, Reply, SandboxApp};
use takeback_proto::{ErrorCode, guest::layout::OWN_APP_PATH, scratch, tools};
use takeback_sandbox::Tenant;
use takeback_services::Context;
use tower::ServiceExt;

/// The engine and the services' routes. They are set once the engine is open, which takes the sandboxes first.
#[derive(Clone, Default)]
pub struct SandboxRouter(Arc<OnceLock<(Arc<Engine>, Router)>>);

impl SandboxRouter {
    pub fn connect(&self, engine: Arc<Engine>, gateway: Arc<Gateway>, context: Context) {
        let tools =
            Router::new().route(tools::PATH, get(list_tools).post(call_tool).layer(Extension(gateway)));
        let own = tools.route(scratch::PATH, post(scratch_destination));
        let routes =
            takeback_services::ALL.iter().map(|service| service.sandbox_routes()).fold(own, Router::merge);
        let unknown = async || Problem::new(ErrorCode::NotFound, "Takeback has no such route for apps.");
        self.0.get_or_init(|| {
            (engine, Router::new().nest(OWN_APP_PATH, routes).fallback(unknown).with_state(context))
        });
    }
}

/// Lets the gateway reach the app that a sandbox belongs to.
#[derive(Default)]
pub struct OwnAppRoutes(pub Tenant, pub SandboxRouter);

impl SandboxApp for OwnAppRoutes {
    fn answer(&self, request: Request<Incoming>) -> BoxFuture<'_, Reply> {
        Box::pin(async move {
            let response = self.route(request.map(axum::body::Body::new)).await.into_response();
            response.map(|body| body.map_err(io::Error::other).boxed_unsync())
        })
    }

    fn remove_secrets(&self, json: &[u8]) -> Option<Vec<u8>> {
        self.app()?.0.scrubber().json(json)
    }

    fn offline(&self) -> Option<Offline> {
        let app = self.app().map(|(app, _)| app);
        if self.0.is_offline() || app.as_ref().is_some_and(|app| app.is_offline_attempt()) {
            let why = "An attempt at an app with secrets cannot reach the web, so that it charges or writes to nobody.";
            return Some(Offline { why, may_install: true });
        }
        let why = "The app cannot reach the web while a plan is being made, so that planning changes nothing there.";
        takeback_turn::is_planning(app.as_deref()?).then_some(Offline { why, may_install: false })
    }
}

impl OwnAppRoutes {
    fn app(&self) -> Option<(Arc<App>, &Router)> {
        let (engine, routes) = self.1.0.get()?;
        Some((engine.loaded_app(self.0.get()?)?, routes))
    }

    async fn route(&self, mut request: axum::extract::Request) -> Result<Response, Problem> {
        // Any page that the sandbox's browser opens shares this loopback.
        if request.headers().contains_key(ORIGIN) {
            let message = "Web pages may not call this. Call it from the app's server code.";
            return Err(Problem::new(ErrorCode::Forbidden, message));
        }
        let message = "This sandbox is a throwaway copy that belongs to no app, so it has no tools and sends no mail. Try \
                       it in the app itself.";
        let (app, routes) = self.app().ok_or_else(|| Problem::new(ErrorCode::Forbidden, message))?;
        request.extensions_mut().insert(AppHandle::from(app.clone()));
        request.extensions_mut().insert(app);
        let Ok(response) = routes.clone().oneshot(request).await;
        Ok(response)
    }
}

async fn list_tools(
    Extension(app): Extension<Arc<App>>,
    gateway: Extension<Arc<Gateway>>,
) -> Json<Vec<tools::ToolSpec>> {
    let mut tools = takeback_turn::tools(&app);
    match connector_tools(&app, &gateway).await {
        Ok(more) => tools.extend(more),
        Err(error) => tracing::warn!("a turn goes without its connectors: {error}"),
    }
    Json(tools)
}

async fn call_tool(
    Extension(app): Extension<Arc<App>>,
    gateway: Extension<Arc<Gateway>>,
    RawQuery(query): RawQuery,
    Body(call): Body<tools::ToolCall>,
) -> Result<String, Problem> {
    if !is_connector_tool(&call.tool) {
        return Ok(takeback_turn::call_tool(&app, call).await?);
    }
    // The preview, the checks and scratch copies share the agent's sandbox, and so reach this route too.
    let its_turn = app.turn.working().filter(|turn| query == Some(takeback_turn::agent_query(&app, turn)));
    let message = "Only the agent may use a connector, during its turn. An app needs a secret of its own.";
    let turn = its_turn.ok_or_else(|| Problem::new(ErrorCode::Forbidden, message))?;
    Ok(call_connector(&app, &gateway, turn, call).await?)
}

async fn scratch_destination(Extension(app): Extension<Arc<App>>) -> Json<scratch::Destination> {
    Json(takeback_turn::scratch_destination(&app).await)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_sandbox_with_no_app_and_a_web_page_are_refused() {
        let routes = OwnAppRoutes::default();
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
