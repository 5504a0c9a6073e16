//! Undo is exact, judged by walking the disk.

use std::fs;

use reqwest::Method;
use serde_json::json;
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use crate::{server_without_vite, shared_server, shared_server_without_vite, unstarted_without_vite};

/// A name, what is there before the turn, and what the turn does.
const CASES: &[(&str, &str, &str)] = &[
    (
        "add, delete and move",
        "mkdir k; echo a >k/a; echo b >k/b",
        "mkdir w; echo t >w/Timer.tsx; rm k/a; mv k/b b",
    ),
    ("only an executable bit", "echo a >run.sh", "chmod +x run.sh"),
    ("only a binary file", "head -c 9000 /dev/urandom >a.png", "head -c 9000 /dev/urandom >a.png"),
    ("a file that streams", "head -c 5000000 /dev/urandom >big", "cp big twin; printf x >>big"),
    (
        "attributes",
        "echo '* text=auto eol=crlf filter=x' >.gitattributes; printf 'a\\r\\nb\\n\\r' >m",
        "printf 'c\\n\\r\\n' >>m",
    ),
    (
        "odd names",
        "",
        r#"for n in 页面.tsx café.ts $'cafe\u0301.ts' 'a b' '[id].tsx' -n '*' 'a\b' $'x\ny' $'\xff\xfe' CON a.; do echo "$n" >"./$n"; done"#,
    ),
    ("names that differ by case", "echo a >Name", "echo b >name; mv Name NAME"),
    (
        "names that git sorts apart",
        "mkdir n; echo >n/x; echo >n.b; echo >n-",
        "rm -r n; echo >n; mkdir n0; echo >n0/x",
    ),
    ("a file becomes a folder", "echo a >utils", "rm utils; mkdir utils; echo b >utils/index.ts"),
    (
        "a link to a folder becomes a folder",
        "mkdir real; echo a >real/f; ln -s real l",
        "rm l; mkdir l; echo b >l/f",
    ),
    ("a folder becomes a link", "mkdir real d; echo a >real/f; echo b >d/f", "rm -r d; ln -s real d"),
    (
        "links that lead nowhere",
        "ln -s /etc/passwd out; ln -s loop loop",
        "ln -sfn ../../x out; ln -s $'\\xff' odd; rm loop",
    ),
    (
        "empty files and folders",
        "mkdir -p e/f stays; : >zero",
        "echo a >e/f/g; rm zero; mkdir -p zero new/er",
    ),
    ("a folder is emptied", "mkdir -p d/e; echo a >d/e/f", "rm d/e/f"),
    (
        "same size and mtime",
        "echo aaaa >same; touch -d 2020-01-01 same",
        "echo bbbb >same; touch -d 2020-01-01 same",
    ),
    ("two files trade places", "echo a >x; echo b >y", "mv x t; mv y x; mv t y"),
    ("two folders trade places", "mkdir p q; echo a >p/f; echo b >q/f", "mv p t; mv q p; mv t q"),
    ("a write through a hard link", "echo a >h; ln h h2", "echo b >>h"),
    (
        "a write through a link that is gone again",
        "echo a >h",
        "ln h node_modules/h; echo b >>node_modules/h; rm node_modules/h",
    ),
    (
        "a write while the folder is elsewhere",
        "mkdir d; echo a >d/f",
        "mv d d2; echo b >d2/f; echo c >d2/g; mv d2 d",
    ),
    ("a deep tree", "", "d=$(printf 'd/%.0s' {1..300}); mkdir -p $d; echo a >$d/f"),
    ("a broken .gitmodules", "", "printf '[submodule \"../x\"]\\npath=-x\\nurl=-x\\n' >.gitmodules"),
    ("a tracked file is ignored", "echo a >kept.txt", "echo kept.txt >>.gitignore; echo b >kept.txt"),
    (
        "everything is deleted",
        "",
        "find . -mindepth 1 -maxdepth 1 ! -name node_modules ! -name 'package*' ! -name many -exec rm -r {} +",
    ),
];

/// Enough files for the guest to watch the tree instead of walking it.
pub const MANY_FILES: &str = "mkdir many; for i in {1..450}; do echo $i >many/$i; done";

