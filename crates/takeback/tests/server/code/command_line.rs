use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Server, TOKEN, eventually},
    model::Reply,
};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::{server_without_vite, unstarted_on_folder};

/// Asserts the exit code, and gives stdout and stderr.
async fn run(server: &Server, code: i32, args: &[&str]) -> (String, String) {
    let output = server.run(args).await;
    assert_eq!(output.status.code(), Some(code), "{args:?}: {output:?}");
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

async fn json(server: &Server, code: i32, args: &[&str]) -> Value {
    let (stdout, stderr) = run(server, code, &[args, &["--json"]].concat()).await;
    assert_eq!(stderr, "");
    serde_json::from_str(&stdout).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} in:\n{text}");
}

#[tokio::test]
async fn an_app_is_built_inspected_moved_and_forked_with_no_set_up() {
    let mut server = server_without_vite().await;
    server.unset("TAKEBACK_TOKEN");
    server.model.queue([
        Reply::text("First this.").and_tool("shell", json!({ "command": "echo one >notes" })),
        Reply::text("It is \x1b]0;title\x07ready\u{9b}.\nEnjoy"),
    ]);
    let (said, steps) = run(&server, 0, &["new", "a habit tracker"]).await;
    assert_has(
        &said,
        &[
            "Made “Habit tracker”",
            "First this.\nIt is ␛]0;title␇ready\u{fffd}.\nEnjoy\n",
            "Saved as version 1",
        ],
    );
    assert_has(&steps, &["✓", "echo one"]);
    assert!(!steps.contains('\x1b'), "{steps:?}");

    server.model.queue([Reply::shell("echo two >notes; echo KEY=1 >.env"), Reply::text("Done.")]);
    let turn = json(&server, 0, &["prompt", "add \u{9b}streaks"]).await;
    assert_eq!((&turn["status"], &turn["prompt"]), (&json!("accepted"), &json!("add \u{9b}streaks")));
    let app = server.app(&json(&server, 0, &["ls"]).await["apps"][0]);
    assert_has(&run(&server, 0, &["ls"]).await.0, &[&app.id, "Habit tracker"]);
    assert_has(&run(&server, 0, &["diff"]).await.0, &["--- a/notes\n+++ b/notes\n", "-one\n+two\n"]);
    assert_has(
        &run(&server, 0, &["diff", "habit TRACKER", "0", "v2", "--stat"]).await.0,
        &["added", "+1 -0"],
    );

    app.sh("echo unsaved >notes").await;
    let (said, _) = run(&server, 0, &["undo", &app.id[..4], "--data", "keep"]).await;
    assert_has(&said, &["Now at version 1", "put aside as version 3", ".env files: kept"]);
    assert_eq!(app.sh("cat notes .env").await, "one\nKEY=1\n");
    let (log, _) = run(&server, 0, &["log"]).await;
    let lines: Vec<_> = log.lines().collect();
    assert!(
        lines[0].ends_with("(put aside)") && lines[1].ends_with("(undone)") && lines[2].starts_with("* 1"),
        "{log}"
    );
    assert_eq!(json(&server, 0, &["redo"]).await["head"], turn["sha"]);
    assert_eq!(json(&server, 4, &["redo"]).await["error"]["code"], "nothing_to_redo");

    let sha = turn["sha"].as_str().unwrap();
    app.call(Method::PATCH, &format!("/versions/{sha}"), json!({ "name": "The good one" })).await.ok();
    for (version, notes) in
        [("3", "unsaved\n"), ("the good one", "two\n"), ("v1", "one\n"), (&sha[..7], "two\n")]
    {
        run(&server, 0, &["revert", version]).await;
        assert_eq!(app.sh("cat notes").await, notes);
    }
    assert_has(&run(&server, 2, &["revert", "99"]).await.1, &["no version “99”"]);

    let fork = server.app(&json(&server, 0, &["fork", &app.id, "1", "--name", "Habit tracker"]).await);
    assert_eq!(fork.sh("cat notes").await, "one\n");
    assert_has(&run(&server, 2, &["undo", "Habit tracker"]).await.1, &["several apps", &app.id, &fork.id]);
    assert_has(&run(&server, 2, &["undo"]).await.1, &["Say which app"]);
    assert_has(&run(&server, 2, &["log", "no such"]).await.1, &["No app is called"]);

    let (browser, opened) = (server.dir().join("browser"), server.dir().join("opened"));
    fs::write(&browser, "#!/bin/sh\necho \"$@\" >opened\n").unwrap();
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o755)).unwrap();
    let (link, _) = run(server.set("BROWSER", browser.display()), 0, &["open", &fork.id]).await;
    assert!(
        link.starts_with("http://takeback.localhost:") && link.ends_with(&format!("/apps/{}\n", fork.id))
    );
    eventually("it opens", async || fs::read_to_string(&opened).ok().filter(|url| *url == link)).await;
}

