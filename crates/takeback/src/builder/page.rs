//! The builder's page, embedded in the binary.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use http::{
    HeaderMap, HeaderValue, Method, StatusCode, Uri,
    header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, SET_COOKIE},
};
use takeback_accounts::Credential;
use takeback_api::{ClientAddress, Problem};

use crate::server::Server;

#[derive(rust_embed::Embed)]
#[folder = "$OUT_DIR/web"]
struct Page;

pub async fn serve(
    State(server): State<Arc<Server>>,
    Extension(from): Extension<ClientAddress>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    if !matches!(method, Method::GET | Method::HEAD) {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let path = uri.path().trim_start_matches(['/', '\\']);
    let token = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .find(|(name, _)| name == "token");
    let mut status = StatusCode::OK;
    if let Some((_, token)) = token {
        match follow_link(&server, from, &token, &headers).await {
            // The token leaves the address bar at once.
            Ok(Some(cookie)) => {
                return ([(SET_COOKIE, cookie)], Redirect::to(&format!("/{path}"))).into_response();
            }
            Ok(None) => {}
            Err(problem) => status = problem.status(),
        }
    }

    // Assets are named for their content. Every other path is the page's to route.
    let is_asset = path.starts_with("assets/");
    let Some(file) = Page::get(path).or_else(|| Page::get("index.html").filter(|_| !is_asset)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // The editor and the terminal write styles as they run. A style can still load nothing from elsewhere.
    let policy = format!(
        "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-src 'self' {}; frame-ancestors 'none'; base-uri 'none'; form-action 'self'; object-src 'none'",
        server.hosts.preview_source()
    );
    let caching = if is_asset { "public, max-age=31536000, immutable" } else { "no-cache" };
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CACHE_CONTROL, caching),
        (CONTENT_SECURITY_POLICY, &policy),
    ];
    (status, headers, file.data.clone()).into_response()
}

/// Returns the `Set-Cookie` for a sign-in link. Any site can send a browser to such a link, so it never replaces
/// a user who is signed in, even an anonymous one. In that case the page asks first.
async fn follow_link(
    server: &Server,
    from: ClientAddress,
    token: &str,
    headers: &HeaderMap,
) -> Result<Option<String>, Problem> {
    let Some(caller) = server.guard.identify(from, &[Credential::of_token(token)]).await? else {
        return Ok(None);
    };
    let present = server.guard.browser_user(from, headers).await?;
    Ok(present
        .is_none_or(|present| present.id == caller.id)
        .then(|| server.guard.sessions.sign_in(token, headers)))
}

/// Adds the security headers that a reply on the builder's origin has not set itself.
pub async fn add_security_headers(mut response: Response) -> Response {
    for (name, value) in [
        // An app's file that is opened from the API must not run as the builder.
        ("content-security-policy", "default-src 'none'; frame-ancestors 'none'; sandbox"),
        ("cache-control", "no-store"),
        // With the preview in a process of its own, an endless loop there cannot freeze the builder.
        ("origin-agent-cluster", "?1"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
