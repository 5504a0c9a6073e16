use serde_json::{Value, json};
use takeback_proto::{
    ApiError, ErrorCode,
    api::Usage,
    model::{
        Dialect, Meter, Pending,
        Provider::{Anthropic, Gemini, Ollama, OpenAi, OpenRouter},
    },
};

use super::*;
use crate::{Catalog, CustomPrice, model::UsageCounter, reply};

const CHAT: &str = "/model/v1/chat/completions";

#[derive(Debug, Default)]
pub struct RecordingMeter {
    used: watch::Sender<Option<Usage>>,
    refusal: Mutex<Option<ApiError>>,
}

impl Meter for RecordingMeter {
    fn admit(&self) -> Pending<'_, Result<(), ApiError>> {
        Box::pin(async { self.refusal.lock().clone().map_or(Ok(()), Err) })
    }

    fn record(&self, used: Usage) {
        self.used.send_replace(Some(used));
    }

    fn note_outage(&self, _: bool) {}

    fn ready(&self) -> Pending<'_, ()> {
        Box::pin(async {})
    }
}

impl RecordingMeter {
    async fn recorded(&self) -> Usage {
        self.used.subscribe().wait_for(Option::is_some).await.unwrap().unwrap()
    }
}

fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: any\r\ndata: {event}\r\n\r\n")).collect()
}

/// Input, cached and output tokens of a request of 400 bytes, whose answer comes in pieces of `size`.
async fn count(dialect: Dialect, answer: &str, size: usize) -> [u64; 3] {
    let meter = Arc::new(RecordingMeter::default());
    let pieces: Vec<_> =
        answer.as_bytes().chunks(size).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect();
    let reply = Response::new(reply::streamed(futures::stream::iter(pieces)));
    let reply = UsageCounter::new(meter.clone(), dialect, None, &[b' '; 400]).follow(Ok(reply)).unwrap();
    assert_eq!(reply.collect().await.unwrap().to_bytes(), answer);
    let used = meter.recorded().await;
    [used.input_tokens, used.cached_tokens, used.output_tokens]
}

