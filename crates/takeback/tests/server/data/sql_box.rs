use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, eventually},
    model::Reply,
};

use super::{app_with_todos, todos};
use crate::server_without_vite;

async fn run(app: &App, sql: &str) -> Value {
    app.post("/database/query", json!({ "sql": sql })).await
}

async fn snapshots(app: &App) -> Vec<Value> {
    app.get("/data/snapshots").await["snapshots"].as_array().unwrap().clone()
}

#[tokio::test]
async fn sql_that_writes_can_be_put_back_and_every_report_is_true() {
    let server = server_without_vite().await;
    let app = app_with_todos(&server).await;
    let put_back =
        async |reply: &Value| app.post("/data/restore", json!({ "snapshots": [reply["snapshot"]] })).await;
    app.sql("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM todos'").await;

    let slips =
        ["SELECT wipe()", "UPDATE todos SET text = 'oops'", "COPY (DELETE FROM todos RETURNING *) TO STDOUT"];
    for slip in slips {
        let never = json!({ "sql": slip, "writes": "never" });
        app.call(Method::POST, "/database/query", never).await.error(409, "conflict");
        let reply = run(&app, slip).await;
        assert_ne!(todos(&app).await, "text id|text 1|milk", "{slip}");
        put_back(&reply).await;
        assert_eq!(todos(&app).await, "text id|text 1|milk", "{slip}");
    }
    let listed = snapshots(&app).await;
    let before_sql: Vec<_> = listed.iter().filter(|it| it["reason"] == "before_sql").skip(1).collect();
    assert_eq!(before_sql.iter().map(|it| &it["sql"]).collect::<Vec<_>>(), slips);
    let path = format!("/data/snapshots/{}", before_sql[0]["id"]);
    let table = json!({ "name": "todos", "columns": ["id", "text"], "rows": [["1", "milk"]], "total": 1 });
    assert_eq!(app.get(&path).await["tables"], json!([table]));
    assert!(app.get(&format!("{path}/download")).await.as_str().unwrap().contains("\n1\tmilk\n"));

    // None of these statements commits a change, so none leaves a snapshot.
    let open = run(&app, "BEGIN; INSERT INTO todos VALUES (7, 'never')").await;
    assert_eq!(
        (&open["affected"], &open["rolled_back"], &open["snapshot"]),
        (&json!(0), &json!(true), &Value::Null)
    );
    let exact = run(&app, r#"SELECT '{"n": 9007199254740993}'::jsonb, '{"n": 1.5}'::jsonb"#).await;
    assert_eq!(exact["rows"], json!([[r#"{"n": 9007199254740993}"#, { "n": 1.5 }]]));
    assert_eq!(
        app.sql("/* all */ copy todos to stdout (format csv, header);").await,
        json!([["id,text"], ["1,milk"]])
    );
    let refusal = async |sql| {
        app.call(Method::POST, "/database/query", json!({ "sql": sql })).await.error(400, "bad_request")
    };
    assert!(refusal("copy todos from stdin").await.contains("INSERT"));
    assert!(refusal("delete from todos; copy todos to stdout").await.contains("Nothing was run"));
    assert_eq!(refusal("delete from todos; select 1 / 0").await, "division by zero");
    assert_eq!(snapshots(&app).await, listed);
    assert!(refusal("update todos set text = 'kept'; commit; select 1 / 0").await.contains("stays"));

    // A snapshot taken during a turn holds the turn's writes, so stopping the turn must not restore it. What the
    // maker did stays.
    let insert = json!({ "command": "psql -c \"INSERT INTO todos VALUES (2, 'agent')\"" });
    server.model.queue([Reply::tool("shell", insert), Reply::held()]);
    let turn = app.post("/turns", json!({ "prompt": "add one" })).await;
    server.model.held().await;
    let slip = run(&app, "DELETE FROM todos").await;
    app.act(&format!("/turns/{}/cancel", turn["id"].as_str().unwrap())).await;
    eventually("the turn has ended", async || app.get("").await["running_turn"].is_null().then_some(()))
        .await;
    assert_eq!(todos(&app).await, "text id|text");
    put_back(&slip).await;
    assert_eq!(todos(&app).await, "text id|text 1|kept 2|agent");
}
