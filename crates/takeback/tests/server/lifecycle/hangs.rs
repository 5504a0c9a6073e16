//! A sandbox, or a part of one, that stops responding.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server, eventually},
    model::Reply,
};

use super::{disks, until_state};
use crate::{shared_server_without_vite, unstarted};

const STOP_POSTGRES: &str =
    "kill -STOP $(head -n 1 ~/.takeback/postgres/postmaster.pid); pkill -STOP -x postgres";

/// Stops the guest of one of this server's sandboxes, as only the host can.
fn stop_guest(server: &Server, disk: &str) {
    let run = fs::read(server.data_dir().join("sandboxes").join(disk).join("run.json")).unwrap();
    let pid = serde_json::from_slice::<Value>(&run).unwrap()["guest"]["pid"].as_i64().unwrap();
    kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::STOP).unwrap();
}

async fn until_hung(app: &App, part: &str) {
    let message = async || app.get("").await["preview"]["message"].as_str().map(str::to_owned);
    let message = eventually("the preview has failed", message).await;
    assert!(message.contains(&format!("{part} is not responding")), "{message}");
}

async fn notices(app: &App) -> String {
    let events = app.get("/chat").await["events"].take();
    events.as_array().unwrap().iter().filter_map(|event| event["message"].as_str()).collect()
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_frozen_database_is_noticed_and_neither_stop_nor_rebuild_loses_a_row() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    app.act("/database").await;
    app.preview("/").await;
    app.sh(&format!("psql -c 'CREATE TABLE t AS SELECT 1 AS n'; {STOP_POSTGRES}")).await;
    until_hung(&app, "database").await;
    assert_eq!(app.act("/stop").await["state"], "stopped");
    assert!(notices(&app).await.contains("stopped before its latest changes"));

    // This time the request comes before the heartbeat has noticed.
    app.sh(&format!("psql -c 'INSERT INTO t VALUES (2)'; touch unsaved; {STOP_POSTGRES}")).await;
    app.act("/rebuild").await;
    assert_eq!(app.sh("test -e unsaved; psql -Atc 'SELECT sum(n) FROM t'").await, "3\n");
    assert_eq!(notices(&app).await.matches("database stopped responding").count(), 2);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_frozen_guest_is_noticed_and_holds_up_neither_stop_nor_other_apps() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_PAUSE_AFTER", "3s").start().await;
    let app = server.new_app().await;
    let disk = disks(&server).remove(0);
    let other = server.new_app().await;

    // The frozen app goes idle first, so its pause is still hanging when the other app's pause is due.
    app.sh("touch unsaved").await;
    stop_guest(&server, &disk);
    other.sh("sleep 1").await;
    until_hung(&app, "sandbox").await;
    until_state(&other, "paused").await;
    assert!(!notices(&app).await.contains("shut down"), "the other app had to wait for that");
    assert!(!notices(&other).await.contains("responding"), "a pause is no hang");
    app.act("/rebuild").await;
    app.sh("test -e unsaved").await;

    server.model.queue([Reply::held().and_text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "take your time" })).await;
    server.model.held().await;
    other.call(reqwest::Method::DELETE, "?for_good=true", Value::Null).await.ok();
    stop_guest(&server, &disks(&server)[0]);
    let stopped = app.act(&format!("/turns/{}/cancel", turn["id"].as_str().unwrap())).await;
    assert_eq!(stopped["status"], "cancelled");
    app.preview("/").await;
}
