//! The tree of versions: branches, labels, diffs, forks, and what follows a move.

use std::{fs, path::PathBuf, process::Command};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{Answer, App, Server, eventually};

use crate::{agents::events_of, exact::changed_paths, server, server_without_vite, unstarted_without_vite};

pub fn repository(server: &Server, app: &App) -> PathBuf {
    repository_of(server, &app.id)
}

fn repository_of(server: &Server, app: &str) -> PathBuf {
    server.data_dir().join("apps").join(app).join("history.git")
}

pub fn git(server: &Server, app: &App, args: &[&str]) -> String {
    git_of(server, &app.id, args)
}

pub fn git_of(server: &Server, app: &str, args: &[&str]) -> String {
    let output =
        Command::new("git").arg("--git-dir").arg(repository_of(server, app)).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

async fn edit(app: &App, script: &str) -> String {
    app.sh(script).await;
    app.save().await
}

fn column<'v>(rows: &'v Value, field: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}

#[tokio::test]
async fn abandoned_versions_outlive_repacks_and_restarts() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    app.call(Method::POST, "/undo", Value::Null).await.error(409, "nothing_to_undo");
    let mut made = vec![(app.head().await, app.walk().await)];
    for number in 1..=4 {
        if number == 4 {
            app.revert(&made[1].0).await;
        }
        app.turn(&server.model, &format!("turn {number}"), &format!("echo {number} >f{number}")).await;
        made.push((app.head().await, app.walk().await));
    }
    app.call(Method::POST, "/redo", Value::Null).await.error(409, "nothing_to_redo");

    server.kill().await;
    git(&server, &app, &["gc", "--quiet", "--prune=now"]);
    let private = repository(&server, &app).with_file_name("private.git");
    assert!(
        Command::new("git")
            .arg("--git-dir")
            .arg(private)
            .args(["gc", "--prune=now"])
            .status()
            .unwrap()
            .success()
    );
    server.start().await;
    let history = app.get("/history").await;
    assert_eq!(
        (&history["stack"], &history["active_index"]),
        (&json!([made[0].0, made[1].0, made[4].0]), &json!(2))
    );
    assert_eq!(column(&history["versions"], "message")[1..], ["turn 1", "turn 2", "turn 3", "turn 4"]);
    for (sha, tree) in [&made[3], &made[4], &made[2]] {
        app.revert(sha).await;
        assert_eq!(&app.walk().await, tree);
    }
    server.assert_fsck_passes().await;
    assert_eq!(app.act("/redo").await["head"], made[3].0);
    assert_eq!(git(&server, &app, &["log", "-1", "--format=%H %s"]), format!("{} turn 3", made[3].0));

    let operations = app.get("/operations").await;
    let kinds = ["create", "turn", "turn", "turn", "revert", "turn", "revert", "revert", "revert", "redo"];
    assert_eq!(column(&operations["operations"], "kind"), kinds);
    let newest = app.get("/history?limit=3").await;
    let older = app.get(&format!("/history?limit=3&before={}", newest["next"].as_str().unwrap())).await;
    assert_eq!(column(&newest["versions"], "number"), [2, 3, 4]);
    assert_eq!(
        (column(&older["versions"], "number"), &older["next"]),
        (vec![&json!(0), &json!(1)], &Value::Null)
    );
    app.call(Method::POST, "/revert", json!({ "sha": "0".repeat(40) })).await.error(404, "not_found");
    app.call(Method::POST, "/revert", json!({ "sha": "HEAD~1" })).await.error(400, "bad_request");
}

