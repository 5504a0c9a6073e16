use takeback_proto::{
    ApiError,
    model::{
        Dialect,
        Provider::{Anthropic, Azure, Bedrock, Gemini, Ollama, OpenAi, OpenRouter, Vertex},
    },
};

use super::*;
use crate::{Catalog, ModelFlags, model::Endpoint, model_from_config, normalize_model, providers};

#[test]
fn base_urls_work_as_people_type_them() {
    for (provider, typed, root) in [
        (OpenAi, "http://h:1", "http://h:1/v1"),
        (OpenAi, " http://h:1/v1/\n", "http://h:1/v1"),
        (OpenAi, "http://h:1/v1/chat/completions", "http://h:1/v1"),
        (OpenAi, "https://h/chat/completions/", "https://h"),
        (OpenAi, "https://h/api/v1", "https://h/api/v1"),
        (OpenAi, "https://h/openai", "https://h/openai/v1"),
        (OpenAi, "https://h/v1beta/openai/", "https://h/v1beta/openai"),
        (OpenAi, "localhost:1234", "http://localhost:1234/v1"),
        (OpenAi, "api.models.test/v4", "https://api.models.test/v4"),
        (OpenAi, "", "https://api.openai.com/v1"),
        (OpenRouter, "", "https://openrouter.ai/api/v1"),
        (Anthropic, "", "https://api.anthropic.com/v1"),
        (Anthropic, "https://h/v1/messages", "https://h/v1"),
        (Anthropic, "https://h/v1/team/anthropic", "https://h/v1/team/anthropic/v1"),
        (Gemini, "", "https://generativelanguage.googleapis.com/v1beta"),
        (Gemini, "https://h/v1beta/models/m:generateContent", "https://h/v1beta"),
        (Ollama, "http://h:1/v1", "http://h:1/api"),
        (Ollama, "0.0.0.0", "http://0.0.0.0:11434/api"),
        (OpenAi, "r.openai.azure.com", "https://r.openai.azure.com/openai/v1"),
        (Azure, "https://h/openai/deployments/d/chat/completions?api-version=1", "https://h/openai/v1"),
        (Bedrock, "https://h/anthropic/v1/messages", "https://h/v1"),
        (Vertex, "", "https://aiplatform.googleapis.com/v1/publishers/google"),
        (
            Vertex,
            "https://h/v1/projects/p/locations/l/",
            "https://h/v1/projects/p/locations/l/publishers/google",
        ),
    ] {
        let endpoint = Endpoint::new(&settings(provider, typed)).unwrap();
        assert_eq!(endpoint.url("/route").as_str(), format!("{root}/route"), "{typed}");
    }
    let with_query = Endpoint::new(&settings(OpenAi, "https://h/d/chat/completions?api-version=1")).unwrap();
    assert_eq!(with_query.url("/route").as_str(), "https://h/d/route?api-version=1");
}

#[test]
fn openais_and_azures_hosts_get_the_responses_api_unless_the_url_says_otherwise() {
    for (typed, dialect) in [
        ("https://api.openai.com/v1", Dialect::Responses),
        ("https://eu.api.openai.com", Dialect::Responses),
        ("https://r.openai.azure.com/openai/v1/", Dialect::Responses),
        ("https://h/openai/responses?api-version=1", Dialect::Responses),
        ("https://api.openai.com/v1/chat/completions", Dialect::ChatCompletions),
        ("https://notapi.openai.com", Dialect::ChatCompletions),
    ] {
        assert_eq!(normalize_model(&settings(OpenAi, typed)).unwrap().dialect(), dialect, "{typed}");
    }
}

#[test]
fn every_hosted_default_has_a_price_and_a_window() {
    for info in providers().into_iter().filter(|info| info.provider != Ollama) {
        let base_url = if info.provider == Azure { "r.openai.azure.com" } else { "" };
        let endpoint =
            Endpoint::new(&ModelSettings { name: info.default_model, ..settings(info.provider, base_url) })
                .unwrap();
        let catalog = Catalog::default();
        assert!(
            catalog.price(&endpoint).is_some() && catalog.limits(&endpoint).window > Some(200_000),
            "{}",
            info.label
        );
    }
}

