//! What a turn shows the client and sends the model.

use agent_client_protocol::v1::schema::StopReason;
use serde_json::json;
use takeback_proto::model::Dialect;
use takeback_testkit::model::{Item, Reply};

use crate::harness::{World, assert_has, eventually, in_every_dialect, write_file};

#[test]
fn a_turn_streams_text_and_runs_calls_in_order() {
    in_every_dialect(async |mut world| {
        world.write("AGENTS.md", "Prefer teal.");
        let calls = Reply::text("On it: 页面.")
            .and_tool("write_file", json!({ "path": "src/App.tsx", "content": "one\n" }))
            .and_tool("edit_file", json!({ "path": world.path("src/App.tsx"), "old": "one", "new": "two" }))
            .and_tool("shell", json!({ "command": "cat src/App.tsx" }));
        let shown = world.turn("A habit tracker", [calls, Reply::text("Done.")]).await;

        assert_eq!(world.read("src/App.tsx"), "two\n");
        assert_eq!(shown.text(), "On it: 页面.\n\nDone.");
        let steps = shown.steps();
        let rows: Vec<_> =
            steps.iter().map(|step| json!([step["kind"], step["title"], step["status"]])).collect();
        let expected =
            [("edit", "Write src/App.tsx"), ("edit", "Edit src/App.tsx"), ("execute", "Run cat src/App.tsx")];
        assert_eq!(rows, expected.map(|(kind, title)| json!([kind, title, "completed"])));
        let diff = json!({ "type": "diff", "path": world.path("src/App.tsx"), "oldText": "one\n", "newText": "two\n" });
        assert_eq!(steps[1]["content"][0], diff);
        assert_has(steps[2]["content"][0]["content"]["text"].as_str().unwrap(), "two");

        let request = world.model.last_request();
        assert_eq!(request.dialect, world.dialect);
        assert!(request.stream && request.path.starts_with('/'), "{}", request.path);
        assert_eq!(request.tools, ["read_file", "write_file", "edit_file", "list_files", "search", "shell"]);
        assert_has(&request.system(), "Prefer teal.");
        assert!(!request.system().contains("{today}"));
        assert_eq!(request.user_texts(), ["A habit tracker"]);
        assert_has(request.tool_results()[2], "two");
    });
}

#[test]
fn each_request_extends_the_last_and_asks_for_caching() {
    in_every_dialect(async |mut world| {
        world.turn("One", [write_file("a", "a"), Reply::text("Done.")]).await;
        world.turn("Two", [Reply::text("Done.")]).await;
        let requests = world.model.requests();
        for pair in requests.windows(2) {
            assert!(pair[1].items.starts_with(&pair[0].items));
            assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
        }
        let body = &requests[2].body;
        let last = |list: &serde_json::Value| list.as_array().unwrap().last().unwrap().clone();
        match world.dialect {
            Dialect::Anthropic => {
                for marked in
                    [last(&body["system"]), last(&body["tools"]), last(&last(&body["messages"])["content"])]
                {
                    assert_eq!(marked["cache_control"]["type"], "ephemeral");
                }
                assert_eq!(body["max_tokens"], 64_000);
            }
            Dialect::Responses => {
                assert_eq!(body["prompt_cache_key"], json!(world.session));
                assert_eq!(
                    (&body["store"], &body["include"]),
                    (&json!(false), &json!(["reasoning.encrypted_content"]))
                );
            }
            Dialect::OpenRouter => assert_eq!(body["cache_control"]["type"], "ephemeral"),
            Dialect::Ollama => assert_eq!(body["options"]["num_ctx"], 128_000),
            Dialect::ChatCompletions => assert_eq!(body["stream_options"]["include_usage"], true),
            Dialect::Gemini => assert!(body["generationConfig"]["maxOutputTokens"].is_null()),
        }
    });
}

