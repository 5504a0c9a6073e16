//! Commands that fail, flood, linger or are stopped.

use std::fs;

use agent_client_protocol::v1::schema::StopReason;
use serde_json::json;
use takeback_testkit::model::Reply;

use crate::harness::{TOKEN, World, assert_has, eventually};

/// Whether the process whose id is in this file still runs.
fn alive(world: &World, file: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", world.read(file).trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

async fn started(world: &World, file: &str) {
    eventually("the command runs", || {
        fs::read_to_string(world.path(file)).is_ok_and(|pid| pid.ends_with('\n'))
    })
    .await;
}

#[tokio::test]
async fn a_command_gives_its_output_and_exit_code() {
    let mut world = World::new().await;
    let command = r"cat; printf '\033[31mred\033[0m\n'; echo oops >&2; exit 3";
    assert_eq!(world.call("shell", json!({ "command": command })).await, "red\noops\n[Exit code 3.]");
    let environment = world.call("shell", json!({ "command": "env" })).await;
    assert!(environment.contains("HOME=") && !environment.contains(TOKEN));
}

#[tokio::test]
async fn a_command_that_never_ends_returns() {
    let mut world = World::new().await;
    let flood = world.call("shell", json!({ "command": "yes" })).await;
    assert!(flood.len() < 20_000);
    assert_has(&flood, "bytes left out");
    assert_has(&flood, "Killed after printing");

    let command = "echo $$ > pid; while true; do echo tick; sleep 0.1; done";
    assert_has(
        &world.call("shell", json!({ "command": command, "timeout_s": 2 })).await,
        "tick\n[Killed after 2 s",
    );
    eventually("it is gone", || !alive(&world, "pid")).await;
}

#[tokio::test]
async fn a_child_that_holds_the_pipe_keeps_running_and_holds_up_nothing() {
    let mut world = World::new().await;
    world.write("stay", "");
    let command = "(while [ -e stay ]; do sleep 0.1; done) & echo $! > pid; echo started";
    assert_eq!(world.call("shell", json!({ "command": command })).await, "started\n[Exit code 0.]");
    assert!(alive(&world, "pid"));
    assert!(world.call("shell", json!({ "command": "yes &" })).await.len() < 20_000);
}

#[tokio::test]
async fn cancel_kills_the_command_and_its_children() {
    let mut world = World::new().await;
    let command =
        "sleep 600 & echo $! > child; echo working; timeout 600 sh -c 'echo $$ > regrouped; exec sleep 600'";
    world.model.queue([Reply::tool("shell", json!({ "command": command }))
        .and_tool("shell", json!({ "command": "touch late" }))]);
    let agent = world.start().await;
    let answer = agent.prompt("Go");
    started(&world, "regrouped").await;
    eventually("its output shows", || agent.shown().steps()[0]["content"].to_string().contains("working"))
        .await;
    agent.cancel();
    assert_eq!(answer.await.unwrap(), StopReason::Cancelled);
    eventually("they are gone", || !alive(&world, "child") && !alive(&world, "regrouped")).await;
    assert!(!world.path("late").exists());
    assert!(agent.shown().steps().iter().all(|step| step["status"] == "failed"));
}

#[test]
fn a_kill_between_call_and_result_ends_the_command_and_leaves_the_conversation_well_formed() {
    crate::harness::in_every_dialect(async |mut world| {
        let calls = Reply::tool("list_files", json!({}))
            .and_tool("shell", json!({ "command": "sleep 600 & echo $! > pid; wait" }));
        world.model.queue([calls]);
        let mut agent = world.start().await;
        let _answer = agent.prompt("One");
        started(&world, "pid").await;
        agent.process.kill().await.unwrap();
        eventually("the command is gone", || !alive(&world, "pid")).await;

        world.turn("Two", [Reply::text("Done.")]).await;
        let request = world.model.last_request();
        assert_has(request.tool_results()[0], "No files");
        assert_has(request.tool_results()[1], "interrupted");
    });
}
