//! A scratch copy of a large database, and a small edit of a large file in `/data`.

use takeback_proto::{
    guest::layout::{GATEWAY_PORT, OWN_APP_PATH},
    scratch,
};
use takeback_testkit::{
    harness::Server,
    measure::{Samples, create_rows, is_wanted, report},
};

const ROUNDS: usize = 5;

/// Runs the parts `scratch` and `file` on a server that has started.
pub async fn measure(server: &Server) {
    if is_wanted("scratch") {
        scratch_copy(server).await;
    }
    if is_wanted("file") {
        edited_file(server).await;
    }
}

/// The copy is timed from the dev server's question until its database takes queries.
async fn scratch_copy(server: &Server) {
    let app = server.new_app().await;
    app.post("/database", serde_json::json!({ "scaffold": true })).await;
    app.sql(&create_rows(1_000_000)).await;
    app.preview("/").await;
    let ask = format!(
        "curl -sf -X POST localhost:{GATEWAY_PORT}{OWN_APP_PATH}{} | grep -q '\"copy\"'",
        scratch::PATH
    );
    let count = "psql -At -p 3131 -c 'SELECT count(*) FROM todos'";
    let (mut copies, mut baselines) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        app.turn(&server.model, "try it", &format!("({} && {count}) >/tmp/copied", timed(&ask))).await;
        let printed = app.sh("cat /tmp/copied").await;
        copies.push(printed.strip_suffix("\n1000000\n").expect("the copy has every row").parse().unwrap());
        let dump = timed("pg_dump | psql -q -o /dev/null -v ON_ERROR_STOP=1 baseline");
        baselines.push(
            app.sh(&format!("createdb baseline; {dump}; dropdb baseline")).await.trim().parse().unwrap(),
        );
    }
    let [ours, baseline] = [copies, baselines].map(|mut times: Vec<u64>| {
        times.sort_unstable();
        times[ROUNDS / 2] as f64
    });
    let result = format!("{ours:.0} ms against {baseline:.0} ms, {:.1} times faster", baseline / ours);
    report("a scratch copy of 1000000 rows", &result, "5 times faster", baseline >= 5.0 * ours);
    app.act("/stop").await;
}

/// A script that prints how many milliseconds `command` took.
fn timed(command: &str) -> String {
    format!("start=$(date +%s%N) && {command} && echo $((($(date +%s%N) - start) / 1000000))")
}

async fn edited_file(server: &Server) {
    let app = server.new_app().await;
    app.sh("head -c 95000000 /dev/urandom >/data/video").await;
    app.save().await;
    let (mut edits, mut others, mut most) = (Samples::default(), Samples::default(), 0);
    for round in 1..=ROUNDS {
        others.time(app.turn(&server.model, "note", &format!("echo {round} >/data/note"))).await;
        let before = server.stored_bytes(&app);
        let edit = format!("printf x | dd of=/data/video bs=1 seek={} conv=notrunc", round * 15_000_000);
        edits.time(app.turn(&server.model, "edit", &edit)).await;
        most = most.max(server.stored_bytes(&app).saturating_sub(before));
    }
    let (edit, other) = (edits.median(), others.median());
    let result =
        format!("{} kB; the turn takes {edit:.0} ms, and {other:.0} ms with a small file", most / 1_000);
    report("one byte changed in a 95 MB file in /data", &result, "1 MB", most < 1_000_000);
    app.act("/stop").await;
}
