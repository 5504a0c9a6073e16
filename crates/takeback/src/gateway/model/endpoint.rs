//! Turns model settings, as people type them, into a place to send requests.

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use takeback_proto::model::{Dialect, ModelSettings, Provider, Secret};
use takeback_proto::{ApiError, ErrorCode};
use url::{Host, Url};

use super::providers::{filled, known};

const MAX_FIELD_BYTES: usize = 4096;
const OLLAMA_PORT: u16 = 11434;

/// Checks each field and removes what came along when it was pasted. The result is the form to store.
pub fn tidy_model(settings: &ModelSettings) -> Result<ModelSettings, ApiError> {
    let provider = settings.provider;
    let known = known(provider);
    let name = tidy_name(provider, &settings.name)?;
    let base_url =
        filled(settings.base_url.as_deref()).map(|text| parse_base_url(provider, text)).transpose()?;
    let api_key = filled(settings.api_key.as_ref().map(Secret::reveal)).map(tidy_key).transpose()?;
    if let (None, None, Some(page), [variable, ..]) =
        (&api_key, &base_url, known.key_url, known.key_variables)
    {
        let label = known.label;
        return Err(bad(format!(
            "{label} needs an API key. Make one at {page}, then paste it or set {variable}."
        )));
    }
    let base_url = base_url.map(|url| url.as_str().trim_end_matches('/').to_owned());
    Ok(ModelSettings { provider, name, base_url, api_key })
}

fn tidy_name(provider: Provider, name: &str) -> Result<String, ApiError> {
    let name = name.trim();
    let (name, is_valid) = if provider == Provider::Gemini {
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

fn tidy_key(key: &str) -> Result<Secret, ApiError> {
    let key = key.trim_matches(|c: char| c.is_whitespace() || "\"'\u{200b}\u{feff}".contains(c));
    let key = key.strip_prefix("Bearer ").unwrap_or(key);
    if key.is_empty() || key.len() > MAX_FIELD_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(bad("That is not an API key: a key is one line, with no spaces or special characters. \
                        Copy it again from the provider's page."));
    }
    Ok(Secret::new(key))
}

/// The text is never repeated in an error: it may be a key pasted into the wrong box.
fn parse_base_url(provider: Provider, text: &str) -> Result<Url, ApiError> {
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

/// Plain HTTP only for what looks like a machine nearby, so that no key crosses the internet in the clear.
fn guess_scheme(provider: Provider, text: &str) -> Option<Url> {
    let mut url = Url::parse(&format!("http://{text}")).ok()?;
    let is_nearby = match url.host()? {
        Host::Domain(name) => {
            let last_label = name.rsplit_once('.').map(|(_, label)| label);
            last_label.is_none_or(|label| matches!(label, "localhost" | "local" | "lan" | "internal"))
        }
        Host::Ipv4(_) | Host::Ipv6(_) => true,
    };
    if !is_nearby {
        return Url::parse(&format!("https://{text}")).ok();
    }
    if provider == Provider::Ollama && url.port().is_none() {
        url.set_port(Some(OLLAMA_PORT)).ok()?;
    }
    Some(url)
}

fn bad(message: impl Into<String>) -> ApiError {
    ApiError::new(ErrorCode::BadRequest, message)
}

pub struct Endpoint {
    pub settings: ModelSettings,
    /// What a route is appended to, such as `https://api.anthropic.com/v1`.
    root: Url,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings) -> Result<Self, ApiError> {
        let settings = tidy_model(settings)?;
        let base_url = settings.base_url.as_deref().unwrap_or(known(settings.provider).base_url);
        let mut root = parse_base_url(settings.provider, base_url)?;
        root.set_path(&root_path(settings.dialect(), root.path()));
        Ok(Self { settings, root })
    }

    /// `route` is the part after the API's version, such as `/messages`.
    pub fn url(&self, route: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{route}", self.root.path().trim_end_matches('/')));
        url
    }

    pub fn key(&self) -> Option<&str> {
        self.settings.api_key.as_ref().map(Secret::reveal)
    }

    /// The key, if there is one, in the header where this provider takes it.
    pub fn credentials(&self) -> HeaderMap {
        let header = self.key().map(|key| {
            let (name, value) = match self.settings.provider {
                Provider::Anthropic => (HeaderName::from_static("x-api-key"), key.to_owned()),
                Provider::Gemini => (HeaderName::from_static("x-goog-api-key"), key.to_owned()),
                _ => (AUTHORIZATION, format!("Bearer {key}")),
            };
            let mut value = HeaderValue::try_from(value).expect("a tidy key is printable ASCII");
            value.set_sensitive(true);
            (name, value)
        });
        header.into_iter().collect()
    }

    /// What to call the server in a message.
    pub fn label(&self) -> String {
        let origin = self.root.origin().ascii_serialization();
        match (self.settings.provider, &self.settings.base_url) {
            (Provider::Ollama, _) => format!("Ollama at {origin}"),
            (_, Some(_)) => format!("The model server at {origin}"),
            (provider, None) => known(provider).label.into(),
        }
    }
}

fn root_path(dialect: Dialect, typed: &str) -> String {
    let typed = typed.trim_end_matches('/');
    let without = |ends: &[&str]| ends.iter().find_map(|end| typed.strip_suffix(end)).unwrap_or(typed);
    match dialect {
        Dialect::Anthropic => format!("{}/v1", without(&["/v1/messages", "/v1"])),
        Dialect::Ollama => format!("{}/api", without(&["/api/chat", "/api", "/v1/chat/completions", "/v1"])),
        Dialect::Gemini => {
            let root = typed.split_once("/models/").map_or(without(&["/models"]), |(root, _)| root);
            if root.rsplit('/').next().is_some_and(is_version) {
                root.into()
            } else {
                format!("{root}/v1beta")
            }
        }
        Dialect::OpenRouter if typed.is_empty() => "/api/v1".into(),
        Dialect::ChatCompletions | Dialect::Responses | Dialect::OpenRouter => {
            // A full URL is taken at its word, which serves the few APIs that have no version in their path.
            let root = without(&["/chat/completions", "/responses"]);
            if root != typed || root.split('/').any(is_version) { root.into() } else { format!("{root}/v1") }
        }
    }
}

fn is_version(segment: &str) -> bool {
    matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..])
}
