//! The HTTP side of a service.

use std::sync::Arc;

use axum::{
    Router,
    extract::{FromRequestParts, Request},
    response::Response,
};
use futures::future::BoxFuture;
use http::request::Parts;
use takeback_agent::chat::{ChatAnswer, ChatRequest};
use takeback_api::{Problem, Routes, ThisApp};
use takeback_app::{AppHandle, ServerHandle, Service};
use takeback_error::Result;
use takeback_proto::{AppId, model::Meter};
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

pub trait WebService: Service {
    /// The routes that it adds to the API.
    fn routes(&self) -> Routes<Context> {
        Routes::default()
    }

    /// What an app's own server may call, through the gateway. Each request carries an [`AppHandle`].
    fn sandbox_routes(&self) -> Router<Context> {
        Router::new()
    }

    /// Work that goes on for as long as the server runs.
    fn background_work(&self, _context: Context) -> Option<BoxFuture<'static, ()>> {
        None
    }
}

/// The state of every service's handlers.
#[derive(Clone)]
pub struct Context {
    pub server: ServerHandle,
    pub dialer: Dialer,
    pub call_app: AppCaller,
    /// Asks the owner's model, unless the server's budget or the quota of the app's maker is used up.
    pub ask_model: Arc<dyn Fn(ModelCall) -> BoxFuture<'static, Result<ChatAnswer>> + Send + Sync>,
}

pub struct ModelCall {
    pub app: AppId,
    pub request: ChatRequest,
    pub meter: Arc<dyn Meter>,
    /// Gets the answer piece by piece.
    pub text: UnboundedSender<String>,
}

/// Sends a request to an app's own server, and wakes it for that. `None` if it is a published copy that is offline.
pub type AppCaller =
    Arc<dyn Fn(AppId, Request) -> BoxFuture<'static, Result<Option<Response>>> + Send + Sync>;

/// Returns the HTTP client to use for a URL, which knows the server's proxy and certificates.
pub type Dialer = Arc<dyn Fn(Url) -> BoxFuture<'static, reqwest::Result<reqwest::Client>> + Send + Sync>;

/// The app that the route's `{id}` names.
pub struct ServiceApp(pub AppHandle);

impl<S: Sync> FromRequestParts<S> for ServiceApp {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Ok(Self(ThisApp::from_request_parts(parts, state).await?.0.into()))
    }
}

/// Whether the text is only letters, digits, - and _, and so can stand in a path as it is.
pub(crate) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// The files of a [`Scaffold`](takeback_app::Scaffold), from a folder of `templates/`.
macro_rules! template_files {
    ($folder:literal: $($path:literal),+) => {
        &[$(($path, include_str!(concat!("../../../../templates/", $folder, "/", $path)))),+]
    };
}
pub(crate) use template_files;
