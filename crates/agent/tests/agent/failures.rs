//! A model that refuses, is down or breaks off.

use std::time::{Duration, Instant};

use agent_client_protocol::v1::schema::StopReason;
use serde_json::json;
use takeback_proto::model::{Dialect, agent_env};
use takeback_testkit::model::Reply;

use crate::harness::{World, assert_has, eventually, in_every_dialect, write_file};

type Break = fn(Reply) -> Reply;

#[test]
fn a_refusal_names_its_cause_and_is_not_retried() {
    in_every_dialect(async |mut world| {
        let mut refused = async |set_up: &dyn Fn(&World), cause: &str| {
            world.model.reset();
            set_up(&world);
            let (code, message) = world.failed_turn([]).await;
            assert_has(&message, cause);
            assert_eq!((code.as_str(), world.model.requests().len()), ("model_refused", 1));
        };
        refused(&|world| world.model.require_key("another"), "Check the key").await;
        refused(&|world| world.model.offer_models(&["another"]), "no model named").await;
        refused(&|world| world.model.queue([Reply::error(402, "Pay up")]), "out of credit").await;
        let quota = json!({ "error": { "message": "You exceeded your current quota", "code": "insufficient_quota" } });
        refused(&|world| world.model.queue([Reply::raw_error(429, quota.clone())]), "out of credit").await;
        refused(
            &|world| world.model.queue([Reply::error(400, "Your credit balance is too low")]),
            "out of credit",
        )
        .await;
    });
}

#[test]
fn the_gateway_s_message_is_passed_on() {
    in_every_dialect(async |mut world| {
        world.env.push((agent_env::RETRY_FOR, "2"));
        let body = json!({ "error": { "type": "takeback_gateway", "message": "Today's budget is spent." } });
        for (status, code, requests) in
            [(402, "model_refused", 1), (403, "model_refused", 1), (502, "model_unavailable", 3)]
        {
            world.model.reset();
            world.model.otherwise(Reply::raw_error(status, body.clone()).retry_after(0));
            assert_eq!(world.failed_turn([]).await, (code.into(), "Today's budget is spent.".into()));
            assert_eq!(world.model.requests().len(), requests);
        }
    });
}

#[test]
fn a_busy_model_is_asked_again_no_sooner_than_it_says() {
    in_every_dialect(async |mut world| {
        let started = Instant::now();
        let replies =
            [Reply::error(503, "Busy"), Reply::error(429, "Slow down").retry_after(3), Reply::text("Hi.")];
        assert_eq!(world.turn("Go", replies).await.text(), "Hi.");
        assert!(started.elapsed() >= Duration::from_secs(3));
    });
}

#[tokio::test]
async fn a_model_that_stays_down_fails_the_turn() {
    let mut world = World::new().await;
    let (code, message) = world.failed_turn([Reply::error(429, "Tomorrow").retry_after(86_400)]).await;
    assert_eq!((code.as_str(), world.model.requests().len()), ("model_unavailable", 1));
    assert_has(&message, "rate limit (Tomorrow)");

    world.model.otherwise(Reply::error(500, "On fire"));
    let (code, message) = world.failed_turn([]).await;
    assert_eq!(code, "model_unavailable");
    assert_has(&message, "down or overloaded (On fire)");
    assert!((3..=6).contains(&world.model.requests().len()));
}

#[test]
fn a_stream_that_breaks_off_is_asked_for_again_and_its_calls_never_run() {
    in_every_dialect(async |mut world| {
        let endings: [(Break, _); 3] = [
            (Reply::cut_off, "cut off"),
            (Reply::dropped, "cut off"),
            (Reply::overloaded, "down or overloaded"),
        ];
        for (ending, cause) in endings {
            let calls = write_file("a", "a").and_tool("shell", json!({ "command": "touch b" }));
            world.env.clear();
            let replies = [ending(Reply::text("Half a")), ending(calls.clone()), Reply::text("Whole.")];
            let shown = world.turn("Go", replies).await;
            assert!(shown.text().ends_with("\n\nWhole."), "{}", shown.text());
            assert_has(&shown.titles(), "Waited for the model");
            assert!(
                shown.steps().iter().all(|step| step["status"] == "completed" || step["status"] == "failed")
            );
            assert!(!world.model.last_request().contains("Half a"));

            world.env.push((agent_env::RETRY_FOR, "0"));
            let (code, message) = world.failed_turn([ending(calls)]).await;
            assert_has(&message, cause);
            assert_eq!(code, "model_unavailable");
        }
        assert!(!world.path("a").exists() && !world.path("b").exists());
    });
}

#[test]
fn a_wait_is_shown_and_can_be_stopped() {
    in_every_dialect(async |mut world| {
        world.env.push((agent_env::RETRY_FOR, "300"));
        world.model.queue([Reply::error(429, "Rate limit reached. Please try again in 200.5s.")]);
        let agent = world.start().await;
        let answer = agent.prompt("Go");
        eventually("the wait shows", || agent.shown().titles().contains("for 201 s")).await;
        agent.cancel();
        assert_eq!(answer.await.unwrap(), StopReason::Cancelled);
    });
}

#[tokio::test]
async fn a_reply_that_the_server_could_not_finish_goes_back_to_the_model() {
    let recitation = json!({ "candidates": [{ "finishReason": "RECITATION", "index": 0 }] });
    for (dialect, reply, note) in [
        (
            Dialect::Ollama,
            Reply::raw("application/x-ndjson", "{\"error\":\"XML syntax error on line 4\"}\n"),
            "malformed",
        ),
        (
            Dialect::ChatCompletions,
            Reply::error(500, "Failed to parse tool call arguments as JSON"),
            "malformed",
        ),
        (
            Dialect::Gemini,
            Reply::raw("text/event-stream", format!("data: {recitation}\n\n")),
            "write your own",
        ),
    ] {
        let mut world = World::speaking(dialect).await;
        world.turn("Go", [reply.clone(), write_file("a", "a"), Reply::text("Done.")]).await;
        assert_has(&world.model.last_request().text(), note);
        let (code, _) = world.failed_turn([reply.clone(), reply.clone(), reply]).await;
        assert_eq!(code, "model_refused");
    }
}

#[test]
fn a_stream_that_breaks_off_before_anything_shows_is_retried() {
    in_every_dialect(async |mut world| {
        let replies = [Reply::default().cut_off(), Reply::default().overloaded(), Reply::text("Hi.")];
        assert_eq!(world.turn("Go", replies).await.text(), "Hi.");
    });
}

#[test]
fn an_empty_answer_is_asked_for_again_and_then_is_a_failure_unless_it_follows_work() {
    in_every_dialect(async |mut world| {
        let empty = Reply::default;
        assert_has(&world.failed_turn([empty(), empty()]).await.1, "empty answer");
        assert_eq!(
            world.turn("Go", [write_file("a", "a"), empty(), Reply::text("Made.")]).await.text(),
            "Made."
        );
        world.turn("Go", [write_file("a", "a"), empty(), empty()]).await;
        world.turn("More", [Reply::text("Done.")]).await;

        // No reply at all is never a way to finish.
        world.model.otherwise(Reply::raw("text/event-stream", ""));
        assert_has(&world.failed_turn([write_file("b", "b")]).await.1, "empty answer");
    });
}

#[tokio::test]
async fn an_empty_prompt_is_refused() {
    let mut world = World::new().await;
    assert_has(&world.start().await.prompt(" \n").await.unwrap_err().message, "prompt is empty");
    assert!(world.model.requests().is_empty());
}
