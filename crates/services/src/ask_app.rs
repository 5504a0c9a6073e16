//! Asking a service's own route in the app's server, for a panel. The app's code may have been changed, so its answer
//! is bounded and checked.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use http::{Method, Request, header::AUTHORIZATION};
use serde::{Deserialize, de::DeserializeOwned};
use takeback_app::AppHandle;
use takeback_error::{Failure, Result};
use takeback_proto::{ErrorCode, text::shorten};
use tokio::time::timeout;

use crate::web::Context;

const MAX_ANSWER_BYTES: usize = 1 << 20;
/// Long enough to wake the app, and for it to try another site a few times.
const TIMEOUT: Duration = Duration::from_secs(120);

/// The routes that a service has in the app for its panel.
pub struct PanelRoutes {
    pub service: &'static str,
    /// The variable with the key by which the app knows the panel's requests.
    pub key: &'static str,
}

#[derive(Debug, thiserror::Error)]
enum AskError {
    #[error("This app has no {0} service. Add it in the Data tab, or with POST /services/{0}.")]
    NotAdded(&'static str),
    #[error("The published app is offline.")]
    Offline,
    /// The app's own words.
    #[error("{0}")]
    Refused(String),
    #[error("The app's server gave an unexpected answer, with status {0}. Its log may say why.")]
    BadAnswer(u16),
    #[error("The app's server did not answer in {} seconds.", TIMEOUT.as_secs())]
    Late,
}

impl Failure for AskError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotAdded(_) => ErrorCode::NotFound,
            Self::Offline | Self::Refused(_) | Self::BadAnswer(_) | Self::Late => ErrorCode::Conflict,
        }
    }
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl PanelRoutes {
    /// `path` is below `/api/SERVICE/panel`, and must hold only what a URL may.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        context: &Context,
        app: &AppHandle,
        method: Method,
        path: &str,
    ) -> Result<T> {
        if !app.has_variable(self.key) {
            return Err(AskError::NotAdded(self.service).into());
        }
        let request = Request::builder()
            .method(method)
            .uri(format!("/api/{}/panel{path}", self.service))
            .header(AUTHORIZATION, format!("Bearer {}", context.server.key_of(app.id(), self.key)))
            .body(Body::empty())
            .expect("the caller checked the path");
        let call = async {
            let response = (context.call_app)(app.id().clone(), request).await?.ok_or(AskError::Offline)?;
            let status = response.status();
            let body = to_bytes(response.into_body(), MAX_ANSWER_BYTES).await.unwrap_or_default();
            if let (true, Ok(answer)) = (status.is_success(), serde_json::from_slice(&body)) {
                return Ok(answer);
            }
            let refused = |Refusal { error }| AskError::Refused(shorten(&app.scrubber().all(error), 500));
            Err(serde_json::from_slice(&body).map_or(AskError::BadAnswer(status.as_u16()), refused).into())
        };
        timeout(TIMEOUT, call).await.unwrap_or_else(|_| Err(AskError::Late.into()))
    }
}