pub async fn check_cases(server: &Server, app: &App) {
    let start = app.save().await;
    for (name, before, change) in CASES {
        app.sh(before).await;
        let (old_head, old) = (app.save().await, app.walk().await);
        let turn = app.turn(&server.model, name, change).await;
        let new = app.walk().await;
        assert_eq!(turn["status"], "accepted", "{name}: {turn}");
        assert_ne!(old, new, "{name}");
        assert_eq!(app.get(&format!("/versions/{}", app.head().await)).await["parent"], old_head, "{name}");

        for (action, expected) in [("/undo", &old), ("/redo", &new)] {
            assert_eq!(app.act(action).await["saved"], json!(null), "{name}: {action} found unsaved changes");
            assert_eq!(&app.walk().await, expected, "{name}: {action}");
        }
        app.revert(&start).await;
    }
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn every_kind_of_change_is_taken_back_in_a_tree_that_is_watched() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh(MANY_FILES).await;
    check_cases(&server, &app).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn writes_through_a_mapping_are_seen() {
    // Perl comes with git, and can make the system calls that the shell cannot.
    const MAP_AND_WRITE_ON_CUE: &str = r#"
        open(F, "+<mapped") or die; require "syscall.ph";
        $at = syscall(&SYS_mmap, 0, 4, 3, 1, fileno(F), 0); close(F);
        while (open(CUE, "</tmp/cue")) { syscall(&SYS_read, fileno(CUE), $at, 4); close(CUE); open(A, ">/tmp/ack"); close(A) }"#;
    for (overlay, tree) in [(true, ""), (true, MANY_FILES), (false, MANY_FILES)] {
        let mut server = unstarted_without_vite().await;
        server.set("TAKEBACK_OVERLAY", overlay).start().await;
        let app = server.new_app().await;
        app.sh(&format!("{tree}\nprintf 0000 >mapped; mkfifo /tmp/cue /tmp/ack")).await;
        app.save().await;
        app.save().await;
        app.sh(&format!("setsid -f perl -e '{MAP_AND_WRITE_ON_CUE}'")).await;
        // Only the first write to a page changes the file's times, and none raises an event.
        for text in ["1111", "2222", "3333"] {
            app.sh(&format!("printf {text} >/tmp/cue; cat /tmp/ack; sleep 0.3")).await;
            app.save().await;
            let patch = app.get("/diff").await["files"][0]["patch"].clone();
            assert!(
                patch.as_str().unwrap().contains(&format!("+{text}")),
                "{text}, overlay {overlay}: {patch}"
            );
        }
    }
}

#[tokio::test]
async fn a_flood_of_events_loses_no_change() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    app.sh(MANY_FILES).await;
    app.save().await;
    let (_, before) = (app.save().await, app.walk().await);
    let flood = r#"perl -e 'for (1..2 * `cat /proc/sys/fs/inotify/max_queued_events`) { open(F, "many/" . ($_ % 2 + 1)); close(F) }'"#;
    app.sh(&format!("sleep 0.5; {flood}; echo new >many/7; rm many/8; mkdir late; echo a >late/f")).await;
    app.save().await;
    assert_eq!(app.get("/diff").await["files"].as_array().unwrap().len(), 3);
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);
}

#[tokio::test]
async fn what_is_in_no_version_is_left_alone() {
    let server = server_without_vite().await;
    let (app, model) = (server.new_app().await, &server.model);

    app.turn(
        model,
        "nest",
        "git init -q lib; echo a >lib/a; mkfifo pipe; mkdir lib/.GIT; echo a >lib/.GIT/x",
    )
    .await;
    let nested = app.sh("find lib/.git -type f -printf '%p %C@\\n' | sort").await;
    assert_eq!(changed_paths(&app).await, ["lib/a"]);
    let undone = app.act("/undo").await;
    assert_eq!(undone["left_out"][0]["path"], "lib/.GIT/x");
    app.sh("test ! -e lib/a; test -p pipe; test -f lib/.GIT/x").await;
    assert_eq!(app.sh("find lib/.git -type f -printf '%p %C@\\n' | sort").await, nested);
    app.sh("rm -r lib pipe").await;

    app.turn(model, "ignore uploads", "echo uploads/ >>.gitignore").await;
    app.sh("mkdir uploads; echo photo >uploads/p").await;
    for action in ["/undo", "/redo"] {
        assert_eq!(app.act(action).await["saved"], json!(null));
        assert_eq!(app.sh("cat uploads/p").await, "photo\n");
    }
    app.sh("rm -r uploads").await;

    let bare = "rm .gitignore; echo K=1 | tee .env .env.local src/.env >.env.example; mkdir -p a/node_modules; echo >a/node_modules/x";
    app.turn(model, "bare", bare).await;
    assert_eq!(changed_paths(&app).await, [".env.example", ".gitignore"]);
    app.turn(model, "link packages", "rm -rf node_modules; ln -s /tmp node_modules; echo >b").await;
    assert_eq!(changed_paths(&app).await, ["b"]);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn what_is_in_the_way_is_saved_or_set_aside() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    app.sh("echo old | tee config.json >tool; mkdir out; echo old >out/f").await;
    let (first, tree) = (app.save().await, app.walk().await);
    app.sh("rm -r config.json tool out; printf 'config.json\\nout\\n' >>.gitignore").await;
    app.save().await;
    app.sh("echo mine >config.json; mkdir /tmp/else; echo safe >/tmp/else/f; ln -s /tmp/else out; git init -q tool").await;

    let moved = app.revert(&first).await;
    assert_eq!(moved["left_out"][0]["path"], "tool");
    app.sh("test -d tool.set-aside-1/.git; rm -r tool.set-aside-1; grep -q safe /tmp/else/f").await;
    assert_eq!(app.walk().await, tree);
    app.revert(moved["saved"].as_str().unwrap()).await;
    assert_eq!(app.sh("cat config.json; readlink out").await, "mine\n/tmp/else\n");
}

