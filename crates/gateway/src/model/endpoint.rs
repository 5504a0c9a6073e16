//! Where a model's requests go, and with which headers.

use http::{HeaderMap, HeaderName, HeaderValue};
use takeback_proto::{
    ApiError,
    model::{Dialect, ModelSettings, Provider, Secret},
};
use url::Url;

use super::{
    google::ServiceAccount,
    normalize::{is_nearby, normalize_model, parse_base_url},
    providers::known,
};

const ANTHROPIC_VERSION: &str = "2023-06-01";

pub struct Endpoint {
    pub settings: ModelSettings,
    /// What a route is appended to, such as `https://api.anthropic.com/v1`.
    root: Url,
    /// Set if the key is a Google service account's, for Vertex AI.
    pub account: Option<ServiceAccount>,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings) -> Result<Self, ApiError> {
        let settings = normalize_model(settings)?;
        let base_url = settings.base_url.as_deref().or(known(settings.provider).base_url);
        let mut root = parse_base_url(settings.provider, base_url.unwrap_or_default())?;
        let account = settings.api_key.as_ref().and_then(|key| ServiceAccount::parse(key.reveal()).ok());
        let (dialect, typed) = (settings.dialect(), root.path().trim_end_matches('/'));
        let is_azure = root.host_str().is_some_and(|host| host.ends_with(".azure.com"));
        match settings.provider {
            // The portal's "target URI" names a route and a dated version, neither of which the v1 API takes.
            Provider::Azure => {
                let resource = typed.split_once("/openai").map_or(typed, |(resource, _)| resource);
                root.set_path(&format!("{resource}/openai/v1"));
                root.set_query(None);
            }
            Provider::OpenAi if is_azure && typed.is_empty() => root.set_path("/openai/v1"),
            Provider::Bedrock => root.set_path(&bedrock_path(dialect, typed)),
            Provider::Vertex => root.set_path(&vertex_path(dialect, &root, account.as_ref())),
            _ => root.set_path(&root_path(dialect, typed)),
        }
        Ok(Self { settings, root, account })
    }

    /// Whether the model runs on the owner's own machines, as far as its address tells.
    pub fn is_local(&self) -> bool {
        match self.settings.provider {
            Provider::Ollama => true,
            Provider::OpenAi => is_nearby(&self.root),
            _ => false,
        }
    }

    /// A path of the server that is outside the model's API, such as `/props`.
    pub fn server_url(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(path);
        url
    }

    /// `route` is the part after the API's version, such as `/messages`.
    pub fn url(&self, route: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{route}", self.root.path().trim_end_matches('/')));
        url
    }

    /// What must not reach a sandbox, should the provider repeat it.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.settings.api_key.iter().chain(self.settings.headers.values()).map(Secret::reveal)
    }

    /// The key, in the header where this provider takes it, and the owner's own headers. `access_token` stands
    /// in for a service account's key.
    pub fn headers(&self, access_token: Option<&Secret>) -> HeaderMap {
        let ModelSettings { provider, api_key, workspace, headers, .. } = &self.settings;
        let key = access_token.or(api_key.as_ref()).map(Secret::reveal).map(|key| match provider {
            Provider::Anthropic => ("x-api-key", key.to_owned()),
            Provider::Azure => ("api-key", key.to_owned()),
            Provider::Gemini | Provider::Vertex if access_token.is_none() => {
                ("x-goog-api-key", key.to_owned())
            }
            _ => ("authorization", format!("Bearer {key}")),
        });
        let has_version = self.settings.dialect() == Dialect::Anthropic && *provider != Provider::Vertex;
        let version = has_version.then(|| ("anthropic-version", ANTHROPIC_VERSION.to_owned()));
        let workspace = workspace.clone().map(|id| ("anthropic-workspace-id", id));
        let own = headers.iter().map(|(name, value)| (name.as_str(), value.reveal().to_owned()));

        let mut all = HeaderMap::new();
        for (name, value) in key.into_iter().chain(version).chain(workspace).chain(own) {
            let mut value = HeaderValue::try_from(value).expect("it was checked when it was normalized");
            value.set_sensitive(true);
            all.insert(HeaderName::try_from(name).expect("it was checked when it was normalized"), value);
        }
        all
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

/// One host serves each family of models in its own dialect, under its own prefix.
fn bedrock_path(dialect: Dialect, typed: &str) -> String {
    let prefixes = ["/anthropic", "/openai", "/v1"].iter().filter_map(|prefix| typed.find(prefix));
    let before = &typed[..prefixes.min().unwrap_or(typed.len())];
    match dialect {
        Dialect::Anthropic => format!("{before}/anthropic/v1"),
        Dialect::Responses => format!("{before}/openai/v1"),
        _ => format!("{before}/v1"),
    }
}

/// A service account works in its own project, unless the address names another. An API key needs none.
fn vertex_path(dialect: Dialect, url: &Url, account: Option<&ServiceAccount>) -> String {
    let typed = url.path().split("/publishers").next().unwrap_or_default().trim_end_matches('/');
    let version = if typed.split('/').any(is_version) { "" } else { "/v1" };
    let host = url.host_str().unwrap_or_default();
    let multi_region = || host.strip_prefix("aiplatform.")?.strip_suffix(".rep.googleapis.com");
    let location = host.strip_suffix("-aiplatform.googleapis.com").or_else(multi_region).unwrap_or("global");
    let project = account
        .filter(|_| !typed.contains("/projects/"))
        .map(|account| format!("/projects/{}/locations/{location}", account.project_id));
    let publisher = if dialect == Dialect::Anthropic { "anthropic" } else { "google" };
    format!("{typed}{version}{}/publishers/{publisher}", project.unwrap_or_default())
}

fn root_path(dialect: Dialect, typed: &str) -> String {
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
            // A full URL is used as it is, for the few APIs that have no version in their path.
            let root = without(&["/chat/completions", "/responses"]);
            if root != typed || root.split('/').any(is_version) { root.into() } else { format!("{root}/v1") }
        }
    }
}

fn is_version(segment: &str) -> bool {
    matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..])
}
