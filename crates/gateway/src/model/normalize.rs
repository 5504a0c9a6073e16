//! Checks model settings as people type them.

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};
use takeback_proto::{
    ApiError, ErrorCode,
    model::{Dialect, ModelSettings, Provider, Secret},
};
use url::{Host, Url};

use super::{
    google::ServiceAccount,
    providers::{known, non_empty},
};

/// Takeback's instructions and tools fill over half of this.
pub const MIN_WINDOW: u64 = 10_000;
const MAX_TOKENS: u64 = 100_000_000;
const MIN_OUTPUT: u64 = 1_000;
const MAX_HEADERS: usize = 20;
/// The gateway writes these itself.
const RESERVED_HEADERS: [&str; 6] =
    ["accept-encoding", "connection", "content-length", "content-type", "host", "transfer-encoding"];
const MAX_FIELD_BYTES: usize = 4096;
const OLLAMA_PORT: u16 = 11434;

/// Checks each field and removes what came along when it was pasted. The result is the form to store.
pub fn normalize_model(settings: &ModelSettings) -> Result<ModelSettings, ApiError> {
    let provider = settings.provider;
    let known = known(provider);
    let name = normalize_name(provider, &settings.name)?;
    let base_url =
        non_empty(settings.base_url.as_deref()).map(|text| parse_base_url(provider, text)).transpose()?;
    let api_key = non_empty(settings.api_key.as_ref().map(Secret::reveal));
    let api_key = api_key.map(|key| normalize_key(provider, key)).transpose()?;
    let label = known.label;
    if let (None, None, Some(page), [variable, ..]) =
        (&api_key, &base_url, known.key_url, known.key_variables)
    {
        return Err(bad(format!(
            "{label} needs an API key. Make one at {page}, then paste it or set {variable}."
        )));
    }
    if let (None, None) = (&base_url, known.base_url) {
        let variable = known.base_url_variable;
        return Err(bad(format!("{label} needs its endpoint as the base URL. Paste it, or set {variable}.")));
    }
    let normalized = ModelSettings {
        provider,
        name,
        base_url: base_url.map(|url| url.as_str().trim_end_matches('/').to_owned()),
        api_key,
        window: tokens("context window", settings.window, MIN_WINDOW)?,
        max_output: tokens("output limit", settings.max_output, MIN_OUTPUT)?,
        effort: settings.effort,
        workspace: non_empty(settings.workspace.as_deref())
            .map(|id| header_value("The workspace ID", id))
            .transpose()?,
        headers: normalize_headers(&settings.headers)?,
    };
    let has_account =
        normalized.api_key.as_ref().is_some_and(|key| ServiceAccount::looks_like_one(key.reveal()));
    if provider == Provider::Vertex
        && normalized.dialect() == Dialect::Anthropic
        && !has_account
        && normalized.base_url.is_none()
    {
        return Err(bad("Claude on Vertex AI takes no API key. Paste a service account's JSON key instead."));
    }
    Ok(normalized)
}

fn tokens(setting: &str, given: Option<u64>, least: u64) -> Result<Option<u64>, ApiError> {
    match given {
        Some(count) if !(least..=MAX_TOKENS).contains(&count) => Err(bad(format!(
            "The {setting} is {count} tokens, and must be at least {least} and at most 100 million. Change it, or leave it empty."
        ))),
        given => Ok(given),
    }
}

/// An error never repeats a header's value, nor an invalid name, since either may be a key.
fn normalize_headers(headers: &BTreeMap<String, Secret>) -> Result<BTreeMap<String, Secret>, ApiError> {
    if headers.len() > MAX_HEADERS {
        return Err(bad(format!("At most {MAX_HEADERS} extra headers can be set.")));
    }
    let normalized = headers.iter().map(|(name, value)| {
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| bad("An extra header's name is not valid. Write each like X-Team: design."))?;
        if RESERVED_HEADERS.contains(&name.as_str()) {
            return Err(bad(format!(
                "Takeback sets the header {name} itself. Remove it from the extra headers."
            )));
        }
        Ok((
            name.to_string(),
            Secret::new(header_value(&format!("The header {name}"), value.reveal().trim())?),
        ))
    });
    normalized.collect()
}

fn header_value(what: &str, text: &str) -> Result<String, ApiError> {
    if text.is_empty()
        || text.len() > MAX_FIELD_BYTES
        || !text.is_ascii()
        || HeaderValue::try_from(text).is_err()
    {
        return Err(bad(format!("{what} needs a value: one line of plain letters, digits and punctuation.")));
    }
    Ok(text.into())
}

fn normalize_name(provider: Provider, name: &str) -> Result<String, ApiError> {
    let name = name.trim();
    let (name, is_valid) = if matches!(provider, Provider::Gemini | Provider::Vertex) {
        let name = name.strip_prefix("models/").unwrap_or(name);
        (name, super::route::fits_in_path(name))
    } else {
        (name, !name.is_empty() && !name.contains(char::is_control))
    };
    if !is_valid || name.len() > MAX_FIELD_BYTES {
        return Err(bad(
            "The model's name is missing or not valid. Copy it from the provider's list of models.",
        ));
    }
    Ok(name.into())
}

fn normalize_key(provider: Provider, key: &str) -> Result<Secret, ApiError> {
    let key = key.trim_start_matches('\u{feff}');
    if provider == Provider::Vertex && ServiceAccount::looks_like_one(key) {
        return ServiceAccount::parse(key).map(|_| Secret::new(key)).map_err(bad);
    }
    let key = key.trim_matches(|c: char| c.is_whitespace() || "\"'\u{200b}\u{feff}".contains(c));
    let key = key.strip_prefix("Bearer ").unwrap_or(key);
    if key.is_empty() || key.len() > MAX_FIELD_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(bad("That is not an API key: a key is one line, with no spaces or special characters. \
                        Copy it again from the provider's page."));
    }
    Ok(Secret::new(key))
}

/// The text is never repeated in an error: it may be a key pasted into the wrong box.
pub fn parse_base_url(provider: Provider, text: &str) -> Result<Url, ApiError> {
    let url = if text.contains("://") { Url::parse(text).ok() } else { guess_scheme(provider, text) };
    let Some(mut url) =
        url.filter(|url| matches!(url.scheme(), "http" | "https") && text.len() <= MAX_FIELD_BYTES)
    else {
        return Err(bad("The base URL is not a web address. Write it like http://localhost:1234/v1."));
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err(bad(
            "The base URL holds a user name or password. Remove it, and give the API key instead.",
        ));
    }
    url.set_fragment(None);
    Ok(url)
}

/// Chooses plain HTTP only for what looks like a machine nearby, so that no key crosses the internet in the clear.
fn guess_scheme(provider: Provider, text: &str) -> Option<Url> {
    let mut url = Url::parse(&format!("http://{text}")).ok()?;
    if !is_nearby(&url) {
        return Url::parse(&format!("https://{text}")).ok();
    }
    if provider == Provider::Ollama && url.port().is_none() {
        url.set_port(Some(OLLAMA_PORT)).ok()?;
    }
    Some(url)
}

/// Whether the address looks like this machine's, or one on its network.
pub fn is_nearby(url: &Url) -> bool {
    let Some(Host::Domain(name)) = url.host() else { return true };
    let last_label = name.rsplit_once('.').map(|(_, label)| label);
    last_label.is_none_or(|label| matches!(label, "localhost" | "local" | "lan" | "internal"))
}

fn bad(message: impl Into<String>) -> ApiError {
    ApiError::new(ErrorCode::BadRequest, message)
}