#[tokio::test]
async fn ignored_files_outlive_the_sandbox_but_not_the_turn_that_hid_them() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    let before = app.walk().await;
    let hide = "echo gen/ >>.gitignore; mkdir gen; echo a >gen/x";
    server.model.queue([Reply::shell(hide), Reply::error(400, "no")]);
    assert_eq!(app.prompt("fail half way").await["status"], "failed");
    assert_eq!(app.walk().await, before);

    app.turn(&server.model, "ignore uploads", "echo uploads/ >>.gitignore").await;
    app.sh("mkdir -p uploads/build dist; echo photo >uploads/build/p; echo a >dist/a").await;
    app.act("/undo").await;
    app.act("/pause").await;
    app.act("/redo").await;
    server.kill().await;
    fs::rename(server.data_dir().join("sandboxes"), server.dir().join("lost")).unwrap();
    server.start().await;
    assert_eq!(app.sh("test ! -e dist; cat uploads/build/p").await, "photo\n");
}

#[tokio::test]
async fn permissions_hide_nothing() {
    let server = shared_server_without_vite().await;
    let app = server.new_app().await;
    let before = app.walk().await;
    app.sh("mkdir shut; echo a >shut/f; chmod 000 shut/f shut; echo b >src/new; chmod 555 src").await;
    app.save().await;
    assert_eq!(changed_paths(&app).await, ["shut/f", "src/new"]);
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);
}

#[tokio::test]
async fn a_file_past_the_limit_is_named_and_never_deleted() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let template = app.head().await;
    app.sh("echo one >grows").await;
    let one = app.save().await;
    app.sh("echo two >grows").await;
    app.save().await;
    app.sh("truncate -s 101M huge grows; echo a >small").await;
    let saved = app.act("/versions").await;
    assert_eq!(saved["left_out"][1], json!({ "path": "huge", "reason": "it is larger than 100 MiB" }));
    assert_eq!(changed_paths(&app).await, ["small"]);
    app.events(0)
        .await
        .until(|event| event["message"].as_str().is_some_and(|text| text.contains("huge")))
        .await;

    app.revert(&template).await;
    assert_eq!(app.sh("du -m --apparent-size huge grows").await, "101\thuge\n101\tgrows\n");
    app.revert(&one).await;
    assert_eq!(app.sh("cat grows; du -m --apparent-size grows.*").await, "one\n101\tgrows.set-aside-1\n");

    let upload = app.client.request(Method::PUT, &app.path("/files/x")).header("content-length", 200 << 20);
    assert_eq!(upload.send().await.unwrap().status(), 413);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn too_many_files_are_refused_and_do_not_block_undo() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.sh("echo a >a").await;
    app.save().await;
    // Hard links are the cheapest files to make. The dev server, which would watch them all, skips this folder.
    let make =
        r#"perl -e 'for $d (1..100) { mkdir "$d"; open(F, ">$d/0"); link("$d/0", "$d/$_") for 1..1000 }'"#;
    app.sh(&format!("echo b >b; mkdir -p gen/test-results; cd gen/test-results; {make}")).await;
    let message = app.call(Method::POST, "/versions", json!({})).await.error(413, "too_large");
    assert!(message.contains("100000 files") && message.contains("gen/test-results/"), "{message}");

    let undone = app.act("/undo").await;
    assert_eq!(undone["left_out"][0]["path"], "gen/test-results/");
    app.sh("test ! -e a; test ! -e b; test -e gen/test-results/100/1000").await;
}

pub async fn changed_paths(app: &App) -> Vec<String> {
    let diff = app.get("/diff").await;
    diff["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}