#[tokio::test]
async fn every_dialect_is_counted_streamed_whole_and_broken_off() {
    let said = "twenty bytes of text";
    let anthropic = |output: u64| json!({ "input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 20, "output_tokens": output });
    let responses = json!({ "usage": { "input_tokens": 90, "input_tokens_details": { "cached_tokens": 60 }, "output_tokens": 7 } });
    let chat = json!({ "usage": { "prompt_tokens": 90, "prompt_tokens_details": { "cached_tokens": 60 }, "completion_tokens": 7 } });
    let gemini = json!({ "usageMetadata": { "promptTokenCount": 90, "cachedContentTokenCount": 60, "candidatesTokenCount": 4, "thoughtsTokenCount": 3 } });
    let cases = [
        (
            Dialect::Anthropic,
            vec![
                json!({ "type": "message_start", "message": { "usage": anthropic(1) } }),
                json!({ "delta": { "type": "text_delta", "text": said } }),
            ],
            json!({ "type": "message_delta", "usage": { "output_tokens": 7 } }),
            json!({ "usage": anthropic(7) }),
            [90, 60, 5],
        ),
        (
            Dialect::Responses,
            vec![json!({ "delta": said }), json!({ "type": "response.output_text.done", "text": said })],
            json!({ "response": responses }),
            responses,
            [100, 0, 5],
        ),
        (
            Dialect::ChatCompletions,
            vec![json!({ "choices": [{ "delta": { "content": said } }], "usage": null })],
            chat.clone(),
            chat,
            [100, 0, 5],
        ),
        (
            Dialect::Gemini,
            vec![json!({ "candidates": [{ "content": { "parts": [{ "text": said }] } }] })],
            gemini.clone(),
            json!([gemini]),
            [100, 0, 5],
        ),
    ];
    for (dialect, start, end, whole, broken_off) in cases {
        for size in [1, 7, 10_000] {
            let (start, end) = (events(&start), events(std::slice::from_ref(&end)));
            for answer in [
                start.clone() + &end,
                start.clone() + end.trim_end(),
                whole.to_string(),
                format!("\n{whole:#}\n"),
            ] {
                assert_eq!(count(dialect, &answer, size).await, [90, 60, 7], "{answer}");
            }
            assert_eq!(count(dialect, &(start + &end[..30]), size).await, broken_off, "{dialect:?}");
        }
    }
    let start = format!("{}\n", json!({ "message": { "content": said } }));
    let end = json!({ "done": true, "prompt_eval_count": 90, "eval_count": 7 });
    assert_eq!(count(Dialect::Ollama, &format!("{start}{end}\n"), 7).await, [90, 0, 7]);
    assert_eq!(count(Dialect::Ollama, &start, 7).await, [100, 0, 5]);
}

#[tokio::test]
async fn the_cost_is_the_providers_then_the_owners_then_the_listed_one() {
    let written = json!({
        "input_tokens": 1_000_000, "cache_read_input_tokens": 1_000_000, "cache_creation_input_tokens": 2_000_000,
        "cache_creation": { "ephemeral_1h_input_tokens": 1_000_000 }, "output_tokens": 1_000_000,
    });
    let plain = |input: u64| json!({ "prompt_tokens": input, "completion_tokens": 1_000_000 });
    for (provider, name, usage, cost) in [
        (Anthropic, "claude-haiku-4-5-20251001", written, Some(1.0 + 0.1 + 1.25 + 2.0 + 5.0)),
        (OpenAi, "gpt-6.1-sol", plain(200_000), Some(0.4 + 10.0)),
        (OpenAi, "gpt-6.1-sol", plain(1_000_000), Some(4.0 + 15.0)),
        (OpenAi, "gpt-6.2-astra", plain(1_000_000), Some(16.0 + 60.0)),
        (OpenAi, "claude-opus-4-1", plain(1_000_000), Some(15.0 + 75.0)),
        (OpenAi, "gpt-from-the-owners-list", plain(1_000_000), Some(7.0 + 8.0)),
        (OpenAi, "openai/gpt-oss-20b", plain(1), None),
        (OpenAi, "gpt-6-luna", plain(1_000_000), Some(3.0 + 4.0)),
        (OpenAi, "unheard-of", plain(1), None),
        (OpenRouter, "gpt-6-luna", json!({ "prompt_tokens": 1, "cost": 0.25 }), Some(0.25)),
        (
            OpenRouter,
            "m",
            json!({ "cost": 0.25, "cost_details": { "upstream_inference_cost": 0.25 } }),
            Some(0.25),
        ),
        (OpenRouter, "m", json!({ "cost": 0, "cost_details": { "upstream_inference_cost": 2 } }), Some(2.0)),
        (
            OpenRouter,
            "m",
            json!({ "cost": 0.1, "is_byok": true, "cost_details": { "upstream_inference_cost": 2 } }),
            Some(2.1),
        ),
    ] {
        let server = Server::start(move |_| json!({ "usage": usage }).to_string()).await;
        let listed = json!({ "id": "new", "match": { "contains": "owners" }, "prices": { "input_mtok": 7, "output_mtok": 8 } });
        let list = json!([{ "id": "openai", "name": "OpenAI", "api_pattern": "none", "models": [listed] }])
            .to_string();
        let catalog =
            Catalog::new(vec!["openai:gpt-6-luna = $3 / 4".parse().unwrap()], Some(list.as_bytes())).unwrap();
        let gateway = Arc::new(gateway().with_catalog(catalog));
        let sandbox = Sandbox::behind(gateway);
        let model = ModelSettings { name: name.into(), ..settings(provider, &server.url()) };
        sandbox.start_turn(TOKEN, ModelSource::Live(model));
        text(sandbox.ask_model(if provider == Anthropic { "/model/v1/messages" } else { CHAT }, "{}").await)
            .await;
        let cents = |dollars: f64| (dollars * 100.0).round();
        assert_eq!(sandbox.meter.recorded().await.cost.map(cents), cost.map(cents), "{name}");
    }
    for text in ["m", "=1/2", "m=1", "m=1/-2", "m=1/2/3/4", "m=a/b"] {
        assert!(text.parse::<CustomPrice>().is_err(), "{text}");
    }
}

#[tokio::test]
async fn a_request_for_another_model_goes_to_the_granted_one() {
    let server = Server::start(|_| "answer").await;
    let using = |provider| Sandbox::in_turn(ModelSource::Live(settings(provider, &server.url())));
    let request = r#"{"model":"small","Model":"small","models":["small"],"messages":[{"b":1.0,"a":2}]}"#;
    using(Ollama).ask_model("/model/api/chat", request).await;
    assert_eq!(server.last().body(), r#"{"messages":[{"b":1.0,"a":2}],"model":"m"}"#);
    using(Gemini).ask_model("/model/v1beta/models/small:generateContent", "{}").await;
    assert_eq!(server.last().uri(), "/v1beta/models/m:generateContent");
    assert_eq!(using(OpenAi).ask_model(CHAT, "no JSON").await.status(), 400);
    assert!(server.got_no_request());
}

#[tokio::test]
async fn an_error_costs_nothing_and_a_spent_budget_stops_all_but_counting() {
    let server = Server::start(|_| http::StatusCode::TOO_MANY_REQUESTS).await;
    let sandbox = Sandbox::in_turn(ModelSource::Live(settings(Anthropic, &server.url())));
    sandbox.ask_model("/model/v1/messages", "{}").await;
    assert_eq!(sandbox.meter.recorded().await, Usage { requests: 1, ..Usage::default() });
    server.last();

    *sandbox.meter.refusal.lock() = Some(ApiError::new(ErrorCode::OverBudget, "It is used up."));
    assert_eq!(sandbox.ask_model("/model/v1/messages", "{}").await.status(), 402);
    assert!(server.got_no_request());
    assert_eq!(sandbox.ask_model("/model/v1/messages/count_tokens", "{}").await.status(), 429);
}
