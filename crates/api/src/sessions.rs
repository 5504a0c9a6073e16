//! What a request shows of who sent it, and from which page. docs/security.md gives the reasons.

use http::{
    HeaderMap,
    header::{AUTHORIZATION, COOKIE, HOST, ORIGIN, REFERER, UPGRADE},
};
use takeback_engine::{Credential, TOKEN_PREFIX, cookie_for};
use takeback_proto::ErrorCode;
use url::Url;

use super::{Hosts, hosts::host_name};
use crate::api::Problem;

/// Each is a guess, and a lookup.
const MAX_COOKIES_TRIED: usize = 8;
const COOKIE_LIFE_S: u32 = 365 * 24 * 60 * 60;

pub struct Access {
    /// The token that the server was started with, and its cookie.
    owners: [Credential; 2],
    /// Browsers share cookies between ports, and two servers must not sign each other out.
    port: u16,
    domain: String,
    is_https: bool,
}

impl Access {
    pub fn new(token: &str, hosts: &Hosts) -> Self {
        Self {
            owners: Credential::both(token),
            port: hosts.port(),
            domain: hosts.builder_name(),
            is_https: hosts.is_https(),
        }
    }

    pub fn is_owners(&self, credential: Credential) -> bool {
        self.owners.contains(&credential)
    }

    /// The `Set-Cookie` that signs a browser in with a token.
    pub fn sign_in(&self, token: &str, headers: &HeaderMap) -> String {
        self.set_cookie("", &cookie_for(token), COOKIE_LIFE_S, headers)
    }

    pub fn sign_out(&self, headers: &HeaderMap) -> String {
        self.set_cookie("", "", 0, headers)
    }

    /// `suffix` tells our cookies apart. The one that signs in has none.
    pub fn set_cookie(&self, suffix: &str, value: &str, life_s: u32, headers: &HeaderMap) -> String {
        let (name, secure) =
            (self.cookie_name(headers), if self.is_secure(headers) { "; Secure" } else { "" });
        format!(
            "{name}{suffix}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age={life_s}; Priority=High{secure}"
        )
    }

    pub fn cookie_values<'h>(
        &self,
        suffix: &str,
        headers: &'h HeaderMap,
    ) -> impl Iterator<Item = &'h [u8]> + use<'h> {
        let name = format!("{}{suffix}=", self.cookie_name(headers));
        cookies(headers).filter_map(move |cookie| cookie.strip_prefix(name.as_bytes()))
    }

    /// There is more than one only if a page has planted some.
    pub fn cookie_credentials(&self, headers: &HeaderMap) -> Vec<Credential> {
        self.cookie_values("", headers).take(MAX_COOKIES_TRIED).map(Credential::of_cookie).collect()
    }

    /// The token, or else the cookies. A request that another page has caused is refused.
    pub fn credentials(&self, headers: &HeaderMap) -> Result<Vec<Credential>, Problem> {
        if !text(headers, ORIGIN.as_str()).is_none_or(|origin| is_own_origin(origin, headers)) {
            return Err(foreign());
        }
        if let Some(token) = bearer(headers) {
            return Ok(Vec::from_iter((!token.is_empty()).then(|| Credential::of_token(token))));
        }
        let cookies = self.cookie_credentials(headers);
        let is_foreign = match (text(headers, "sec-fetch-site"), headers.contains_key(ORIGIN)) {
            // A preview is same-site, so its images and links carry the cookie, and no Origin.
            (Some(site), _) if !matches!(site, "same-origin" | "none") => true,
            // A WebSocket carries the cookie too, and may have no Sec-Fetch-Site. So it must show its Origin.
            (_, false) if headers.contains_key(UPGRADE) && !cookies.is_empty() => true,
            // Plain HTTP gets no Sec-Fetch-Site, so there the builder's own requests must name it.
            (None, false) if self.is_same_site_as_previews(headers) && !self.is_secure(headers) => {
                !text(headers, REFERER.as_str()).is_some_and(|from| is_own_origin(&origin_of(from), headers))
            }
            _ => false,
        };
        if is_foreign { Err(foreign()) } else { Ok(cookies) }
    }

    /// A script may call a preview with the client that it uses for the API. The app must not learn the token.
    pub fn withhold_token(&self, headers: &mut HeaderMap) {
        let shown = text(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let is_ours =
            |token: &str| token.starts_with(TOKEN_PREFIX) || self.is_owners(Credential::of_token(token));
        if shown.is_some_and(|(_, token)| is_ours(token.trim())) {
            headers.remove(AUTHORIZATION);
        }
    }

    fn is_same_site_as_previews(&self, headers: &HeaderMap) -> bool {
        host_name(headers).is_some_and(|host| host == self.domain)
    }

    /// Whether the browser treats the builder as a secure site.
    fn is_secure(&self, headers: &HeaderMap) -> bool {
        host_name(headers)
            .is_some_and(|host| host.ends_with(".localhost") || self.is_https && host == self.domain)
    }

    /// A subdomain can neither set nor shadow a `__Host-` cookie. Browsers take one over plain HTTP only
    /// on localhost.
    fn cookie_name(&self, headers: &HeaderMap) -> String {
        format!("{}takeback-{}", if self.is_secure(headers) { "__Host-" } else { "" }, self.port)
    }
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, AUTHORIZATION.as_str())?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Each `name=value` that a request carries.
pub fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let lines = headers.get_all(COOKIE).iter();
    lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';')).map(<[u8]>::trim_ascii)
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_own_origin(origin: &str, headers: &HeaderMap) -> bool {
    let (from, to) = (origin.split_once("://"), text(headers, HOST.as_str()));
    from.zip(to).is_some_and(|((_, from), to)| from.eq_ignore_ascii_case(to))
}

fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn foreign() -> Problem {
    Problem::new(ErrorCode::Forbidden, "Requests from other sites, previews among them, are refused.")
}
