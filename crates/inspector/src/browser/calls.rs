//! A page's requests to the app's own server.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::cdp::events::{Request, Response};

/// The scratch server names the route that has answered, or leaves this empty if none has.
const ROUTE_HEADER: &str = "takeback-route";
/// The app's server tried to write to another site, and was not let.
const HELD_HEADER: &str = "takeback-held";

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// With its query.
    pub path: String,
    /// Those that the page has set. Cookies are not among them.
    pub headers: HashMap<String, String>,
    pub body: Option<String>,
    /// It is 0 until the answer comes.
    pub status: u16,
}

impl Call {
    pub(super) fn of(request: Request, path: &str) -> Self {
        let Request { method, headers, post_data, .. } = request;
        Self { method, path: path.into(), headers, body: post_data, status: 0 }
    }

    pub fn is_write(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// The path with `:id` for each part that has a digit.
    pub fn pattern(&self) -> String {
        static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new("/(?:[^/v][^/]*[0-9]|[0-9])[^/]*").unwrap());
        ID.replace_all(self.path.split('?').next().unwrap_or_default(), "/:id").into()
    }

    /// Such as `POST /api/notes/:id`.
    pub(super) fn route(&self, response: &Response) -> String {
        let named = response.headers.get(ROUTE_HEADER).filter(|path| !path.is_empty());
        format!("{} {}", self.method, named.cloned().unwrap_or_else(|| self.pattern()))
    }

    /// A route that exists answers 404 too, for a row that does not. Frameworks' own answers are not JSON.
    pub(super) fn found_no_route(&self, response: &Response) -> bool {
        match (response.status, response.headers.get(ROUTE_HEADER)) {
            (404, Some(route)) => route.is_empty(),
            (404 | 405, None) => !response.mime_type.contains("json"),
            // The dev server answers any address with the app's page.
            (200, None) => self.path.starts_with("/api/") && response.mime_type == "text/html",
            _ => false,
        }
    }
}

pub(super) fn was_held(response: &Response) -> bool {
    response.headers.contains_key(HELD_HEADER)
}
