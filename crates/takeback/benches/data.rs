//! Moves and snapshots of a database, beside `pg_dump` and `psql` on the same rows in the same sandbox. Parts: `moves`,
//! `snapshots`, `published`, `scratch`, `file`.

mod scratch_copy;

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    measure::{Samples, bytes_in, create_rows, is_wanted, report},
};

/// Prints the microseconds of a dump to a file, and of a restore into a database that is ready and empty.
const BASELINE: &str = r#"createdb baseline
    start=$(date +%s%N); pg_dump >~/dump.sql
    dumped=$(date +%s%N); psql -q -o /dev/null -v ON_ERROR_STOP=1 -f ~/dump.sql baseline
    echo $(((dumped - start) / 1000)) $((($(date +%s%N) - dumped) / 1000))
    dropdb baseline; rm ~/dump.sql"#;
const MILLION: u64 = 1_000_000;

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    if is_wanted("moves") || is_wanted("snapshots") {
        let large = app_with_rows(&server, MILLION).await;
        if is_wanted("snapshots") {
            stored_bytes(&server, &large).await;
            snapshots(&server, &large).await;
            unchanged(&server, &large).await;
        }
        if is_wanted("moves") {
            moves(&server, &large).await;
        }
        large.act("/stop").await;
    }
    scratch_copy::measure(&server).await;
    if is_wanted("published") {
        published(&server).await;
    }
}

async fn app_with_rows(server: &Server, rows: u64) -> App {
    let app = server.new_app().await;
    app.act("/database").await;
    app.sql(&create_rows(rows)).await;
    app.sh("psql -c VACUUM\\ ANALYZE").await;
    app
}

async fn stored_bytes(server: &Server, app: &App) {
    let store = server.data_dir().join("apps").join(&app.id);
    app.save().await;
    let whole = bytes_in(&store);
    app.sql(&format!("UPDATE todos SET done = NOT done WHERE id % {} = 7", MILLION / 10)).await;
    app.save().await;
    let added = bytes_in(&store) - whole;
    let share = added as f64 / whole as f64 * 100.0;
    let result = format!("{} kB on {} kB, {share:.2}%", added / 1_000, whole / 1_000);
    report("a snapshot after changing 10 rows of 1000000", &result, "1%", share < 1.0);
}

/// A save with no change to the code is a snapshot of the data and nothing else.
async fn snapshots(server: &Server, large: &App) {
    let small = app_with_rows(server, 1_000).await;
    for app in [&small, large] {
        app.turn(&server.model, "warm up", "echo 0 >colour").await;
    }
    settle(large).await;
    let [mut saves, mut turns] = <[[Samples; 2]; 2]>::default();
    for round in 1..=15 {
        let change = format!("psql -c 'UPDATE todos SET done = NOT done WHERE id = {}'", round * 61);
        for (size, app) in [&small, large].into_iter().enumerate() {
            app.sh(&change).await;
            rest(50).await;
            saves[size].time(app.save()).await;
            rest(50).await;
            assert_eq!(
                turns[size].time(app.turn(&server.model, "tick", &change)).await["status"],
                "accepted"
            );
        }
    }
    for (what, samples) in [("a snapshot", saves), ("a turn", turns)] {
        let [small, large] = samples.map(|samples| samples.median());
        let result = format!("{large:.1} ms against {small:.1} ms with 1000, {:.2} times", large / small);
        report(&format!("{what} with one row of 1000000 changed"), &result, "2 times", large <= 2.0 * small);
    }
    small.act("/stop").await;
}

async fn unchanged(server: &Server, app: &App) {
    let plain = server.new_app().await;
    let mut samples = [Samples::default(), Samples::default()];
    for app in [&plain, app] {
        app.sh("echo red >colour").await;
        app.save().await;
        app.preview("/").await;
    }
    for action in ["/undo", "/redo"].repeat(20) {
        for (app, samples) in [&plain, app].into_iter().zip(&mut samples) {
            rest(50).await;
            samples.time(app.post(action, json!({ "data": "merge" }))).await;
        }
    }
    let [without, with] = samples.map(|samples| samples.median());
    let result = format!("{with:.1} ms against {without:.1} ms with no database, {:+.1} ms", with - without);
    report("a move with 1000000 unchanged rows", &result, "+10 ms", with - without < 10.0);
    plain.act("/stop").await;
}

