//! What the agent's tests do not reach: whole replies, malformed conversations and control over HTTP.

use serde_json::{Value, json};

use super::{Reply, ScriptedModel};

const CHAT: &str = "/v1/chat/completions";

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

async fn post(model: &ScriptedModel, path: &str, body: &Value) -> reqwest::Response {
    client().post(format!("{}{path}", model.url())).json(body).send().await.unwrap()
}

fn hello() -> Value {
    json!({ "role": "user", "content": "Hi" })
}

/// For each dialect: its path, its name for the conversation, a user's message, a call, and where a
/// whole reply has its text.
fn dialects() -> [(&'static str, &'static str, Value, Value, &'static str); 5] {
    let calls = |arguments| json!({ "role": "assistant", "tool_calls": [{ "id": "1", "function": { "name": "f", "arguments": arguments } }] });
    let tool_use = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "1", "name": "f", "input": {} }] });
    let function_call = json!({ "type": "function_call", "call_id": "1", "name": "f", "arguments": "{}" });
    [
        (CHAT, "messages", hello(), calls(json!("{}")), "/choices/0/message/content"),
        ("/v1/messages", "messages", hello(), tool_use, "/content/0/text"),
        ("/v1/responses", "input", hello(), function_call, "/output/0/content/0/text"),
        ("/api/chat", "messages", hello(), calls(json!({})), "/message/content"),
        (
            "/v1beta/models/m:generateContent",
            "contents",
            json!({ "role": "user", "parts": [{ "text": "Hi" }] }),
            json!({ "role": "model", "parts": [{ "functionCall": { "name": "f", "args": {} } }] }),
            "/candidates/0/content/parts/0/text",
        ),
    ]
}

#[tokio::test]
async fn it_answers_whole_and_refuses_a_call_without_a_result() {
    let model = ScriptedModel::start().await;
    model.otherwise(Reply::text("Hello"));
    for (path, field, user, call, text) in dialects() {
        let body = |messages| json!({ "model": "m", "stream": false, "max_tokens": 9, field: messages });
        let reply: Value = post(&model, path, &body(json!([user]))).await.json().await.unwrap();
        assert_eq!(reply.pointer(text).unwrap(), "Hello");
        assert_eq!(model.last_request().user_texts(), ["Hi"]);

        let refusal = post(&model, path, &body(json!([user, call, user]))).await;
        assert_eq!(refusal.status(), 400);
        assert!(refusal.text().await.unwrap().contains("without results"), "{path}");
    }
}

#[tokio::test]
async fn it_is_scripted_over_http() {
    let model = ScriptedModel::start().await;
    let get = async |path: &str| client().get(format!("{}{path}", model.url())).send().await.unwrap();
    let script = json!([
        { "parts": [{ "text": "Hi" }, "hold", { "tool": { "name": "shell", "arguments": {} } }] },
        { "error": { "status": 429, "retry_after": 2 } },
    ]);
    assert_eq!(post(&model, "/_script", &script).await.status(), 200);
    assert_eq!(post(&model, "/_script", &json!([{ "txet": "Hi" }])).await.status(), 422);

    let question = json!({ "stream": true, "messages": [hello()] });
    let held = post(&model, CHAT, &question).await;
    get("/_held").await;
    post(&model, "/_release", &Value::Null).await;
    let events = held.text().await.unwrap();
    assert!(events.contains("shell") && events.ends_with("data: [DONE]\n\n"));
    assert_eq!(post(&model, CHAT, &question).await.headers()["retry-after"], "2");

    post(&model, "/_rules", &json!({ "key": "secret" })).await;
    assert_eq!(post(&model, CHAT, &question).await.status(), 401);
    assert_eq!(get("/_requests").await.json::<Value>().await.unwrap()[2]["text"], "Hi");
    post(&model, "/_reset", &Value::Null).await;
    assert!(model.requests().is_empty());
}
