//! Servers on PostgreSQL and S3, beside one on SQLite and a folder. Parts: `history`, `forward`, `stopped`, `loss`,
//! `idle`. docs/performance.md has the method.

use std::{
    fs,
    time::{Duration, Instant},
};

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Client, Cluster, Server, SharedStore},
    measure::{Samples, is_wanted, report},
};
use tokio::time::sleep;

const BINARY: &str = env!("CARGO_BIN_EXE_takeback");
const ROUNDS: usize = 100;
/// A pause between timed steps, so that neither side pays for what the other left to do.
const BREATH: Duration = Duration::from_millis(60);

#[tokio::main]
async fn main() {
    println!("| measure | result | target | |\n|---|---|---|---|");
    if is_wanted("history") {
        commit_and_undo().await;
    }
    if is_wanted("forward") {
        forward().await;
    }
    if is_wanted("stopped") {
        many_stopped(100_000).await;
    }
    if is_wanted("loss") {
        lose_a_server().await;
    }
    if is_wanted("idle") {
        idle_apps().await;
    }
}

/// With the real dev server, and the lease timeout that a server has by default.
async fn cluster(servers: usize) -> Cluster {
    let mut cluster = Cluster::new(BINARY, servers).await;
    cluster.set("TAKEBACK_LEASE_TIMEOUT", "10s").start().await;
    cluster
}

fn compare(measure: &str, ours: f64, (baseline, its_name): (f64, &str), limit: f64) {
    let result = format!("{ours:.2} ms; {its_name} {baseline:.2} ms; {:.2} times", ours / baseline);
    report(measure, &result, &format!("{limit} times"), ours <= limit * baseline);
}

async fn commit_and_undo() {
    let write = |numbers: String| {
        format!(
            "mkdir -p lib; for n in $(seq {numbers}); do head -c 2250 /dev/urandom | base64 >lib/$n.txt; done"
        )
    };
    let (mut embedded, cluster) = (Server::embedded(BINARY).await, cluster(1).await);
    embedded.start().await;
    let mut sides = Vec::new();
    for server in [&embedded, &cluster.servers[0]] {
        let app = server.new_app().await;
        app.sh(&write("2000".into())).await;
        app.save().await;
        app.preview("/").await;
        sides.push((app, Samples::default(), Samples::default()));
    }
    let (postgres, [mut put, mut transaction]) = (cluster.store.connect().await, <[Samples; 2]>::default());
    postgres.batch_execute("CREATE TABLE baseline (number int)").await.unwrap();
    sleep(Duration::from_secs(5)).await;

    for round in 1..=ROUNDS {
        for (app, commit, undo) in &mut sides {
            app.sh(&write(format!("{round} 400 2000"))).await;
            sleep(BREATH).await;
            assert_eq!(commit.time(app.act("/versions")).await["created"], true);
            sleep(BREATH).await;
            assert!(undo.time(app.act("/undo")).await["saved"].is_null());
        }
        let pack: Vec<_> = std::iter::repeat_with(|| fastrand::u8(..)).take(64 << 10).collect();
        sleep(BREATH).await;
        put.time(cluster.store.put_object(&format!("baseline/{round}"), pack)).await;
        sleep(BREATH).await;
        transaction.time(postgres.batch_execute("INSERT INTO baseline VALUES (1)")).await.unwrap();
    }
    let [(commit, undo), (shared_commit, shared_undo)] =
        [0, 1].map(|side| (sides[side].1.median(), sides[side].2.median()));
    compare("undo with nothing to save", shared_undo, (undo, "embedded"), 2.0);
    let (put, transaction) = (put.median(), transaction.median());
    let parts = format!("embedded {commit:.2} + PUT {put:.2} + transaction {transaction:.2} =");
    compare("commit", shared_commit, (commit + put + transaction, &parts), 1.25);
}

