//! Turns that do not finish.

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::App, model::Reply};

use super::{begin_and_hold, failure, finished, path_of};
use crate::{server_without_vite, unstarted_without_vite};

async fn assert_put_aside(app: &App, turn: &Value, file: &str) {
    assert_eq!(turn["base"], app.head().await);
    app.sh(&format!("test ! -e {file}")).await;
    let diff = app.get(&format!("/diff?to={}", turn["sha"].as_str().unwrap())).await;
    assert_eq!(diff["files"][0]["path"], file);
}

#[tokio::test]
async fn stop_saves_the_work_off_the_stack_and_keeps_redo() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let ahead = app.turn(&server.model, "first", "touch first.txt").await;
    assert_eq!(
        ahead["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "skipped").count(),
        4
    );
    app.act("/undo").await;

    let turn = begin_and_hold(&server, &app, "touch half.txt").await;
    for (path, body) in [
        ("/undo", Value::Null),
        ("/redo", Value::Null),
        ("/revert", json!({ "sha": ahead["sha"] })),
        ("/versions", Value::Null),
        ("/new-conversation", Value::Null),
        ("/turns", json!({ "prompt": "another" })),
    ] {
        app.call(Method::POST, path, body).await.error(409, "turn_under_way");
    }
    let stopped = app.act(&format!("{turn}/cancel")).await;
    assert_eq!((&stopped["status"], &stopped["usage"]["requests"]), (&json!("cancelled"), &json!(2)));
    assert_put_aside(&app, &stopped, "half.txt").await;
    assert_eq!(app.act(&format!("{turn}/cancel")).await, stopped);
    assert_eq!(app.act("/redo").await["head"], ahead["sha"]);

    app.revert(stopped["sha"].as_str().unwrap()).await;
    app.sh("test -e half.txt && test ! -e first.txt").await;
}

#[tokio::test]
async fn a_turn_that_the_server_does_not_outlive_is_interrupted() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    for file in ["killed.txt", "stopped.txt"] {
        let turn = begin_and_hold(&server, &app, &format!("touch {file}")).await;
        app.post("/turns", json!({ "prompt": "and then", "queue": true })).await;
        if file == "killed.txt" {
            server.kill().await
        } else {
            server.stop().await
        }
        server.start().await;
        assert_eq!(app.get(&turn).await["status"], "interrupted");
        app.act("/wake").await;
        assert_put_aside(&app, &app.get(&turn).await, file).await;
    }
    let waiting = app.get("/queue").await;
    assert_eq!([&waiting["turns"][0]["status"], &waiting["turns"][1]["status"]], ["held", "held"]);
    assert_eq!(app.turn(&server.model, "go on", "touch on.txt").await["status"], "accepted");
    assert_eq!(app.get("/queue").await, waiting);
    let [dropped, resumed] = [0, 1].map(|index| path_of(&waiting["turns"][index]));
    assert_eq!(app.act(&format!("{dropped}/cancel")).await["status"], "cancelled");
    server.model.queue([Reply::text("Done.")]);
    app.act("/queue/resume").await;
    assert_eq!(finished(&app, &resumed).await["status"], "unchanged");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_failing_model_or_agent_is_named_and_the_app_is_as_it_was() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let write = || Reply::shell("touch half.txt");

    server.model.queue([write()]);
    server.model.otherwise(Reply::error(503, "Down for repairs").retry_after(0));
    let down = app.prompt("while it is down").await;
    assert!(failure(&down, "model_unavailable").contains("Down for repairs"), "{down}");
    assert_eq!(down["prompt"], "while it is down");
    assert_put_aside(&app, &down, "half.txt").await;

    for broken in [Reply::text("Half of it").dropped(), write().cut_off()] {
        server.model.queue([write()]);
        server.model.otherwise(broken);
        let cut = app.prompt("while it cuts off").await;
        assert!(failure(&cut, "model_unavailable").contains("cut off"), "{cut}");
        assert_put_aside(&app, &cut, "half.txt").await;
    }

    server.model.queue([Reply::shell("touch half.txt; kill -KILL $PPID")]);
    let crashed = app.prompt("while it crashes").await;
    assert!(failure(&crashed, "agent_failed").contains("crashed"), "{crashed}");
    assert_put_aside(&app, &crashed, "half.txt").await;

    assert_eq!(app.turn(&server.model, "once more", "touch whole.txt").await["status"], "accepted");

    server.model.require_key("another-key");
    let refused = app.prompt("with a wrong key").await;
    assert!(failure(&refused, "model_refused").contains("key"), "{refused}");
    assert_eq!(refused["sha"], Value::Null);
}

#[tokio::test]
async fn an_agent_that_hangs_is_ended() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_AGENT_TIMEOUT", "1s").start().await;
    let app = server.new_app().await;
    server.model.queue([Reply::held()]);
    let turn = app.prompt("hang").await;
    assert!(failure(&turn, "agent_failed").contains("stopped responding"));
    app.sh("! grep -qsa 'takebac[k].agent' /proc/[0-9]*/cmdline").await;
}
