use std::time::Duration;

use futures::FutureExt;
use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{harness::eventually, model::Reply};

use super::{MIGRATE, app_with_todos, todos};
use crate::{server, server_without_vite};

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn all_of_a_database_comes_back_in_forks_rebuilds_and_undos() {
    let mut server = server().await;
    let app = app_with_todos(&server).await;
    app.sql(
        r"CREATE EXTENSION citext; CREATE ROLE reader; CREATE SCHEMA more; CREATE TYPE mood AS ENUM ('ok');
          CREATE TABLE more.tags (name citext UNIQUE, todo int REFERENCES todos CHECK (todo > 0), mood mood, raw bytea);
          INSERT INTO more.tags VALUES (E'页\t\n\\.\n', 1, 'ok', '\x00ff'); GRANT SELECT ON todos TO reader;
          CREATE VIEW named AS SELECT name FROM more.tags; SELECT setval('todos_id_seq', 41);
          CREATE FUNCTION half(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n / 2';
          CREATE FUNCTION quarter(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT half(half(n))';
          ALTER TABLE more.tags ADD part int GENERATED ALWAYS AS (quarter(todo)) STORED;
          ALTER DATABASE app SET timezone = 'Asia/Tokyo'; ALTER DATABASE app SET search_path = public, more",
    )
    .await;
    const DUMP: &str =
        r"pg_dump | grep -v '^\\.*restrict'; cat .env reads; psql -c 'SHOW timezone' -c 'SHOW search_path'";
    let whole = app.sh(&format!("echo KEY=1 >.env; {DUMP}")).await;
    assert!(whole.contains("citext") && whole.contains("41, true") && whole.contains("TO reader"));

    let wreck = "find /app -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -r {} +; psql -c 'DROP SCHEMA public, more CASCADE'";
    assert_eq!(app.turn(&server.model, "wreck", wreck).await["status"], "accepted");
    let fork_of_earlier =
        server.app(&app.post("/fork", json!({ "sha": app.get("/history").await["stack"][1] })).await);
    app.act("/undo").await;
    assert_eq!(app.sh(DUMP).await, whole);
    assert_eq!(fork_of_earlier.sh(DUMP).await, whole);
    fork_of_earlier.sql("DROP VIEW named").await;

    // A sequence moves outside any transaction, once its next few values are in the log.
    app.sql("SELECT nextval('todos_id_seq')").await;
    app.save().await;
    app.sql("SELECT nextval('todos_id_seq')").await;
    app.act("/rebuild").await;
    assert_eq!(app.sh(DUMP).await, whole.replace("41, true", "43, true"));

    // A healthy cluster that turns the server away for a moment is not put aside for a new one.
    app.sh("psql -c 'ALTER DATABASE postgres ALLOW_CONNECTIONS false' \
                 -c \"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = 'postgres'\"")
        .await;
    eventually("the server is turned away", async || {
        (app.call(Method::GET, "/database", Value::Null).await.status == 503).then_some(())
    })
    .await;
    app.sh("test ! -e ~/.takeback/postgres.old; psql -c 'ALTER DATABASE postgres ALLOW_CONNECTIONS true'")
        .await;

    // Simulate an upgrade of PostgreSQL, after which it cannot open the old cluster.
    app.sh("psql -c \"INSERT INTO todos (text) VALUES ('late')\"").await;
    app.sh("echo 9 >~/.takeback/postgres/PG_VERSION.next").await;
    server.stop().await;
    for sandbox in std::fs::read_dir(server.data_dir().join("sandboxes")).unwrap() {
        let cluster = sandbox.unwrap().path().join("home/.takeback/postgres");
        std::fs::rename(cluster.join("PG_VERSION.next"), cluster.join("PG_VERSION")).ok();
    }
    server.start().await;
    assert_eq!(app.sh("cat ~/.takeback/postgres.old/PG_VERSION").await, "9\n");
    assert_eq!(todos(&app).await, "text id|text 1|milk 44|late");
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn a_turn_that_does_not_finish_leaves_no_trace_in_the_rows() {
    let mut server = server_without_vite().await;
    let app = app_with_todos(&server).await;
    server.model.queue([Reply::shell(MIGRATE), Reply::error(401, "no")]);
    let failed = app.prompt("rename").await;
    assert_eq!(todos(&app).await, "text id|text 1|milk");
    app.revert(failed["sha"].as_str().unwrap()).await;
    assert_eq!(todos(&app).await, "title id|title 1|milk", "kept anyway");

    server.model.queue([Reply::shell("psql -c 'DROP TABLE todos'"), Reply::held()]);
    app.post("/turns", json!({ "prompt": "drop" })).await;
    server.model.held().await;
    server.kill().await;
    server.start().await;
    assert_eq!(todos(&app).await, "title id|title 1|milk");
}

#[tokio::test]
async fn a_fork_waits_for_a_save_that_is_under_way() {
    let server = server_without_vite().await;
    let app = app_with_todos(&server).await;
    app.sh("psql -c \"INSERT INTO todos (text) VALUES ('eggs')\"; touch unsaved").await;

    // The save cannot read the database while that is stopped, and holds the app's lock meanwhile.
    let after = |millis| tokio::time::sleep(Duration::from_millis(millis));
    let (_, _, fork) = tokio::join!(
        app.sh("pkill -STOP -x postgres; sleep 1.5; pkill -CONT -x postgres"),
        after(300).then(|()| app.save()),
        after(600).then(|()| app.act("/fork")),
    );
    assert_eq!(todos(&server.app(&fork)).await, "text id|text 1|milk 2|eggs");
}