#[test]
fn pasted_fields_are_tidied_or_refused() {
    let with_key = |key: &str| ModelSettings { api_key: Some(Secret::new(key)), ..settings(OpenAi, "") };
    for pasted in [" abc\n", "\"abc\"", "Bearer abc", "\u{feff}abc\u{a0}"] {
        assert_eq!(
            normalize_model(&with_key(pasted)).unwrap(),
            ModelSettings { base_url: None, ..with_key("abc") }
        );
    }
    let with_header = |name: &str, value: &str| ModelSettings {
        headers: [(name.into(), Secret::new(value))].into(),
        ..with_key("k")
    };
    for (bad, words) in [
        (with_header("X-A", "1\r\nx-b: 2"), "x-a needs a value"),
        (with_header("Bearer key", "1"), "name is not valid"),
        (with_header("Host", "h"), "itself"),
        (ModelSettings { window: Some(4_096), ..with_key("k") }, "context window is 4096"),
        (settings(Azure, ""), "AZURE_OPENAI_ENDPOINT"),
        (
            ModelSettings { provider: Vertex, ..with_key("{\"project_id\": \"p\"") },
            "whole service account key",
        ),
        (ModelSettings { name: "claude-sonnet-5-5".into(), ..settings(Vertex, "") }, "takes no API key"),
        (with_key("abc\r\nx-other: 1"), "not an API key"),
        (with_key("sk-…abc"), "not an API key"),
        (with_key(" "), "OpenAI needs an API key"),
        (settings(OpenAi, "file:///models"), "not a web address"),
        (settings(OpenAi, "two words"), "not a web address"),
        (settings(OpenAi, "https://me:secret@h"), "password"),
        (ModelSettings { name: " ".into(), ..settings(OpenAi, "") }, "name"),
        (ModelSettings { name: "../files".into(), ..settings(Gemini, "") }, "name"),
    ] {
        let error = normalize_model(&bad).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

/// `line` is a list of variables, as in a shell.
fn configured(line: &str) -> Result<Option<ModelSettings>, ApiError> {
    let get = |name: &str| line.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let [model, base_url, api_key] = ["MODEL", "URL", "KEY"].map(|name| get(name).map(Into::into));
    model_from_config(&ModelFlags { model, base_url, api_key, ..ModelFlags::default() }, |name| {
        get(name).map(Into::into)
    })
}

#[test]
fn variables_choose_the_model() {
    for (line, provider, name, base_url, key) in [
        ("ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", Anthropic, None, None, Some("a")),
        ("ANTHROPIC_API_KEY= GOOGLE_API_KEY=g", Gemini, None, None, Some("g")),
        ("KEY=sk-or-1 ANTHROPIC_API_KEY=a", OpenRouter, None, None, Some("sk-or-1")),
        (
            "MODEL=OpenAI OPENAI_API_KEY=o OPENAI_BASE_URL=http://h/",
            OpenAi,
            None,
            Some("http://h"),
            Some("o"),
        ),
        ("MODEL=openai:x KEY=k OPENAI_API_KEY=o", OpenAi, Some("x"), None, Some("k")),
        ("MODEL=openai:x URL=http://h ANTHROPIC_API_KEY=a", OpenAi, Some("x"), Some("http://h"), None),
        ("KEY=AQ.1", Gemini, None, None, Some("AQ.1")),
        (
            "MODEL=bedrock AWS_BEARER_TOKEN_BEDROCK=b AWS_REGION=eu-west-1",
            Bedrock,
            None,
            Some("https://bedrock-mantle.eu-west-1.api.aws"),
            Some("b"),
        ),
        ("MODEL=ollama:qwen3:8b", Ollama, Some("qwen3:8b"), None, None),
    ] {
        let default = providers().into_iter().find(|info| info.provider == provider).unwrap().default_model;
        let expected = ModelSettings {
            base_url: base_url.map(Into::into),
            api_key: key.map(Secret::new),
            ..ModelSettings::new(provider, name.map_or(default, Into::into))
        };
        assert_eq!(configured(line), Ok(Some(expected)), "{line}");
    }
    assert_eq!(
        configured("MODEL= OLLAMA_HOST=h AZURE_OPENAI_API_KEY=z AWS_BEARER_TOKEN_BEDROCK=b"),
        Ok(None)
    );
    for (line, words) in [
        ("MODEL=gpt-5", "provider:name"),
        ("MODEL=anthropic:x OPENAI_API_KEY=o", "ANTHROPIC_API_KEY"),
        ("KEY=sk-of-any-provider", "Set TAKEBACK_MODEL"),
        ("URL=http://h ANTHROPIC_API_KEY=a", "Set TAKEBACK_MODEL"),
    ] {
        assert!(configured(line).unwrap_err().message.contains(words), "{line}");
    }
}
