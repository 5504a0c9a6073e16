use http::StatusCode;
use serde_json::{Value, json};
use takeback_proto::{
    ErrorCode::{ModelRefused, ModelUnavailable},
    model::{
        Effort,
        Provider::{Anthropic, Gemini, Ollama, OpenAi, OpenRouter},
    },
};
use takeback_testkit::model::{Reply, ScriptedModel};

use super::*;

pub async fn ready_model() -> ScriptedModel {
    let model = ScriptedModel::start().await;
    model.otherwise(Reply::tool("report_ready", json!({})));
    model
}

#[tokio::test]
async fn one_request_tests_a_tool_and_an_image_and_a_wrong_key_or_model_is_named() {
    let model = ready_model().await;
    model.require_key(KEY);
    model.offer_models(&["m"]);
    for provider in [Anthropic, OpenAi, OpenRouter, Gemini, Ollama] {
        let (right, before) = (settings(provider, model.url()), model.requests().len());
        let warnings = gateway().test_model(&right).await.unwrap();
        let is_unpriced = matches!(provider, Anthropic | Gemini);
        assert_eq!(
            Vec::from_iter(warnings.iter().map(|text| text.contains("--price m="))),
            vec![true; is_unpriced.into()]
        );
        let request = model.last_request();
        assert_eq!((request.tools.len(), request.images().len(), model.requests().len()), (1, 1, before + 1));
        for (wrong, words) in [
            (ModelSettings { api_key: Some(Secret::new("wrong-key")), ..right.clone() }, "API key"),
            (ModelSettings { name: "other".into(), ..right }, "name"),
        ] {
            let error = gateway().test_model(&wrong).await.unwrap_err();
            assert!(error.code == ModelRefused && error.message.contains(words), "{provider:?}: {error}");
        }
    }
}

#[tokio::test]
async fn what_a_turn_can_do_without_is_a_warning() {
    let model = ScriptedModel::start().await;
    model.otherwise(Reply::text("OK"));
    model.respond_with(|request| {
        (!request.images().is_empty()).then(|| Reply::error(500, "image input is not supported"))
    });
    model.describe("/props", json!({ "default_generation_settings": { "n_ctx": 16_384 } }));
    let warnings = gateway().test_model(&settings(OpenAi, model.url())).await.unwrap();
    assert_eq!(warnings.len(), 3);
    for (warning, words) in warnings.iter().zip(["did not call the tool", "no images", "--ctx-size"]) {
        assert!(warning.contains(words), "{warning}");
    }
}

#[tokio::test]
async fn what_a_turn_needs_is_an_error_that_names_the_setting() {
    type SetUp = fn(&ScriptedModel, &mut ModelSettings);
    let cases: [(SetUp, &str); 8] = [
        (|model, _| model.queue([Reply::error(400, "m does not support tools")]), "can't use tools"),
        (|_, settings| settings.name = "gpt-6.2-sol".into(), "End its base URL with /responses"),
        (
            |model, _| model.otherwise(Reply::error(400, "The anthropic-workspace-id header is required")),
            "workspace ID",
        ),
        (|model, _| model.set_window(8_192), "raise the context length"),
        (
            |model, _| model.respond_with(|request| (request.tokens() > 4_096).then(Reply::default)),
            "raise the context length",
        ),
        (
            |model, _| {
                let loaded = json!({ "key": "m", "loaded_instances": [{ "id": "m", "config": { "context_length": 4_096 } }] });
                model.describe("/api/v1/models", json!({ "models": [loaded] }));
            },
            "LM Studio with a larger Context Length",
        ),
        (
            |model, settings| {
                settings.effort = Some(Effort::High);
                model.queue([Reply::error(400, "Unknown field reasoning_effort")]);
            },
            "does not take this effort",
        ),
        (
            |model, settings| {
                settings.max_output = Some(50_000);
                model.queue([Reply::error(400, "max_tokens is too large")]);
            },
            "does not take this output limit",
        ),
    ];
    for (set_up, words) in cases {
        let model = ready_model().await;
        let mut settings = settings(OpenAi, model.url());
        set_up(&model, &mut settings);
        let error = gateway().test_model(&settings).await.unwrap_err();
        assert!(error.code == ModelRefused && error.message.contains(words), "{words}: {error}");
    }
}

