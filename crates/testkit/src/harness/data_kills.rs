//! Kills a server at random moments while it merges data across a migration, and checks what is left each time.

use std::{collections::BTreeSet, time::Duration};

use fastrand::Rng;
use reqwest::Method;
use serde_json::json;

use super::Server;

/// The rows make the database large enough to be parked.
const CREATE: &str =
    "echo old | tee column /data/column; psql -c \"CREATE TABLE t (id serial PRIMARY KEY, old text);
    CREATE TABLE filler AS SELECT repeat('x', 1000) FROM generate_series(1, 300)\"";
const MIGRATE: &str = "echo new | tee column /data/column; psql -c 'ALTER TABLE t RENAME old TO new'";
/// Fails unless the code, `/data` and the database agree.
const READ: &str =
    "cmp column /data/column; psql -At -v ON_ERROR_STOP=1 -c \"SELECT $(cat column) FROM t\"; ls /data/rows";

/// Panics if a confirmed row or file is lost, or if code and data are of different versions. Returns how many kills
/// cut a move short.
pub async fn kill_during_merges(server: &mut Server, kills: usize, seed: u64) -> usize {
    let app = server.new_app().await;
    // Nothing here looks at the page, and Vite's start would be most of the work after each kill.
    app.call(Method::PUT, "/run-settings", json!({ "dev_command": "touch /tmp/started; sleep infinity" }))
        .await
        .ok();
    app.sh("until [ -e /tmp/started ]; do sleep 0.1; done").await;
    app.act("/database").await;
    app.sh("mkdir /data/rows").await;
    app.turn(&server.model, "create", CREATE).await;
    let newer = app.turn(&server.model, "migrate", MIGRATE).await["sha"].take();
    let (mut rng, mut confirmed, mut cut_short) = (Rng::with_seed(seed), BTreeSet::new(), 0);
    // The kills spread over the time that a move takes on this machine.
    let mut longest_delay = Duration::from_millis(300);

    for kill in 0..kills {
        let mut is_new = app.head().await == newer;
        // A second move finds the database parked and its log followed, and the first does not.
        for is_killed in [false, true].into_iter().skip(rng.usize(..2)) {
            let row = confirmed.len();
            app.sh(&format!("psql -c \"INSERT INTO t VALUES (DEFAULT, '{row}')\"; mkdir -p /data/rows; touch /data/rows/{row}")).await;
            confirmed.insert(row);
            let path = app.path(if is_new { "/undo" } else { "/redo" });
            let moving = app.client.try_call(Method::POST, &path, json!({ "data": "merge" }));
            let delay = longest_delay.mul_f64(rng.f64());
            let (answer, ()) = tokio::join!(moving, async {
                if is_killed {
                    tokio::time::sleep(delay).await;
                    server.kill().await;
                }
            });
            let has_answered = answer.map(|answer| answer.ok()).is_ok();
            is_new ^= has_answered;
            if is_killed {
                server.start().await;
                cut_short += usize::from(!has_answered);
                longest_delay = longest_delay.mul_f64(if has_answered { 0.8 } else { 1.05 });
                assert!(
                    !has_answered || (app.head().await == newer) == is_new,
                    "kill {kill}: a move was lost"
                );
            }
        }
        let found = app.sh(READ).await;
        let mut found: Vec<usize> = found.lines().map(|line| line.parse().unwrap()).collect();
        found.sort_unstable();
        assert!(
            found.into_iter().eq(confirmed.iter().flat_map(|&row| [row, row])),
            "kill {kill}: rows or files differ"
        );
        assert_eq!(app.sh("cat column").await == "new\n", app.head().await == newer, "kill {kill}");
    }
    server.assert_fsck_passes().await;
    cut_short
}