/// 100 rows are entered before each move, and the move is timed until the first query answers.
async fn moves(server: &Server, large: &App) {
    let small = app_with_rows(server, 10_000).await;
    let mut baseline = Vec::new();
    for _ in 0..3 {
        let times = large.sh(BASELINE).await;
        baseline.push(times.split_whitespace().map(|time| time.parse::<f64>().unwrap() / 1e3).sum::<f64>());
    }
    baseline.sort_by(f64::total_cmp);
    for app in [&small, large] {
        app.turn(&server.model, "rename", "psql -c 'ALTER TABLE todos RENAME text TO title'").await;
    }
    settle(large).await;

    let (mut samples, mut first) = (<[Samples; 2]>::default(), None);
    for (action, column) in [("/undo", "text"), ("/redo", "title")].into_iter().cycle().take(9) {
        for (app, samples) in [&small, large].into_iter().zip(&mut samples) {
            let entered = "WITH new AS (INSERT INTO todos SELECT nextval('todos_id_seq'), 'typed' FROM generate_series(1, 100)
                           RETURNING id) SELECT max(id) FROM new";
            let id = app.sh(&format!("psql -Atc \"{entered}\"")).await;
            let query =
                json!({ "sql": format!("SELECT {column} FROM todos WHERE id = {id}"), "writes": "never" });
            rest(300).await;
            let found = samples.time(async {
                app.post(action, json!({ "data": "merge" })).await;
                app.post("/database/query", query).await
            });
            assert_eq!(found.await["rows"], json!([["typed"]]));
        }
        first.get_or_insert(samples[1].median());
    }
    let ([small_time, time], baseline) = (samples.map(|samples| samples.median()), baseline[1]);
    let result = format!(
        "{time:.0} ms, the first {:.0}, against {baseline:.0} ms: {:.1} times faster",
        first.unwrap(),
        baseline / time
    );
    report("a merge across a migration of 1000000 rows", &result, "10 times", baseline >= 10.0 * time);
    let result = format!("{small_time:.0} ms, so {:.2} times", time / small_time);
    report("the same with 10000 rows", &result, "2 times", time <= 2.0 * small_time);
    small.act("/stop").await;
}

/// Counts all but the app's own Node, so the writes themselves are included.
async fn published(server: &Server) {
    const SECONDS: u32 = 60;
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    let route = r#"import { Hono } from "hono"; import { db } from "../src/db";
        export default new Hono().post("/api/add", async (c) =>
          c.json((await db.$client.query("insert into todos (text) values ('visit')")).rowCount));"#;
    let migration = create_rows(MILLION);
    app.sh(&format!(
        "cat >server/api.ts <<'END'\n{route}\nEND\nmkdir -p src/db/migrations; cat >src/db/migrations/1.sql <<'END'\n{migration}\nEND"
    ))
    .await;
    app.save().await;
    let host = app.act("/publish").await["url"].as_str().unwrap().split('/').nth(2).unwrap().to_owned();
    let copy = format!("/apps/{}", app.get("/site").await["live_side"].as_str().unwrap());
    app.act("/stop").await;
    let write_for = async |seconds: u32| {
        for _ in 0..2 * seconds {
            let request = app.client.anonymous(reqwest::Method::POST, "/api/add").header("host", &host);
            assert_eq!(tokio::join!(request.send(), rest(500)).0.unwrap().json::<Value>().await.unwrap(), 1);
        }
    };
    // The first snapshot is a dump, and PostgreSQL analyses the new table.
    write_for(70).await;

    let snapshots = server.data_dir().join(copy.trim_start_matches('/'));
    let (started, ticks, bytes) = (Instant::now(), cpu_ticks(server), bytes_in(&snapshots));
    write_for(SECONDS).await;
    assert_ne!(bytes_in(&snapshots), bytes, "no snapshot was taken");
    // There are 100 ticks in a second.
    let share = (cpu_ticks(server) - ticks) as f64 / started.elapsed().as_secs_f64();
    report(
        "a published app with 1000000 rows and two writes a second",
        &format!("{share:.2}% of a core"),
        "2%",
        share < 2.0,
    );
}

/// The processor time of the server and of all below it but Node, with their ended children.
fn cpu_ticks(server: &Server) -> u64 {
    let mut ticks = 0;
    let mut pending = vec![server.pid().to_string()];
    while let Some(pid) = pending.pop() {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        if let Some((name, fields)) = stat.rsplit_once(") ").filter(|(name, _)| !name.contains("(node")) {
            ticks += fields.split(' ').skip(11).take(4).map(|it| it.parse::<u64>().expect(name)).sum::<u64>();
        }
        for task in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            pending.extend(children.split_whitespace().map(String::from));
        }
    }
    ticks
}

/// Waits for the copy that a turn parks in the background, as a model's thinking would.
async fn settle(app: &App) {
    let busy = "SELECT count(*) FROM pg_stat_activity WHERE datname ~ 'parked'";
    app.sh(&format!("until [[ $(psql -Atc \"{busy}\") == 0 ]]; do sleep 0.2; done")).await;
}

/// Lets what the last step left running finish, so that it is not charged to the next.
async fn rest(milliseconds: u64) {
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}
