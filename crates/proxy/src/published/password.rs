//! The form in front of a site with a password, and the cookie that the right password sets.

use std::sync::Arc;
use takeback_app::Engine;

use axum::{
    body::to_bytes,
    extract::Request,
    response::{IntoResponse, Redirect, Response},
};
use cookie::time::Duration;
use http::{HeaderMap, Method, header::SET_COOKIE};
use takeback_api::{Problem, cookies, host_name};
use takeback_publish::{Password, Site};
use url::form_urlencoded;

use super::page::{FORM_PATH, Page};

const MAX_FORM_BYTES: usize = 32 << 10;
const COOKIE_LIFETIME: Duration = Duration::days(30);

pub fn is_attempt(request: &Request) -> bool {
    request.method() == Method::POST && request.uri().path() == FORM_PATH
}

/// Every cookie of the name is tried, so one that another app has planted locks nobody out.
pub fn check(password: &Password, request: &Request) -> Result<(), Page> {
    let headers = request.headers();
    let host = host_name(headers).unwrap_or_default();
    if cookies::values(headers, cookie_name(headers))
        .iter()
        .any(|ticket| password.accepts(ticket.as_bytes(), &host))
    {
        return Ok(());
    }
    let wanted = request.uri().path_and_query().map_or("/", |wanted| wanted.as_str());
    Err(Page::Locked { next: wanted.into(), problem: None })
}

pub async fn sign_in(engine: &Arc<Engine>, site: &Site, request: Request) -> Result<Response, Page> {
    let (head, body) = request.into_parts();
    let form = to_bytes(body, MAX_FORM_BYTES).await.unwrap_or_default();
    let field = |name: &str| {
        form_urlencoded::parse(&form).find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
    };
    let next = Some(field("next")).filter(|next| is_own_path(next)).unwrap_or("/".into());
    let ticket = match takeback_publish::sign_in(
        engine,
        site,
        field("password"),
        host_name(&head.headers).unwrap_or_default(),
    )
    .await
    {
        Ok(ticket) => ticket,
        Err(error) => return Err(Page::Locked { next, problem: Some(Problem::from(error)) }),
    };
    // With no Domain, it goes to this host alone.
    let cookie = cookies::build(cookie_name(&head.headers), ticket).max_age(COOKIE_LIFETIME);
    let cookie = cookie.secure(is_secure(&head.headers)).to_string();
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
