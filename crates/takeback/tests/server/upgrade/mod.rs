//! What a release wrote and offered keeps working. `tests/releases` holds its files, and says how they were made.

mod interface;

use std::{fs, path::PathBuf};

use flate2::read::GzDecoder;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

use crate::{
    backup::{import, succeeded},
    unstarted, unstarted_on_folder,
};

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/releases/0.1.0", name].iter().collect()
}

fn gzipped_json(name: &str) -> Value {
    serde_json::from_reader(GzDecoder::new(fs::File::open(fixture(name)).unwrap())).unwrap()
}

/// Today's reply may have more fields, but has each old one with its old value.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, field)| assert_includes(&now[name], field, &format!("{at}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_includes(now, then, at));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

/// The app answers as it did in the old release, without being woken.
async fn assert_same_replies(app: &App) {
    for (path, then) in gzipped_json("replies.json.gz")["app"].as_object().unwrap() {
        assert_includes(&app.get(path).await, then, path);
    }
}

/// Gives the one app, as its maker, who signs in with the token that the old release gave them.
async fn assert_same_server(server: &Server) -> App {
    let replies = gzipped_json("replies.json.gz");
    assert_includes(&server.client.get("/status").await["model"], &replies["model"], "model");
    let maker = server.client.with_token(replies["token"].as_str().unwrap());
    assert_eq!(maker.get("/me").await["name"], "Ada");
    let app = server.app(&maker.get("/apps").await["apps"][0]).through(&maker);
    assert_same_replies(&app).await;
    assert!(visit(&app, "/").await.contains("Walrus diary"));
    app
}

async fn visit(app: &App, path: &str) -> String {
    let site = app.get("/site").await;
    let host = site["url"].as_str().unwrap().split('/').nth(2).unwrap();
    app.client.anonymous(Method::GET, path).header("host", host).send().await.unwrap().text().await.unwrap()
}

async fn assert_still_works(server: &Server, app: &App) {
    let state = "echo $PAY_KEY | tr - +; cat .env /data/photo unsaved; psql -Atc 'SELECT title FROM notes'";
    assert_eq!(app.sh(state).await, "dummy+pay+key+1234\nVITE_A=1\nphoto\ndraft\nfirst note\n");
    let turn = app.turn(&server.model, "go on", "touch three").await;
    assert_eq!(turn["status"], "accepted", "{turn}");
    // A digest would hold the prompts, but only the agent's own memory holds what a tool printed.
    let request = server.model.last_request();
    assert!(request.contains("printed 42 tusks") && !request.contains("abandoned"), "{}", request.text());
    // Undo this turn, the unsaved file that it began by saving, and the old release's last turn.
    for _ in 0..3 {
        app.act("/undo").await;
    }
    app.sh("test -e one -a ! -e two -a ! -e three").await;
    assert_eq!(app.sql("SELECT text FROM notes").await, json!([["first note"]]));
    // That release recorded no renames, so a row can't follow the column to its new name. It waits.
    app.sql("INSERT INTO notes (text) VALUES ('second note')").await;
    let redone = app.post("/redo", json!({ "data": "merge" })).await;
    assert_eq!(crate::data::outcome(&redone, "database")["left_behind"][0]["rows"], 1, "{redone}");
    assert_eq!(app.sql("SELECT title FROM notes").await, json!([["first note"]]));
    app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(app.sql("SELECT text FROM notes").await, json!([["first note"], ["second note"]]));
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn an_old_data_folder_opens_whole_and_its_app_goes_on() {
    let mut server = unstarted_on_folder().await;
    let archive = GzDecoder::new(fs::File::open(fixture("data.tar.gz")).unwrap());
    tar::Archive::new(archive).unpack(server.data_dir()).unwrap();

    // Commands that only read must not migrate the folder, so that the old release can still open it.
    let replies = gzipped_json("replies.json.gz");
    server.assert_fsck_passes().await;
    succeeded(server.run(&["backup", "all.takeback"]).await);
    succeeded(server.run(&["backup", "--app", replies["id"].as_str().unwrap(), "one.takeback"]).await);
    let record = rusqlite::Connection::open(server.data_dir().join("takeback.db")).unwrap();
    assert_eq!(record.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    drop(record);
    for file in ["all.takeback", "one.takeback"] {
        succeeded(server.run(&["restore", "--data-dir", "elsewhere", file]).await);
    }

    let scripted = server.env.clone();
    server.without_model().start().await;
    let app = assert_same_server(&server).await;
    assert_eq!(visit(&app, "/api/notes").await, r#"[["first note"]]"#);
    server.stop().await;
    // The saved model's address is from when the fixture was made, and nothing listens there now.
    server.env.extend(scripted.into_iter().filter(|(name, _)| name.starts_with("TAKEBACK_MODEL")));
    server.start().await;
    assert_still_works(&server, &app).await;
}

#[tokio::test]
async fn a_dump_that_the_old_release_could_not_load_loads() {
    let server = crate::server_without_vite().await;
    let app = server.app(&import(&server, fs::read(fixture("unloadable.takeback")).unwrap()).await.ok());
    let state = "SELECT (SELECT count(*) FROM due), (SELECT sum(part) FROM parts), drink, encode(lo_get(blob), 'escape'),
        has_table_privilege('reader', 'parts', 'select'), (SELECT bool_and(convalidated) FROM pg_constraint) FROM café";
    assert_eq!(app.sql(state).await, json!([[1, 5, "thé", "blob", true, true]]));
    // The old dump lacks the view's rows, and its query no longer runs.
    let says =
        |event: &Value| event["message"].as_str().is_some_and(|it| it.contains("VIEW public.shares” failed"));
    app.events(0).await.until(says).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn old_backups_of_a_server_and_of_one_app_restore() {
    let mut server = unstarted().await;
    succeeded(server.run(&["restore", fixture("server.takeback").to_str().unwrap()]).await);
    let scripted = server.env.clone();
    server.without_model().start().await;
    assert_same_server(&server).await;
    server.stop().await;

    server.env.extend(scripted.into_iter().filter(|(name, _)| name.starts_with("TAKEBACK_MODEL")));
    server.start().await;
    let app = server.app(&import(&server, fs::read(fixture("app.takeback")).unwrap()).await.ok());
    assert_same_replies(&app).await;
    assert_still_works(&server, &app).await;
}
