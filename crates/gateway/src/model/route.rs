//! The few requests that a sandbox may make of a provider.
//!
//! What goes out is built from these lists. Files, batches, billing and the rest stay out of reach.

use http::{HeaderMap, HeaderName, Uri};
use subtle::ConstantTimeEq;
use takeback_proto::{
    guest::layout::MODEL_PATH,
    model::{Dialect, Secret},
};
use url::form_urlencoded;

const GEMINI_METHODS: [&str; 3] = ["streamGenerateContent", "generateContent", "countTokens"];
const QUERY_PAIRS: [(&str, &str); 2] = [("alt", "sse"), ("beta", "true")];

pub const REQUEST_HEADERS: &[&str] = &[
    "accept",
    "anthropic-beta",
    "openai-beta",
    // Codex puts its tools and instructions in the conversation for some models, and says so with this.
    "x-openai-internal-codex-responses-lite",
];
pub const RESPONSE_HEADERS: &[&str] =
    &["content-type", "request-id", "retry-after", "retry-after-ms", "x-request-id", "x-should-retry"];

/// The part of `path` after the API's version, if the dialect needs that route.
pub fn allowed(dialect: Dialect, path: &str) -> Option<&str> {
    let path = path.strip_prefix(MODEL_PATH)?;
    let (version, routes): (_, &[&str]) = match dialect {
        Dialect::Anthropic => ("/v1", &["/messages", "/messages/count_tokens"]),
        Dialect::Responses => ("/v1", &["/responses"]),
        Dialect::ChatCompletions | Dialect::OpenRouter => ("/v1", &["/chat/completions"]),
        Dialect::Ollama => ("/api", &["/chat"]),
        Dialect::Gemini => {
            let route = path.strip_prefix("/v1beta")?;
            let (model, method) = route.strip_prefix("/models/")?.split_once(':')?;
            return (fits_in_path(model) && GEMINI_METHODS.contains(&method)).then_some(route);
        }
    };
    path.strip_prefix(version).filter(|route| routes.contains(route))
}

/// Counting a request's tokens is free of charge, and does not count as a step of the turn.
pub fn is_free(route: &str) -> bool {
    route.ends_with("/count_tokens") || route.ends_with(":countTokens")
}

pub fn fits_in_path(model: &str) -> bool {
    !model.is_empty() && model.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._@".contains(&byte))
}

pub fn allowed_query(uri: &Uri) -> impl Iterator<Item = (&'static str, &'static str)> {
    QUERY_PAIRS.into_iter().filter(|pair| query(uri).any(|(name, value)| (&*name, &*value) == *pair))
}

pub fn only(names: &[&'static str], headers: &HeaderMap) -> HeaderMap {
    let mut kept = HeaderMap::new();
    for &name in names {
        for value in headers.get_all(name) {
            kept.append(HeaderName::from_static(name), value.clone());
        }
    }
    kept
}

/// Looks in every place where a provider's client puts its key.
pub fn presents_token(uri: &Uri, headers: &HeaderMap, token: &Secret) -> bool {
    let is_token =
        |text: &str| !text.is_empty() && bool::from(text.as_bytes().ct_eq(token.reveal().as_bytes()));
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = header("authorization")
        .and_then(|value| value.split_once(' '))
        .and_then(|(scheme, rest)| scheme.eq_ignore_ascii_case("bearer").then_some(rest));
    [bearer, header("x-api-key"), header("x-goog-api-key")].into_iter().flatten().any(is_token)
        || query(uri).any(|(name, value)| name == "key" && is_token(&value))
}

fn query(uri: &Uri) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
}
