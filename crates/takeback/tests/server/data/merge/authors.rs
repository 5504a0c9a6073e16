//! A write is the turn's by where it came from, not by when.

use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use super::{app_with, begin_turn, finish_turn, left_behind, merge, outcome, psql, sql};
use crate::server_without_vite;

const SHOP: &str = "CREATE TABLE orders (id serial PRIMARY KEY, item text, price int); INSERT INTO orders (item, price) VALUES ('a', 1), ('b', 2);
    CREATE TABLE cart (id serial PRIMARY KEY); INSERT INTO cart DEFAULT VALUES; CREATE TABLE beats (at timestamptz)";
const TIMER: &str = "(while [ ! -e /tmp/stop ]; do psql -qc 'INSERT INTO beats VALUES (now())' || true; sleep 0.02; done) &>/dev/null &";
const ORDERS: &str = "SELECT * FROM orders ORDER BY id";

#[tokio::test]
async fn a_turn_that_left_the_rows_as_they_were_takes_none_with_it() {
    let server = server_without_vite().await;
    let app = app_with(&server, SHOP).await;
    app.sh(&format!("echo one >/data/one; {TIMER}")).await;
    let test_row = psql("INSERT INTO orders (item) VALUES ('test'); DELETE FROM orders WHERE item = 'test'");
    let turn = begin_turn(&server, &app, &test_row, "echo red >colour").await;
    app.sql("TRUNCATE cart; INSERT INTO orders (item) VALUES ('during')").await;
    finish_turn(&server, &app, &turn).await;
    sql(&app, "INSERT INTO orders (item) VALUES ('after')").await;
    app.sh("rm /data/one; touch /data/{1..5}").await;

    let undone = app.act("/undo").await;
    assert_eq!(sql(&app, &format!("{ORDERS}; TABLE cart")).await, "1|a|1 2|b|2 4|during| 5|after|");
    assert_eq!(app.sh("ls /data | wc -l").await, "5\n");
    // The app's own server could have emptied that table, so the data from before the turn is on offer.
    app.post("/data/restore", json!({ "snapshots": [outcome(&undone, "database")["other"]] })).await;
    assert_eq!(sql(&app, "TABLE cart").await, "1");
    app.sh("touch /tmp/stop").await;
}

#[tokio::test]
async fn what_people_write_during_a_migration_outlasts_its_undo_and_its_stop() {
    let mut server = server_without_vite().await;
    let app = app_with(&server, SHOP).await;
    let rewrite = "psql \"$DATABASE_URL\" -c 'ALTER TABLE orders RENAME item TO title; UPDATE orders SET price = price * 100'";
    let turn = begin_turn(&server, &app, rewrite, &psql("DELETE FROM orders WHERE id IN (2, 3)")).await;
    sql(
        &app,
        "INSERT INTO orders (title) VALUES ('wiped'), ('c'); UPDATE orders SET title = 'A' WHERE id = 1",
    )
    .await;
    finish_turn(&server, &app, &turn).await;
    assert_eq!(left_behind(&merge(&app, "/undo").await), "");
    assert_eq!(sql(&app, ORDERS).await, "1|A|1 2|b|2 3|wiped| 4|c|");
    merge(&app, "/redo").await;
    assert_eq!(sql(&app, ORDERS).await, "1|A|100 4|c|");
    merge(&app, "/undo").await;

    let wipe = format!(
        "echo turn >/data/turn; {}",
        psql("DELETE FROM orders WHERE id > 1; CREATE TABLE notes (id int PRIMARY KEY)")
    );
    let turn = begin_turn(&server, &app, &wipe, "true").await;
    sql(&app, "INSERT INTO orders (item) VALUES ('typed'); INSERT INTO notes VALUES (1)").await;
    app.act(&format!("{turn}/cancel")).await;
    app.get(&format!("{turn}?wait=true")).await;
    assert_eq!(sql(&app, ORDERS).await, "1|A|1 2|b|2 3|wiped| 4|c| 5|typed|");
    let is_report = |event: &Value| event["report"]["kind"] == "abandon";
    let report = app.get("/chat").await["events"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| is_report(it))
        .unwrap()["report"]
        .clone();
    assert_eq!(left_behind(outcome(&report, "database")), "notes:1");

    // The work goes on from where it was stopped, with what was entered since. A crash puts it aside again.
    server.model.reset();
    sql(&app, "INSERT INTO orders (item) VALUES ('later')").await;
    server.model.queue([Reply::held()]);
    app.post("/turns", json!({ "prompt": "continue" })).await;
    server.model.held().await;
    assert_eq!(sql(&app, &format!("{ORDERS}; TABLE notes")).await, "1|A|1 5|typed| 6|later| 1");
    server.kill().await;
    server.start().await;
    assert_eq!(app.sh("ls /data").await, "");

    server.model.reset();
    begin_turn(&server, &app, &psql("DELETE FROM orders"), "true").await;
    sql(&app, "INSERT INTO orders (item) VALUES ('last')").await;
    server.kill().await;
    server.start().await;
    assert_eq!(sql(&app, "SELECT item FROM orders ORDER BY id").await, "A b wiped c typed later last");
    assert_eq!(sql(&app, "SELECT count(*) FROM pg_replication_slots WHERE slot_name ~ 'turn'").await, "0");
}

