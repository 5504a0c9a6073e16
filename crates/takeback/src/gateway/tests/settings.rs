use takeback_proto::ApiError;
use takeback_proto::model::Provider::{Anthropic, Gemini, Ollama, OpenAi, OpenRouter};

use super::*;
use crate::gateway::model::Endpoint;
use crate::gateway::{model_from_config, providers, tidy_model};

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
    ] {
        let endpoint = Endpoint::new(&settings(provider, typed)).unwrap();
        assert_eq!(endpoint.url("/route").as_str(), format!("{root}/route"), "{typed}");
    }
    let with_query = Endpoint::new(&settings(OpenAi, "https://h/d/chat/completions?api-version=1")).unwrap();
    assert_eq!(with_query.url("/route").as_str(), "https://h/d/route?api-version=1");
}

#[test]
fn pasted_fields_are_tidied_or_refused() {
    let with_key = |key: &str| ModelSettings { api_key: Some(Secret::new(key)), ..settings(OpenAi, "") };
    for pasted in [" abc\n", "\"abc\"", "Bearer abc", "\u{feff}abc\u{a0}"] {
        assert_eq!(
            tidy_model(&with_key(pasted)).unwrap(),
            ModelSettings { base_url: None, ..with_key("abc") }
        );
    }
    for (bad, words) in [
        (with_key("abc\r\nx-other: 1"), "not an API key"),
        (with_key("sk-…abc"), "not an API key"),
        (with_key(" "), "OpenAI needs an API key"),
        (settings(OpenAi, "file:///models"), "not a web address"),
        (settings(OpenAi, "two words"), "not a web address"),
        (settings(OpenAi, "https://me:secret@h"), "password"),
        (ModelSettings { name: " ".into(), ..settings(OpenAi, "") }, "name"),
        (ModelSettings { name: "../files".into(), ..settings(Gemini, "") }, "name"),
    ] {
        let error = tidy_model(&bad).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

/// `line` is a list of variables, as in a shell.
fn configured(line: &str) -> Result<Option<ModelSettings>, ApiError> {
    let get = |name: &str| line.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    model_from_config(get("MODEL"), get("URL"), get("KEY"), |name| get(name).map(Into::into))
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
        ("MODEL=ollama:qwen3:8b", Ollama, Some("qwen3:8b"), None, None),
    ] {
        let default = providers().into_iter().find(|info| info.provider == provider).unwrap().default_model;
        let name = name.map_or(default, Into::into);
        let expected = ModelSettings {
            provider,
            name,
            base_url: base_url.map(Into::into),
            api_key: key.map(Secret::new),
        };
        assert_eq!(configured(line), Ok(Some(expected)), "{line}");
    }
    assert_eq!(configured("MODEL= OLLAMA_HOST=h"), Ok(None));
    for (line, words) in [
        ("MODEL=gpt-5", "provider:name"),
        ("MODEL=anthropic:x OPENAI_API_KEY=o", "ANTHROPIC_API_KEY"),
        ("KEY=sk-of-any-provider", "Set TAKEBACK_MODEL"),
        ("URL=http://h ANTHROPIC_API_KEY=a", "Set TAKEBACK_MODEL"),
    ] {
        assert!(configured(line).unwrap_err().message.contains(words), "{line}");
    }
}
