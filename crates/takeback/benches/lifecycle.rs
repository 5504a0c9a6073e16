//! How fast apps start and wake, and what they cost asleep. Parts: `start`, `stopped`, `live`.
//!
//! `STOPPED_APPS` and `LIVE_APPS` change the counts, for a quick trial.

mod bare_vite;
mod footprint;

use std::{env, fs, path::Path, process::Command};

use futures::future::join_all;
use serde_json::json;
use takeback_proto::{AppId, random_name};
use takeback_testkit::{
    harness::{App, Server, eventually},
    measure::{Samples, is_wanted, report},
    model::Reply,
};

use self::footprint::Footprint;

const SAMPLES: usize = 7;
const ROUNDS: usize = 3;

#[tokio::main]
async fn main() {
    println!("| measure | result | target | |\n|---|---|---|---|");
    if is_wanted("start") {
        start_and_wake().await;
    }
    if is_wanted("stopped") {
        many_stopped(count("STOPPED_APPS", 10_000)).await;
    }
    if is_wanted("live") {
        many_live(count("LIVE_APPS", 50)).await;
    }
}

fn count(variable: &str, default: usize) -> usize {
    env::var(variable).map_or(default, |count| count.parse().expect("a number"))
}

async fn server(pool_size: usize) -> Server {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    assert!(server.run(&["prepare"]).await.status.success());
    server.set("TAKEBACK_POOL_SIZE", pool_size).start().await;
    server
}

fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("bash").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn start_and_wake() {
    let server = server(1).await;
    let pool_is_full = async || (server.client.get("/status").await["pool"]["ready"] == 1).then_some(());
    let [mut bare, mut new, mut paused, mut stopped] = <[Samples; 4]>::default();
    let mut disk_kb = 0;
    for sample in 0..SAMPLES {
        eventually("the pool is full", pool_is_full).await;
        let create = async {
            let app = server.new_app().await;
            app.preview("/").await;
            app
        };
        let app = new.time(create).await;
        // Nothing else is timed beside the refill.
        eventually("the pool is full", pool_is_full).await;
        for (sleep, samples) in [("/pause", &mut paused), ("/stop", &mut stopped)] {
            app.act(sleep).await;
            samples.time(app.preview("/")).await;
        }
        app.act("/stop").await;
        if sample == 0 {
            disk_kb = disk_of(&server, &app);
            bare_vite::lay_out(&server);
            // The first start is not timed: it bundles the packages, and a sandbox starts with them bundled.
            let _vite = bare_vite::start(&server).await;
            let bundle = server.dir().join("bare/node_modules/.vite/deps/_metadata.json");
            eventually("the packages are bundled", async || bundle.exists().then_some(())).await;
        }
        let (mut vite, _) = bare.time(bare_vite::start(&server)).await;
        vite.kill().await.unwrap();
    }

    let bare = bare.median();
    println!("| bare Vite start, until it answers | {bare:.0} ms | | |");
    for (measure, samples, limit) in [
        ("new app until its preview answers, from the pool", new, 0.1),
        ("wake from paused", paused, 0.05),
        ("wake from stopped", stopped, 1.3),
    ] {
        let (time, ratio) = (samples.median(), samples.median() / bare);
        let result = format!("{time:.1} ms, {ratio:.3} of the bare start");
        report(measure, &result, &format!("at most {limit}"), ratio <= limit);
    }
    report("disk for a new app", &format!("{disk_kb} kB"), "under 2 MB", disk_kb < 2000);
}

/// Measures the disk that a new app takes, for its history and its sandbox.
fn disk_of(server: &Server, app: &App) -> u64 {
    let sql = "SELECT sandbox FROM apps WHERE id = ?";
    let sandbox: String = database(server).query_row(sql, [&app.id], |row| row.get(0)).unwrap();
    let script = format!("du -sck apps/{} sandboxes/{sandbox} | tail -1 | cut -f1", app.id);
    shell(&server.data_dir(), &script).trim().parse().unwrap()
}

fn database(server: &Server) -> rusqlite::Connection {
    rusqlite::Connection::open(server.data_dir().join("takeback.db")).unwrap()
}

