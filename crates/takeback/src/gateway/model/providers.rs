//! The providers that Takeback knows, and the choice of a model by flags and variables.

use takeback_proto::api::ProviderInfo;
use takeback_proto::model::{ModelSettings, Provider, Secret};
use takeback_proto::{ApiError, ErrorCode};

use super::endpoint::tidy_model;

pub struct Known {
    provider: Provider,
    /// As written before the colon of `provider:name`.
    id: &'static str,
    pub label: &'static str,
    pub base_url: &'static str,
    default_model: &'static str,
    pub key_url: Option<&'static str>,
    pub key_variables: &'static [&'static str],
    /// Only prefixes that no other service uses: a wrong guess would hand a key to a stranger.
    key_prefixes: &'static [&'static str],
    base_url_variable: &'static str,
}

/// When several have a key in the environment, the first one wins.
static KNOWN: [Known; 5] = [
    Known {
        provider: Provider::Anthropic,
        id: "anthropic",
        label: "Anthropic",
        base_url: "https://api.anthropic.com",
        default_model: "claude-sonnet-5-5",
        key_url: Some("https://platform.claude.com/settings/keys"),
        key_variables: &["ANTHROPIC_API_KEY"],
        key_prefixes: &["sk-ant-"],
        base_url_variable: "ANTHROPIC_BASE_URL",
    },
    Known {
        provider: Provider::OpenAi,
        id: "openai",
        label: "OpenAI",
        base_url: "https://api.openai.com",
        default_model: "gpt-5.6-sol",
        key_url: Some("https://platform.openai.com/api-keys"),
        key_variables: &["OPENAI_API_KEY"],
        key_prefixes: &["sk-proj-", "sk-svcacct-"],
        base_url_variable: "OPENAI_BASE_URL",
    },
    Known {
        provider: Provider::Gemini,
        id: "gemini",
        label: "Gemini",
        base_url: "https://generativelanguage.googleapis.com",
        default_model: "gemini-3.8-flash",
        key_url: Some("https://aistudio.google.com/apikey"),
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        key_prefixes: &["AIza"],
        base_url_variable: "GOOGLE_GEMINI_BASE_URL",
    },
    Known {
        provider: Provider::OpenRouter,
        id: "openrouter",
        label: "OpenRouter",
        base_url: "https://openrouter.ai/api/v1",
        default_model: "anthropic/claude-sonnet-5.5",
        key_url: Some("https://openrouter.ai/settings/keys"),
        key_variables: &["OPENROUTER_API_KEY"],
        key_prefixes: &["sk-or-"],
        base_url_variable: "OPENROUTER_BASE_URL",
    },
    Known {
        provider: Provider::Ollama,
        id: "ollama",
        label: "Ollama",
        base_url: "http://127.0.0.1:11434",
        default_model: "qwen3-coder",
        key_url: None,
        key_variables: &[],
        key_prefixes: &[],
        base_url_variable: "OLLAMA_HOST",
    },
];

pub fn known(provider: Provider) -> &'static Known {
    KNOWN.iter().find(|known| known.provider == provider).expect("every provider has a row")
}

pub fn providers() -> Vec<ProviderInfo> {
    let info = |known: &Known| ProviderInfo {
        provider: known.provider,
        label: known.label.into(),
        default_model: known.default_model.into(),
        key_url: known.key_url.map(Into::into),
    };
    KNOWN.iter().map(info).collect()
}

/// The model that the server's settings ask for, if any. `env` reads the providers' usual variables.
pub fn model_from_config(
    model: Option<&str>,
    base_url: Option<&str>,
    api_key: Option<&str>,
    env: impl Fn(&str) -> Option<String>,
) -> Result<Option<ModelSettings>, ApiError> {
    let [model, base_url, api_key] = [model, base_url, api_key].map(filled);
    let variable = |name: &str| filled(env(name).as_deref()).map(str::to_owned);
    let usual_key = |known: &Known| known.key_variables.iter().find_map(|name| variable(name));

    let (known, name) = match (model, base_url, api_key) {
        (Some(model), ..) => split_model(model)?,
        (None, Some(_), _) => return Err(model_missing("TAKEBACK_MODEL_BASE_URL")),
        (None, None, Some(key)) => {
            let issued = |known: &&Known| known.key_prefixes.iter().any(|prefix| key.starts_with(prefix));
            (KNOWN.iter().find(issued).ok_or_else(|| model_missing("TAKEBACK_MODEL_API_KEY"))?, None)
        }
        (None, None, None) => match KNOWN.iter().find(|known| usual_key(known).is_some()) {
            Some(known) => (known, None),
            None => return Ok(None),
        },
    };
    let settings = ModelSettings {
        provider: known.provider,
        name: name.unwrap_or(known.default_model).into(),
        base_url: base_url.map(str::to_owned).or_else(|| variable(known.base_url_variable)),
        api_key: api_key.map(str::to_owned).or_else(|| usual_key(known)).map(Secret::new),
    };
    tidy_model(&settings).map(Some)
}

/// An empty setting counts as none, as in `KEY= takeback serve`.
pub fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

fn split_model(model: &str) -> Result<(&'static Known, Option<&str>), ApiError> {
    let (id, name) = model.split_once(':').unwrap_or((model, ""));
    let Some(known) = KNOWN.iter().find(|known| known.id.eq_ignore_ascii_case(id.trim())) else {
        let ids = KNOWN.each_ref().map(|known| known.id).join(", ");
        let message =
            format!("The model `{model}` names no provider. Write provider:name, with one of {ids}.");
        return Err(ApiError::new(ErrorCode::BadRequest, message));
    };
    Ok((known, filled(Some(name))))
}

fn model_missing(setting: &str) -> ApiError {
    let message = format!(
        "{setting} is set, but no model is. Set TAKEBACK_MODEL to provider:name, \
         such as openai:NAME for any OpenAI-compatible server."
    );
    ApiError::new(ErrorCode::BadRequest, message)
}
