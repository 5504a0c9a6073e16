//! Conversations that outgrow the model's window.

use std::fs;

use serde_json::json;
use takeback_proto::model::Dialect;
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
    let error = world.start().await.prompt(&"word ".repeat(30_000)).await.unwrap_err();
    assert_has(&error.message, "Shorten it");
    assert!(world.model.requests().is_empty());
}
