use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use super::{MIGRATE, app_with_todos, outcome, todos};
use crate::server_without_vite;

#[tokio::test]
async fn undoing_a_colour_keeps_the_rows_and_undoing_a_migration_restores_them() {
    let server = server_without_vite().await;
    let (app, model) = (app_with_todos(&server).await, &server.model);
    app.turn(model, "colour", "echo red >colour").await;
    app.sql("INSERT INTO todos (text) VALUES ('eggs')").await;
    assert_eq!(outcome(&app.act("/undo").await, "database")["restored"], false);
    assert_eq!(todos(&app).await, "text id|text 1|milk 2|eggs");

    app.turn(model, "rename", MIGRATE).await;
    app.sql("INSERT INTO todos (title) VALUES ('tea')").await;
    let undone = app.act("/undo").await;
    assert_eq!(outcome(&undone, "database")["reason"], "A turn had changed it.");
    assert_eq!(todos(&app).await, "text id|text 1|milk 2|eggs");
    let database = outcome(&undone, "database");
    assert!(database["other_warning"].as_str().unwrap().contains("`todos.text` is gone"), "{database}");
    let reported = app.get("/chat").await["events"].as_array().unwrap().last().unwrap()["report"].clone();
    assert_eq!((&reported["to"], &reported["data"]), (&undone["head"], &undone["data"]));
    app.act("/redo").await;
    let stale = json!({ "snapshots": [database["other"]], "head": undone["head"] });
    app.call(reqwest::Method::POST, "/data/restore", stale).await.error(409, "conflict");
    assert_eq!(todos(&app).await, "title id|title 1|milk 2|eggs 3|tea");

    // Restore the snapshot that the undo offered as its other choice, and then switch back.
    let other = outcome(&app.act("/undo").await, "database")["other"].clone();
    app.sh("echo draft >unsaved").await;
    let restored = app.post("/data/restore", json!({ "snapshots": [other] })).await;
    assert_eq!(todos(&app).await, "text id|title 1|milk 2|eggs 3|tea");
    assert!(outcome(&restored, "database")["warning"].as_str().unwrap().contains("`todos.text` is gone"));
    let put_back =
        app.post("/data/restore", json!({ "snapshots": [outcome(&restored, "database")["other"]] })).await;
    assert_eq!(outcome(&put_back, "database").get("warning"), None);
    assert_eq!(todos(&app).await, "text id|text 1|milk 2|eggs");
    assert_eq!(app.sh("cat unsaved; rm unsaved").await, "draft\n");

    let kept = app.post("/redo", json!({ "data": "keep" })).await;
    assert!(outcome(&kept, "database")["warning"].as_str().unwrap().contains("`todos.title` is gone"));
    assert_eq!(todos(&app).await, "title id|text 1|milk 2|eggs");
    let first = app.get("/history").await["stack"][0].take();
    app.post("/revert", json!({ "sha": first, "data": "restore" })).await;
    assert_eq!(app.get("/database").await["tables"], json!([]));

    let listed = app.get("/data/snapshots").await["snapshots"].take();
    let not_for_sql = listed.as_array().unwrap().iter().filter(|snapshot| snapshot["sql"].is_null());
    let summaries: Vec<_> = not_for_sql.map(|snapshot| &snapshot["summary"]).collect();
    assert_eq!(summaries, ["1 table, 1 row", "1 table, 2 rows", "1 table, 2 rows", "1 table, 3 rows"]);
    server.assert_fsck_passes().await;
}

#[tokio::test]
async fn what_the_maker_types_during_a_turn_is_not_the_turns() {
    let server = server_without_vite().await;
    let (app, model) = (app_with_todos(&server).await, &server.model);
    for (script, stopped, rows_are_kept) in
        [("echo red >colour", false, true), ("echo blue >colour", true, true), (MIGRATE, false, false)]
    {
        let before = app.sql("SELECT count(*) FROM todos").await[0][0].as_u64().unwrap();
        model.queue([Reply::shell(script), Reply::held().and_text("Done.")]);
        let turn = app.post("/turns", json!({ "prompt": "go" })).await;
        let mut events = app.events(0).await;
        model.held().await;
        app.sql("INSERT INTO todos VALUES (DEFAULT, 'typed')").await;
        if stopped {
            app.act(&format!("/turns/{}/cancel", turn["id"].as_str().unwrap())).await;
        } else {
            model.release();
        }
        events
            .until(|event| event["turn"]["id"] == turn["id"] && event["turn"]["finished_at"].is_string())
            .await;
        if !stopped {
            app.act("/undo").await;
        }
        assert_eq!(
            app.sql("SELECT count(*) FROM todos").await[0][0],
            before + u64::from(rows_are_kept),
            "{script}"
        );
    }
}

#[tokio::test]
async fn sql_gives_typed_rows_or_the_reason_why_not() {
    let server = server_without_vite().await;
    let app = server.new_app().await;
    let query = async |sql: &str| app.call(Method::POST, "/database/query", json!({ "sql": sql })).await;
    query("SELECT 1").await.error(404, "not_found");
    let head = app.head().await;
    tokio::join!(app.act("/database"), app.act("/database"));

    let all_kinds = "CREATE TABLE \"odd; name\" (n int); INSERT INTO \"odd; name\" VALUES (1);
        SELECT n, true AS yes, NULL AS none, 'a;b' AS text, 9007199254740993 AS big, '{\"a\":[1]}'::jsonb AS doc FROM \"odd; name\";";
    let reply = query(all_kinds).await.ok();
    assert_eq!(reply["columns"], json!(["n", "yes", "none", "text", "big", "doc"]));
    assert_eq!(reply["rows"], json!([[1, true, null, "a;b", "9007199254740993", { "a": [1] }]]));
    assert!(query("SELECT nothing").await.error(400, "bad_request").contains("\"nothing\" does not exist"));
    query(" ").await.error(400, "bad_request");
    let long = query("SELECT generate_series(1, 10001)").await.ok();
    assert_eq!((long["rows"].as_array().unwrap().len(), &long["truncated"]), (10_000, &Value::Bool(true)));

    // A mistaken statement can be taken back.
    let slip = query("DELETE FROM \"odd; name\"").await.ok();
    assert_eq!(slip["affected"], 1);
    app.post("/data/restore", json!({ "snapshots": [slip["snapshot"]] })).await;
    assert_eq!(app.act("/database").await["tables"][0]["rows"], 1);
    app.call(Method::POST, "/data/restore", json!({ "snapshots": [999] })).await.error(404, "not_found");
    assert_eq!(app.head().await, head);
}
