//! Moves and snapshots of a database, beside `pg_dump` and `psql` on the same rows in the same sandbox.

use std::{path::Path, process::Command, time::Duration};

use takeback_testkit::{
    harness::{App, Server},
    measure::{Samples, is_wanted, report},
};

/// Prints the microseconds of a dump to a file, and of a restore into a database that is ready and empty.
const BASELINE: &str = r#"createdb baseline
    start=$(date +%s%N); pg_dump >~/dump.sql
    dumped=$(date +%s%N); psql -q -o /dev/null -v ON_ERROR_STOP=1 -f ~/dump.sql baseline
    echo $(((dumped - start) / 1000)) $((($(date +%s%N) - dumped) / 1000))
    dropdb baseline; rm ~/dump.sql"#;

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    for (part, rows, rounds) in [("small", 1_000, 15), ("large", 1_000_000, 5)] {
        if is_wanted(part) {
            let app = server.new_app().await;
            app.act("/database").await;
            app.sql(&format!(
                "CREATE TABLE todos (id serial PRIMARY KEY, text text NOT NULL, done bool, created timestamptz);
                 INSERT INTO todos (text, done, created) SELECT 'Buy ' || md5(n::text), n % 3 = 0,
                     '2026-01-01'::timestamptz + n * interval '7 seconds' FROM generate_series(1, {rows}) n"
            ))
            .await;
            small_change(&server, &app, rows).await;
            unchanged(&server, &app, rows).await;
            restore(&server, &app, rows, rounds).await;
            app.act("/stop").await;
        }
    }
}

async fn small_change(server: &Server, app: &App, rows: u64) {
    let store = server.data_dir().join("apps").join(&app.id);
    let empty = bytes_in(&store);
    app.save().await;
    let whole = bytes_in(&store) - empty;
    app.sql(&format!("UPDATE todos SET done = NOT done WHERE id % {} = 7", rows / 10)).await;
    app.save().await;
    let added = bytes_in(&store) - empty - whole;
    let share = added as f64 / whole as f64 * 100.0;
    let result = format!("{} kB on {} kB, {share:.2}%", added / 1_000, whole / 1_000);
    if rows >= 1_000_000 {
        report(&format!("a snapshot after changing 10 rows of {rows}"), &result, "1%", share < 1.0);
    }
}

async fn unchanged(server: &Server, app: &App, rows: u64) {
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
            samples.time(app.act(action)).await;
        }
    }
    let [without, with] = samples.map(|samples| samples.median());
    let result = format!("{with:.1} ms against {without:.1} ms with no database, {:+.1} ms", with - without);
    report(&format!("a move with {rows} unchanged rows"), &result, "+10 ms", with - without < 10.0);
    plain.act("/stop").await;
}

/// A row is added before each move, so that it has to take a snapshot as well as restore one.
async fn restore(server: &Server, app: &App, rows: u64, rounds: usize) {
    app.turn(&server.model, "rename", "psql -c 'ALTER TABLE todos RENAME text TO title'").await;
    let (mut moves, mut baselines) = (Samples::default(), Vec::new());
    for (action, column) in [("/undo", "text"), ("/redo", "title")].into_iter().cycle().take(rounds) {
        let times = app.sh(BASELINE).await;
        baselines.push(times.split_whitespace().map(|time| time.parse::<f64>().unwrap() / 1e3).sum::<f64>());
        app.sql("INSERT INTO todos VALUES (DEFAULT, 'typed')").await;
        rest(300).await;
        let moved = moves.time(app.act(action)).await;
        assert_eq!(moved["data"][0]["restored"], true);
        assert!(app.sql(&format!("SELECT count({column}) FROM todos")).await[0][0].as_u64().unwrap() >= rows);
        rest(300).await;
    }
    baselines.sort_by(f64::total_cmp);
    let (ours, baseline) = (moves.median(), baselines[baselines.len() / 2]);
    let result = format!("{ours:.0} ms against {baseline:.0} ms, {:.2} times", ours / baseline);
    report(
        &format!("a move that saves and restores {rows} rows"),
        &result,
        "1.2 times",
        ours <= 1.2 * baseline,
    );
}

/// Lets what the last step left running finish, so that it is not charged to the next.
async fn rest(milliseconds: u64) {
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
}

fn bytes_in(folder: &Path) -> u64 {
    let output = Command::new("du").arg("-sb").arg(folder).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split('\t').next().unwrap().parse().unwrap()
}