#[test]
fn reasoning_is_shown_and_its_signature_survives_a_restart() {
    in_every_dialect(async |mut world| {
        let thinks = Reply::thinking("Look first.").and_tool("list_files", json!({}));
        let shown = world.turn("One", [thinks, Reply::text("Done.")]).await;
        assert_eq!(shown.chunks("agent_thought_chunk"), "Look first.");
        world.turn("Two", [Reply::text("Done.")]).await;
        if !matches!(world.dialect, Dialect::ChatCompletions | Dialect::Ollama) {
            for request in &world.model.requests()[1..] {
                let signature = Item::Signature(Reply::signature("Look first."));
                assert!(request.items.contains(&signature), "{}", request.body);
            }
        }
    });
}

#[test]
fn a_call_shows_before_its_reply_ends_and_cancel_stops_it_there() {
    in_every_dialect(async |mut world| {
        world.model.queue([write_file("a.txt", "a").hold()]);
        let agent = world.start().await;
        let answer = agent.prompt("One");
        eventually("the call shows", || {
            agent.shown().steps().iter().any(|step| step["title"] == "Write a.txt")
        })
        .await;
        assert_has(&agent.prompt("Too soon").await.unwrap_err().message, "under way");
        agent.cancel();
        assert_eq!(answer.await.unwrap(), StopReason::Cancelled);
        assert_eq!(agent.shown().steps()[0]["status"], "failed");
        assert!(!world.path("a.txt").exists());

        world.model.queue([Reply::text("Done.")]);
        assert_eq!(agent.prompt("Two").await.unwrap(), StopReason::EndTurn);
    });
}

#[tokio::test]
async fn a_cancel_right_behind_the_prompt_is_not_lost() {
    let mut world = World::new().await;
    world.model.queue([Reply::held()]);
    let agent = world.start().await;
    let answer = agent.prompt("Go");
    agent.cancel();
    assert_eq!(answer.await.unwrap(), StopReason::Cancelled);
}

#[test]
fn bad_calls_go_back_to_the_model() {
    in_every_dialect(async |mut world| {
        assert_has(&world.call("write_file", json!({ "path": "a" })).await, "missing field `content`");
        assert_has(&world.call("paint", json!({})).await, "no tool named paint");
        if world.dialect != Dialect::Ollama {
            let broken = Reply::tool("write_file", json!(r#"{"path": "a", "content": "x"#));
            world.turn("Go", [broken, Reply::text("Done.")]).await;
            assert_has(&world.model.last_request().text(), "valid JSON");
        }
        assert!(!world.path("a").exists());
    });
}

#[test]
fn a_call_cut_by_the_output_limit_does_not_run_and_the_model_is_told() {
    in_every_dialect(async |mut world| {
        let cut = write_file("whole", "a")
            .and_text("Now the big one.")
            .and_tool("write_file", json!({ "path": "half", "content": "x".repeat(200) }));
        let shown = world.turn("Go", [cut.max_tokens(), Reply::text("Done.")]).await;
        assert!(!world.path("half").exists());
        assert_eq!(world.read("whole"), "a");
        assert_has(&world.model.last_request().text(), "output limit");
        assert!(shown.steps()[1..].iter().all(|step| step["status"] == "failed"));
    });
}

#[tokio::test]
async fn an_answer_that_never_ends_is_given_up_and_the_next_turn_works() {
    let mut world = World::new().await;
    world.model.otherwise(Reply::text("And so").max_tokens());
    let agent = world.start().await;
    assert_eq!(agent.prompt("Go").await.unwrap(), StopReason::MaxTokens);
    assert_eq!(world.model.requests().len(), 3);
    assert_has(&agent.shown().text(), "smaller change");
    world.turn("Go on", [Reply::text("Done.")]).await;
}

#[tokio::test]
async fn the_agent_exits_when_its_client_goes_away_mid_turn() {
    let mut world = World::new().await;
    world.model.queue([Reply::held()]);
    let mut agent = world.start().await;
    let _answer = agent.prompt("Go");
    world.model.held().await;
    agent.client.abort();
    assert!(agent.process.wait().await.unwrap().success());
}
