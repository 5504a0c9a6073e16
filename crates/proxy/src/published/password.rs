//! The form in front of a site with a password, and the cookie that it earns.

use axum::{
    body::to_bytes,
    extract::Request,
    response::{IntoResponse, Redirect, Response},
};
use http::{HeaderMap, Method, header::SET_COOKIE};
use takeback_engine::{Password, Site};
use url::form_urlencoded;

use super::Page;
use crate::{
    api::Problem,
    server::{cookies, host_name},
};

/// No release has a file below a dot.
pub const FORM_PATH: &str = "/.takeback/password";
const MAX_FORM_BYTES: usize = 32 << 10;
const COOKIE_SECONDS: u32 = 30 * 24 * 3_600;

pub fn is_attempt(request: &Request) -> bool {
    request.method() == Method::POST && request.uri().path() == FORM_PATH
}

/// Every cookie of the name is tried, so one that another app has planted locks nobody out.
pub fn check(password: &Password, request: &Request) -> Result<(), Page> {
    let headers = request.headers();
    let (host, prefix) = (host_name(headers).unwrap_or_default(), format!("{}=", cookie_name(headers)));
    let mut tickets = cookies(headers).filter_map(|cookie| cookie.strip_prefix(prefix.as_bytes()));
    if tickets.any(|ticket| password.accepts(ticket, &host)) {
        return Ok(());
    }
    let wanted = request.uri().path_and_query().map_or("/", |wanted| wanted.as_str());
    Err(Page::Locked { next: wanted.into(), problem: None })
}

pub async fn sign_in(site: &Site, request: Request) -> Result<Response, Page> {
    let (head, body) = request.into_parts();
    let form = to_bytes(body, MAX_FORM_BYTES).await.unwrap_or_default();
    let field = |name: &str| {
        form_urlencoded::parse(&form).find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
    };
    let next = Some(field("next")).filter(|next| is_own_path(next)).unwrap_or("/".into());
    let ticket = match site.sign_in(field("password"), host_name(&head.headers).unwrap_or_default()).await {
        Ok(ticket) => ticket,
        Err(error) => return Err(Page::Locked { next, problem: Some(Problem::from(error)) }),
    };
    // With no Domain, it goes to this host alone.
    let (name, secure) = (cookie_name(&head.headers), if is_secure(&head.headers) { "; Secure" } else { "" });
    let cookie = format!("{name}={ticket}; Path=/; HttpOnly; SameSite=Lax; Max-Age={COOKIE_SECONDS}{secure}");
    Ok(([(SET_COOKIE, cookie)], Redirect::to(&next)).into_response())
}

/// Browsers take `//host` and `/\host` for another site.
fn is_own_path(path: &str) -> bool {
    path.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']))
        && path.bytes().all(|byte| byte.is_ascii_graphic())
}

fn cookie_name(headers: &HeaderMap) -> &'static str {
    if is_secure(headers) { "__Host-takeback-visitor" } else { "takeback-visitor" }
}

/// Whether the browser will take a `Secure` cookie. Whoever lies about it only locks themselves out.
fn is_secure(headers: &HeaderMap) -> bool {
    headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
}
