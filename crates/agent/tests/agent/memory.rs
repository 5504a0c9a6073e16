//! The transcript: loading it, rewinding it and surviving a kill.

use std::fs;

use serde_json::json;
use takeback_testkit::model::Reply;

use crate::harness::{DIALECTS, World, assert_has, write_file};

#[tokio::test]
async fn loading_replays_the_conversation() {
    let mut world = World::new().await;
    world.turn("One", [write_file("a", "a"), Reply::text("Done.")]).await;
    let replayed = world.start().await.replayed;
    let kinds: Vec<_> = replayed.0.iter().map(|update| &update["sessionUpdate"]).collect();
    assert_eq!(kinds, ["user_message_chunk", "tool_call", "agent_message_chunk"]);
    assert_eq!((replayed.chunks("user_message_chunk"), replayed.text()), ("One".into(), "Done.".into()));
    assert_eq!((&replayed.0[1]["title"], &replayed.0[1]["status"]), (&json!("Write a"), &json!("completed")));
}

#[tokio::test]
async fn a_missing_or_damaged_conversation_is_an_error() {
    let mut world = World::new().await;
    world.start().await;
    fs::write(world.transcript(), "nonsense\n").unwrap();
    assert_has(&world.try_start().await.err().unwrap().message, "damaged at line 1");
    world.write("other.jsonl", "");
    for id in ["0123", "../app/other"] {
        world.session = Some(id.into());
        assert_eq!(i32::from(world.try_start().await.err().unwrap().code), -32002);
    }
}

#[tokio::test]
async fn restoring_the_folder_rewinds_the_memory() {
    let mut world = World::new().await;
    world.turn("One", [Reply::text("Done.")]).await;
    let snapshot = fs::read(world.transcript()).unwrap();
    world.turn("Two", [Reply::text("Done.")]).await;
    fs::write(world.transcript(), snapshot).unwrap();
    world.turn("Three", [Reply::text("Done.")]).await;
    assert_eq!(world.model.last_request().user_texts(), ["One", "Three"]);
}

#[tokio::test]
async fn a_transcript_cut_at_or_within_any_line_still_works() {
    let mut world = World::speaking(DIALECTS[0]).await;
    let calls = Reply::thinking("Hm.")
        .and_tool("list_files", json!({}))
        .and_tool("write_file", json!({ "path": "页", "content": "a" }));
    world.turn("One", [calls, Reply::text("Done.")]).await;
    let whole = fs::read(world.transcript()).unwrap();
    let line_ends = (0..whole.len()).filter(|&at| whole[at] == b'\n');
    for cut in line_ends.flat_map(|end| [end - 9, end, end + 1]) {
        fs::write(world.transcript(), &whole[..cut]).unwrap();
        world.turn("Two", [Reply::text("Done.")]).await;
        assert!(world.start().await.replayed.chunks("user_message_chunk").ends_with("Two"));
    }
}

#[tokio::test]
async fn a_conversation_goes_on_with_another_provider() {
    let mut world = World::new().await;
    for dialect in DIALECTS.into_iter().chain([DIALECTS[0]]) {
        world.dialect = dialect;
        world
            .turn("Go", [Reply::thinking("Hm.").and_tool("list_files", json!({})), Reply::text("Done.")])
            .await;
    }
    assert_eq!(world.model.last_request().tool_results().len(), 7);
}