async fn many_stopped(apps: usize) {
    let mut server = server(0).await;
    let original = server.new_app().await;
    original.act("/rebuild").await;
    server.stop().await;
    copy_app(&server, &original, 9);
    let few = time_start_up(&mut server).await;
    copy_app(&server, &original, apps - 10);
    let many = time_start_up(&mut server).await;

    server.start().await;
    let listed = server.client.get("/apps").await["apps"].take();
    assert_eq!(listed.as_array().unwrap().len(), apps);
    server.app(&listed[apps / 2]).preview("/").await;
    let script = format!("grep VmHWM /proc/{}/status | tr -dc 0-9", server.pid());
    let peak = shell(server.dir(), &script).parse::<u64>().unwrap() / 1000;
    let measure = format!("server memory with {apps} stopped apps, at its peak after listing them");
    report(&measure, &format!("{peak} MB"), "under 100 MB", peak < 100);
    let result = format!("{many:.0} ms; {few:.0} ms with 10");
    report(&format!("start-up with {apps} apps"), &result, "within 2 times", many <= 2.0 * few);
}

async fn time_start_up(server: &mut Server) -> f64 {
    let mut samples = Samples::default();
    for _ in 0..SAMPLES {
        let start = async {
            server.start().await;
            server.client.get("/status").await
        };
        samples.time(start).await;
        server.stop().await;
    }
    samples.median()
}

/// Gives each copy the app's rows and folder, under a new id.
fn copy_app(server: &Server, app: &App, copies: usize) {
    let ids: Vec<_> = (0..copies).map(|_| AppId::random()).collect();
    let mut sql = String::from("BEGIN;");
    for (table, owner) in
        [("apps", "id"), ("versions", "app"), ("operations", "app"), ("events", "app"), ("members", "app")]
    {
        sql += &format!("CREATE TEMP TABLE copy AS SELECT * FROM {table} WHERE {owner} = '{}';", app.id);
        for id in &ids {
            let key =
                if table == "apps" { format!(", preview_key = '{}'", random_name(26)) } else { "".into() };
            sql += &format!("UPDATE copy SET {owner} = '{id}'{key}; INSERT INTO {table} SELECT * FROM copy;");
        }
        sql += "DROP TABLE copy;";
    }
    database(server).execute_batch(&(sql + "COMMIT")).unwrap();
    let folder = server.data_dir().join("apps");
    ids.iter().for_each(|id| copy_folder(&folder.join(&app.id), &folder.join(id.as_str())));
}

/// Files are linked, which is safe because a repository only ever replaces them.
fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => fs::hard_link(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

async fn many_live(count: usize) {
    let server = server(0).await;
    server.model.respond_with(|request| {
        let command = "echo turn >> src/turns.txt";
        Some(if request.follows_tool() {
            Reply::text("Done.")
        } else {
            Reply::tool("shell", json!({ "command": command }))
        })
    });
    let (mut apps, before) = (Vec::new(), Footprint::of(&server));
    for _ in 0..count {
        let app = server.new_app().await;
        for path in ["/", "/src/main.tsx", "/src/App.tsx", "/src/index.css"] {
            app.preview(path).await;
        }
        apps.push(app);
    }
    before.report_growth(&server, count).await;
    let [mut turns, mut undos] = <[Samples; 2]>::default();
    for (its_turns, its_undos) in join_all(apps.iter().map(take_turns)).await {
        turns.merge(its_turns);
        undos.merge(its_undos);
    }
    server.assert_fsck_passes().await;
    // An error or a loss has ended the run by now.
    for (what, samples) in [("turn", turns), ("undo", undos)] {
        let result = format!("p50 {:.0} ms, p99 {:.0} ms", samples.median(), samples.percentile(99));
        report(&format!("{what}, with {count} live apps at once"), &result, "no error, nothing lost", true);
    }
}

async fn take_turns(app: &App) -> (Samples, Samples) {
    let [mut turns, mut undos] = <[Samples; 2]>::default();
    for round in 0..ROUNDS {
        let before = app.walk().await;
        assert_eq!(turns.time(app.prompt("add a line")).await["status"], "accepted");
        undos.time(app.act("/undo")).await;
        assert_eq!(app.walk().await, before);
        app.act("/redo").await;
        assert_eq!(app.sh("cat src/turns.txt").await, "turn\n".repeat(round + 1));
    }
    (turns, undos)
}
