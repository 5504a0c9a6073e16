//! A move with `data: "merge"` takes back what the turn did to the data, and keeps what people did.

mod authors;
mod large;
mod model;
mod routes;
pub mod rows;

use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use super::outcome;

fn psql(sql: &str) -> String {
    format!("psql -XqAt -v ON_ERROR_STOP=1 <<'SQL'\n{sql}\nSQL")
}

/// Runs SQL as somebody other than a turn, and gives the rows, joined by spaces.
async fn sql(app: &App, sql: &str) -> String {
    app.sh(&psql(sql)).await.trim().replace('\n', " ")
}

async fn app_with(server: &Server, tables: &str) -> App {
    let app = server.new_app().await;
    app.act("/database").await;
    migrate(server, &app, tables).await;
    app
}

/// A turn that changes a file and runs SQL. Gives its version.
async fn migrate(server: &Server, app: &App, sql: &str) -> Value {
    let mut turn = app.turn(&server.model, "migrate", &format!("mktemp -p .; {}", psql(sql))).await;
    assert_eq!(turn["status"], "accepted", "{turn}");
    turn["sha"].take()
}

/// Begins a turn that runs `first`, waits until the model is released, and then runs `then`. Gives the turn's path.
async fn begin_turn(server: &Server, app: &App, first: &str, then: &str) -> String {
    let then = Reply::held().and_tool("shell", json!({ "command": then }));
    server.model.queue([Reply::shell(first), then, Reply::text("Done.")]);
    let turn = app.post("/turns", json!({ "prompt": "go" })).await;
    server.model.held().await;
    format!("/turns/{}", turn["id"].as_str().unwrap())
}

async fn finish_turn(server: &Server, app: &App, turn: &str) -> Value {
    server.model.release();
    app.get(&format!("{turn}?wait=true")).await
}

/// Gives the database's outcome.
async fn merge(app: &App, action: &str) -> Value {
    outcome(&app.post(action, json!({ "data": "merge" })).await, "database").clone()
}

/// Such as "reviews:3 tags:1".
fn left_behind(outcome: &Value) -> String {
    let tables = outcome["left_behind"].as_array().unwrap().iter();
    tables.map(|it| format!("{}:{}", it["table"].as_str().unwrap(), it["rows"])).collect::<Vec<_>>().join(" ")
}

/// Every table's name, columns and rows, in a fixed order.
async fn everything(app: &App) -> String {
    app.sh("pg_dump --data-only --column-inserts | grep '^INSERT' | sort").await
}