#[tokio::test]
async fn a_turn_that_is_stopped_fails_or_outlives_its_server_says_so() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    let stopped = format!("takeback revert {} 1", app.id);
    for (ctrl_c, code, why) in [(true, 130, &*stopped), (false, 5, "server stopped")] {
        server.model.reset();
        server.model.queue([Reply::shell("echo half >work"), Reply::text("Working\n").hold()]);
        let mut command = server.command(&["prompt", "work"]);
        let mut prompt = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(prompt.stdout.take().unwrap()).lines();
        assert_eq!(said.next_line().await.unwrap().unwrap(), "Working");
        if ctrl_c {
            assert_has(&run(&server, 4, &["undo"]).await.1, &["still working"]);
            kill_process(Pid::from_raw(prompt.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
        } else {
            server.kill().await;
            server.start().await;
        }
        let mut notes = String::new();
        prompt.stderr.take().unwrap().read_to_string(&mut notes).await.unwrap();
        assert_eq!(prompt.wait().await.unwrap().code(), Some(code), "{notes}");
        assert_has(&notes, &[why, "as it was before"]);
        app.sh("test ! -e work").await;
    }
    server.model.reset();
    server.model.queue([Reply::error(401, "bad key")]);
    assert_eq!(json(&server, 5, &["prompt", "again"]).await["status"], "failed");
    assert_has(&run(&server, 2, &["prompt", "-"]).await.1, &["prompt is empty"]);
}

#[tokio::test]
async fn a_token_goes_only_to_a_server_that_is_running_or_named() {
    let mut server = unstarted_on_folder().await;
    assert_has(&run(&server, 3, &["ls"]).await.1, &["No server is running", "takeback serve"]);
    assert_has(&run(&server, 0, &["completions", "bash"]).await.0, &["revert", "--json"]);
    server.start().await;
    let (address, file) = (server.client.address.clone(), server.data_dir().join("server.json"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    server.unset("TAKEBACK_TOKEN");
    assert_has(&run(&server, 3, &["ls", "--server", &address]).await.1, &["Set TAKEBACK_TOKEN"]);
    run(&server, 0, &["ls", "--server", &format!("http://{address}/?token={TOKEN}")]).await;
    assert_has(&run(&server, 2, &["ls", "--server", "ftp://x"]).await.1, &["as a URL"]);
    server.set("TAKEBACK_TOKEN", "wrong");
    assert_has(&run(&server, 3, &["ls", "--server", &address]).await.1, &["does not accept the token"]);
    server.set("TAKEBACK_TOKEN", TOKEN);
    assert_eq!(json(&server, 0, &["ls", "--server", &address]).await, json!({ "apps": [] }));

    server.kill().await;
    assert!(file.exists());
    assert_has(&run(&server, 3, &["ls"]).await.1, &["No server is running"]);
    assert_eq!(json(&server, 3, &["ls", "--server", &address]).await["error"]["code"], "unreachable");
}
