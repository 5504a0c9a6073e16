use http::StatusCode;
use serde_json::Value;
use takeback_proto::{
    KeyFilter,
    model::Provider::{Anthropic, Gemini, Ollama, OpenAi, OpenRouter},
};
use tokio::io::AsyncWriteExt;

use super::*;

const CHAT: &str = "/model/v1/chat/completions";

fn using(provider: Provider, server: &Server) -> Sandbox {
    Sandbox::in_turn(ModelSource::Live(settings(provider, &server.url())))
}

async fn gateway_error(response: Response<Incoming>, status: u16) -> String {
    assert_eq!(response.status(), status);
    let body: Value = serde_json::from_str(&text(response).await).unwrap();
    assert_eq!(body["error"]["type"], "takeback_gateway");
    body["error"]["message"].as_str().unwrap().to_owned()
}

async fn next_chunk(response: &mut Response<Incoming>) -> hyper::Result<Bytes> {
    Ok(response.frame().await.expect("the answer did not end cleanly")?.into_data().unwrap())
}

#[tokio::test]
async fn the_token_is_swapped_for_the_key() {
    let server = Server::start(|_| "answer").await;
    let gemini = "/v1beta/models/m:streamGenerateContent?alt=sse";
    for (provider, header, scheme, path, upstream) in [
        (Anthropic, "x-api-key", "", "/v1/messages?beta=true", None),
        (Anthropic, "x-api-key", "", "/v1/messages/count_tokens", None),
        (OpenAi, "authorization", "Bearer ", "/v1/chat/completions?other=1", Some("/v1/chat/completions")),
        (OpenRouter, "authorization", "Bearer ", "/v1/chat/completions", Some("/api/v1/chat/completions")),
        (Gemini, "x-goog-api-key", "", gemini, None),
        (Ollama, "authorization", "Bearer ", "/api/chat", None),
    ] {
        let request = Request::post(format!("/model{path}"))
            .header(header, format!("{scheme}{TOKEN}"))
            .header("anthropic-beta", "kept")
            .header("x-openai-internal-codex-responses-lite", "true")
            .header("cookie", "dropped")
            .header("x-http-method-override", "dropped");
        assert_eq!(text(using(provider, &server).send(request, "{}").await).await, "answer", "{path}");

        let seen = server.last();
        assert_eq!(seen.uri(), upstream.unwrap_or(path));
        assert_eq!(seen.body(), if provider == Gemini { r#"{"store":false}"# } else { r#"{"model":"m"}"# });
        assert_eq!(seen.headers()[header], format!("{scheme}{KEY}"));
        assert_eq!(seen.headers()["anthropic-beta"], "kept");
        assert_eq!(seen.headers()["x-openai-internal-codex-responses-lite"], "true");
        assert!(!seen.headers().values().any(|value| value == "dropped"));
    }

    let absolute = format!("http://127.0.0.1:3128/model{gemini}&key={TOKEN}");
    assert_eq!(using(Gemini, &server).send(Request::post(absolute), "{}").await.status(), 200);
    assert_eq!(server.last().uri(), gemini);
}

#[tokio::test]
async fn the_owners_headers_go_along_and_never_come_back() {
    let server = Server::start(|_| (StatusCode::BAD_REQUEST, "team-secret is not known")).await;
    let headers = [("X-Team", "team-secret"), ("anthropic-beta", "owners")];
    let headers = headers.map(|(name, value)| (name.into(), Secret::new(value))).into();
    let model =
        ModelSettings { headers, workspace: Some("wrkspc_1".into()), ..settings(Anthropic, &server.url()) };
    let request =
        Request::post("/model/v1/messages").header("x-api-key", TOKEN).header("anthropic-beta", "agents");
    let answer = Sandbox::in_turn(ModelSource::Live(model)).send(request, "{}").await;
    assert_eq!(text(answer).await, "[key removed] is not known");
    let seen = server.last();
    assert_eq!(
        [&seen.headers()["x-team"], &seen.headers()["anthropic-workspace-id"]],
        ["team-secret", "wrkspc_1"]
    );
    assert_eq!(Vec::from_iter(seen.headers().get_all("anthropic-beta")), ["owners", "agents"]);
}

#[tokio::test]
async fn a_keyless_server_gets_neither_key_nor_token() {
    let server = Server::start(|_| "answer").await;
    let keyless = ModelSettings { api_key: None, ..settings(OpenAi, &server.url()) };
    Sandbox::in_turn(ModelSource::Live(keyless)).ask_model(CHAT, "{}").await;
    assert!(!server.last().headers().contains_key("authorization"));
}

#[tokio::test]
async fn only_the_running_turns_token_works() {
    let server = Server::start(|_| "answer").await;
    let sandbox = using(OpenAi, &server);
    gateway_error(sandbox.send(Request::post(CHAT), "{}").await, 403).await;
    sandbox.start_turn("the-next-token", ModelSource::Live(settings(OpenAi, &server.url())));
    gateway_error(sandbox.ask_model(CHAT, "{}").await, 403).await;
    sandbox.grant.send_replace(None);
    gateway_error(sandbox.ask_model(CHAT, "{}").await, 403).await;
    assert!(server.got_no_request());
}

#[tokio::test]
async fn other_routes_and_oversized_requests_go_nowhere() {
    let server = Server::start(|_| "answer").await;
    for (provider, path) in [
        (Anthropic, CHAT),
        (Anthropic, "/v1/messages"),
        (Anthropic, "/model/v1/messages/batches"),
        (Anthropic, "/model/v1/messages/../files"),
        (OpenAi, "/model//v1/chat/completions"),
        (Ollama, "/model/api/pull"),
        (Gemini, "/model/v1beta/models/../files/x:generateContent"),
        (Gemini, "/model/v1beta/models/%2e%2e%2ffiles:generateContent"),
        (Gemini, "/model/v1beta/models/m:batchGenerateContent"),
    ] {
        gateway_error(using(provider, &server).ask_model(path, "{}").await, 404).await;
    }
    let sandbox = using(OpenAi, &server);
    gateway_error(sandbox.send(Request::get(CHAT).header("x-api-key", TOKEN), "").await, 404).await;
    let mut stream = sandbox.connect();
    let head = format!("POST {CHAT} HTTP/1.1\r\nx-api-key: {TOKEN}\r\ncontent-length: {}\r\n\r\n", 1 << 30);
    stream.write_all(head.as_bytes()).await.unwrap();
    assert!(read_head(&mut stream).await.starts_with("HTTP/1.1 413"));
    assert!(server.got_no_request());
}

#[tokio::test]
async fn a_providers_error_keeps_its_advice_and_loses_the_key() {
    let headers = [("retry-after", "7"), ("set-cookie", "a=b")];
    let server =
        Server::start(move |_| (StatusCode::TOO_MANY_REQUESTS, headers, format!("{KEY} is busy"))).await;
    let response = using(OpenAi, &server).ask_model(CHAT, "{}").await;
    assert_eq!(response.status(), 429);
    assert_eq!(response.headers()["retry-after"], "7");
    assert!(!response.headers().contains_key("set-cookie"));
    assert_eq!(text(response).await, "[key removed] is busy");
}

#[test]
fn the_key_is_removed_wherever_the_chunks_divide() {
    let answer = format!("dummy {KEY}, {} and {} dum", KEY.replace('/', "\\/"), KEY.replace('/', "%2F"));
    for size in 1..=answer.len() {
        let mut filter = KeyFilter::for_answers(Some(KEY));
        let mut clean: Vec<u8> =
            answer.as_bytes().chunks(size).flat_map(|chunk| filter.push(chunk)).collect();
        clean.extend(filter.finish());
        assert_eq!(clean, b"dummy [key removed], [key removed] and [key removed] dum");
    }
    assert_eq!(KeyFilter::for_answers(Some("none")).clean(b"display: none"), b"display: none");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::start(|_| "answer").await;
    let location = elsewhere.url();
    let server = Server::start(move |_| axum::response::Redirect::temporary(&location)).await;
    assert!(
        gateway_error(using(OpenAi, &server).ask_model(CHAT, "{}").await, 502).await.contains("redirect")
    );
    assert!(elsewhere.got_no_request());
}

#[tokio::test]
async fn an_unreachable_model_is_named() {
    let (_socket, url) = closed_port();
    let sandbox = Sandbox::in_turn(ModelSource::Live(settings(Ollama, &url)));
    let message = gateway_error(sandbox.ask_model("/model/api/chat", "{}").await, 502).await;
    assert!(
        message.starts_with(&format!("Ollama at {url} could not be reached: Connection refused")),
        "{message}"
    );
}

#[tokio::test]
async fn an_answer_streams_and_a_break_stays_visible() {
    let (server, chunks) = Server::streaming().await;
    let sandbox = using(OpenAi, &server);
    let mut response = sandbox.ask_model(CHAT, "{}").await;
    for (sent, received) in [("data: 1\n\n", "data: 1\n\n"), (KEY, "[key removed]")] {
        chunks.send(Ok(sent)).unwrap();
        assert_eq!(next_chunk(&mut response).await.unwrap(), received);
    }
    chunks.send(Err(io::Error::other("the provider fell over"))).unwrap();
    assert!(next_chunk(&mut response).await.is_err());
}

#[tokio::test]
async fn the_end_of_the_turn_cuts_an_answer_at_both_ends() {
    let (server, chunks) = Server::streaming().await;
    let sandbox = using(OpenAi, &server);
    let mut response = sandbox.ask_model(CHAT, "{}").await;
    chunks.send(Ok("data: 1\n\n")).unwrap();
    next_chunk(&mut response).await.unwrap();

    sandbox.grant.send_replace(None);
    assert!(next_chunk(&mut response).await.is_err());
    chunks.closed().await;
}

#[tokio::test]
async fn the_end_of_the_turn_cuts_a_wait_for_the_answer() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let sandbox = Sandbox::in_turn(ModelSource::Live(settings(OpenAi, &url)));
    let (response, _connection) = tokio::join!(sandbox.ask_model(CHAT, "{}"), async {
        let connection = silent.accept().await.unwrap();
        sandbox.grant.send_replace(None);
        connection
    });
    gateway_error(response, 403).await;
}
