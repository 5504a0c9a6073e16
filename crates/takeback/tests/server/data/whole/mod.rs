//! Any database that PostgreSQL accepted comes back whole from an undo, a fork, a rebuild and a backup.

mod generate;

use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server};

use crate::server;

/// A script that runs `sql`, and overrides the database's settings that could change the result.
fn psql(sql: &str) -> String {
    let settings =
        "-c statement_timeout=0 -c default_transaction_read_only=off -c standard_conforming_strings=on";
    format!("PGOPTIONS='{settings}' PGCLIENTENCODING=UTF8 psql -XqAt -v ON_ERROR_STOP=1 <<'SQL'\n{sql}\nSQL")
}

async fn describe(app: &App) -> String {
    app.sh(&psql(include_str!("describe.sql"))).await
}

async fn assert_holds(app: &App, expected: &str, when: &str) {
    let found = describe(app).await;
    let only_in = |one: &str, other: &str| {
        one.lines().filter(|line| !other.lines().any(|it| it == *line)).collect::<Vec<_>>().join("\n")
    };
    assert!(
        found == expected,
        "{when}\nlost:\n{}\nadded:\n{}",
        only_in(expected, &found),
        only_in(&found, expected)
    );
}

async fn round_trips(server: &Server, seed: u64, share: f64) {
    let app = server.new_app().await;
    app.act("/database").await;
    let (empty, first) = (describe(&app).await, app.head().await);
    app.sh(&psql(&generate::database(&mut fastrand::Rng::with_seed(seed), share))).await;
    let whole = describe(&app).await;
    let check = async |app: &App, expected: &str, step: &str| {
        assert_holds(app, expected, &format!("seed {seed}, {step}")).await
    };

    let turn = app.turn(&server.model, "wreck", &psql(include_str!("wreck.sql"))).await;
    let wrecked = describe(&app).await;
    assert!(turn["status"] == "accepted" && whole != empty && wrecked.contains("work_mem=5MB"), "{turn}");
    app.act("/undo").await;
    check(&app, &whole, "undo").await;
    app.act("/redo").await;
    check(&app, &wrecked, "redo").await;
    let fork = server.app(&app.post("/fork", json!({ "sha": first })).await);
    check(&fork, &whole, "fork").await;

    // Each step from here on starts from a dump of a database that was itself loaded.
    fork.post("/rebuild?losses=refuse", Value::Null).await;
    check(&fork, &whole, "rebuild").await;
    let backup = server.run(&["backup", "--app", &fork.id, "app.takeback"]).await;
    let restore = server.run(&["restore", "app.takeback"]).await;
    for output in [&backup, &restore] {
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("Warning"),
            "{output:?}"
        );
    }
    let id = String::from_utf8(restore.stdout).unwrap();
    let restored = server.app(&server.client.get(&format!("/apps/{}", id.trim())).await);
    check(&restored, &whole, "backup and restore").await;
    for app in [app, fork, restored] {
        app.act("/stop").await;
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_database_with_every_hard_case_comes_back_whole() {
    round_trips(&server().await, 0, 1.0).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn random_databases_come_back_whole() {
    let server = server().await;
    for seed in 1..=8 {
        round_trips(&server, seed, 0.3).await;
    }
}
