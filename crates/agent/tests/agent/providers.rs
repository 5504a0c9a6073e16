//! What each provider is asked for, and the ways in which models and their servers stray.

use serde_json::json;
use takeback_proto::model::{Dialect, agent_env};
use takeback_testkit::model::{Item, Reply, Request};

use crate::harness::{World, assert_has, in_every_dialect, write_file};

fn has_signature(request: &Request) -> bool {
    request.items.iter().any(|item| matches!(item, Item::Signature(_)))
}

#[test]
fn the_output_limit_and_the_effort_are_settings() {
    in_every_dialect(async |mut world| {
        world.env.extend([(agent_env::MAX_OUTPUT, "100000"), (agent_env::EFFORT, "high")]);
        world.turn("Go", [Reply::text("Done.")]).await;
        let [limit, effort] = match world.dialect {
            Dialect::Anthropic => ["/max_tokens", "/output_config/effort"],
            Dialect::Responses => ["/max_output_tokens", "/reasoning/effort"],
            Dialect::ChatCompletions => ["/max_tokens", "/reasoning_effort"],
            Dialect::OpenRouter => ["/max_tokens", "/reasoning/effort"],
            Dialect::Gemini => {
                ["/generationConfig/maxOutputTokens", "/generationConfig/thinkingConfig/thinkingLevel"]
            }
            Dialect::Ollama => ["/options/num_predict", "/think"],
        };
        let body = world.model.last_request().body;
        assert_eq!(
            [limit, effort].map(|at| body.pointer(at)),
            [Some(&json!(100_000)), Some(&json!("high"))],
            "{body}"
        );
    });
}

#[tokio::test]
async fn a_parameter_that_is_refused_is_lowered_or_left_out() {
    for (dialect, field, refusal, left) in [
        (Dialect::Anthropic, "/max_tokens", "max_tokens: 64000 > 32000, the maximum", Some(json!(32_000))),
        (Dialect::Anthropic, "/thinking/display", "thinking.adaptive.display: Extra inputs", None),
        (
            Dialect::Responses,
            "/reasoning/summary",
            "You must be verified to generate reasoning summaries",
            None,
        ),
        (
            Dialect::Gemini,
            "/generationConfig/thinkingConfig/includeThoughts",
            "include_thoughts is not supported",
            None,
        ),
        (Dialect::ChatCompletions, "/stream_options", "Extra inputs are not permitted: stream_options", None),
        (Dialect::Ollama, "/think", "\"scripted\" does not support thinking", None),
    ] {
        let mut world = World::speaking(dialect).await;
        world.env.push((agent_env::EFFORT, "high"));
        let replies = [Reply::error(400, refusal), write_file("a", "a"), Reply::text("Done.")];
        let shown = world.turn("Go", replies).await;
        let sent: Vec<_> =
            world.model.requests().iter().map(|request| request.body.pointer(field).cloned()).collect();
        assert!(sent[0].is_some() && sent[1..] == [left.clone(), left], "{field}: {sent:?}");
        assert_eq!(shown.titles().contains("effort setting"), field == "/think");
    }
}

#[tokio::test]
async fn claude_keeps_working_after_its_instructions_change_whatever_its_version() {
    for (dialect, name, refusals) in [
        (Dialect::Anthropic, "claude-haiku-4-5", 0),
        (Dialect::Anthropic, "claude-haiku-5-5", 0),
        (Dialect::Anthropic, "claude-unheard-7-1", 0),
        (Dialect::OpenRouter, "anthropic/claude-unheard-7.1", 1),
    ] {
        let mut world = World::speaking(dialect).await;
        world.env.push((agent_env::MODEL, name));
        for rule in ["Prefer teal.", "Prefer red.", "Prefer red."] {
            world.write("AGENTS.md", rule);
            let shown = world.turn("Go", [Reply::thinking("Hm.").and_text("Done.")]).await;
            assert_eq!(shown.chunks("agent_thought_chunk"), "Hm.", "{name}");
        }
        let refused = world.model.requests().iter().filter(|request| request.refused.is_some()).count();
        assert_eq!(refused, refusals, "{name}");
        assert!(has_signature(&world.model.last_request()));
    }
}