#[tokio::test]
async fn single_files_are_read_and_written_as_versions() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let put = async |path: &str, bytes: Vec<u8>| {
        let request = app.client.request(Method::PUT, &app.path(&format!("/files/{path}"))).body(bytes);
        Answer::of(request.send().await.unwrap()).await.unwrap()
    };
    let bytes: Vec<u8> = (0..5_000_000u32).map(|n| (n % 251) as u8).collect();
    put("new/files/caf%C3%A9%20%FF.bin", bytes.clone()).await.ok();
    let read = app
        .client
        .request(Method::GET, &app.path("/files/new/files/caf%C3%A9%20%FF.bin"))
        .send()
        .await
        .unwrap();
    assert!(read.bytes().await.unwrap() == bytes);

    app.sh("echo unsaved >run; chmod +x run; ln -s /etc out").await;
    put("run", b"written".into()).await.ok();
    assert_eq!(app.sh("test -x run; cat run").await, "written");
    app.act("/undo").await;
    assert_eq!(app.sh("cat run").await, "unsaved\n");

    app.call(Method::DELETE, "/files/run", Value::Null).await.ok();
    assert_eq!(changed_paths(&app).await, ["run"]);
    for missing in ["/files/run", "/files/out/passwd", "/files/src"] {
        app.call(Method::GET, missing, Value::Null).await.error(404, "not_found");
    }
    for bad in ["src", "out/x", "a%2F..%2F..%2Fx", "node_modules/x", ".git/config"] {
        put(bad, Vec::new()).await.error(400, "bad_request");
    }
}

#[tokio::test]
async fn versions_are_labelled_and_compared() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    let one =
        edit(&app, "printf 'a\\nb\\n' >text; echo same >old; echo x >gone; printf '\\0a' >bin; echo >mode")
            .await;
    edit(&app, "printf 'a\\nc\\nd\\n' >text; mv old new").await;
    let three = edit(&app, "rm gone; printf '\\0b' >bin; chmod +x mode").await;
    let files = app.get(&format!("/diff?from={one}&to={three}")).await["files"].take();
    assert_eq!(column(&files, "path"), ["bin", "gone", "mode", "new", "text"]);
    assert_eq!(column(&files, "status"), ["modified", "deleted", "modified", "renamed", "modified"]);
    assert_eq!(
        [&files[0]["binary"], &files[2]["new_mode"], &files[3]["old_path"]],
        [&json!(true), &json!("100755"), &json!("old")]
    );
    assert_eq!(files[4]["patch"], "@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n");

    app.get("/history").await;
    app.call(Method::PATCH, &format!("/versions/{one}"), json!({ "name": " First\ndraft " })).await.ok();
    app.call(Method::PATCH, &format!("/versions/{one}"), json!({ "bookmarked": true })).await.ok();
    for _ in 0..2 {
        let version = app.get("/history").await["versions"][1].take();
        assert_eq!([&version["name"], &version["bookmarked"]], [&json!("First draft"), &json!(true)]);
        server.kill().await;
        server.start().await;
    }
}

