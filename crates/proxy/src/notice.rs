//! What a preview shows when there is no app to show.

use axum::response::{Html, IntoResponse, Response};
use http::{StatusCode, header::CACHE_CONTROL};
use takeback_api::Problem;

pub struct Notice {
    status: StatusCode,
    title: &'static str,
    message: String,
    log: String,
}

impl Notice {
    pub fn no_such_app() -> Self {
        let message = "The app was deleted, or has a new address. Ask its maker for the link.".into();
        Self { status: StatusCode::NOT_FOUND, title: "No app lives here", message, log: String::new() }
    }

    pub fn view_only() -> Self {
        let message = "This app is shared with you to view. Ask its maker to let you edit it.".into();
        Self { status: StatusCode::FORBIDDEN, title: "Nothing was changed", message, log: String::new() }
    }

    pub fn not_running(message: String, log: String) -> Self {
        Self { status: StatusCode::BAD_GATEWAY, title: "The app is not running", message, log }
    }

    pub fn render(self, as_page: bool) -> Response {
        let Self { status, title, message, log } = self;
        let uncached = [(CACHE_CONTROL, "no-store")];
        if !as_page {
            return (status, uncached, format!("{title}. {message}\n{log}")).into_response();
        }
        let (message, log) = (escape(&message), escape(&log));
        (
            status,
            uncached,
            Html(format!(include_str!("notice.html"), title = title, message = message, log = log)),
        )
            .into_response()
    }
}

impl From<Problem> for Notice {
    fn from(problem: Problem) -> Self {
        Self { status: problem.status(), ..Self::not_running(problem.0.message, String::new()) }
    }
}

/// Escapes text that goes between tags.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
