//! Who may call the API. docs/security.md gives the reasons.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use http::{
    HeaderMap,
    header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, REFERER, UPGRADE},
};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use takeback_proto::ErrorCode;
use url::Url;

use super::{Hosts, Server, hosts::host_name};
use crate::api::Problem;

pub struct Access {
    token_digest: [u8; 32],
    /// Derived from the token, so it lasts as long, and is no use as one.
    cookie_value: String,
    /// Browsers share cookies between ports, and two servers must not sign each other out.
    port: u16,
    domain: String,
    is_https: bool,
}

impl Access {
    pub fn new(token: &str, hosts: &Hosts) -> Self {
        let cookie_value = hex::encode(Sha256::digest(format!("cookie:{token}")));
        Self {
            token_digest: Sha256::digest(token).into(),
            cookie_value,
            port: hosts.port(),
            domain: hosts.builder_name(),
            is_https: hosts.is_https(),
        }
    }

    /// The `Set-Cookie` for whoever shows the token.
    pub fn sign_in(&self, token: &str, headers: &HeaderMap) -> Option<String> {
        let secure = if self.is_secure(headers) { "; Secure" } else { "" };
        let (name, value) = (self.cookie_name(headers), &self.cookie_value);
        self.is_token(token).then(|| {
            format!("{name}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age=31536000; Priority=High{secure}")
        })
    }

    /// A script may call a preview with the client that it uses for the API. The app must not learn the token.
    pub fn withhold_token(&self, headers: &mut HeaderMap) {
        let credential = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        if credential.is_some_and(|(_, token)| self.is_token(token)) {
            headers.remove(AUTHORIZATION);
        }
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let foreign = || {
            Problem::new(ErrorCode::Forbidden, "Requests from other sites, previews among them, are refused.")
        };
        let own_origin = |origin: &str| {
            origin
                .split_once("://")
                .zip(text(HOST.as_str()))
                .is_some_and(|((_, from), to)| from.eq_ignore_ascii_case(to))
        };
        if !text(ORIGIN.as_str()).is_none_or(own_origin) {
            return Err(foreign());
        }
        let signed_in = match text(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => self.is_token(token),
            // A preview is same-site, so its images and links carry the cookie, and no Origin.
            _ if !matches!(text("sec-fetch-site"), None | Some("same-origin" | "none")) => {
                return Err(foreign());
            }
            // A WebSocket carries the cookie too, and may have no Sec-Fetch-Site. So it must show its Origin.
            _ if headers.contains_key(UPGRADE)
                && !headers.contains_key(ORIGIN)
                && self.has_cookie(headers) =>
            {
                return Err(foreign());
            }
            // Plain HTTP gets no Sec-Fetch-Site, so there the builder's own requests must name it.
            _ if self.is_same_site_as_previews(headers)
                && !self.is_secure(headers)
                && [ORIGIN.as_str(), "sec-fetch-site"].into_iter().all(|name| text(name).is_none())
                && !text(REFERER.as_str()).map(origin_of).is_some_and(|origin| own_origin(&origin)) =>
            {
                return Err(foreign());
            }
            _ => self.has_cookie(headers),
        };
        let message = "Sign in with the link that `takeback serve` printed, or send its token as `Authorization: Bearer TOKEN`.";
        if signed_in { Ok(()) } else { Err(Problem::new(ErrorCode::Unauthorized, message)) }
    }

    fn is_same_site_as_previews(&self, headers: &HeaderMap) -> bool {
        host_name(headers).is_some_and(|host| host == self.domain)
    }

    /// Whether the browser treats the builder as a secure site.
    fn is_secure(&self, headers: &HeaderMap) -> bool {
        host_name(headers)
            .is_some_and(|host| host.ends_with(".localhost") || self.is_https && host == self.domain)
    }

    fn is_token(&self, token: &str) -> bool {
        Sha256::digest(token.trim())[..].ct_eq(&self.token_digest).into()
    }

    pub(super) fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let expected = format!("{}={}", self.cookie_name(headers), self.cookie_value);
        cookies(headers).any(|cookie| cookie.ct_eq(expected.as_bytes()).into())
    }

    /// A subdomain can neither set nor shadow a `__Host-` cookie. Browsers take one over plain HTTP only
    /// on localhost. Elsewhere a planted cookie is harmless too, since every cookie that is sent is tried.
    fn cookie_name(&self, headers: &HeaderMap) -> String {
        format!("{}takeback-{}", if self.is_secure(headers) { "__Host-" } else { "" }, self.port)
    }
}

fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

/// Each `name=value` that a request carries.
pub fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(COOKIE).iter();
    lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';')).map(<[u8]>::trim_ascii)
}

pub async fn require_sign_in(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    server.access.check(request.headers())?;
    Ok(next.run(request).await)
}
