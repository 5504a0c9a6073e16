//! Conversations that outgrow the model's window.

use std::fs;

use serde_json::json;
use takeback_proto::model::{Dialect, agent_env};
use takeback_testkit::model::Reply;

use crate::harness::{World, assert_has, in_every_dialect};

const WINDOW: u64 = 10_000;

/// Only a request for a summary comes without tools. This summary is the wishes that it was shown.
fn summarise_wishes(world: &World) {
    world.model.respond_with(|request| {
        let text = request.text();
        let wishes: Vec<_> = text.split_whitespace().filter(|word| word.starts_with("wish-")).collect();
        request.tools.is_empty().then(|| Reply::text(format!("Notes: {}", wishes.join(" "))))
    });
}

fn long_answer(turn: usize) -> Reply {
    Reply::text(format!("answer-{turn} {}", "and so on ".repeat(700)))
}

#[test]
fn a_long_conversation_is_summarised_and_can_be_rewound_past_the_summary() {
    in_every_dialect(async |mut world| {
        world.model.set_window(WINDOW);
        summarise_wishes(&world);
        world.turn("wish-0", [long_answer(0)]).await;
        let snapshot = fs::read(world.transcript()).unwrap();
        for turn in 1..10 {
            world.turn(&format!("wish-{turn}"), [long_answer(turn)]).await;
        }
        let request = world.model.last_request();
        assert!((0..10).all(|turn| request.contains(&format!("wish-{turn}"))));
        assert!(!request.contains("answer-0"));
        // One refusal teaches it the window, if the provider names it; otherwise it closes in.
        let refused = world.model.requests().iter().filter(|request| request.refused.is_some()).count();
        assert!((1..=2).contains(&refused), "{refused} refusals");

        let replayed = world.start().await.replayed.text();
        assert!((0..10).all(|turn| replayed.contains(&format!("answer-{turn}"))));
        fs::write(world.transcript(), snapshot).unwrap();
        world.turn("wish-again", [Reply::text("Done.")]).await;
        assert_eq!(world.model.last_request().user_texts(), ["wish-0", "wish-again"]);
    });
}

#[test]
fn one_long_turn_keeps_its_prompt_word_for_word() {
    in_every_dialect(async |mut world| {
        world.model.set_window(WINDOW);
        summarise_wishes(&world);
        world.write("big", "a line of some length\n".repeat(1_900));
        let reads = std::iter::repeat_n(Reply::tool("read_file", json!({ "path": "big" })), 12);
        let shown = world.turn("Read it twelve times", reads.chain([Reply::text("Done.")])).await;
        assert_eq!(shown.text(), "Done.");
        let request = world.model.last_request();
        assert!(request.contains("Notes:") && request.contains("Read it twelve times"));
    });
}

#[test]
fn it_summarises_before_any_refusal_when_usage_nears_the_window() {
    in_every_dialect(async |mut world| {
        summarise_wishes(&world);
        world.turn("wish-0", [long_answer(0).usage(190_000, 10)]).await;
        let shown = world.turn("wish-1", [Reply::text("Done.")]).await;
        assert_eq!(shown.steps()[0]["title"], "Summarise the conversation so far");
        let request = world.model.last_request();
        assert!(request.contains("Notes: wish-0") && !request.contains("answer-0"));
    });
}

#[tokio::test]
async fn a_prompt_that_can_never_fit_is_explained_and_is_no_dead_end() {
    let mut world = World::new().await;
    world.model.set_window(WINDOW);
    summarise_wishes(&world);
    let error = world.start().await.prompt(&"word ".repeat(20_000)).await.unwrap_err();
    assert_has(&error.message, "Shorten it");
    world.turn("Shorter", [Reply::text("Done.")]).await;
}

#[tokio::test]
async fn ollama_is_not_sent_what_it_would_silently_cut() {
    let mut world = World::speaking(Dialect::Ollama).await;
    world.env.push((agent_env::WINDOW, "32768"));
    let error = world.start().await.prompt(&"word ".repeat(30_000)).await.unwrap_err();
    assert_has(&error.message, "Shorten it");
    assert!(world.model.requests().is_empty());
}

#[test]
fn an_empty_answer_to_a_long_request_is_taken_for_an_overflow() {
    for nothing in [Reply::raw("text/event-stream", ""), Reply::default()] {
        in_every_dialect(async |mut world| {
            let nothing = nothing.clone();
            world.model.respond_with(move |request| match request.tokens() > WINDOW {
                true => Some(nothing.clone()),
                false => request.tools.is_empty().then(|| Reply::text("Notes")),
            });
            for turn in 0..7 {
                world.turn(&format!("wish-{turn}"), [long_answer(turn)]).await;
            }
            assert!(world.model.last_request().contains("Notes"));
        });
    }
}

#[tokio::test]
async fn a_file_is_read_in_whole_lines_that_fit_the_window() {
    let mut world = World::speaking(Dialect::Ollama).await;
    world.env.push((agent_env::WINDOW, "32768"));
    world
        .write("long", (1..=600).map(|line| format!("line {line} {}\n", "x".repeat(50))).collect::<String>());
    let page = world.call("read_file", json!({ "path": "long" })).await;
    let lines: Vec<_> = page.lines().collect();
    let (footer, lines) = lines.split_last().unwrap();
    assert!(lines.iter().zip(1..).all(|(line, number)| line.starts_with(&format!("line {number} "))));
    assert_has(footer, &format!("Read on with offset {}.", lines.len() + 1));
    assert_eq!(world.model.last_request().body["options"]["num_ctx"], 32_768);
}

#[tokio::test]
async fn a_learnt_window_gives_way_to_a_new_setting() {
    let mut world = World::new().await;
    world.model.set_window(WINDOW);
    summarise_wishes(&world);
    for turn in 0..6 {
        world.turn("wish", [long_answer(turn)]).await;
    }
    world.model.reset();
    world.env.push((agent_env::WINDOW, "64000"));
    for turn in 0..6 {
        assert_eq!(world.turn("wish", [long_answer(turn)]).await.titles(), "");
    }
}
