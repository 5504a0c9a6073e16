//! Answers one request on a provider's path.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use takeback_proto::model::Dialect;

use super::reply::{Ending, HttpError};
use super::wire::{self, Answer, Block, Frame, Refusal};
use super::{Reply, Request, Script, Shared, rules};

enum Route {
    Complete,
    CountTokens,
    ListModels,
}

fn route(method: &Method, path: &str, headers: &HeaderMap) -> Option<(Dialect, Route)> {
    let chat = if path.contains("/api/v1/") { Dialect::OpenRouter } else { Dialect::ChatCompletions };
    let lister = if headers.contains_key("anthropic-version") { Dialect::Anthropic } else { chat };
    let routes = [
        (Method::POST, "/chat/completions", chat, Route::Complete),
        (Method::POST, "/v1/messages", Dialect::Anthropic, Route::Complete),
        (Method::POST, "/v1/messages/count_tokens", Dialect::Anthropic, Route::CountTokens),
        (Method::POST, ":streamRawPredict", Dialect::Anthropic, Route::Complete),
        (Method::POST, "/responses", Dialect::Responses, Route::Complete),
        (Method::POST, ":generateContent", Dialect::Gemini, Route::Complete),
        (Method::POST, ":streamGenerateContent", Dialect::Gemini, Route::Complete),
        (Method::POST, ":countTokens", Dialect::Gemini, Route::CountTokens),
        (Method::POST, "/api/chat", Dialect::Ollama, Route::Complete),
        (Method::GET, "/api/tags", Dialect::Ollama, Route::ListModels),
        (Method::GET, "/v1beta/models", Dialect::Gemini, Route::ListModels),
        (Method::GET, "/models", lister, Route::ListModels),
    ];
    let found = routes.into_iter().find(|(verb, suffix, ..)| verb == method && path.ends_with(suffix));
    found.map(|(_, _, dialect, route)| (dialect, route))
}

pub(super) async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if let Some(document) = shared.script.lock().documents.get(uri.path()) {
        return Json(document).into_response();
    }
    let Some((dialect, route)) = route(&method, uri.path(), &headers) else {
        return (StatusCode::NOT_FOUND, format!("no route for {method} {}", uri.path())).into_response();
    };
    let wire = wire::of(dialect);
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap_or("").into()));
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let mut request = Request {
        dialect,
        path: uri.to_string(),
        headers: headers.collect(),
        model: body["model"].as_str().unwrap_or_default().to_owned(),
        stream: body["stream"] == true,
        body,
        tools: Vec::new(),
        items: Vec::new(),
        refused: None,
    };
    let form = wire.read(&mut request);

    let verdict = {
        let script = shared.script.lock();
        match route {
            Route::Complete => check_key(&script, &request).and_then(|()| check(&script, &request, form)),
            _ => check_key(&script, &request),
        }
    };
    let refusal = verdict.err().map(|refusal| wire.refuse(&refusal));
    if let Route::Complete = route {
        request.refused = refusal.as_ref().map(|(_, body)| body.to_string());
        shared.update(|script| script.requests.push(request.clone()));
    }
    match (refusal, route) {
        (Some((status, body)), _) => failure(status, body),
        (None, Route::Complete) => complete(shared, &request).await,
        (None, Route::CountTokens) => {
            let field = if dialect == Dialect::Gemini { "totalTokens" } else { "input_tokens" };
            Json(json!({ field: request.tokens() })).into_response()
        }
        (None, Route::ListModels) => {
            let names = shared.script.lock().models.clone().unwrap_or_else(|| vec!["scripted".into()]);
            Json(wire.models(&names)).into_response()
        }
    }
}

fn check_key(script: &Script, request: &Request) -> Result<(), Refusal> {
    match &script.key {
        Some(key) if request.key() != Some(key) => Err(Refusal::WrongKey),
        _ => Ok(()),
    }
}

fn check(script: &Script, request: &Request, form: Result<(), String>) -> Result<(), Refusal> {
    if script.models.as_ref().is_some_and(|names| !names.contains(&request.model)) {
        return Err(Refusal::UnknownModel(request.model.clone()));
    }
    let malformed = |message| Refusal::Other { status: 400, message };
    if request.items.is_empty() {
        return Err(malformed("At least one message is required".into()));
    }
    form.and_then(|()| rules::check(request, &script.signed)).map_err(malformed)?;
    match script.window {
        Some(window) if request.tokens() > window => Err(Refusal::TooLong { sent: request.tokens(), window }),
        _ => Ok(()),
    }
}

fn next_reply(shared: &Shared, request: &Request) -> Reply {
    // Outside the lock: the responder may use the model, or panic.
    let responder = shared.script.lock().responder.clone();
    responder
        .and_then(|responder| responder(request))
        .or_else(|| shared.update(|script| script.queue.pop_front().or_else(|| script.fallback.clone())))
        .unwrap_or_else(|| Reply::error(400, "The script has no reply left for this request"))
}

async fn complete(shared: Arc<Shared>, request: &Request) -> Response {
    let wire = wire::of(request.dialect);
    let reply = next_reply(&shared, request);
    let number = shared.update(|script| {
        script.replies_made += 1;
        script.replies_made
    });
    let answer = Answer::new(number, request, &reply);
    let before = rules::digest(request, request.items.len());
    shared.update(|script| {
        script.signed.extend(answer.signatures().map(|signature| (signature.into(), before)))
    });
    if let Some((content_type, body)) = reply.raw {
        return ([(CONTENT_TYPE, content_type)], body).into_response();
    }
    if !request.stream || reply.error.is_some() {
        for _ in answer.blocks.iter().filter(|block| matches!(block, Block::Hold)) {
            shared.hold().await;
        }
    }
    if let Some(HttpError { status, message, retry_after, body }) = reply.error {
        let body = body.unwrap_or_else(|| wire.refuse(&Refusal::Other { status, message }).1);
        let mut response = failure(status, body);
        response.headers_mut().extend(retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        return response;
    }

    let (content_type, frames) = if request.stream {
        let ndjson = request.dialect == Dialect::Ollama;
        (if ndjson { "application/x-ndjson" } else { "text/event-stream" }, answer.frames(wire))
    } else {
        let whole = wire.whole(&answer).to_string();
        let sent = if answer.broken() { wire::halves(&whole)[0] } else { &whole };
        ("application/json", vec![Frame::Data(sent.to_owned())])
    };
    let frames = frames.into_iter().chain((reply.ending == Ending::Dropped).then_some(Frame::Drop));
    let chunks = stream::iter(frames).filter_map(move |frame| play(shared.clone(), frame));
    ([(CONTENT_TYPE, content_type)], Body::from_stream(chunks)).into_response()
}

async fn play(shared: Arc<Shared>, frame: Frame) -> Option<io::Result<String>> {
    match frame {
        Frame::Data(text) => Some(Ok(text)),
        Frame::Hold => {
            shared.hold().await;
            None
        }
        Frame::Drop => {
            // hyper writes out what it has buffered only while the body is pending.
            tokio::time::sleep(Duration::from_millis(20)).await;
            Some(Err(io::ErrorKind::ConnectionReset.into()))
        }
    }
}

fn failure(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).expect("a valid status"), Json(body)).into_response()
}
