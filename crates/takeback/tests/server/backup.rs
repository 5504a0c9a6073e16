//! Backups of a server and of one app, restored elsewhere.

use std::{fs, io::Read, path::Path, process::Output};

use flate2::read::GzDecoder;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{Answer, App, Server};

use crate::{server, unstarted};

const SECRET: &str = "sk-dummy-4f9a1c7e55d2";

/// With a branch, a conversation, a secret, a migration, and work that is in no version.
async fn lived_in_app(server: &Server) -> App {
    let (app, model) = (server.new_app().await, &server.model);
    app.act("/database").await;
    app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": SECRET })).await.ok();
    app.turn(model, "abandoned", "touch abandoned").await;
    app.act("/undo").await;
    app.turn(model, "about walruses", "touch one; psql -c 'CREATE TABLE t AS SELECT 1 AS old'").await;
    app.turn(model, "rename", "touch two; psql -c 'ALTER TABLE t RENAME old TO new'").await;
    app.sh(
        "echo draft >unsaved; echo A=1 >.env; echo photo >/data/photo; psql -c 'INSERT INTO t VALUES (2)'",
    )
    .await;
    app
}

async fn assert_same_app(original: &App, server: &Server, copy: &App, has_secret: bool) {
    for path in ["/history", "/turns", "/operations"] {
        assert_eq!(copy.get(path).await, original.get(path).await, "{path}");
    }
    assert_eq!(copy.walk().await, original.walk().await);
    let state = format!(
        "cat /data/photo; psql -Atc 'SELECT sum(new) FROM t'; [ \"$PAY_KEY\" = {SECRET} ] && echo true || echo false"
    );
    assert_eq!(copy.sh(&state).await, format!("photo\n3\n{has_secret}\n"));
    copy.act("/undo").await;
    assert_eq!(copy.sql("SELECT old FROM t").await, json!([[1]]));
    copy.turn(&server.model, "go on", "touch three").await;
    let sent = server.model.last_request().body.to_string();
    assert!(sent.contains("about walruses") && !sent.contains("abandoned"));
    server.assert_fsck_passes().await;
}

fn complaint(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn unzipped(file: &Path) -> Vec<u8> {
    let mut tar = Vec::new();
    GzDecoder::new(fs::File::open(file).unwrap()).read_to_end(&mut tar).unwrap();
    tar
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

#[tokio::test]
async fn a_running_server_comes_back_whole_on_another() {
    let first = server().await;
    let (app, busy) = (lived_in_app(&first).await, first.new_app().await);
    let file = first.dir().join("all.takeback");
    let (name, bad) = (file.to_str().unwrap(), first.dir().join("bad"));
    let keep_saving = async {
        for round in 0.. {
            busy.sh(&format!("echo {round} >count")).await;
            busy.save().await;
        }
    };
    let arguments = ["backup", name];
    tokio::select! {
        output = first.run(&arguments) => drop(succeeded(output)),
        () = keep_saving => {}
    }
    assert!(complaint(first.run(&["restore", name]).await).contains("already using the data folder"));

    let mut second = unstarted().await;
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (content, cause, is_untouched) in [
        (b"a shopping list".to_vec(), "not a Takeback backup", true),
        (replaced(&unzipped(&file), "\"schema\": 1", "\"schema\": 9"), "newer Takeback", true),
        (whole[..whole.len() - 3].to_vec(), "damaged or cut short", false),
        (flipped, "takeback: ", false),
    ] {
        fs::write(&bad, content).unwrap();
        let said = complaint(second.run(&["restore", bad.to_str().unwrap()]).await);
        assert!(said.contains(cause), "{said}");
        assert!(!is_untouched || !second.data_dir().exists());
    }

    succeeded(second.run(&["restore", name]).await);
    assert!(complaint(second.run(&["restore", name]).await).contains("already holds 2 app(s)"));
    second.start().await;
    let restored = async |app: &App| second.app(&second.client.get(&app.path("")).await);
    assert_same_app(&app, &second, &restored(&app).await, true).await;
    restored(&busy).await.preview("/").await;
}

#[tokio::test]
async fn one_app_moves_to_a_server_that_is_running() {
    let (first, second) = tokio::join!(server(), server());
    let app = lived_in_app(&first).await;
    let file = first.dir().join("one.takeback");
    succeeded(first.run(&["backup", "--app", &app.id, file.to_str().unwrap()]).await);
    let id = succeeded(second.run(&["restore", file.to_str().unwrap()]).await);
    let copy = second.app(&second.client.get(&format!("/apps/{}", id.trim())).await);
    assert_ne!(copy.preview_host.split('.').next(), app.preview_host.split('.').next());
    assert_same_app(&app, &second, &copy, true).await;

    let upload = async |body: Vec<u8>| {
        Answer::of(second.client.request(Method::POST, "/restore").body(body).send().await.unwrap())
            .await
            .unwrap()
    };
    let download = app.client.request(Method::GET, &app.path("/backup")).send().await.unwrap();
    let record: Value = upload(download.bytes().await.unwrap().into()).await.ok();
    assert_same_app(&app, &second, &second.app(&record), false).await;

    let label = unzipped(&file)[..1_024].to_vec();
    for name in ["../outside", "apps/x/history.git/config"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(0);
        header.set_cksum();
        let refusal = upload([&label[..], header.as_bytes()].concat()).await.error(400, "bad_request");
        assert!(refusal.contains("has no place in a backup"), "{refusal}");
    }
    assert_eq!(second.client.get("/apps").await["apps"].as_array().unwrap().len(), 2);
}
