//! Each request to the model holds the turns that led to head, and no others.
//!
//! Each turn's prompt has a word `wish-X` in it, and each test asks which of those a request holds.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, MODEL_KEY, Server, eventually},
    model::{Reply, Request},
};

use crate::{server_without_vite, shared_server_without_vite};

/// The letters of the wishes that are anywhere in the request, in the order of the alphabet.
pub fn wishes(request: &Request) -> String {
    let body = request.body.to_string();
    let letters: BTreeSet<_> = body.split("wish-").skip(1).filter_map(|rest| rest.chars().next()).collect();
    letters.into_iter().collect()
}

/// A turn that makes a version, whose sha it gives.
pub async fn build(server: &Server, app: &App, letter: char) -> String {
    let turn = app.turn(&server.model, &format!("wish-{letter}"), &format!("touch {letter}.txt")).await;
    assert_eq!(turn["status"], "accepted", "{turn}");
    turn["sha"].as_str().unwrap().into()
}

/// A turn that changes nothing. Gives what the model was sent.
pub async fn ask(server: &Server, app: &App, prompt: &str) -> Request {
    server.model.queue([Reply::text("It is so.")]);
    let turn = app.prompt(prompt).await;
    assert_eq!(turn["status"], "unchanged", "{turn}");
    server.model.last_request()
}

pub async fn remembered(server: &Server, app: &App) -> String {
    wishes(&ask(server, app, "And now?").await)
}

/// Starts a turn, and returns its id while its command is running.
async fn start_long_command(server: &Server, app: &App, prompt: &str) -> String {
    let command = "touch half.txt; sleep 600 # only-in-the-transcript";
    server.model.queue([Reply::shell(command)]);
    let turn = app.post("/turns", json!({ "prompt": prompt })).await;
    let is_served =
        async || app.preview_request("/half.txt").header("accept", "text/plain").send().await.ok();
    eventually("the command runs", async || is_served().await?.status().is_success().then_some(())).await;
    turn["id"].as_str().unwrap().into()
}

#[tokio::test]
async fn memory_follows_every_move() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let template = app.head().await;
    let a = build(&server, &app, 'a').await;
    let b = build(&server, &app, 'b').await;

    app.act("/undo").await;
    let request = ask(&server, &app, "wish-q").await;
    assert_eq!(request.user_texts(), ["wish-a", "wish-q"]);
    // The question belongs to the version at which it was asked, which is on the way.
    app.act("/redo").await;
    assert_eq!(remembered(&server, &app).await, "abq");
    ask(&server, &app, "wish-r").await;

    app.revert(&a).await;
    let c = build(&server, &app, 'c').await;
    assert_eq!(wishes(&server.model.last_request()), "acq");
    app.revert(&b).await;
    assert_eq!(remembered(&server, &app).await, "abqr");
    app.revert(&c).await;
    assert_eq!(remembered(&server, &app).await, "acq");
    app.revert(&template).await;
    assert_eq!(ask(&server, &app, "Hello").await.user_texts(), ["Hello"]);
}