#[test]
fn reasoning_that_is_refused_is_dropped_for_good() {
    in_every_dialect(async |mut world| {
        world
            .turn("One", [Reply::thinking("Hm.").and_tool("list_files", json!({})), Reply::text("Done.")])
            .await;
        world.turn("Two", [Reply::error(400, "Invalid signature"), Reply::text("Done.")]).await;
        world.turn("Three", [Reply::text("Done.")]).await;
        let request = world.model.last_request();
        assert!(!has_signature(&request) && !request.body.to_string().contains("Hm."), "{}", request.body);
        assert_eq!(request.tool_results().len(), 1);
    });
}

#[test]
fn a_call_that_arrives_as_text_runs_or_goes_back() {
    in_every_dialect(async |mut world| {
        let bare = json!({ "name": "write_file", "arguments": { "path": "a", "content": "1\n2\n" } });
        let xml = "<function=read_file>\n<parameter=path>\na\n</parameter>\n<parameter=offset>\n2\n</parameter>\n</function>";
        let broken = Reply::text("<tool_call>{\"name\": \"shell\", \"arguments\": {");
        let replies =
            [format!("<think>Hm.</think>On it.\n{bare}"), format!("<tool_call>\n{xml}\n</tool_call>")];
        let replies = replies.map(Reply::text).into_iter().chain([broken.clone(), Reply::text("Done.")]);
        let shown = world.turn("Go", replies).await;
        assert_eq!(shown.text().split_whitespace().collect::<Vec<_>>(), ["On", "it.", "Done."]);
        assert_eq!(
            (shown.chunks("agent_thought_chunk"), shown.titles()),
            ("Hm.".into(), "Write a\nRead a".into())
        );
        let request = world.model.last_request();
        assert_eq!(request.tool_results(), ["Created a.", "2\n"]);
        assert_has(&request.text(), "malformed");

        assert_has(&world.failed_turn(vec![broken; 3]).await.1, "can't use tools");
        assert_has(
            &world.failed_turn([Reply::error(400, "m does not support tools")]).await.1,
            "can't use tools",
        );
    });
}

#[tokio::test]
async fn arguments_with_one_plain_meaning_are_taken() {
    let mut world = World::new().await;
    world.write("a", "x\nx\n");
    world.call("edit_file", json!({ "file_path": "a", "old_string": "x", "new": 1, "all": "true" })).await;
    assert_eq!(world.call("read_file", json!({ "path": "a", "offset": "2", "limit": null })).await, "1\n");
}

#[tokio::test]
async fn harmless_quirks_of_compatible_servers_pass() {
    let function = |arguments| json!({ "name": "shell", "arguments": arguments });
    let as_text = function(json!(r#"{"command": "echo >> ran"}"#));
    let chunk = |delta, reason| {
        format!("data: {}\n\n", json!({ "choices": [{ "delta": delta, "finish_reason": reason }] }))
    };
    let call = |function, reason| chunk(json!({ "tool_calls": [{ "function": function }] }), reason);
    let whole = json!({ "choices": [{ "message": { "tool_calls": [{ "id": "1", "function": as_text }] }, "finish_reason": "stop" }] });
    let events = |body| vec![Reply::raw("text/event-stream", body)];
    let quirks = [
        // No id and no index, and no finish reason or no end mark.
        events(call(as_text.clone(), None) + "data: [DONE]\n\n"),
        events(call(as_text.clone(), Some("stop"))),
        events(call(function(json!({ "command": "echo >> ran" })), Some("eos")).replace('\n', "\r\n")),
        events(format!(
            ": ping\n\ndata: {}\n\n{}",
            json!({ "choices": [] }),
            call(as_text, Some("tool_calls"))
        )),
        // It does not stream, and is asked again for one whole reply.
        vec![Reply::raw("application/json", whole.to_string()); 2],
    ];
    let mut world = World::new().await;
    for (replies, count) in quirks.into_iter().zip(1..) {
        assert_eq!(world.turn("Go", replies.into_iter().chain([Reply::text("Done.")])).await.text(), "Done.");
        assert_eq!(world.read("ran").len(), count);
    }
}