async fn forward() {
    let cluster = cluster(2).await;
    let app = cluster.servers[0].new_app().await;
    let apps = [cluster.through(cluster.until_held(&app).await, &app), cluster.through_another(&app).await];
    let mut samples = <[Samples; 2]>::default();
    for _ in 0..ROUNDS * 10 {
        for (app, samples) in apps.iter().zip(&mut samples) {
            samples.time(app.preview("/src/App.tsx")).await;
        }
    }
    compare("a forwarded preview request", samples[1].median(), (samples[0].median(), "local"), 2.0);
}

async fn many_stopped(count: usize) {
    let mut cluster = cluster(1).await;
    let (server, store) = (&mut cluster.servers[0], &cluster.store);
    let (app, (other_user, other)) = (server.new_app().await, server.client.new_user("Other").await);
    server.stop().await;
    copy_app(store, &app, 1..100, "user").await;
    let few = time_fresh_server(server, &app).await;
    copy_app(store, &app, 100..count, &format!("'{other_user}'")).await;
    let many = time_fresh_server(server, &app).await;
    for (index, measure) in
        ["start-up", "listing a user's 100 apps", "opening an app"].into_iter().enumerate()
    {
        compare(&format!("{measure}, with {count} stopped apps"), many[index], (few[index], "with 100"), 2.0);
    }
    server.start().await;
    let mut all = Samples::default();
    let listed =
        all.time(other.request(Method::GET, "/apps").send()).await.unwrap().json::<Value>().await.unwrap();
    println!(
        "| listing one user's {} apps | {:.0} ms | | |",
        listed["apps"].as_array().unwrap().len(),
        all.median()
    );
    let size = &store.sql("SELECT pg_database_size(current_database()) >> 20").await[0][0];
    println!("| the database, with {count} new apps | {size} MiB | | |");
}

/// Copies the app's rows under new ids, for `maker`. The copies' objects are named, but are not in the bucket.
async fn copy_app(store: &SharedStore, app: &App, numbers: std::ops::Range<usize>, maker: &str) {
    let (id, last) = ("'copy' || lpad(n::text, 8, '0')", numbers.end - 1);
    let maker = maker.replace("user", "original.user");
    for (table, owner, also) in [
        ("apps", "id", ", 'preview_key', md5(n::text), 'sandbox', NULL".to_owned()),
        ("versions", "app", String::new()),
        ("operations", "app", String::new()),
        ("events", "app", String::new()),
        ("members", "app", format!(", 'user', {maker}")),
        ("objects", "app", ", 'key', key || n".into()),
        ("leases", "app", ", 'epoch', nextval('epochs')".into()),
    ] {
        let sql = format!(
            "INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT copy.*
             FROM {table} original, generate_series({}, {last}) n,
                  jsonb_populate_record(original, jsonb_build_object('{owner}', {id}{also})) copy
             WHERE original.{owner} = '{}'; ANALYZE {table}",
            numbers.start, app.id
        );
        store.sql(&sql).await;
    }
}

/// Each time the server has an empty disk. Gives the medians of its start, a list and the opening of an app.
async fn time_fresh_server(server: &mut Server, app: &App) -> [f64; 3] {
    let [mut start, mut list, mut open] = <[Samples; 3]>::default();
    for _ in 0..15 {
        server.lose_disk().await;
        let started = async {
            server.start().await;
            server.client.get("/status").await
        };
        start.time(started).await;
        assert_eq!(list.time(server.client.get("/apps")).await["apps"].as_array().unwrap().len(), 100);
        open.time(app.through(&server.client).get("/history")).await;
        server.stop().await;
    }
    [start, list, open].map(|samples| samples.median())
}

/// A published app with the template's server. `/api/add` writes a row, and answers with the number of rows.
struct Site {
    app: App,
    host: String,
}

