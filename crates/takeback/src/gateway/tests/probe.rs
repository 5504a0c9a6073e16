use http::StatusCode;
use takeback_proto::ErrorCode::{ModelRefused, ModelUnavailable};
use takeback_proto::model::Provider::{Anthropic, Gemini, Ollama, OpenAi, OpenRouter};
use takeback_testkit::model::{Reply, ScriptedModel};

use super::*;

fn gateway() -> Gateway {
    Gateway::new(EgressConfig::default()).unwrap()
}

#[tokio::test]
async fn a_working_model_passes() {
    for (provider, path, answer) in [
        (Anthropic, "/v1/messages", "event: message_start\ndata: {\"type\":\"message_start\"}\n\n"),
        (OpenAi, "/v1/chat/completions", "{\n  \"choices\": []\n}"),
        (OpenRouter, "/api/v1/chat/completions", ": PROCESSING\n\ndata: {\"choices\":[]}\n\n"),
        (Gemini, "/v1beta/models/m:streamGenerateContent?alt=sse", "data: {\"candidates\":[]}\r\n\r\n"),
        (Ollama, "/api/chat", "{\"done\":false}\n{\"done\":true}\n"),
    ] {
        let server = Server::start(move |_| answer).await;
        gateway().test_model(&settings(provider, &server.url())).await.unwrap();
        let seen = server.last();
        assert_eq!(seen.uri(), path);
        assert_eq!(seen.headers().contains_key("anthropic-version"), provider == Anthropic);
    }
}

#[tokio::test]
async fn a_strict_provider_takes_the_request_and_refuses_a_wrong_key_or_model() {
    let model = ScriptedModel::start().await;
    model.require_key(KEY);
    model.offer_models(&["m"]);
    model.otherwise(Reply::text("OK"));
    for provider in [Anthropic, OpenAi, OpenRouter, Gemini, Ollama] {
        let right = settings(provider, model.url());
        assert_eq!(gateway().test_model(&right).await, Ok(()), "{provider:?}");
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
async fn a_failure_names_its_cause() {
    for (status, body, code, words) in [
        (
            401,
            r#"{"error":{"message":"bad key KEY"}}"#,
            ModelRefused,
            "active. It said: bad key [key removed]",
        ),
        (404, r#"{"error":"model not found"}"#, ModelRefused, "does not know the model m"),
        (402, "", ModelRefused, "Add credit"),
        (429, "", ModelUnavailable, "wait a minute"),
        (503, "<html>", ModelUnavailable, "503"),
        (200, "<html>", ModelUnavailable, "Check the base URL"),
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
