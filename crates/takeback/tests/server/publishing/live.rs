//! Apps with server routes, on the real scaffold.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server, TOKEN, eventually};

use super::Visitor;
use crate::{
    backup::{export, import, succeeded},
    server, unstarted, unstarted_without_vite,
};

/// `/api/add` writes a row, so that a load on it shows whether any write is lost.
const ROUTES: &str = r#"cat >server/api.ts <<'END'
import { Hono } from "hono";
import { db } from "../src/db";
const api = new Hono().basePath("/api");
api.get("/add", async (c) => c.json((await db.$client.query("insert into notes default values")).rowCount));
api.get("/key", (c) => c.text(process.env.PAY_KEY ?? "none"));
export default api;
END"#;

/// A condition that lets a migration pass its trial, and misbehave only in the published copy.
pub const ONLY_WHEN_PUBLISHED: &str = "current_setting($$fsync$$)::bool";

pub async fn add_migration(app: &App, number: u32, sql: &str) {
    app.sh(&format!("echo '{sql}' >src/db/migrations/{number}.sql")).await;
    app.save().await;
}

pub async fn count(app: &App) -> u64 {
    app.sql("SELECT count(*) FROM notes").await[0][0].as_u64().unwrap()
}

/// Returns an app, its published copy and a visitor. Both databases begin with one row.
pub async fn published_app(server: &Server) -> (App, App, Visitor) {
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    app.sh(ROUTES).await;
    add_migration(&app, 1, "CREATE TABLE notes (id serial, text text)").await;
    app.sh("node src/db/migrate.js; psql -c 'INSERT INTO notes DEFAULT VALUES'; echo seed >/data/file").await;
    app.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": "for-the-preview" })).await.ok();
    let visitor = Visitor::of(&app, &app.post("/publish", json!({ "copy_data": true })).await);
    let live = published_copy(server, &app).await;
    (app, live, visitor)
}

