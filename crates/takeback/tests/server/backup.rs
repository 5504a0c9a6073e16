//! Backups of a server and of one app, restored elsewhere.

use std::{fs, io::Read, path::Path, process::Output};

use flate2::read::GzDecoder;
use reqwest::Method;
use serde_json::json;
use takeback_testkit::harness::{Answer, App, Server};

use crate::{server, server_on_folder, unstarted_without_vite};

const SECRET: &str = "sk-dummy-4f9a1c7e55d2";

/// Makes an app with a branch, a conversation, a secret, a migration, and work that is in no version.
async fn app_with_history(server: &Server) -> App {
    let (app, model) = (server.new_app().await, &server.model);
    app.act("/database").await;
    app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": SECRET })).await.ok();
    app.turn(model, "abandoned", "touch abandoned").await;
    app.act("/undo").await;
    app.turn(model, "about walruses", "touch one; psql -c 'CREATE TABLE t AS SELECT 1 AS old'").await;
    app.turn(model, "rename", "touch two; psql -c 'ALTER TABLE t RENAME old TO new'").await;
    app.act("/undo").await;
    app.act("/redo").await;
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

fn stderr_of_failure(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

pub fn succeeded(output: Output) -> String {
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

pub async fn export(app: &App, query: &str) -> Vec<u8> {
    let download = app.client.request(Method::GET, &app.path(&format!("/backup{query}")));
    download.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap().into()
}

pub async fn import(server: &Server, file: Vec<u8>) -> Answer {
    let upload = server.client.request(Method::POST, "/restore").body(file);
    Answer::of(upload.send().await.unwrap()).await.unwrap()
}

/// The backup, after `sql` has run on its database.
fn edited(backup: &[u8], sql: &str) -> Vec<u8> {
    let mut out = tar::Builder::new(Vec::new());
    for entry in tar::Archive::new(GzDecoder::new(backup)).entries().unwrap() {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        let (path, mut header) = (entry.path().unwrap().into_owned(), entry.header().clone());
        if path == Path::new("takeback.db") {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, content).unwrap();
            rusqlite::Connection::open(&file).unwrap().execute_batch(sql).unwrap();
            content = fs::read(&file).unwrap();
        }
        header.set_size(content.len() as u64);
        out.append_data(&mut header, path, &content[..]).unwrap();
    }
    out.into_inner().unwrap()
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_running_server_comes_back_whole_on_another() {
    let first = server_on_folder().await;
    let (app, busy) = (app_with_history(&first).await, first.new_app().await);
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
    assert!(stderr_of_failure(first.run(&["restore", name]).await).contains("already using the data folder"));

    let mut second = unstarted_without_vite().await;
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (content, cause, is_untouched) in [
        (b"a shopping list".to_vec(), "not a Takeback backup", true),
        (replaced(&unzipped(&file), "\"schema\": ", "\"schema\":9"), "newer Takeback", true),
        (whole[..whole.len() - 3].to_vec(), "damaged or cut short", false),
        (flipped, "takeback: ", false),
    ] {
        fs::write(&bad, content).unwrap();
        let said = stderr_of_failure(second.run(&["restore", bad.to_str().unwrap()]).await);
        assert!(said.contains(cause), "{said}");
        assert!(!is_untouched || !second.data_dir().exists());
    }

    succeeded(second.run(&["restore", name]).await);
    assert!(stderr_of_failure(second.run(&["restore", name]).await).contains("already holds 2 app(s)"));
    second.start().await;
    let restored = async |app: &App| second.app(&second.client.get(&app.path("")).await);
    assert_same_app(&app, &second, &restored(&app).await, true).await;
    restored(&busy).await.preview("/").await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn one_app_moves_to_a_server_that_is_running() {
    let (first, second) = tokio::join!(server(), server());
    let app = app_with_history(&first).await;
    let file = first.dir().join("one.takeback");
    succeeded(first.run(&["backup", "--app", &app.id, file.to_str().unwrap()]).await);
    let id = succeeded(second.run(&["restore", file.to_str().unwrap()]).await);
    let copy = second.app(&second.client.get(&format!("/apps/{}", id.trim())).await);
    assert_ne!(copy.preview_host.split('.').next(), app.preview_host.split('.').next());
    let choices_without_snapshot =
        async |app: &App| app.get("/chat").await.to_string().matches(r#""other":null"#).count();
    assert_eq!(
        (choices_without_snapshot(&app).await, choices_without_snapshot(&copy).await),
        (0, 2),
        "the copy's snapshots have other ids"
    );
    assert_same_app(&app, &second, &copy, true).await;

    let record = import(&second, export(&app, "").await).await.ok();
    assert_same_app(&app, &second, &second.app(&record), false).await;

    let label = unzipped(&file)[..1_024].to_vec();
    for name in ["../outside", "apps/x/history.git/config"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(0);
        header.set_cksum();
        let refusal =
            import(&second, [&label[..], header.as_bytes()].concat()).await.error(400, "bad_request");
        assert!(refusal.contains("has no place in a backup"), "{refusal}");
    }
    assert_eq!(second.client.get("/apps").await["apps"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn an_edited_backup_reaches_nothing_beyond_its_new_app() {
    let server = server_on_folder().await;
    let app = server.new_app().await;
    let backup = export(&app, "").await;
    let rows = rusqlite::Connection::open(server.data_dir().join("takeback.db")).unwrap();
    let ask = |sql: &str, id: &str| rows.query_row(sql, [id], |row| row.get::<_, String>(0)).unwrap();
    let sandbox = ask("SELECT sandbox FROM apps WHERE id = ?", &app.id);
    let key = ask("SELECT preview_key FROM apps WHERE id = ?", &app.id);

    let claims = format!(
        "UPDATE apps SET sandbox = '{sandbox}', preview_key = '{key}', neon_project = 'theirs';
         INSERT INTO sites SELECT id, 'shop', NULL, NULL FROM apps;
         INSERT INTO domains SELECT 'shop.example', id FROM apps;
         INSERT INTO share_links SELECT 'chosen', id, '', 0, NULL FROM apps;
         INSERT INTO audiences SELECT id, 'theirs', NULL FROM apps;
         INSERT INTO mail_usage SELECT 'owner', id, 0, -9999 FROM apps;
         INSERT INTO settings VALUES ('planted', '1');"
    );
    let copy = server.app(&import(&server, edited(&backup, &claims)).await.ok());
    assert!(copy.id != app.id && copy.preview_host != app.preview_host);
    let kept = "SELECT concat_ws(' ', 'kept:', sandbox, neon_project, (SELECT name FROM sites),
                    (SELECT name FROM domains), (SELECT key FROM share_links), (SELECT segment FROM audiences),
                    (SELECT copies FROM mail_usage), (SELECT name FROM settings WHERE name = 'planted'))
                FROM apps WHERE id = ?";
    assert_eq!(ask(kept, &copy.id), "kept:");

    let file = json!({ "index.html": { "digest": "0".repeat(40), "size": 1, "executable": false, "is_immutable": false } });
    for (sql, cause) in [
        ("INSERT INTO live_sides SELECT id, id, head FROM apps", "not just one app"),
        ("PRAGMA foreign_keys = OFF; INSERT INTO live_sides SELECT 'another', id, head FROM apps", "no app"),
        ("DROP TABLE contacts; CREATE VIEW contacts AS SELECT 1", "its tables are not"),
        (
            &format!("INSERT INTO releases SELECT id, 1, head, 0, 1, 0, 0, NULL, '{file}' FROM apps"),
            "release 1",
        ),
        (
            "WITH RECURSIVE n (i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 2000)
             INSERT INTO contacts SELECT id, i || '@example.test', NULL, 1, 0 FROM apps, n",
            "more than 2000 contacts",
        ),
    ] {
        let refusal = import(&server, edited(&backup, sql)).await.error(400, "bad_request");
        assert!(refusal.contains("backup is damaged"), "{refusal}");
        assert!(refusal.contains(cause) || server.log().contains(cause), "{refusal}");
    }
    // The server makes this folder for the first backup that it unpacks itself.
    let stages = server.data_dir().join("stages");
    fs::remove_dir(&stages).unwrap();
    let whole = edited(&backup, "");
    for (old, new) in [("SQLite format 3", "SQLite format 9"), ("PACK\0", "KCAP\0")] {
        let refusal = import(&server, replaced(&whole, old, new)).await.error(400, "bad_request");
        assert!(
            refusal.starts_with("The app in this backup is damaged, so it was not restored."),
            "{refusal}"
        );
    }
    assert!(!stages.exists());
    assert_eq!(server.data_dir().join("apps").read_dir().unwrap().count(), 2);
    server.assert_fsck_passes().await;
}
