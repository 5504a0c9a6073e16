//! Crashes, full disks and damage: no confirmed version is lost, and no tree is ever mixed.

use std::{fs, io, path::PathBuf};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server, kill_at_random, kill_during_merges},
    model::Reply,
};

use crate::{
    server_on_folder, server_without_vite, unstarted_without_vite,
    versions::{git, repository},
};

/// The sandbox's disk on the host. The server itself never opens files there.
fn sandbox_dir(server: &Server) -> PathBuf {
    let mut dirs =
        fs::read_dir(server.data_dir().join("sandboxes")).unwrap().map(|entry| entry.unwrap().path());
    dirs.find(|dir| dir.join("app/package.json").exists()).unwrap()
}

/// Makes `action` fail at its first step, then at its second, and so on until it has none left.
async fn fail_at_every_step(fault: &str, action: &str) -> Vec<String> {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh("echo 0 | tee a >b; mkdir d; echo 0 >d/f").await;
    let mut fired = Vec::new();
    loop {
        let (parent, parent_tree) = (app.save().await, app.walk().await);
        let round = fired.len();
        app.sh(&format!("echo {round}x >a; rm -r d; echo >d; echo >new{round}")).await;
        if action == "/undo" {
            app.save().await;
            app.sh(&format!("echo unsaved {round} >b")).await;
        }
        let (head, tree) = (app.head().await, app.walk().await);
        app.preview("/").await;

        server.arm_fault(fault, round);
        let answer = app.client.try_call(Method::POST, &app.path(action), Value::Null).await;
        let Some(step) = server.take_fault() else { break };
        if fault == "crash" {
            server.kill().await;
            server.start().await;
        }
        let (now, found) = (app.head().await, app.walk().await);
        match answer {
            Ok(answer) if answer.status == 200 => assert_ne!(now, head, "{step}: it was confirmed"),
            Ok(answer) => {
                answer.error(507, "disk_full");
                assert_eq!(now, head, "{step}: it was reported as failed");
            }
            Err(_) => assert_eq!(fault, "crash"),
        }
        if action == "/undo" && now != head {
            assert_eq!((&now, &found), (&parent, &parent_tree), "{step}");
            let saved = app.get("/operations?limit=1").await["operations"][0]["saved"].take();
            assert_eq!(app.revert(saved.as_str().unwrap()).await["saved"], Value::Null, "{step}");
            assert_eq!(app.walk().await, tree, "{step}: the unsaved changes");
        } else {
            assert_eq!(found, tree, "{step}");
            assert_eq!(app.act("/versions").await["created"], now == head, "{step}");
        }
        app.revert(&parent).await;
        assert_eq!(app.walk().await, parent_tree, "{step}");
        server.assert_fsck_passes().await;
        fired.push(step);
    }
    fired
}

fn assert_covers(fired: &[String], steps: &[&str]) {
    assert!(steps.iter().all(|step| fired.iter().any(|name| name == step)), "{fired:?}");
}

const COMMIT_STEPS: [&str; 6] =
    ["pack written", "pack synced", "pack named", "index named", "transaction written", "ref opened"];

#[tokio::test]
async fn a_commit_survives_a_crash_or_a_full_disk_at_every_step() {
    for fault in ["crash", "full"] {
        assert_covers(&fail_at_every_step(fault, "/versions").await, &COMMIT_STEPS);
    }
}

#[tokio::test]
async fn a_move_survives_a_crash_or_a_full_disk_at_every_step() {
    for fault in ["crash", "full"] {
        let fired = fail_at_every_step(fault, "/undo").await;
        assert_covers(&fired, &COMMIT_STEPS);
        assert_covers(&fired, &["files staged", "intent published"]);
    }
}

/// Kills the server once the undo's intent is stored, and before its files are swapped in.
async fn crash_before_the_swap(server: &mut Server, app: &App) {
    for skip in 0.. {
        server.arm_fault("crash", skip);
        app.client.try_call(Method::POST, &app.path("/undo"), Value::Null).await.unwrap_err();
        let step = server.take_fault().unwrap();
        server.kill().await;
        if step == "intent published" {
            return;
        }
        server.start().await;
        app.call(Method::POST, "/redo", Value::Null).await;
        app.preview("/").await;
    }
}

#[tokio::test]
async fn half_a_swap_is_finished_and_not_taken_for_edits() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh("mkdir f; for i in {1..400}; do echo old >f/$i; done").await;
    let (old_head, old) = (app.save().await, app.walk().await);
    app.sh("rm f/{1..9}; for i in {10..420}; do echo new >f/$i; done").await;
    app.save().await;
    app.preview("/").await;
    crash_before_the_swap(&mut server, &app).await;

    let folder = sandbox_dir(&server).join("app/f");
    (5..200).for_each(|name| fs::write(folder.join(name.to_string()), "old\n").unwrap());
    for name in [200, 410] {
        fs::remove_file(folder.join(name.to_string())).unwrap();
    }
    server.start().await;
    assert_eq!((app.head().await, app.walk().await), (old_head, old));
    assert_eq!(app.get("/history").await["versions"].as_array().unwrap().len(), 3);
    assert_eq!(app.act("/redo").await["saved"], Value::Null);
}

