//! What a visitor is shown in place of the app.

use std::fmt::Display;

use axum::response::{Html, IntoResponse, Response};
use http::{
    StatusCode,
    header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY},
};
use takeback_api::Problem;

/// Where the password is posted. It cannot clash with a release's files, since none begins with a dot.
pub const FORM_PATH: &str = "/.takeback/password";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

pub enum Page {
    Offline,
    NotFound,
    Down,
    /// What visitors write could not be kept safe just now.
    ReadOnly,
    /// `next` is where the right password leads.
    Locked {
        next: String,
        problem: Option<Problem>,
    },
}

impl Page {
    pub fn down(why: impl Display) -> Self {
        tracing::warn!("a published app could not answer: {why}");
        Self::Down
    }

    pub fn render(self, as_page: bool) -> Response {
        let (status, title, message) = match &self {
            Self::Offline => {
                (StatusCode::NOT_FOUND, "No app lives here", "Check the address, or ask its maker.")
            }
            Self::NotFound => (StatusCode::NOT_FOUND, "Not found", "The app has no such file."),
            Self::Down => (StatusCode::BAD_GATEWAY, "The app is not running", "Try again in a moment."),
            Self::ReadOnly => (
                StatusCode::SERVICE_UNAVAILABLE,
                "Nothing was changed",
                "The app cannot store anything just now. Try again in a moment.",
            ),
            Self::Locked { problem, .. } => (
                problem.as_ref().map_or(StatusCode::UNAUTHORIZED, Problem::status),
                "This app is private",
                problem.as_ref().map_or("Enter its password to open it.", |problem| &problem.0.message),
            ),
        };
        let headers = [(CACHE_CONTROL, "no-store"), (CONTENT_SECURITY_POLICY, POLICY)];
        if !as_page {
            return (status, headers, format!("{title}. {message}\n")).into_response();
        }
        let form = match &self {
            Self::Locked { next, .. } => {
                format!(include_str!("form.html"), action = FORM_PATH, next = escape(next))
            }
            _ => String::new(),
        };
        let page = format!(include_str!("page.html"), title = title, message = escape(message), form = form);
        (status, headers, Html(page)).into_response()
    }
}

/// Escapes text that goes between tags or in double quotes.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
