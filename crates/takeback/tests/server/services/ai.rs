use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::App, model::Reply};

use super::person::Person;
use crate::{assert_contains, server};

const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAEklEQVR42mP4DwUMo4xRBukMAOPT/hAC2mzjAAAAAElFTkSuQmCC";
const ROUTES: &str = r#"import { Hono } from "hono";
import { z } from "zod";
import { ask, askFor, askStreaming } from "./services/ai";
const prompt = { system: "Be brief.", prompt: "Which clay?" };
export default new Hono().basePath("/api")
  .post("/text", async (c) => c.text(await ask(c, prompt)))
  .post("/object", async (c) => c.json(await askFor(c, z.object({ clay: z.string() }), prompt)))
  .post("/stream", (c) => askStreaming(c, prompt));"#;

async fn complete(app: &App, request: &Value) -> String {
    app.sh(&format!(
        "curl -s $AI_BASE_URL/chat/completions -H \"Authorization: Bearer $AI_API_KEY\" -d '{request}'"
    ))
    .await
}

async fn answer(person: &mut Person, path: &str) -> (u16, String) {
    let reply = person.post(path, json!({})).await;
    (reply.status().as_u16(), reply.text().await.unwrap())
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_app_asks_any_provider_in_one_dialect_within_its_limits() {
    let mut server = server().await;
    let mut app = server.new_app().await;
    app.act("/services/ai").await;
    app.write_files(&[("server/api.ts", ROUTES)]).await;
    app.save().await;
    let picture =
        json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{PNG}") } });
    let schema =
        json!({ "type": "object", "properties": { "glaze": { "type": "string" } }, "required": ["glaze"] });
    let mut request = json!({
        "model": "default", "temperature": 0, "response_format": { "type": "json_schema", "json_schema": { "schema": schema } },
        "messages": [{ "role": "system", "content": "Be brief." }, { "role": "user", "content": [{ "type": "text", "text": "What is it?" }, picture] }],
    });
    for model in ["anthropic:claude-sonnet-4-5", "gemini:gemini-2.5-flash", "openai:scripted"] {
        server.stop().await;
        let url = server.model.url().to_owned();
        server.set("TAKEBACK_MODEL", model).set("TAKEBACK_MODEL_BASE_URL", url).start().await;
        app = app.through(&server.client);
        server.model.queue([Reply::text("{}").usage(100, 10)]);
        let reply: Value = serde_json::from_str(&complete(&app, &request).await).unwrap();
        assert_eq!(reply["choices"][0]["message"]["content"], "{}", "{model}: {reply}");
        assert_eq!(reply["usage"]["total_tokens"], 110);
        let sent = server.model.last_request();
        assert_eq!((sent.system().as_str(), sent.images().len()), ("Be brief.", 1));
        assert_contains(&sent.body.to_string(), "glaze");
        assert!(!app.sh("env").await.contains(sent.key().unwrap()));
    }
    assert_eq!(app.get("/usage").await["input_tokens"], 300);
    request["tools"] = json!([{ "type": "function" }]);
    assert_contains(&complete(&app, &request).await, "Tools are not offered");

    let mut ada = Person::at(&app, &app.act("/publish").await);
    let set_limits = async |tokens: u32, requests: u32| {
        app.call(Method::PUT, "/ai/limits", json!({ "day_tokens": tokens, "visitor_requests": requests }))
            .await
            .ok()
    };
    set_limits(100_000, 4).await;
    server.model.queue([
        Reply::text("Stoneware"),
        Reply::text(r#"{"clay":"red"}"#),
        Reply::text("Porce").and_text("lain"),
        Reply::error(401, "The owner's key is wrong."),
    ]);
    assert_eq!(answer(&mut ada, "/api/text").await, (200, "Stoneware".into()));
    assert_eq!(answer(&mut ada, "/api/object").await, (200, r#"{"clay":"red"}"#.into()));
    assert_eq!(answer(&mut ada, "/api/stream").await, (200, "Porcelain".into()));
    assert_contains(&answer(&mut ada, "/api/stream").await.1, "could not answer just now");
    assert_contains(&answer(&mut ada, "/api/stream").await.1, "as much as one person may");
    set_limits(300, 100).await;
    assert_contains(&answer(&mut ada, "/api/text").await.1, "today's budget");
    assert_eq!(server.model.requests().len(), 7);
}
