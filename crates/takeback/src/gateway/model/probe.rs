//! Tries a model's settings with one tiny request, and explains a failure.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use reqwest::Response;
use serde_json::{Value, json};
use takeback_proto::model::{Dialect, ModelSettings};
use takeback_proto::{ApiError, ErrorCode};
use url::Url;

use super::clients::start_of_body;
use super::{Clients, Endpoint, MAX_ERROR_BYTES, Redactor};

/// A local server may first have to load the model.
const TIMEOUT: Duration = Duration::from_secs(120);
const PROMPT: &str = "Reply with OK.";
/// The least that the Responses API takes.
const MAX_TOKENS: u32 = 16;
const MAX_QUOTE_CHARS: usize = 300;

pub async fn probe(clients: &Clients, settings: &ModelSettings) -> Result<(), ApiError> {
    let endpoint = Endpoint::new(settings)?;
    tokio::time::timeout(TIMEOUT, ask(clients, &endpoint)).await.unwrap_or_else(|_| {
        let message =
            format!("{} did not answer in two minutes. Try again, or a smaller model.", endpoint.label());
        Err(ApiError::new(ErrorCode::ModelUnavailable, message))
    })
}

async fn ask(clients: &Clients, endpoint: &Endpoint) -> Result<(), ApiError> {
    let (url, body) = tiny_request(endpoint);
    let response = (clients.post(endpoint, url, HeaderMap::new(), body.to_string()).await)
        .map_err(|refusal| ApiError::new(ErrorCode::ModelUnavailable, refusal.message))?;
    let status = response.status();
    if !status.is_success() {
        return Err(explain(endpoint, status, &start_of_body(response, MAX_ERROR_BYTES).await));
    }
    // A web page, or LM Studio at a wrong path, also answers 200.
    match first_event(response).await {
        Some(event) if event["error"].is_null() => Ok(()),
        Some(event) => Err(explain(endpoint, status, event.to_string().as_bytes())),
        None => {
            let message =
                format!("{} answered, but not as a model does. Check the base URL.", endpoint.label());
            Err(ApiError::new(ErrorCode::ModelUnavailable, message))
        }
    }
}

/// It streams, as the agent's requests do, so it can be dropped at the first event.
fn tiny_request(endpoint: &Endpoint) -> (Url, Value) {
    let model = &endpoint.settings.name;
    let mut body = json!({"model": model, "stream": true, "messages": [{"role": "user", "content": PROMPT}]});
    let url = match endpoint.settings.dialect() {
        // No token limit: compatible servers disagree on its name, and some refuse the other one.
        Dialect::ChatCompletions => endpoint.url("/chat/completions"),
        Dialect::OpenRouter => {
            body["max_tokens"] = MAX_TOKENS.into();
            endpoint.url("/chat/completions")
        }
        Dialect::Anthropic => {
            body["max_tokens"] = MAX_TOKENS.into();
            endpoint.url("/messages")
        }
        Dialect::Ollama => {
            body["options"] = json!({"num_predict": MAX_TOKENS});
            endpoint.url("/chat")
        }
        Dialect::Responses => {
            body = json!({
                "model": model, "stream": true, "store": false, "input": PROMPT, "max_output_tokens": MAX_TOKENS,
            });
            endpoint.url("/responses")
        }
        Dialect::Gemini => {
            body = json!({
                "contents": [{"role": "user", "parts": [{"text": PROMPT}]}],
                "generationConfig": {"maxOutputTokens": MAX_TOKENS},
            });
            let mut url = endpoint.url(&format!("/models/{model}:streamGenerateContent"));
            url.query_pairs_mut().append_pair("alt", "sse");
            url
        }
    };
    (url, body)
}

/// The first JSON object of an answer, be that server-sent events, JSON lines or one document.
async fn first_event(mut response: Response) -> Option<Value> {
    let object = |text: &str| serde_json::from_str(text).ok().filter(Value::is_object);
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES {
        body.extend_from_slice(&response.chunk().await.ok()??);
        let text = String::from_utf8_lossy(&body);
        let event =
            object(&text).or_else(|| text.lines().find_map(|line| object(line.trim_start_matches("data:"))));
        if event.is_some() {
            return event;
        }
    }
    None
}

fn explain(endpoint: &Endpoint, status: StatusCode, body: &[u8]) -> ApiError {
    use ErrorCode::{ModelRefused, ModelUnavailable};

    let name = &endpoint.settings.name;
    let (code, cause) = match status.as_u16() {
        401 | 403 if endpoint.key().is_none() => {
            (ModelRefused, "needs an API key. Add one and try again".into())
        }
        401 | 403 => {
            (ModelRefused, "turned down the API key. Check that it is whole and still active".into())
        }
        402 => (ModelRefused, "wants payment. Add credit to the account and try again".into()),
        404 => (ModelRefused, format!("does not know the model {name}. Check its name, and any base URL")),
        429 => {
            (ModelUnavailable, "is limiting this key. Check the account's credit, or wait a minute".into())
        }
        408 | 500.. => (ModelUnavailable, format!("is having trouble ({status}). Try again in a minute")),
        _ => (
            ModelRefused,
            "turned down the request. Check the API key, the model's name and any base URL".into(),
        ),
    };
    let quote = provider_message(body).map(|said| {
        let said = Redactor::for_errors(endpoint.key()).clean(said.as_bytes());
        let said: String = String::from_utf8_lossy(&said).chars().take(MAX_QUOTE_CHARS).collect();
        format!(" It said: {said}")
    });
    ApiError::new(code, format!("{} {cause}.{}", endpoint.label(), quote.unwrap_or_default()))
}

fn provider_message(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).map(str::to_owned)
}