#[tokio::test]
async fn random_kills_lose_nothing() {
    kill_at_random(&mut server_without_vite().await, if crate::is_full_run() { 60 } else { 8 }, 7).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn random_kills_during_merges_lose_no_row() {
    kill_during_merges(&mut server_without_vite().await, 15, 7).await;
}

#[tokio::test]
async fn after_a_power_cut_the_disk_is_checked_and_refs_are_rebuilt() {
    let mut server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh("echo saved | tee a >b").await;
    let head = app.save().await;
    app.sh("echo unsaved >c; echo KEY=1 >.env; echo upload >x.log; echo '*.log' >>.gitignore").await;
    app.act("/database").await;
    app.sh("echo photo >/data/photo; psql -c 'CREATE TABLE t AS SELECT 7 AS n'").await;
    app.act("/pause").await;
    let tree = app.walk().await;
    server.kill().await;

    let (sandbox, repository) = (sandbox_dir(&server), repository(&server, &app));
    let (run, boot) =
        (sandbox.join("run.json"), fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap());
    fs::write(&run, fs::read_to_string(&run).unwrap().replace(boot.trim(), "an earlier boot")).unwrap();
    for torn in ["a", "c", ".env"] {
        fs::write(sandbox.join("app").join(torn), "").unwrap();
    }
    for torn in ["data/photo", "home/.takeback/postgres/global/pg_control"] {
        assert!(sandbox.join(torn).exists(), "{torn}");
        fs::write(sandbox.join(torn), "").unwrap();
    }
    for lost in ["b", "x.log"] {
        fs::remove_file(sandbox.join("app").join(lost)).unwrap();
    }
    for empty in ["refs/heads/main", "packed-refs", "HEAD", "config"] {
        fs::write(repository.join(empty), "").unwrap();
    }

    server.start().await;
    assert_eq!(app.walk().await, tree);
    assert_eq!(app.sh("cat /data/photo; psql -Atc 'TABLE t'").await, "photo\n7\n");
    assert_eq!((app.head().await, git(&server, &app, &["rev-parse", "HEAD"])), (head.clone(), head));
    assert_eq!(app.get("/operations?limit=1").await["operations"][0]["kind"], "recover");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_missing_or_corrupt_object_fails_the_move_before_any_file_changes() {
    for corrupt in [false, true] {
        let mut server = server_on_folder().await;
        let app = server.new_app().await;
        let packs = || {
            fs::read_dir(repository(&server, &app).join("objects/pack"))
                .unwrap()
                .map(|entry| entry.unwrap().path())
        };
        let older: Vec<_> = packs().collect();
        app.sh("head -c 100000 /dev/urandom >needed").await;
        app.save().await;
        let pack = packs().find(|path| !older.contains(path)).unwrap().with_extension("pack");
        // The target's own commit and tree are sound. Only a blob from before it is not.
        app.sh("echo 1 >a").await;
        app.save().await;
        app.sh("echo 2 >a; rm needed").await;
        app.save().await;
        server.kill().await;
        if corrupt {
            let mut bytes = fs::read(&pack).unwrap();
            bytes[50_000] ^= 1;
            fs::write(&pack, bytes).unwrap();
        } else {
            fs::remove_file(&pack).unwrap();
        }

        server.start().await;
        let before = (app.get("/history").await, app.walk().await);
        let message = app.call(Method::POST, "/undo", Value::Null).await.error(500, "damaged");
        assert!(message.contains("takeback fsck"), "{message}");
        let reference = message.trim_end_matches('.').rsplit(' ').next().unwrap();
        assert!(
            server.log().lines().any(|line| line.contains(reference) && line.contains("object")),
            "{message}"
        );
        assert_eq!((app.get("/history").await, app.walk().await), before);
        let fsck = server.run(&["fsck"]).await;
        assert!(
            !fsck.status.success() && String::from_utf8_lossy(&fsck.stdout).contains(&app.id),
            "{fsck:?}"
        );
    }
}

#[tokio::test]
async fn a_disk_that_is_really_full_fails_cleanly_and_the_app_carries_on() {
    let mut server = unstarted_without_vite().await;
    // A small file system that only the server sees. An ordinary user can make one too.
    let mount = r#"mkdir -p "$TAKEBACK_DATA_DIR" && mount -t tmpfs -o size=400m none "$TAKEBACK_DATA_DIR" && exec "$@""#;
    server.wrapper =
        ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, "sh"].map(String::from).into();
    server.start().await;
    let app = server.new_app().await;
    app.sh("head -c 2000000 /dev/urandom >old").await;
    let (_, old) = (app.save().await, app.walk().await);
    app.sh("rm old").await;
    app.save().await;
    app.sh("head -c 2000000 /dev/urandom >new; cat /dev/zero >/data/filler || true").await;

    let before = (app.get("/history").await, app.walk().await);
    for action in ["/versions", "/undo"] {
        let message = app.call(Method::POST, action, json!({})).await.error(507, "disk_full");
        assert!(message.contains("free some room"), "{message}");
        assert_eq!((app.get("/history").await, app.walk().await), before);
    }
    app.sh("rm /data/filler").await;
    let saved = app.act("/undo").await["saved"].take();
    assert_eq!(app.walk().await, old);
    app.revert(saved.as_str().unwrap()).await;
    assert_eq!(app.walk().await, before.1);

    server.model.queue([Reply::shell("echo 1 >half"), Reply::held().and_text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "meet a full disk" })).await;
    let path = format!("/turns/{}?wait=true", turn["id"].as_str().unwrap());
    let mut events = app.events(0).await;
    server.model.held().await;
    let filler = format!("/proc/{}/root{}/filler", server.pid(), server.data_dir().display());
    io::copy(&mut io::repeat(0), &mut fs::File::create(&filler).unwrap()).unwrap_err();
    server.model.release();
    let ended = app.get(&path).await;
    assert_eq!([&ended["status"], &ended["error"]["code"]], ["failed", "disk_full"], "{ended}");
    fs::remove_file(filler).unwrap();
    events.until(|event| event["turn"]["error"]["code"] == "disk_full").await;
    assert_eq!(app.walk().await, before.1);
    app.revert(app.get(&path).await["sha"].as_str().unwrap()).await;
    app.sh("test -e half").await;
}