#[tokio::test]
async fn limits_come_from_the_owner_then_the_server_then_the_catalogue() {
    let ollama = json!({ "capabilities": ["tools"], "model_info": { "general.architecture": "a", "a.context_length": 131_072 } });
    let anthropic = json!({ "max_input_tokens": 180_000, "max_tokens": 99_000 });
    let gemini = json!({ "inputTokenLimit": 1_000_000, "outputTokenLimit": 9_000 });
    for (provider, name, own_window, path, document, expected) in [
        (Anthropic, "claude-haiku-4-5", None, "/", Value::Null, (200_000, Some(64_000), true)),
        (Anthropic, "claude-haiku-4-5", Some(500_000), "/", Value::Null, (500_000, Some(64_000), true)),
        (
            Anthropic,
            "claude-next-9",
            None,
            "/v1/models/claude-next-9",
            anthropic,
            (180_000, Some(99_000), true),
        ),
        (Gemini, "m", None, "/v1beta/models/m", gemini, (264_000, Some(9_000), true)),
        (Ollama, "m", None, "/api/show", ollama.clone(), (32_768, None, false)),
        (Ollama, "m", Some(64_000), "/api/show", ollama.clone(), (64_000, None, false)),
        (Ollama, "m", Some(500_000), "/api/show", ollama, (131_072, None, false)),
        (
            OpenAi,
            "m",
            None,
            "/v1/models",
            json!({ "data": [{ "id": "m", "max_model_len": 40_000 }] }),
            (40_000, None, true),
        ),
        (OpenAi, "m", None, "/", Value::Null, (128_000, None, true)),
    ] {
        let model = ScriptedModel::start().await;
        model.describe(path, document);
        let settings =
            ModelSettings { name: name.into(), window: own_window, ..settings(provider, model.url()) };
        let profile = gateway().profile(&settings).await.unwrap();
        assert_eq!(
            (profile.window, profile.max_output, profile.takes_images),
            expected,
            "{provider:?} {name}"
        );
    }
}

#[tokio::test]
async fn a_failure_names_its_cause() {
    for (status, body, code, words) in [
        (401, r#"{"error":{"message":"bad key KEY"}}"#, ModelRefused, "Check the key"),
        (403, r#"{"error":{"message":"KEY is blocked"}}"#, ModelRefused, "[key removed] is blocked"),
        (404, r#"{"error":"model not found"}"#, ModelRefused, "no model named m"),
        (402, "", ModelRefused, "Add credit"),
        (429, "", ModelUnavailable, "Wait a few minutes"),
        (503, "<html>", ModelUnavailable, "503"),
        (200, "<html>", ModelUnavailable, "its address"),
        (200, r#"{"error":"Unexpected endpoint"}"#, ModelRefused, "Unexpected endpoint"),
    ] {
        let server =
            Server::start(move |_| (StatusCode::from_u16(status).unwrap(), body.replace("KEY", KEY))).await;
        let error = gateway().test_model(&settings(OpenAi, &server.url())).await.unwrap_err();
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.contains(words), "{error}");
    }
}

#[tokio::test]
async fn local_servers_are_told_apart() {
    const LM_STUDIO: &str =
        r#"{"data":[{"id":"b","owned_by":"organization_owner"},{"id":"text-embedding"}]}"#;
    let serving = |tags: &'static str, list: &'static str| {
        Server::start(move |path| if path == "/api/tags" { tags } else { list })
    };
    let ollama = serving(r#"{"models":[{"name":"a:8b"}]}"#, r#"{"data":[{"id":"a:8b"}]}"#).await;
    let lm_studio = serving(r#"{"error":"Unexpected endpoint"}"#, LM_STUDIO).await;
    let both_lists = r#"{"models":[{"name":"c"}],"data":[{"id":"c"}]}"#;
    let llama_cpp = serving(both_lists, both_lists).await;
    let web_site = serving("<html>", "<html>").await;
    let (_socket, closed) = closed_port();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let silent_url = format!("http://{}", silent.local_addr().unwrap());

    let candidates = [closed, ollama.url(), web_site.url(), silent_url, lm_studio.url(), llama_cpp.url()];
    let found = gateway().find_local_servers(&candidates.map(|url| url.parse().unwrap())).await;
    let found: Vec<_> = found
        .iter()
        .map(|one| (one.label.as_str(), one.provider, one.base_url.clone(), one.models.join(" ")))
        .collect();
    let expected = [
        ("Ollama", Ollama, ollama.url(), "a:8b".into()),
        ("LM Studio", OpenAi, lm_studio.url() + "/v1", "b".into()),
        ("OpenAI-compatible server", OpenAi, llama_cpp.url() + "/v1", "c".into()),
    ];
    assert_eq!(found, expected);
}
