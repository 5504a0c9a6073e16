//! Merges on longer moves, after moves that did not merge, and in taking back one version.

use serde_json::json;

use super::{app_with, left_behind, merge, migrate, outcome, psql, sql};
use crate::{assert_contains, server_without_vite, shared_server_without_vite};

const NOTES: &str =
    "CREATE TABLE notes (id serial PRIMARY KEY, a text); INSERT INTO notes (a) VALUES ('first')";
const ALL: &str = "SELECT * FROM notes ORDER BY id";

#[tokio::test]
async fn a_long_move_composes_and_follows_moves_that_kept_or_restored() {
    let server = server_without_vite().await;
    let app = app_with(&server, NOTES).await;
    let start = app.head().await;
    migrate(&server, &app, "ALTER TABLE notes RENAME a TO b").await;
    sql(&app, "INSERT INTO notes (b) VALUES ('second')").await;
    let end = migrate(&server, &app, "ALTER TABLE notes RENAME b TO c").await;
    sql(&app, "INSERT INTO notes (c) VALUES ('third')").await;
    let go = async |sha: &str, data: &str| app.post("/revert", json!({ "sha": sha, "data": data })).await;
    let texts = async |column: &str| sql(&app, &format!("SELECT {column} FROM notes ORDER BY id")).await;
    let end = end.as_str().unwrap();

    go(&start, "merge").await;
    assert_eq!(texts("a").await, "first second third");
    sql(&app, "INSERT INTO notes (a) VALUES ('fourth')").await;
    go(end, "keep").await;
    go(&start, "merge").await;
    go(end, "merge").await;
    assert_eq!(texts("c").await, "first second third fourth");

    sql(&app, "INSERT INTO notes (c) VALUES ('fifth')").await;
    go(&start, "auto").await;
    assert_eq!(texts("a").await, "first second third fourth");
    go(end, "merge").await;
    assert_eq!(texts("c").await, "first second third fourth fifth");
    go(&start, "merge").await;
    assert_eq!(texts("a").await, "first second third fourth fifth");

    // A migration by hand belongs to the version that is saved with it.
    app.sh(&format!(
        "touch by-hand; {}",
        psql("ALTER TABLE notes RENAME a TO d; INSERT INTO notes (d) VALUES ('sixth')")
    ))
    .await;
    app.save().await;
    assert_eq!(left_behind(&merge(&app, "/undo").await), "");
    assert_eq!(texts("a").await, "first second third fourth fifth sixth");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn taking_back_a_turn_undoes_its_damage_under_later_turns() {
    let server = shared_server_without_vite().await;
    let app = app_with(&server, NOTES).await;
    app.sh("echo good >.env; cd /data; echo old | tee gone both db db-wal").await;
    let damage =
        format!("echo bad >.env; cd /data; rm gone; echo turn | tee both db; {}", psql("DELETE FROM notes"));
    let damage = app.turn(&server.model, "damage", &damage).await["sha"].take();
    migrate(&server, &app, "ALTER TABLE notes RENAME a TO b; ALTER TABLE notes ADD n int DEFAULT 7").await;
    sql(&app, "INSERT INTO notes (b) VALUES ('later')").await;
    app.sh("cd /data; echo person | tee both new db-wal").await;

    let taken_back = app.post("/take-back", json!({ "sha": damage })).await;
    assert_eq!(sql(&app, ALL).await, "1|first|7 2|later|7");
    let files = async || app.sh("cat .env; cd /data; grep . *").await.trim().replace('\n', " ");
    assert_eq!(files().await, "good both:person db:turn db-wal:person gone:old new:person");
    assert_contains(
        outcome(&taken_back, "files")["reason"].as_str().unwrap(),
        "both and 1 other file were also changed",
    );
    merge(&app, "/undo").await;
    assert_eq!(
        (sql(&app, ALL).await, files().await),
        ("2|later|7".into(), "bad both:person db:turn db-wal:person new:person".into())
    );

    // With no later migration in the way, a turn's tables go too.
    let added = migrate(&server, &app, "ALTER TABLE notes ADD extra int").await;
    migrate(&server, &app, "UPDATE notes SET n = 8").await;
    app.post("/take-back", json!({ "sha": added, "data": "merge" })).await;
    assert_eq!(sql(&app, ALL).await, "2|later|8");
}