#[tokio::test]
async fn memory_outlives_the_sandbox_the_server_and_the_parent_of_a_fork() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    let a = build(&server, &app, 'a').await;
    build(&server, &app, 'b').await;
    build(&server, &app, 'c').await;
    app.act("/undo").await;

    app.act("/rebuild").await;
    assert_eq!(ask(&server, &app, "wish-q").await.user_texts(), ["wish-a", "wish-b", "wish-q"]);
    server.stop().await;
    server.start().await;
    assert_eq!(ask(&server, &app, "wish-r").await.user_texts(), ["wish-a", "wish-b", "wish-q", "wish-r"]);

    let fork = server.app(&app.post("/fork", json!({ "sha": a })).await);
    app.call(Method::DELETE, "", Value::Null).await.ok();
    assert_eq!(ask(&server, &fork, "wish-s").await.user_texts(), ["wish-a", "wish-s"]);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_turn_that_did_not_finish_leaves_a_short_note() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    build(&server, &app, 'a').await;

    let id = start_long_command(&server, &app, "wish-s").await;
    let stopped = app.act(&format!("/turns/{id}/cancel")).await;
    let request = ask(&server, &app, "And now?").await;
    assert!(request.contains("\"wish-s\". The maker stopped it, and none of its changes are in the app"));
    assert!(!request.contains("only-in-the-transcript"));
    assert_eq!(ask(&server, &app, "And now?").await.text().matches("wish-s").count(), 1);
    app.revert(stopped["sha"].as_str().unwrap()).await;
    assert!(ask(&server, &app, "And now?").await.contains("the maker kept its changes anyway"));
    app.act("/undo").await;
    assert!(!ask(&server, &app, "And now?").await.contains("kept its changes"));

    // The server dies between a call and its result. The scripted model refuses a call that has none.
    start_long_command(&server, &app, "wish-k").await;
    server.kill().await;
    server.start().await;
    let request = ask(&server, &app, "And now?").await;
    assert_eq!((wishes(&request).as_str(), &request.refused), ("aks", &None));
    assert!(request.contains("\"wish-k\". It did not finish") && !request.contains("only-in-the-transcript"));
    app.act("/undo").await;
    assert_eq!(remembered(&server, &app).await, "");
}

#[tokio::test]
async fn the_built_in_agent_keeps_its_memory_across_providers() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let mut expected = Vec::new();
    for (provider, letter) in ["anthropic", "gemini", "ollama", "openai"].into_iter().zip('a'..) {
        server.model.queue([Reply::text("ok")]);
        let model = json!({ "provider": provider, "name": "scripted", "base_url": server.model.url(), "api_key": MODEL_KEY });
        server.client.call(Method::PUT, "/model", model).await.ok();
        let call = Reply::thinking("Hm.").and_tool("shell", json!({ "command": format!("touch {letter}") }));
        server.model.queue([call, Reply::text("Done.")]);
        expected.push(format!("wish-{letter}"));
        let turn = app.prompt(expected.last().unwrap()).await;
        assert_eq!(turn["status"], "accepted", "{provider}: {turn}");
        assert_eq!(server.model.last_request().user_texts(), expected, "{provider}");
    }
}

#[tokio::test]
async fn a_stale_write_is_refused_and_a_summary_can_be_rewound() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let write = |content: &str| Reply::tool("write_file", json!({ "path": "notes.txt", "content": content }));
    server.model.queue([write("first"), Reply::text("Done.")]);
    let first = app.prompt("wish-a").await;

    app.sh("printf 'by hand' > notes.txt").await;
    server.model.queue([write("blind"), Reply::text("I was refused.")]);
    app.prompt("wish-b").await;
    assert_eq!(app.sh("cat notes.txt").await, "by hand");
    let read = Reply::tool("read_file", json!({ "path": "notes.txt" }));
    server.model.queue([read, write("informed"), Reply::text("Done.")]);
    app.prompt("wish-c").await;
    assert_eq!(app.sh("cat notes.txt").await, "informed");

    // Only a request for a summary comes without tools.
    server.model.set_window(server.model.last_request().tokens() + 8_000);
    server.model.respond_with(|request| request.tools.is_empty().then(|| Reply::text("A summary.")));
    for letter in 'd'..='i' {
        server.model.queue([Reply::text(format!("answer-{letter} {}", "and so on ".repeat(1_000)))]);
        assert_eq!(app.prompt(&format!("wish-{letter}")).await["status"], "unchanged");
    }
    let request = server.model.last_request();
    assert!(request.contains("A summary.") && !request.contains("answer-d"));
    assert_eq!(app.sh("grep -oh 'answer-.' ~/.takeback-agent/*.jsonl | sort -u | wc -l").await, "6\n");

    app.revert(first["sha"].as_str().unwrap()).await;
    assert_eq!(ask(&server, &app, "And now?").await.user_texts(), ["wish-a", "And now?"]);
}
