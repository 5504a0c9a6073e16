//! The database and `/data`: snapshots, the data rule, and what can go wrong with either.

mod env_files;
mod failures;
mod large_files;
pub mod merge;
mod rule;
mod sql_box;
mod survival;
mod tables;
mod whole;

use serde_json::Value;
use takeback_testkit::harness::{App, Server};

/// An app whose one turn made a table with one row.
async fn app_with_todos(server: &Server) -> App {
    let app = server.new_app().await;
    app.act("/database").await;
    let script = r#"echo text >reads; psql "$DATABASE_URL" -c "CREATE TABLE todos (id serial PRIMARY KEY, text text NOT NULL);
        INSERT INTO todos (text) VALUES ('milk')""#;
    assert_eq!(app.turn(&server.model, "todos", script).await["status"], "accepted");
    app
}

const MIGRATE: &str = "echo title >reads; psql -c 'ALTER TABLE todos RENAME text TO title'";

/// The column that the code reads, then the table's heading and rows: "text id|text 1|milk".
async fn todos(app: &App) -> String {
    app.sh("cat reads; psql -A -P footer=off -c 'SELECT * FROM todos ORDER BY id'")
        .await
        .trim()
        .replace('\n', " ")
}

pub fn outcome<'a>(moved: &'a Value, store: &str) -> &'a Value {
    let outcomes = moved["data"].as_array().unwrap();
    outcomes
        .iter()
        .find(|outcome| outcome["store"] == store)
        .unwrap_or_else(|| panic!("no {store} in {moved}"))
}

async fn notice(app: &App, words: &str) {
    let says =
        |event: &Value| event["type"] == "notice" && event["message"].as_str().unwrap().contains(words);
    app.events(0).await.until(says).await;
}
