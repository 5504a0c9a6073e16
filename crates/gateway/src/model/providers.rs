//! The providers that Takeback knows.

use takeback_proto::{api::ProviderInfo, model::Provider};

pub struct KnownProvider {
    pub provider: Provider,
    /// The part before the colon of `provider:name`.
    pub id: &'static str,
    pub label: &'static str,
    /// `None` if each account has an address of its own.
    pub base_url: Option<&'static str>,
    pub default_model: &'static str,
    pub key_url: Option<&'static str>,
    pub key_variables: &'static [&'static str],
    /// Only prefixes that no other service uses: a wrong guess would hand a key to a stranger.
    pub key_prefixes: &'static [&'static str],
    pub base_url_variable: &'static str,
}

/// When several have a key in the environment, the first one wins.
pub static KNOWN: [KnownProvider; 8] = [
    KnownProvider {
        provider: Provider::Anthropic,
        id: "anthropic",
        label: "Anthropic",
        base_url: Some("https://api.anthropic.com"),
        default_model: "claude-sonnet-5-5",
        key_url: Some("https://platform.claude.com/settings/keys"),
        key_variables: &["ANTHROPIC_API_KEY"],
        key_prefixes: &["sk-ant-"],
        base_url_variable: "ANTHROPIC_BASE_URL",
    },
    KnownProvider {
        provider: Provider::OpenAi,
        id: "openai",
        label: "OpenAI",
        base_url: Some("https://api.openai.com"),
        default_model: "gpt-6.2-sol",
        key_url: Some("https://platform.openai.com/api-keys"),
        key_variables: &["OPENAI_API_KEY"],
        key_prefixes: &["sk-proj-", "sk-svcacct-"],
        base_url_variable: "OPENAI_BASE_URL",
    },
    KnownProvider {
        provider: Provider::Gemini,
        id: "gemini",
        label: "Gemini",
        base_url: Some("https://generativelanguage.googleapis.com"),
        default_model: "gemini-3.8-flash",
        key_url: Some("https://aistudio.google.com/apikey"),
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        key_prefixes: &["AIza", "AQ."],
        base_url_variable: "GOOGLE_GEMINI_BASE_URL",
    },
    KnownProvider {
        provider: Provider::OpenRouter,
        id: "openrouter",
        label: "OpenRouter",
        base_url: Some("https://openrouter.ai/api/v1"),
        default_model: "anthropic/claude-sonnet-5.5",
        key_url: Some("https://openrouter.ai/settings/keys"),
        key_variables: &["OPENROUTER_API_KEY"],
        key_prefixes: &["sk-or-"],
        base_url_variable: "OPENROUTER_BASE_URL",
    },
    KnownProvider {
        provider: Provider::Ollama,
        id: "ollama",
        label: "Ollama",
        base_url: Some("http://127.0.0.1:11434"),
        default_model: "qwen3-coder",
        key_url: None,
        key_variables: &[],
        key_prefixes: &[],
        base_url_variable: "OLLAMA_HOST",
    },
    KnownProvider {
        provider: Provider::Azure,
        id: "azure",
        label: "Azure OpenAI",
        base_url: None,
        default_model: "gpt-6.2-sol",
        key_url: Some("https://ai.azure.com"),
        key_variables: &["AZURE_OPENAI_API_KEY"],
        key_prefixes: &[],
        base_url_variable: "AZURE_OPENAI_ENDPOINT",
    },
    KnownProvider {
        provider: Provider::Bedrock,
        id: "bedrock",
        label: "Amazon Bedrock",
        base_url: Some("https://bedrock-mantle.us-east-1.api.aws"),
        default_model: "anthropic.claude-sonnet-5-5",
        key_url: Some("https://console.aws.amazon.com/bedrock/home#/api-keys"),
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        key_prefixes: &[],
        base_url_variable: "AWS_BEDROCK_BASE_URL",
    },
    KnownProvider {
        provider: Provider::Vertex,
        id: "vertex",
        label: "Vertex AI",
        base_url: Some("https://aiplatform.googleapis.com"),
        default_model: "gemini-3.8-flash",
        key_url: Some("https://console.cloud.google.com/iam-admin/serviceaccounts"),
        key_variables: &["GOOGLE_API_KEY"],
        key_prefixes: &[],
        base_url_variable: "GOOGLE_VERTEX_BASE_URL",
    },
];

pub fn known(provider: Provider) -> &'static KnownProvider {
    KNOWN.iter().find(|known| known.provider == provider).expect("every provider has a row")
}

pub fn providers() -> Vec<ProviderInfo> {
    let info = |known: &KnownProvider| ProviderInfo {
        provider: known.provider,
        label: known.label.into(),
        default_model: known.default_model.into(),
        key_url: known.key_url.map(Into::into),
    };
    KNOWN.iter().map(info).collect()
}

/// An empty setting counts as none, as in `KEY= takeback serve`.
pub fn non_empty(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
