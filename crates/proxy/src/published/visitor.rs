//! Deciding which requests are page views, and whose.

use std::{
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
};

use axum::{extract::Request, response::Response};
use http::{
    HeaderMap, HeaderValue, Method, StatusCode, Uri,
    header::{CONTENT_TYPE, HOST, REFERER, USER_AGENT},
};
use takeback_api::wants_page;
use takeback_app::Engine;
use takeback_publish::{PageView, Site, count_page_view};
use url::Url;

use crate::preview::inject::is_navigation;

pub struct Visitor {
    pub address: IpAddr,
    user_agent: Option<HeaderValue>,
}

/// A request that is a page view if it is answered with a page.
pub struct PageRequest {
    visitor: Visitor,
    uri: Uri,
    referrer: Option<String>,
}

impl Visitor {
    pub fn of(headers: &HeaderMap) -> Self {
        // The dispatcher has set this header, whatever the client sent.
        let address = text(headers, "x-real-ip").and_then(|address| address.parse().ok());
        Self {
            address: address.unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
            user_agent: headers.get(USER_AGENT).cloned(),
        }
    }

    pub fn count_view(&self, engine: &Arc<Engine>, site: &Site, path: &str, referrer: Option<&str>) {
        let user_agent = self.user_agent.as_ref().map_or(&[][..], HeaderValue::as_bytes);
        count_page_view(engine, site, &PageView { path, referrer, address: self.address, user_agent });
    }
}

impl PageRequest {
    /// `None` for assets, for calls from scripts, and for pages that a browser fetches ahead of time.
    pub fn of(request: &Request) -> Option<Self> {
        let headers = request.headers();
        let is_shown =
            is_navigation(headers) || wants_page(headers) && !headers.contains_key("sec-fetch-dest");
        (is_shown && request.method() == Method::GET && !headers.contains_key("sec-purpose")).then(|| Self {
            visitor: Visitor::of(headers),
            uri: request.uri().clone(),
            referrer: referring_host(headers),
        })
    }

    pub fn count(&self, engine: &Arc<Engine>, site: &Site, response: &Response) {
        let path = self.uri.path();
        let is_page = match response.status() {
            StatusCode::OK => {
                text(response.headers(), CONTENT_TYPE.as_str()).is_some_and(|it| it.starts_with("text/html"))
            }
            // This answer has no type, so the name must do.
            StatusCode::NOT_MODIFIED => {
                mime_guess::from_path(path).first_raw().is_none_or(|it| it == "text/html")
            }
            _ => false,
        };
        if is_page {
            self.visitor.count_view(engine, site, path, self.referrer.as_deref());
        }
    }
}

/// `None` for the site itself, and for an IP address, which may be the visitor's own.
fn referring_host(headers: &HeaderMap) -> Option<String> {
    let url = Url::parse(text(headers, REFERER.as_str())?).ok()?;
    let own = text(headers, HOST.as_str())?.split(':').next()?;
    url.domain()
        .filter(|name| !name.eq_ignore_ascii_case(own))
        .map(|name| name.trim_start_matches("www.").into())
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}
