//! A request's credentials, and the cookie that keeps a browser signed in. docs/design/security.md gives the reasons.

use cookie::time::Duration;
use http::{
    HeaderMap,
    header::{AUTHORIZATION, HOST, ORIGIN, REFERER, UPGRADE},
};
use takeback_accounts::{Credential, TOKEN_PREFIX, cookie_for};
use takeback_proto::ErrorCode;
use url::Url;

use crate::{
    cookies,
    problem::Problem,
    request::{bearer, host_name},
};

/// Each cookie costs a lookup, and could be a guess.
const MAX_COOKIES_TRIED: usize = 8;
const SESSION_LIFETIME: Duration = Duration::days(365);

pub struct Sessions {
    /// The token that the server was started with, and its cookie.
    owners: [Credential; 2],
    builder: Origin,
}

/// Where browsers find the builder.
pub struct Origin {
    pub domain: String,
    /// Part of our cookies' names. Browsers share cookies between ports, and two servers must not sign each other out.
    pub port: u16,
    pub is_https: bool,
}

impl Sessions {
    pub fn new(owners_token: &str, builder: Origin) -> Self {
        Self { owners: Credential::both(owners_token), builder }
    }

    pub fn is_owners(&self, credential: Credential) -> bool {
        self.owners.contains(&credential)
    }

    /// The `Set-Cookie` that signs a browser in with a token.
    pub fn sign_in(&self, token: &str, headers: &HeaderMap) -> String {
        self.set_cookie("", &cookie_for(token), SESSION_LIFETIME, headers)
    }

    /// The `Set-Cookie` that signs a browser out.
    pub fn sign_out(&self, headers: &HeaderMap) -> String {
        self.set_cookie("", "", Duration::ZERO, headers)
    }

    /// `suffix` ends the cookie's name. It is empty for the cookie that signs a browser in.
    pub fn set_cookie(&self, suffix: &str, value: &str, lifetime: Duration, headers: &HeaderMap) -> String {
        let cookie = cookies::build(self.cookie_name(headers) + suffix, value);
        // With a high priority, Chromium keeps it when a preview sets more cookies than fit.
        format!("{}; Priority=High", cookie.max_age(lifetime).secure(self.is_secure(headers)))
    }

    pub fn cookie_values(&self, suffix: &str, headers: &HeaderMap) -> Vec<String> {
        cookies::values(headers, &(self.cookie_name(headers) + suffix))
    }

    /// There is more than one only if a page has planted some.
    pub fn cookie_credentials(&self, headers: &HeaderMap) -> Vec<Credential> {
        let values = self.cookie_values("", headers);
        values.iter().take(MAX_COOKIES_TRIED).map(|value| Credential::of_cookie(value.as_bytes())).collect()
    }

    /// The request's bearer token, or else its cookies. A request that another site has caused is refused.
    pub fn credentials(&self, headers: &HeaderMap) -> Result<Vec<Credential>, Problem> {
        if !text(headers, ORIGIN.as_str()).is_none_or(|origin| is_own_origin(origin, headers)) {
            return Err(cross_site());
        }
        if let Some(token) = bearer(headers) {
            return Ok(Vec::from_iter((!token.is_empty()).then(|| Credential::of_token(token))));
        }
        let cookies = self.cookie_credentials(headers);
        let is_cross_site = match (text(headers, "sec-fetch-site"), headers.contains_key(ORIGIN)) {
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
        if is_cross_site { Err(cross_site()) } else { Ok(cookies) }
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
        host_name(headers).is_some_and(|host| host == self.builder.domain)
    }

    /// Whether the browser treats the builder as a secure site.
    fn is_secure(&self, headers: &HeaderMap) -> bool {
        host_name(headers).is_some_and(|host| {
            host.ends_with(".localhost") || self.builder.is_https && host == self.builder.domain
        })
    }

    /// A subdomain can neither set nor shadow a `__Host-` cookie. Browsers take one over plain HTTP only
    /// on localhost.
    fn cookie_name(&self, headers: &HeaderMap) -> String {
        format!("{}takeback-{}", if self.is_secure(headers) { "__Host-" } else { "" }, self.builder.port)
    }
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

fn cross_site() -> Problem {
    Problem::new(ErrorCode::Forbidden, "Requests from other sites, previews among them, are refused.")
}
