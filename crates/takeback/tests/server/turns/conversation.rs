//! Ask mode, a new conversation, and what an agent has at hand.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::App, model::Reply};

use crate::{server, server_without_vite, shared_server_without_vite};

/// Each turn at `path`, as "prompt: status".
async fn listed(app: &App, path: &str) -> Vec<String> {
    let describe = |turn: &Value| format!("{}: {}", turn["prompt"], turn["status"]).replace('"', "");
    app.get(path).await["turns"].as_array().unwrap().iter().map(describe).collect()
}

#[tokio::test]
async fn asking_changes_nothing_and_a_new_conversation_forgets() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    server.model.otherwise(Reply::text("Done."));
    app.turn(&server.model, "about walruses", "echo A=1 > .env; touch built.txt").await;
    let (head, files) = (app.head().await, app.walk().await);

    server.model.queue([Reply::shell("rm -f built.txt .env")]);
    let asked = app.post("/turns?wait=true", json!({ "prompt": "why otters?", "mode": "ask" })).await;
    assert_eq!((&asked["status"], &asked["checks"]), (&json!("unchanged"), &json!([])));
    assert!(asked["sha"].is_string(), "what it changed is kept: {asked}");
    assert_eq!((app.head().await, app.walk().await), (head.clone(), files));
    app.prompt("and so?").await;
    assert!(
        server.model.last_request().contains("walruses") && server.model.last_request().contains("otters")
    );

    assert_eq!(app.act("/new-conversation").await["head"], head);
    app.prompt("about penguins").await;
    let fork = server.app(&app.act("/fork").await);
    for app in [&app, &fork] {
        app.prompt("go on").await;
        assert_eq!(server.model.last_request().user_texts(), ["about penguins", "go on"]);
        assert_eq!(listed(app, "/turns").await.len(), 5);
    }
}

#[tokio::test]
async fn git_works_on_a_copy_that_follows_head_and_survives_abuse() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let run = async |prompt: &str, script: &str| {
        app.turn(&server.model, prompt, script).await;
        server.model.last_request().tool_results().last().unwrap().to_string()
    };
    run("first", "echo one > notes.txt; echo A=1 > .env").await;
    let seen = run("undone", "echo two > notes.txt; git log --format=%s; git status --short; git diff").await;
    assert!(
        seen.contains("first\nStart from the template\n M notes.txt\ndiff") && seen.contains("-one\n+two"),
        "{seen}"
    );
    run("look", "git branch kept").await;
    app.act("/undo").await;
    let (history, files) = (app.get("/history").await, app.walk().await);

    for abuse in [
        "true",
        "git commit -q --allow-empty -m forged; git tag forged; touch .git/index.lock",
        "rm -rf .git",
        "for pack in .git/objects/pack/*.pack; do chmod u+w $pack; printf junk | dd of=$pack seek=40 bs=1 conv=notrunc; done",
        "rm -rf .git; ln -s src .git",
        "rm -rf .git/objects; ln -s ../src .git/objects",
        "chmod 0 .git/objects .git",
    ] {
        app.sh(abuse).await;
        let seen =
            run("look", "git fsck --no-dangling && git status --short && git log --all --reflog --format=%s")
                .await;
        assert_eq!(seen, "first\nStart from the template\n[Exit code 0.]", "{abuse}");
    }
    assert_eq!((app.get("/history").await, app.walk().await), (history, files));
    assert!(!server.log().contains("copy of the history"));
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn the_maker_can_watch_the_agents_browser_without_waking_the_app() {
    let server = server().await;
    let app = server.new_app().await;
    server
        .model
        .queue([Reply::tool("mcp__takeback__navigate", json!({ "url": "/" })), Reply::text("I looked.")]);
    app.prompt("have a look").await;
    assert_eq!(app.get("/browser").await["open"], true, "{:?}", server.model.last_request().tool_results());
    let mut screen = app.client.request(Method::GET, &app.path("/browser/screen")).send().await.unwrap();
    assert!(screen.headers()["content-type"].to_str().unwrap().starts_with("multipart/x-mixed-replace"));
    let mut frames = Vec::new();
    while !frames.windows(3).any(|bytes| bytes == [0xff, 0xd8, 0xff]) {
        frames.extend(screen.chunk().await.unwrap().unwrap());
    }

    app.act("/pause").await;
    assert_eq!(app.get("/browser").await["open"], false);
    app.call(Method::GET, "/browser/screen", Value::Null).await.error(404, "not_found");
    assert_eq!(app.get("").await["state"], "paused");
}