#[tokio::test]
async fn one_version_is_taken_back_and_the_later_ones_stay() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    edit(&app, "seq 1 20 | tee list >moved; echo a >deleted; mkdir empty").await;
    let bad = edit(&app, "sed -i s/^2$/two/ list moved; rm deleted; echo a >empty/added").await;
    edit(&app, "sed -i s/^19$/nineteen/ list; mv moved elsewhere; echo a >later").await;
    let with_both = app.walk().await;

    app.post("/take-back", json!({ "sha": bad })).await;
    let fork = app.post("/fork", json!({})).await;
    let chat = server.client.get(&format!("/apps/{}/chat", fork["id"].as_str().unwrap())).await;
    assert_eq!(chat["events"][0]["report"]["taken_back"], json!(bad), "a fork's chat knows of it too");
    app.sh("cmp list <(seq 1 20 | sed s/19/nineteen/); cmp elsewhere <(seq 1 20); test -f deleted -a -f later; rmdir empty; mkdir empty").await;
    assert_eq!(app.act("/undo").await["saved"], Value::Null);
    assert_eq!(app.walk().await, with_both);

    let added = edit(&app, "echo a >brief").await;
    edit(&app, "rm brief").await;
    app.call(Method::POST, "/take-back", json!({ "sha": added })).await.error(409, "nothing_to_undo");

    edit(&app, "sed -i s/two/deux/ list; mkdir deleted; echo a >deleted/inside").await;
    app.sh("echo unsaved >hand").await;
    let before = (app.get("/history").await, app.walk().await);
    let refused = app.call(Method::POST, "/take-back", json!({ "sha": bad })).await;
    assert_eq!(refused.json["error"]["files"], json!(["deleted", "list"]));
    refused.error(409, "conflict");
    assert_eq!((app.get("/history").await, app.walk().await), before);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_fork_stands_alone() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let template = app.walk().await;
    let one = app.turn(&server.model, "one", "echo 1 >f; echo KEY=1 >.env").await;
    let tree = app.walk().await;
    let two = app.turn(&server.model, "two", "echo 2 >f; echo KEY=2 >.env").await;

    let fork = server.app(&app.post("/fork", json!({ "sha": one["sha"] })).await);
    app.call(Method::DELETE, "", Value::Null).await.ok();
    app.call(Method::GET, "", Value::Null).await.error(404, "not_found");
    server.client.call(Method::DELETE, &format!("/bin/{}", app.id), Value::Null).await.ok();
    assert!(!repository(&server, &app).exists());
    assert_eq!(fork.walk().await, tree);
    assert_eq!(column(&fork.get("/turns").await["turns"], "prompt"), ["one"]);
    // The answer is streamed in pieces, which may or may not share an event.
    let said: String =
        events_of(&fork, &one).await.iter().filter_map(|event| event["text"].as_str()).collect();
    assert_eq!(said, "Done.");
    assert!(
        !git(&server, &fork, &["cat-file", "--batch-check", "--batch-all-objects"])
            .contains(two["sha"].as_str().unwrap())
    );
    fork.act("/undo").await;
    assert_eq!(fork.walk().await, template);
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn packages_follow_the_lockfile_with_no_network() {
    let mut server = server().await;
    let app = server.new_app().await;
    let present = async || app.sh("cd node_modules; ls -d lucide-react is-number 2>/dev/null || true").await;
    let turn =
        app.turn(&server.model, "swap", "npm uninstall lucide-react && npm install is-number@7.0.0").await;
    assert_eq!((&turn["status"], present().await), (&json!("accepted"), "is-number\n".into()));

    server.stop().await;
    server.set("TAKEBACK_EGRESS", "none").start().await;
    app.act("/undo").await;
    assert_eq!(present().await, "lucide-react\n");
    app.sh("echo 'export { Sun } from \"lucide-react\"' >src/icon.ts").await;
    let source = app.preview("/src/icon.ts").await;
    app.sh("rm src/icon.ts").await;
    let bundle = source.split('"').find(|part| part.contains("/deps/lucide-react.js")).unwrap();
    assert!(app.preview(bundle).await.contains("createLucideIcon"));
    assert_eq!(app.act("/redo").await["saved"], Value::Null);
    assert_eq!(present().await, "is-number\n");
}

#[tokio::test]
async fn small_packs_are_merged_and_the_hosts_git_has_no_say() {
    let mut server = unstarted_without_vite().await;
    let (config, elsewhere) = (server.dir().join("gitconfig"), server.dir().join("elsewhere"));
    fs::write(&config, "[commit]\ngpgSign = true\n[pack]\nindexVersion = 99\n[core]\nautocrlf = true\n")
        .unwrap();
    server.set("GIT_CONFIG_GLOBAL", config.display()).set("GIT_DIR", elsewhere.display());
    server.set("GIT_OBJECT_DIRECTORY", elsewhere.display()).start().await;
    let app = server.new_app().await;
    let (first, tree) = (edit(&app, "printf 'a\\r\\nb\\n' >f").await, app.walk().await);
    for number in 0..50 {
        edit(&app, &format!("echo {number} >>f")).await;
    }
    let packs = repository(&server, &app).join("objects/pack");
    eventually("the packs are merged", async || (fs::read_dir(&packs).unwrap().count() < 20).then_some(()))
        .await;
    app.revert(&first).await;
    assert_eq!(app.walk().await, tree);
    assert!(!elsewhere.exists());
    server.assert_fsck_passes().await;
}