impl Site {
    async fn publish(server: &Server) -> Self {
        const ROUTES: &str = r#"import { Hono } from "hono";
            import { db } from "../src/db";
            export default new Hono().basePath("/api").post("/add", async (c) => {
              await db.$client.query("insert into notes default values");
              return c.text((await db.$client.query("select count(*) from notes")).rows[0].count);
            });"#;
        let app = server.new_app().await;
        app.post("/database", json!({ "scaffold": true })).await;
        app.write_files(&[
            ("server/api.ts", ROUTES),
            ("src/db/migrations/1.sql", "CREATE TABLE notes (id serial)"),
        ])
        .await;
        app.save().await;
        let host = app.act("/publish").await["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        Self { app, host }
    }

    async fn add(&self, through: &Client) -> Option<usize> {
        let request = through.anonymous(Method::POST, "/api/add").header("host", &self.host);
        request.send().await.ok()?.text().await.ok()?.parse().ok()
    }
}

/// Kills the server of a site that is being written to, with its disk.
async fn lose_a_server() {
    let mut cluster = cluster(2).await;
    let site = Site::publish(&cluster.servers[0]).await;
    let (mut slowest, mut oldest) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..8 {
        let holder = cluster.until_held(&site.app).await;
        let (other, mut confirmed) = (cluster.servers[1 - holder].client.clone(), Vec::new());
        for _ in 0..fastrand::usize(100..200) {
            confirmed.push((site.add(&other).await.unwrap(), Instant::now()));
            sleep(Duration::from_millis(20)).await;
        }
        let killed = Instant::now();
        cluster.servers[holder].kill().await;
        let kept = loop {
            if let Some(rows) = site.add(&other).await {
                break rows - 1;
            }
        };
        slowest = slowest.max(killed.elapsed());
        let first_lost = confirmed.iter().find(|(rows, _)| *rows > kept);
        oldest = oldest.max(first_lost.map_or(Duration::ZERO, |(_, at)| killed - *at));
        cluster.servers[holder].lose_disk().await;
        cluster.servers[holder].start().await;
    }
    report(
        "from a kill until its site answers, the slowest of 8",
        &format!("{slowest:.1?}"),
        "30 s",
        slowest.as_secs() < 30,
    );
    report(
        "the oldest published row that a kill lost",
        &format!("{oldest:.2?}"),
        "2 s",
        oldest.as_secs() < 2,
    );
}

/// What an app that is awake and unused asks of the machine and of the store.
async fn idle_apps() {
    const APPS: usize = 8;
    const WATCH: Duration = Duration::from_secs(30);
    let cluster = cluster(1).await;
    let (server, postgres) = (&cluster.servers[0], cluster.store.connect().await);
    let totals = async || {
        let sql = "SELECT (xact_commit + xact_rollback)::float8 FROM pg_stat_database WHERE datname = current_database()";
        let stat = fs::read_to_string("/proc/stat").unwrap();
        let busy_ticks: f64 =
            stat.split_whitespace().skip(1).take(3).map(|it| it.parse::<f64>().unwrap()).sum();
        [postgres.query_one(sql, &[]).await.unwrap().get(0), busy_ticks]
    };
    let rates = async || {
        // PostgreSQL's counters lag by up to 10 seconds.
        sleep(Duration::from_secs(12)).await;
        let before = totals().await;
        sleep(WATCH).await;
        let after = totals().await;
        [0, 1].map(|index| (after[index] - before[index]) / WATCH.as_secs_f64())
    };
    let print = |what: &str, [transactions, cpu]: [f64; 2]| {
        println!("| {what} | {transactions:.2} transactions a second, {cpu:.2}% of a core | | |");
    };
    let alone = rates().await;
    print("an idle server, with PostgreSQL and S3", alone);
    let each = |rates: [f64; 2]| [0, 1].map(|index| (rates[index] - alone[index]) / APPS as f64);

    let mut sites = Vec::new();
    for _ in 0..APPS {
        let site = Site::publish(server).await;
        site.app.act("/stop").await;
        sites.push(site);
    }
    print("each idle published app with a database", each(rates().await));
    for Site { app, .. } in &sites {
        app.act("/unpublish").await;
        app.preview("/").await;
    }
    print("each idle preview with a database", each(rates().await));
}
