//! Commit and undo over HTTP, fully durable, in turns with git's own commands on the same files.
//!
//! Name parts to run only those: `files`, `versions`, `disk`. docs/performance.md has the method.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use reqwest::Method;
use serde_json::json;
use takeback_testkit::{
    harness::{App, Server},
    measure::{Samples, is_wanted, report},
    model::Reply,
};
use tokio::time::sleep;

const ROUNDS: usize = 30;
const CHANGED: usize = 5;
/// A pause between timed steps, so that neither side pays for what the other, or the dev server, left to do.
const BREATH: Duration = Duration::from_millis(60);

/// Writes the files named by its arguments after the first, which is their generation: 3 kB of code each.
const WRITE_FILES: &str = r#"
    const fs = require("fs"), [generation, ...numbers] = process.argv.slice(1).map(Number);
    for (const n of generation ? numbers : Array(numbers[0]).keys()) {
      const folder = `lib/area${Math.floor(n / 1000)}/part${Math.floor(n / 50) % 20}`;
      let state = n + 1, text = `// generation ${generation}\n`;
      const random = () => (state = (state * 48271) % 2147483647).toString(36);
      while (text.length < 3000) text += `export const v${random()} = compute("${random()}");\n`;
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(`${folder}/file${n}.ts`, text);
    }"#;
const DIGEST: &str = "find lib -type f -name 'file*' | LC_ALL=C sort | xargs cat | sha1sum";

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    println!("| measure | result | target | |\n|---|---|---|---|");
    if is_wanted("files") {
        against_git(&server, 2_000, 8.0).await;
        against_git(&server, 20_000, 10.0).await;
    }
    if is_wanted("versions") {
        long_history(&server).await;
    }
    if is_wanted("disk") {
        disk_per_turn(&mut server).await;
    }
    server.assert_fsck_passes().await;
}

fn write_script(generation: usize, files: usize) -> String {
    let changed = (0..CHANGED).map(|k| (generation * 7_919 + k * files / CHANGED) % files);
    let numbers = if generation == 0 { vec![files] } else { changed.collect() };
    format!(
        "node -e '{WRITE_FILES}' {generation} {}",
        numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")
    )
}

async fn app_with_files(server: &Server, files: usize) -> App {
    let app = server.new_app().await;
    app.sh(&write_script(0, files)).await;
    app.save().await;
    app.preview("/").await;
    app
}

struct Baseline(PathBuf);

impl Baseline {
    fn new(dir: PathBuf, files: usize) -> Self {
        fs::create_dir(&dir).unwrap();
        let baseline = Self(dir);
        baseline.sh("git init -q && git config core.fsync all && git config gc.auto 0 && git config user.name b && git config user.email b@localhost");
        baseline.sh(&write_script(0, files));
        // Only the set-up runs without syncs.
        baseline.sh("git -c core.fsync=none add -A && git commit -qm first && git gc -q && sync");
        baseline
    }

    fn commit(&self) -> String {
        self.run("git", &["add", "-A"]);
        self.run("git", &["commit", "-qm", "saved"]);
        self.run("git", &["rev-parse", "HEAD"])
    }

    fn undo(&self, sha: &str) {
        self.run("git", &["add", "-A"]);
        self.run("git", &["write-tree"]);
        self.run("git", &["reset", "-q", "--hard", sha.trim()]);
    }

    fn sh(&self, script: &str) -> String {
        self.run("bash", &["-c", script])
    }

