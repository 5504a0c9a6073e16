use reqwest::Method;
use serde_json::{Value, json};

use super::{MIGRATE, app_with_todos, notice, outcome, todos};
use crate::{is_full_run, server, server_without_vite, shared_server, unstarted_without_vite};

/// Makes a database whose dump cannot load: a row names an index, and a load makes indexes after the rows.
const UNLOADABLE: &str =
    "CREATE TABLE names (it regclass); CREATE INDEX late ON names (it); INSERT INTO names VALUES ('late')";

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_snapshot_that_does_not_load_replaces_nothing_and_passes_for_no_backup() {
    let server = server().await;
    let app = app_with_todos(&server).await;
    app.sql(&format!("{UNLOADABLE}; CREATE ROLE early; GRANT SELECT ON todos TO early")).await;
    let migrate = format!("{MIGRATE} -c 'DROP OWNED BY early; DROP ROLE early'");
    let head = app.turn(&server.model, "rename", &migrate).await["sha"].take();

    let refusal = app.call(Method::POST, "/undo", Value::Null).await.error(409, "data_not_restored");
    assert!(refusal.contains("late\" does not exist"), "{refusal}");
    assert_eq!((json!(app.head().await), todos(&app).await), (head, "title id|title 1|milk".into()));
    assert_eq!(app.sql("SELECT to_regrole('early')").await, json!([[null]]));
    app.post("/undo", json!({ "data": "keep" })).await;

    let refusal = app.call(Method::POST, "/rebuild", Value::Null).await.error(409, "conflict");
    assert!(refusal.contains("does not load"), "{refusal}");
    app.call(Method::GET, "/backup", Value::Null).await.error(409, "data_not_restored");
    for command in [&["fsck", "--load"][..], &["backup", "all"], &["restore", "--data-dir", "other", "all"]] {
        let output = server.run(command).await;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!output.status.success() && said.contains("the database does not load"), "{said}");
    }
    app.call(Method::DELETE, "", Value::Null).await.ok();
    server.client.post(&format!("/bin/{}/restore", app.id), Value::Null).await;
    assert_eq!(todos(&app).await, "text id|title 1|milk");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_index_that_cannot_be_built_again_is_named_and_costs_no_row() {
    let server = shared_server().await;
    let app = app_with_todos(&server).await;
    app.sql(
        "CREATE FUNCTION key(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'; CREATE INDEX keys ON todos (key(id));
         CREATE OR REPLACE FUNCTION key(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 0'",
    )
    .await;
    let refusal = app.call(Method::POST, "/rebuild", Value::Null).await.error(409, "conflict");
    assert!(refusal.contains("CREATE INDEX keys") && refusal.contains("division by zero"), "{refusal}");
    app.act("/rebuild?losses=accept").await;
    assert_eq!(todos(&app).await, "text id|text 1|milk");
    notice(&app, "rows are back, but not all of its definitions. “CREATE INDEX keys").await;
}

#[tokio::test]
async fn data_past_the_limit_is_named_and_never_overwritten() {
    let mut server = unstarted_without_vite().await;
    server.set("TAKEBACK_DATA_LIMIT", "1M").start().await;
    let app = app_with_todos(&server).await;
    app.sh("truncate -s 2M /data/big; psql -c \"INSERT INTO todos (text) VALUES (repeat('x', 2000000))\"")
        .await;
    let refusal = app.call(Method::POST, "/undo", Value::Null).await.error(409, "data_not_restored");
    assert!(refusal.contains("more than 1 MiB"), "{refusal}");
    notice(&app, "of the database: it holds more than 1 MiB").await;

    let moved = app.post("/undo", json!({ "data": "keep" })).await;
    assert!(outcome(&moved, "database")["reason"].as_str().unwrap().contains("--data-limit"));
    notice(&app, "/data/big is too large").await;
    app.call(Method::GET, "/backup", Value::Null).await.error(413, "too_large");
    app.call(Method::POST, "/rebuild", Value::Null).await.error(409, "conflict");

    let run = async |sql, writes| {
        app.call(Method::POST, "/database/query", json!({ "sql": sql, "writes": writes })).await
    };
    assert!(run("DELETE FROM todos", "with_snapshot").await.error(409, "conflict").contains("1 MiB"));
    assert_eq!(run("SELECT count(*) FROM todos", "with_snapshot").await.ok()["rows"], json!([[2]]));
    assert!(
        run("UPDATE todos SET id = -id", "always").await.ok()["no_snapshot"]
            .as_str()
            .unwrap()
            .contains("1 MiB")
    );

    app.call(Method::DELETE, "", Value::Null).await.ok();
    server.client.post(&format!("/bin/{}/restore", app.id), Value::Null).await;
    assert_eq!(app.sh("ls /data; psql -Atc 'SELECT count(*) FROM todos'").await, "big\n2\n");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn code_and_rows_agree_after_a_crash_or_a_full_disk_at_any_step_of_a_restore() {
    fail_at_each_step("auto", |_| 1).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn code_and_rows_agree_after_a_crash_or_a_full_disk_at_any_step_of_a_merge() {
    fail_at_each_step("merge", |rows| rows).await;
}

/// `rows_after_undo` gets the number of rows before it.
async fn fail_at_each_step(data: &str, rows_after_undo: fn(usize) -> usize) {
    let (mut server, choice) = (server_without_vite().await, json!({ "data": data }));
    let app = app_with_todos(&server).await;
    app.sh("echo old >/data/file").await;
    let migrated =
        app.turn(&server.model, "rename", &format!("{MIGRATE}; echo new >/data/file")).await["sha"].take();
    let migrated = migrated.as_str().unwrap();
    let mut rows = 1;
    for fault in ["full", "crash"] {
        // Each crash costs a start of the server.
        let stride = if fault == "crash" && !is_full_run() { 3 } else { 1 };
        for skip in (0..).step_by(stride) {
            app.sql("INSERT INTO todos (title) VALUES ('typed')").await;
            rows += 1;
            app.preview("/").await;
            server.arm_fault(fault, skip);
            let answer = app.client.try_call(Method::POST, &app.path("/undo"), choice.clone()).await;
            let step = server.take_fault();
            if fault == "crash" && step.is_some() {
                server.kill().await;
                server.start().await;
            }
            let has_moved = app.head().await != migrated;
            assert!(
                answer.is_err() || answer.is_ok_and(|answer| (answer.status == 200) == has_moved),
                "{step:?}"
            );
            if has_moved {
                let found = app.sh("cat reads /data/file; psql -Atc 'SELECT count(text) FROM todos'").await;
                assert_eq!(found, format!("text\nold\n{}\n", rows_after_undo(rows)), "{fault} at {step:?}");
                app.post("/redo", choice.clone()).await;
            }
            let found = app.sh("cat reads /data/file; psql -Atc 'SELECT count(title) FROM todos'").await;
            assert_eq!(found, format!("title\nnew\n{rows}\n"), "{fault} at {step:?}");
            if step.is_none() {
                assert!(skip > 8, "the move has more steps than {skip}");
                break;
            }
        }
    }
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn no_row_is_lost_to_a_writer_that_never_rests() {
    let server = shared_server().await;
    let app = app_with_todos(&server).await;
    app.turn(&server.model, "rename", MIGRATE).await;
    app.sh("(while [ ! -e /tmp/stop ]; do psql -qAtc \"INSERT INTO todos (title) VALUES ('busy') RETURNING id\" >>/tmp/confirmed || true; done; touch /tmp/done) &>/dev/null &
            until [ -s /tmp/confirmed ]; do sleep 0.01; done").await;
    for data in ["auto", "merge"].repeat(3) {
        for action in ["/undo", "/redo"] {
            assert_eq!(
                outcome(&app.post(action, json!({ "data": data })).await, "database")["restored"],
                true
            );
        }
    }
    let lost = "touch /tmp/stop; until [ -e /tmp/done ]; do sleep 0.01; done
                comm -23 <(sort /tmp/confirmed) <(psql -Atc 'SELECT id FROM todos' | sort)";
    assert_eq!(app.sh(lost).await, "");
}