pub async fn published_copy(server: &Server, app: &App) -> App {
    let id = app.get("/site").await["live_side"].take();
    server.app(&server.client.get(&format!("/apps/{}", id.as_str().unwrap())).await)
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn live_data_is_its_own_and_outlasts_sleep_and_a_power_cut() {
    let mut server = unstarted_without_vite().await;
    server.start().await;
    let (app, live, visitor) = published_app(&server).await;
    assert!(visitor.text("/orders/7").await.contains("rel=\"manifest\""));
    assert!(!visitor.text("/server/api.ts").await.contains("PAY_KEY"));
    visitor.text("/api/add").await;
    assert_eq!((count(&app).await, count(&live).await), (1, 2));
    assert_eq!(
        (app.sql("SHOW fsync").await, live.sql("SHOW fsync").await),
        (json!([["off"]]), json!([["on"]]))
    );
    assert!(live.get("/logs").await["log"].as_str().unwrap().contains("Listening"));
    assert_eq!(
        live.sh("find . -name packages.tgz").await,
        "",
        "the published copy installs the app's own packages"
    );

    assert_eq!(visitor.text("/api/key").await, "none");
    live.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": "for-visitors" })).await.ok();
    assert_eq!(visitor.text("/api/key").await, "for-visitors");
    app.call(Method::POST, "/publish", json!({ "copy_data": true })).await.error(409, "conflict");
    for route in ["/undo", "/fork", "/publish", "/turns"] {
        live.call(Method::POST, route, Value::Null).await.error(403, "forbidden");
    }
    let push = live.client.anonymous(Method::POST, &format!("/git/{}.git/git-receive-pack", live.id));
    let refusal = push.basic_auth("x", Some(TOKEN)).body("0000").send().await.unwrap();
    assert!(refusal.status() == 403 && refusal.text().await.unwrap().contains("published side"));
    app.sh("mkdir -p public; echo for-visitors >public/key.txt").await;
    app.save().await;
    let said = app.call(Method::POST, "/publish", Value::Null).await.error(422, "publish_failed");
    assert!(said.contains("key.txt holds the value") && !said.contains("for-visitors"), "{said}");
    assert_eq!(live.preview_request("/").send().await.unwrap().status(), 404);
    assert_eq!(server.client.get("/apps").await["apps"].as_array().unwrap().len(), 1);

    live.act("/pause").await;
    visitor.text("/api/add").await;
    live.sh("echo later >>/data/file").await;
    server.kill().await;
    cut_power(&server);
    server.start().await;
    visitor.text("/api/add").await;
    assert_eq!((count(&live).await, live.sh("cat /data/file").await.as_str()), (4, "seed\nlater\n"));
    assert_eq!(app.get("").await["state"], "stopped");

    // A chat that is already open and idle hears of the published app's trouble.
    let mut events = app.events(app.get("/chat").await["last_event"].as_u64().unwrap()).await;
    live.sh("truncate -s 600M /data/huge").await;
    live.act("/pause").await;
    events
        .until(|event| event["message"].as_str().is_some_and(|it| it.starts_with("In the published app")))
        .await;
    live.sh("rm /data/huge").await;

    // Redaction does not change the published copy, and says so.
    live.sql("UPDATE notes SET text = 'dummy-typed-by-a-visitor'").await;
    let redacted = app.post("/redact", json!({ "text": "dummy-typed-by-a-visitor" })).await;
    assert!(redacted["remains"][0].as_str().unwrap().contains("published server"), "{redacted}");

    app.call(Method::DELETE, "", Value::Null).await.ok();
    assert_eq!(visitor.status("/api/add").await, 404);
    assert_eq!(server.client.get("/bin").await["apps"][0]["was_published"], true);
    server.client.post(&format!("/bin/{}/restore", app.id), Value::Null).await;
    assert_eq!((visitor.status("/api/add").await, count(&live).await), (404, 4));
    app.call(Method::DELETE, "", Value::Null).await.ok();
    server.client.call(Method::DELETE, "/bin", Value::Null).await.ok();
    assert_eq!(server.data_dir().join("apps").read_dir().unwrap().count(), 0);
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_published_copy_is_in_both_kinds_of_backup() {
    let first = server().await;
    let (app, live, visitor) = published_app(&first).await;
    live.call(Method::PUT, "/secrets/PAY_KEY", json!({ "value": "for-visitors" })).await.ok();
    visitor.text("/api/add").await;
    live.sh("echo later >>/data/file").await;
    let (with_secrets, without) = (export(&app, "?secrets=true").await, export(&app, "").await);
    let snapshots =
        async |side: &App| side.get("/data/snapshots").await["snapshots"].as_array().unwrap().len();
    let snapshots_then = snapshots(&live).await;
    let file = first.dir().join("all.takeback");
    succeeded(first.run(&["backup", file.to_str().unwrap()]).await);

    let mut second = unstarted().await;
    succeeded(second.run(&["restore", file.to_str().unwrap()]).await);
    second.start().await;
    let assert_serves = async |app: &App| {
        let (visitor, live) = (Visitor::of(app, &app.get("/site").await), published_copy(&second, app).await);
        assert_eq!(visitor.text("/api/key").await, "for-visitors");
        visitor.text("/api/add").await;
        assert_eq!((count(&live).await, live.sh("cat /data/file").await.as_str()), (3, "seed\nlater\n"));
    };
    assert_serves(&second.app(&second.client.get(&app.path("")).await)).await;

    let copy = second.app(&import(&second, with_secrets).await.ok());
    let its_published_copy = published_copy(&second, &copy).await;
    assert_ne!(its_published_copy.id, live.id);
    assert_eq!(snapshots(&its_published_copy).await, snapshots_then);
    copy.act("/publish").await;
    assert_serves(&copy).await;

    let bare = published_copy(&second, &second.app(&import(&second, without).await.ok())).await;
    assert_eq!(bare.get("/secrets").await["secrets"], json!([]));
    assert_eq!(second.client.get("/apps").await["apps"].as_array().unwrap().len(), 3);
    second.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn no_switch_loses_a_request_or_a_row() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_LIVE_SNAPSHOT_EVERY", "1s").start().await;
    let (app, live, visitor) = published_app(&server).await;
    let columns = async || {
        live.post("/database/query", json!({ "sql": "TABLE notes LIMIT 0" })).await["columns"].take()
    };
    let snapshots = async || live.get("/data/snapshots").await["snapshots"].as_array().unwrap().len();
    let so_far = snapshots().await;
    visitor.text("/api/add").await;
    eventually("the timer has listed a snapshot", async || (snapshots().await > so_far).then_some(())).await;
    live.sh("echo kept >upload").await;

    add_migration(&app, 2, "ALTER TABLE notes RENAME text TO title").await;
    add_migration(&app, 3, "SELECT no_such_column").await;
    let (refused, first_load) =
        visitor.keeps_asking("/api/add", app.call(Method::POST, "/publish", Value::Null)).await;
    assert!(refused.error(422, "publish_failed").contains("no_such_column"));
    assert_eq!((columns().await, app.get("/site").await["live"].take()), (json!(["id", "text"]), json!(1)));

    add_migration(&app, 3, "SELECT 1").await;
    let (_, second_load) = visitor.keeps_asking("/api/add", app.act("/publish")).await;
    visitor.text("/api/add").await;
    let rows = 3 + first_load + second_load;
    assert_eq!((columns().await, count(&live).await), (json!(["id", "title"]), rows));
    assert_eq!(live.sh("cat upload").await, "kept\n");

    let asked = app.call(Method::POST, "/releases/1/activate", Value::Null).await;
    assert!(asked.error(409, "data_choice_needed").contains("text"));
    let restored = app.post("/releases/1/activate", json!({ "data": "restore" })).await;
    assert!(restored["notes"][0].as_str().unwrap().contains("snapshots"));
    assert!(columns().await == json!(["id", "text"]) && count(&live).await < rows);
    app.post("/releases/3/activate", json!({ "data": "restore" })).await;
    assert_eq!(count(&live).await, rows);

    // The server dies while a release's migrations run, the first of which has dropped the table.
    add_migration(&app, 4, "DROP TABLE notes").await;
    add_migration(&app, 5, &format!("SELECT pg_sleep(600) WHERE {ONLY_WHEN_PUBLISHED}")).await;
    let is_dropped = async || live.sql("SELECT to_regclass('notes')").await[0][0].is_null().then_some(());
    tokio::select! {
        published = app.post("/publish", json!({ "data": "keep" })) => panic!("{published}"),
        () = eventually("the table is dropped", is_dropped) => server.kill().await,
    }
    server.start().await;
    visitor.text("/api/add").await;
    live.act("/rebuild").await;
    visitor.text("/api/add").await;
    assert_eq!((count(&live).await, app.get("/site").await["live"].take()), (rows + 2, json!(3)));
}

/// Simulates a power cut: each running sandbox's `run.json` no longer names this boot.
fn cut_power(server: &Server) {
    for disk in fs::read_dir(server.data_dir().join("sandboxes")).unwrap() {
        let run = disk.unwrap().path().join("run.json");
        if run.exists() {
            fs::write(run, "").unwrap();
        }
    }
}