    fn run(&self, program: &str, args: &[&str]) -> String {
        let mut command = Command::new(program);
        let output =
            command.args(args).current_dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

async fn against_git(server: &Server, files: usize, target: f64) {
    let app = app_with_files(server, files).await;
    let git = Baseline::new(server.dir().join(format!("git-{files}")), files);
    sleep(Duration::from_secs(5)).await;
    let [mut commit, mut undo, mut git_commit, mut git_undo]: [Samples; 4] = Default::default();

    let mut parent = git.sh("git rev-parse HEAD");
    for round in 1..=ROUNDS {
        app.sh(&write_script(round, files)).await;
        sleep(BREATH).await;
        assert_eq!(commit.time(app.act("/versions")).await["created"], true);
        git.sh(&write_script(round, files));
        sleep(BREATH).await;
        let made = git_commit.time(async { git.commit() }).await;
        sleep(BREATH).await;
        assert!(undo.time(app.act("/undo")).await["saved"].is_null());
        sleep(BREATH).await;
        git_undo.time(async { git.undo(&parent) }).await;

        let check = async || assert_eq!(app.sh(DIGEST).await, git.sh(DIGEST), "round {round}");
        if round % 10 == 0 {
            check().await;
            // Now and then the work is kept, so that the tree does not always return to the same state.
            app.act("/redo").await;
            git.undo(&made);
            parent = made;
            check().await;
            sleep(Duration::from_secs(1)).await;
        }
    }
    for (what, ours, theirs) in [("commit", commit, git_commit), ("undo", undo, git_undo)] {
        let ratio = theirs.median() / ours.median();
        let result = format!(
            "{:.1} ms (p90 {:.1}); git {:.1} ms; {ratio:.1} times faster",
            ours.median(),
            ours.percentile(90),
            theirs.median()
        );
        report(&format!("{what}, {files} files"), &result, &format!("{target} times"), ratio >= target);
    }
    app.act("/stop").await;
}

async fn long_history(server: &Server) {
    let mut apps = Vec::new();
    for versions in [10, 10_000] {
        let app = app_with_files(server, 200).await;
        for number in 3..versions {
            let write = app.client.request(Method::PUT, &app.path(&format!("/files/notes/{}", number % 50)));
            write.body(number.to_string()).send().await.unwrap().error_for_status().unwrap();
        }
        app.sh(&write_script(1, 200)).await;
        app.save().await;
        let history = app.get("/history").await;
        assert_eq!(history["stack"].as_array().unwrap().len(), versions);
        apps.push((app, <[Samples; 4]>::default(), BareServer::start(&history.to_string())));
    }
    sleep(Duration::from_secs(5)).await;

    for _ in 0..ROUNDS {
        for (app, [undo, history, page, floor], bare) in &mut apps {
            let fetch = async |path| {
                app.client.request(Method::GET, &app.path(path)).send().await.unwrap().bytes().await.unwrap()
            };
            let before = app.sh(DIGEST).await;
            sleep(BREATH).await;
            undo.time(app.act("/undo")).await;
            sleep(BREATH).await;
            history.time(fetch("/history")).await;
            sleep(BREATH).await;
            page.time(fetch("/history?limit=10&stack=false")).await;
            bare.time(floor).await;
            assert_ne!(app.sh(DIGEST).await, before);
            app.act("/redo").await;
            assert_eq!(app.sh(DIGEST).await, before);
        }
    }
    let [short, long] = [0, 1].map(|app| apps[app].1.each_ref().map(Samples::median));
    for (what, short, long) in [
        ("undo", short[0], long[0]),
        ("history, with the whole stack and 500 versions", short[1], long[1]),
        ("history, the newest 10 versions", short[2], long[2]),
        ("undo and then the whole history", short[0] + short[1], long[0] + long[1]),
    ] {
        let result = format!("{long:.2} ms; at 10 versions {short:.2} ms; {:.2} times", long / short);
        report(&format!("{what}, at 10,000 versions"), &result, "1.5 times", long / short <= 1.5);
    }
    let result =
        format!("{:.2} ms; at 10 versions {:.2} ms; {:.2} times", long[3], short[3], long[3] / short[3]);
    println!("| the whole history's reply, from a server that only sends it | {result} | | |");
}

/// A baseline for fetching a reply: a server that has the bytes in memory, on a thread that does nothing else.
struct BareServer {
    client: reqwest::Client,
    url: String,
}

impl BareServer {
    fn start(body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let [whole, small] = [body, "{}"]
            .map(|body| format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()));
        thread::spawn(move || {
            let ((mut socket, _), mut request) = (listener.accept().unwrap(), [0; 4_096]);
            socket.set_nodelay(true).unwrap();
            while socket.read(&mut request).is_ok_and(|read| read > 0) {
                socket
                    .write_all(if request.starts_with(b"GET /whole") { &whole } else { &small }.as_bytes())
                    .unwrap();
            }
        });
        Self { client: reqwest::Client::builder().no_proxy().build().unwrap(), url }
    }

    /// Its connection carries as many small replies as the real one, since they make a client shrink its buffer.
    async fn time(&self, samples: &mut Samples) {
        let fetch = async |path| {
            self.client.get(format!("{}{path}", self.url)).send().await.unwrap().bytes().await.unwrap()
        };
        for _ in 0..6 {
            fetch("/small").await;
        }
        sleep(BREATH).await;
        samples.time(fetch("/whole")).await;
    }
}

/// Whole turns, so that the conversation, its events, the agent's memory and each new thumbnail count too.
async fn disk_per_turn(server: &mut Server) {
    const TURNS: usize = 40;
    server.stop().await;
    server.set("TAKEBACK_CHECKS", "on").start().await;
    let app = app_with_files(server, 2_000).await;
    let before = packed_size(server, &app).await;
    for turn in 1..=TURNS {
        let script = format!(
            "echo 'export default () => <h1 className=\"p-8 text-4xl\">Turn {turn}</h1>;' >src/App.tsx
             sed -i '1s|.*|// turn {turn}|' $(find lib -name 'file*' | shuf -n {})",
            CHANGED - 1
        );
        let answer = Reply::text(format!("I changed five files, as request {turn} asked. ").repeat(5));
        server.model.queue([Reply::tool("shell", json!({ "command": script })), answer]);
        assert_eq!(app.prompt(&format!("Make small change number {turn}")).await["status"], "accepted");
    }
    let per_turn = (packed_size(server, &app).await - before) as f64 / TURNS as f64 / 1e3;
    report("disk per small turn, packed", &format!("{per_turn:.1} kB"), "10 kB", per_turn < 10.0);
}

/// Blocks used by the app's folder and the whole database, once the app has gone to sleep.
async fn packed_size(server: &mut Server, app: &App) -> u64 {
    app.act("/stop").await;
    sleep(Duration::from_secs(3)).await;
    server.stop().await;
    let database = server.data_dir().join("takeback.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "wal_checkpoint", "TRUNCATE").unwrap();
    let size = disk_usage(&server.data_dir().join("apps").join(&app.id)) + disk_usage(&database);
    server.start().await;
    size
}

fn disk_usage(path: &Path) -> u64 {
    let printed = Command::new("du").arg("-sB1").arg(path).output().unwrap().stdout;
    String::from_utf8(printed).unwrap().split('\t').next().unwrap().parse().unwrap_or(0)
}
