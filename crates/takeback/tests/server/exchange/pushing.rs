//! The app as a git server.

use serde_json::json;
use takeback_testkit::{harness::TOKEN, model::Reply};

use super::{Folder, git_url, stack};
use crate::{assert_contains, is_full_run, server_without_vite};

#[tokio::test]
async fn a_clone_has_head_and_every_branch_and_wakes_nothing() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.turn(&server.model, "Add a café", "echo one >one; chmod +x one; echo KEY=1 >.env").await;
    app.turn(&server.model, "A dead end", "echo two >two").await;
    app.act("/undo").await;
    app.act("/stop").await;

    let clone = Folder::clone_of(&server, &app, "clone").await;
    assert_eq!(clone.sh("git fsck --strict; git rev-parse HEAD").await, app.head().await);
    assert_eq!(clone.sh("git log --format=%s").await, "Add a café\nStart from the template");
    assert_eq!(clone.sh("git log -1 --format=%s origin/versions/2").await, "A dead end");
    clone.sh("[[ -x one && ! -e two && ! -e .env ]]; ! git grep -iq takeback -- ':!*.md'").await;
    let url = git_url(&app);
    clone
        .sh(&format!("git -c protocol.version=0 clone -q --depth 1 {url} ../old; [[ -e ../old/one ]]"))
        .await;
    assert_contains(
        &clone.fails(&format!("git ls-remote {}", url.replace(TOKEN, "wrong"))).await,
        "Authentication failed",
    );
    assert_contains(
        &clone.fails(&format!("git ls-remote {}", url.replace(&app.id, "none"))).await,
        "no such app",
    );
    assert_eq!(app.get("").await["state"], "stopped");

    app.turn(&server.model, "Go on", "echo three >three").await;
    assert_eq!(clone.sh("git pull -q; git rev-parse HEAD").await, app.head().await);
    if is_full_run() {
        clone.sh("unset no_proxy NO_PROXY; npm ci && npm run build && [[ -s dist/index.html ]]").await;
    }
}

#[tokio::test]
async fn a_fast_forward_becomes_versions() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let clone = Folder::clone_of(&server, &app, "clone").await;
    let (start, at_start) = (app.head().await, app.walk().await);

    // Past a megabyte, git sends a probe first and then chunks.
    app.sh("echo mine >unsaved").await;
    let said =
        clone.sh("echo a >a; commit A; head -c 2M /dev/urandom >b; ln -s a c; commit B; git push").await;
    assert_contains(&said, "now at version 3");
    assert_contains(&said, "put aside, as the branch versions/2");
    assert_eq!(clone.sh("git fetch -q; git show origin/versions/2:unsaved").await, "mine");
    assert_eq!(app.sh("cat c; stat -c %s b; [[ ! -e unsaved ]]").await, "a\n2097152\n");
    assert_eq!(stack(&app).await[1..], ["A", "B"]);

    // The app's turn is the merge's second parent, and is still what undo goes back to.
    app.turn(&server.model, "Turn", "echo t >t; echo KEY=1 >.env").await;
    let before = app.walk().await;
    clone.sh("echo d >d; commit D").await;
    assert_contains(&clone.fails("git push").await, "fetch first");
    clone.sh("git fetch -q; git merge -qm Merge origin/main; git push -q").await;
    assert_eq!(stack(&app).await[3..], ["Turn", "Merge"]);
    app.sh("[[ -e d && -e t && -e .env ]]").await;
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);

    app.revert(&start).await;
    assert_eq!(app.walk().await, at_start);
    clone.sh("echo e >e; commit E; echo f >f; commit F; git push -q").await;
    assert_eq!(stack(&app).await[3..], ["Turn", "Merge", "E", "F"]);
    app.post("/undo", json!({ "data": "restore" })).await;
    assert_eq!(app.sh("cat e .env").await, "e\nKEY=1\n");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_push_that_cannot_be_taken_says_why_and_changes_nothing() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let clone = Folder::clone_of(&server, &app, "clone").await;
    let head = clone.sh("echo a >a; commit A; git push -q 2>/dev/null; git rev-parse HEAD").await;
    let entry = |line: &str| {
        format!(
            "git reset -q $(printf '{line}\\n' | git mktree --missing | xargs git commit-tree -p HEAD -m X) --soft"
        )
    };
    let repeated = "t=$(git rev-parse HEAD^{tree}); for _ in 1 2 3 4 5 6; do
        t=$(printf \"040000 tree $t\\t%s\\n\" {0..9} | git mktree); done; git reset -q --soft $(git commit-tree -p HEAD -m X $t)";
    let blob = clone.sh("git rev-parse HEAD:a").await;
    app.call(reqwest::Method::PUT, "/secrets/PAY_KEY", json!({ "value": "sk-dummy-4f9a1c7e" })).await.ok();
    for (change, push, reason) in [
        ("echo sk-dummy-4f9a1c7e >key; commit X; rm key; commit Y", "", "one of the app's secrets"),
        ("git commit -q --allow-empty -m Pay -m 'with sk-dummy-4f9a1c7e'", "", "one of the app's secrets"),
        (
            "echo K=1 >src/.env.local; commit X; rm src/.env.local; commit Y",
            "",
            "src/.env.local (it may hold secrets)",
        ),
        (
            "mkdir -p node_modules/a; touch node_modules/a/b; commit X",
            "",
            "node_modules (installed packages)",
        ),
        (&entry(&format!("160000 commit {head}\\tlib")), "", "lib (a submodule)"),
        (&entry(&format!("100644 blob {blob}\\t.git")), "", "contains '.git'"),
        ("truncate -s 101M big; commit X", "", "big (larger than a file may be)"),
        (repeated, "", "more than 100000 files"),
        ("git commit -q --amend -m Other", "--force", "never overwritten"),
        ("git reset -q --hard HEAD~", "--force", "never overwritten"),
        ("", "origin HEAD:other", "Push to main"),
    ] {
        clone.sh(&format!("git reset -q --hard {head}; {change}")).await;
        assert_contains(&clone.fails(&format!("git push {push}")).await, reason);
    }

    server.model.queue([Reply::shell("sleep 600")]);
    app.post("/turns", json!({ "prompt": "Take long" })).await;
    assert_contains(&clone.fails("echo b >b; commit B; git push").await, "still working");
    assert_eq!(app.get("/history").await["versions"].as_array().unwrap().len(), 2);
    assert_eq!(app.head().await, head);
    server.assert_fsck_passes().await;
}
