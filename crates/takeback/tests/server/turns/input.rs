//! What is refused before a turn begins, and what reaches each provider.

use http::Method;
use serde_json::json;
use takeback_testkit::{harness::MODEL_KEY, model::Reply};

use super::path_of;
use crate::{server_without_vite, unstarted_without_vite};

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

#[tokio::test]
async fn a_bad_prompt_is_refused_and_leaves_nothing_behind() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let with_images = |images: &[&str]| json!({ "prompt": "look", "images": images.iter().map(|data| json!({ "data": data })).collect::<Vec<_>>() });
    for (body, status, code, names) in [
        (json!({ "prompt": " \n" }), 400, "bad_request", "empty"),
        (json!({ "prompt": "é".repeat(50_001) }), 413, "too_large", "prompt"),
        (json!({ "prompt": "hi", "agent": "nobody" }), 400, "bad_request", "takeback"),
        (with_images(&[PIXEL, "not base64!"]), 400, "bad_request", "Image 2"),
        (with_images(&["PHN2Zy8+"]), 400, "bad_request", "PNG"),
        (with_images(&[&"A".repeat(6 << 20)]), 413, "too_large", "Scale it down"),
        (with_images(&[PIXEL; 9]), 413, "too_large", "8 images"),
    ] {
        for path in [app.path("/turns"), "/apps".into()] {
            let message = server.client.call(Method::POST, &path, body.clone()).await.error(status, code);
            assert!(message.contains(names), "{message}");
        }
    }
    app.call(Method::PATCH, "", json!({ "agent": "nobody" })).await.error(400, "bad_request");
    assert_eq!(app.call(Method::PATCH, "", json!({ "agent": "takeback" })).await.ok()["agent"], "takeback");
    assert_eq!(app.get("/turns").await["turns"], json!([]));
    assert_eq!(server.client.get("/apps").await["apps"].as_array().unwrap().len(), 1);
    assert!(server.model.requests().is_empty());
}

#[tokio::test]
async fn a_model_is_set_up_from_nothing_in_every_providers_dialect() {
    let mut server = unstarted_without_vite().await;
    server.without_model().start().await;
    let app = server.new_app().await;
    let message = app.call(Method::POST, "/turns", json!({ "prompt": "hi" })).await.error(409, "no_model");
    assert!(message.contains("TAKEBACK_MODEL"));

    server.model.require_key(MODEL_KEY);
    let model = |provider: &str, key: &str| {
        let (provider, path) =
            if provider == "responses" { ("openai", "/v1/responses") } else { (provider, "") };
        let base_url = format!("{}{path}", server.model.url());
        json!({ "provider": provider, "name": "scripted", "base_url": base_url, "api_key": key })
    };
    let message = server
        .client
        .call(Method::PUT, "/model", model("openai", "wrong-key"))
        .await
        .error(400, "model_refused");
    assert!(message.contains("key") && !message.contains("wrong-key"), "{message}");
    assert!(server.client.get("/status").await["model"].is_null());

    server.model.otherwise(Reply::text("Done.").usage(200, 20));
    for provider in ["anthropic", "openai", "responses", "gemini", "openrouter", "ollama"] {
        server.client.call(Method::PUT, "/model", model(provider, MODEL_KEY)).await.ok();
        server.model.queue([Reply::shell(&format!("env > {provider}.txt")).usage(100, 10)]);
        let images = json!([{ "data": format!("data:image/png;base64,{PIXEL}") }]);
        let turn = app.post("/turns?wait=true", json!({ "prompt": "like this", "images": images })).await;
        assert_eq!(turn["status"], "accepted", "{provider}: {turn}");
        let usage = json!({ "requests": 2, "input_tokens": 300, "cached_tokens": 0, "output_tokens": 30, "cost": null });
        assert_eq!(turn["usage"], usage, "{provider}");
        assert_eq!(server.model.last_request().images().last(), Some(&PIXEL), "{provider}");
        assert!(!app.sh(&format!("cat {provider}.txt")).await.contains(MODEL_KEY));

        let image = app.client.request(Method::GET, &app.path(&format!("{}/images/0", path_of(&turn))));
        assert_eq!(image.send().await.unwrap().headers()["content-type"], "image/png");
    }
}
