//! The main job, from a sentence to a restart.

use serde_json::json;
use takeback_testkit::model::Reply;

use crate::server;

pub fn write_app(heading: &str) -> [Reply; 2] {
    let content = format!("export default function App() {{\n  return <h1>{heading}</h1>;\n}}\n");
    [
        Reply::tool("write_file", json!({ "path": "src/App.tsx", "content": content })),
        Reply::text("Built it."),
    ]
}

#[tokio::test]
async fn a_sentence_becomes_an_app_that_can_be_undone_and_outlives_the_server() {
    let mut server = server().await;
    server.model.queue(write_app("Habits"));
    let record = server.client.post("/apps", json!({ "prompt": "a habit tracker" })).await;
    assert_eq!(record["name"], "Habit tracker");
    let app = server.app(&record);
    let events = app.events(0).await.until(|event| event["turn"]["finished_at"].is_string()).await;
    assert_eq!(events.last().unwrap()["turn"]["status"], "accepted", "{events:#?}");
    assert!(events.iter().any(|event| event["step"]["edits"][0]["path"] == "src/App.tsx"));
    assert!(app.preview("/src/App.tsx").await.contains("Habits"));
    let (first, tracker) = (app.head().await, app.walk().await);

    server.model.queue(write_app("Breathe"));
    let second = app.prompt("make it a meditation timer").await;
    assert_eq!(second["sha"], app.head().await);
    let model_calls = server.model.requests().len();
    assert_eq!(app.act("/undo").await["head"], first);
    assert_eq!(app.walk().await, tracker);
    assert_eq!(server.model.requests().len(), model_calls);

    let (history, turns) = (app.get("/history").await, app.get("/turns").await);
    server.stop().await;
    server.without_model().start().await;
    assert_eq!((app.get("/history").await, app.get("/turns").await), (history, turns));
    assert_eq!(app.get("").await["state"], "stopped");
    assert!(app.preview("/src/App.tsx").await.contains("Habits"));
    assert_eq!(app.act("/redo").await["head"], second["sha"]);
    assert!(app.sh("cat src/App.tsx").await.contains("Breathe"));
    server.assert_fsck_passes().await;
}
