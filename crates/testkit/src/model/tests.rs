//! What the agent's tests do not reach: whole replies, malformed conversations and control over HTTP.

use serde_json::{Value, json};

use super::{Reply, ScriptedModel, png};

const CHAT: &str = "/v1/chat/completions";

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

async fn post(model: &ScriptedModel, path: &str, body: &Value) -> reqwest::Response {
    client()
        .post(format!("{}{path}", model.url()))
        .header("anthropic-version", "2023-06-01")
        .json(body)
        .send()
        .await
        .unwrap()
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
async fn it_refuses_what_the_providers_refuse() {
    let model = ScriptedModel::start().await;
    model.otherwise(Reply::thinking("Hm.").and_text("Hello"));
    let [(_, _, _, call, _), .., (gemini, _, asked, gemini_call, _)] = dialects();
    let result = json!({ "role": "tool", "tool_call_id": "1", "content": "Done" });
    let image = |data: String| json!({ "type": "image", "source": { "type": "base64", "data": data } });
    let claude =
        |messages: Value| json!({ "model": "claude-sonnet-9", "max_tokens": 9, "messages": messages });
    let shown = |images: Vec<Value>| claude(json!([{ "role": "user", "content": images }]));
    let thought = json!({ "role": "assistant", "content": [{ "type": "thinking", "thinking": "", "signature": Reply::signature("") }] });
    let response = |fields: Value| json!({ "role": "user", "parts": [{ "functionResponse": fields }] });
    let other = json!({ "role": "user", "content": "Bye" });

    assert_eq!(post(&model, "/v1/messages", &claude(json!([hello()]))).await.status(), 200);
    assert_eq!(post(&model, "/v1/messages", &claude(json!([hello(), thought, other]))).await.status(), 200);
    for (path, body, words) in [
        (
            CHAT,
            json!({ "messages": [hello(), call, result, hello()] }),
            "Unexpected role 'user' after role 'tool'",
        ),
        (
            CHAT,
            json!({ "model": "gpt-6-sol", "messages": [hello()], "tools": [{ "function": { "name": "f" } }] }),
            "/v1/responses",
        ),
        (CHAT, json!({ "messages": [hello()], "tools": [{ "function": { "name": "a b" } }] }), "must match"),
        ("/v1/messages", claude(json!([other, thought, other])), "different conversation"),
        ("/v1/messages", shown(vec![image(png(8, 8_001))]), "8000 pixels"),
        ("/v1/messages", shown(vec![image(png(2_001, 1)); 21]), "2000 pixels"),
        ("/v1/messages", shown(vec![image("AAAA".into())]), "process image"),
        (
            gemini,
            json!({ "contents": [asked, gemini_call, response(json!({ "name": "f" }))] }),
            "required field",
        ),
        (
            "/v1beta/models/gemini-3:generateContent",
            json!({ "contents": [asked, gemini_call, response(json!({ "name": "f", "response": {} }))] }),
            "thought_signature",
        ),
        (
            "/v1/responses",
            json!({ "input": [hello(), { "type": "reasoning", "encrypted_content": "x" }] }),
            "verified",
        ),
    ] {
        let refusal = post(&model, path, &body).await;
        assert_eq!(refusal.status(), 400, "{words}");
        let said = refusal.text().await.unwrap();
        assert!(said.contains(words), "{said}");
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