#[tokio::test]
async fn a_turns_deletion_is_its_own_beside_a_transaction_that_began_before_it() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    super::migrate(&server, &app, SHOP).await;
    app.sh(r#"mkfifo /tmp/go
        (echo "BEGIN; INSERT INTO orders (item) VALUES ('slow');"; cat /tmp/go) | psql >/tmp/said 2>&1 &
        until grep -qs INSERT /tmp/said; do sleep 0.02; done"#)
        .await;
    // The template's own way to migrate, which goes through Node's driver.
    let delete = "mkdir -p src/db/migrations; echo 'DELETE FROM orders' >src/db/migrations/1.sql; node src/db/migrate.js";
    let turn = begin_turn(&server, &app, delete, "true").await;
    app.sh("echo 'COMMIT;' >/tmp/go; until grep -q COMMIT /tmp/said; do sleep 0.02; done").await;
    finish_turn(&server, &app, &turn).await;
    assert_eq!(sql(&app, ORDERS).await, "3|slow|");
    merge(&app, "/undo").await;
    assert_eq!(sql(&app, ORDERS).await, "1|a|1 2|b|2 3|slow|");
}

#[tokio::test]
async fn a_file_that_a_timer_writes_is_not_the_turns() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    app.sh("mkdir /data/old; touch /data/old/photo").await;
    let files = async || app.sh("cd /data; find . -type f | sort | xargs").await;

    let turn = begin_and_idle(&server, &app, "echo red >colour").await;
    app.sh("date >/data/beat").await;
    finish_turn(&server, &app, &turn).await;
    app.sh("touch /data/upload").await;
    app.act("/undo").await;
    assert_eq!(files().await, "./beat ./old/photo ./upload\n");

    // The photo keeps its old time as its folder moves.
    let turn = begin_and_idle(&server, &app, "mv /data/old /data/new; touch /data/seed").await;
    app.sh("touch /data/tick").await;
    finish_turn(&server, &app, &turn).await;
    app.post("/undo", json!({ "data": "merge" })).await;
    assert_eq!(files().await, "./beat ./old/photo ./tick ./upload\n");
}

/// Begins a turn that runs `script` and then waits to end. It returns a while after the script has ended.
async fn begin_and_idle(server: &Server, app: &App, script: &str) -> String {
    server.model.queue([Reply::shell(script), Reply::held().and_text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "go" })).await;
    server.model.held().await;
    // A file's time is known only to within a round trip to the sandbox.
    app.sh("sleep 1").await;
    format!("/turns/{}", turn["id"].as_str().unwrap())
}
