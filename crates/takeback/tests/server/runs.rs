//! Previews of versions: old versions that run beside their app, which the API calls runs.

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server, eventually},
    model::Reply,
};

use crate::{lifecycle::disks, server};

/// A dev server that runs the command in a request's `x-command`, which is the only way into a run.
pub const SHELL: &str = r#"cat > vite.config.ts <<'END'
import { spawnSync } from "node:child_process";
const shell = (request, response, next) => {
  if (!request.headers["x-command"]) return next();
  const { stdout, stderr } = spawnSync("bash", ["-c", request.headers["x-command"]]);
  response.end(`${stdout}${stderr}`);
};
export default { plugins: [{ name: "shell", configureServer: (vite) => void vite.middlewares.use(shell) }] };
END"#;

/// Prints what the source, `.env`, `/data` and the database hold.
const READ: &str = r#"cat note .env /data/note; psql "$DATABASE_URL" -Atc 'SELECT word FROM notes'"#;

fn write(word: &str) -> String {
    let sql = format!("DROP TABLE IF EXISTS notes; CREATE TABLE notes AS SELECT '{word}' AS word");
    format!(r#"echo {word} | tee note .env > /data/note; psql "$DATABASE_URL" -qc "{sql}""#)
}

/// What [`READ`] prints after [`write`].
fn everywhere(word: &str) -> String {
    format!("{word}\n").repeat(4)
}

/// A handle whose `id` and `preview_host` are the run's.
pub async fn start(server: &Server, app: &App, sha: &str) -> App {
    server.app(&app.post("/runs", json!({ "sha": sha })).await)
}

pub async fn inside(run: &App, command: &str) -> String {
    run.preview_request("/").header("x-command", command).send().await.unwrap().text().await.unwrap()
}

async fn close(app: &App, run: &App) {
    app.call(Method::DELETE, &format!("/runs/{}", run.id), Value::Null).await.ok();
}

async fn status_of(run: &App) -> u16 {
    run.preview_request("/").send().await.unwrap().status().as_u16()
}

async fn until_disks(server: &Server, count: usize) {
    eventually("the runs' disks are gone", async || (disks(server).len() == count).then_some(())).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_version_runs_on_a_copy_of_its_own_data_even_during_a_turn() {
    let server = server().await;
    let app = server.new_app().await;
    let add_package = r#"mkdir -p vendor/old; echo '{"name":"old","version":"1.0.0"}' > vendor/old/package.json
        npm install --offline ./vendor/old"#;
    app.act("/database").await;
    let old = app.turn(&server.model, "old", &format!("{SHELL}\n{add_package}; {}", write("old"))).await;
    let remove_package = "npm uninstall --offline old; rm -r vendor";
    app.turn(&server.model, "new", &format!("{remove_package}; {}", write("new"))).await;

    app.sh("echo typed > /data/note").await;
    let head = start(&server, &app, &app.head().await).await;
    assert_eq!(inside(&head, READ).await, "new\nnew\ntyped\nnew\n");
    app.sh("echo new > /data/note").await;
    close(&app, &head).await;

    let look = async {
        app.sh("until [ -e began ]; do sleep 0.05; done").await;
        let records =
            async || tokio::join!(app.get("/history"), app.get("/operations"), app.get("/data/snapshots"));
        let before = records().await;
        let run = start(&server, &app, old["sha"].as_str().unwrap()).await;
        assert_eq!(inside(&run, READ).await, everywhere("old"));
        assert_eq!(inside(&run, "ls node_modules/old/").await, "package.json\n");
        assert_eq!(inside(&run, &format!("{}; {READ}", write("changed"))).await, everywhere("changed"));
        assert_eq!(app.get(&format!("/runs/{}", run.id)).await["preview"]["status"], "ready");

        let again = start(&server, &app, old["sha"].as_str().unwrap()).await;
        assert_ne!(again.preview_host, run.preview_host);
        assert_eq!(inside(&again, READ).await, everywhere("old"));
        assert_eq!(records().await, before);
        assert_eq!(app.sh(&format!("{READ}; rm began")).await, everywhere("new"));
        [run, again]
    };
    let wait = "touch began; while [ -e began ]; do sleep 0.05; done";
    let (turn, runs) = tokio::join!(app.turn(&server.model, "wait", wait), look);
    assert_eq!(turn["status"], "unchanged");

    for run in &runs {
        close(&app, run).await;
        assert_eq!(status_of(run).await, 404);
    }
    until_disks(&server, 1).await;
    server.assert_fsck_passes().await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn previews_of_versions_are_limited_and_leave_nothing_behind() {
    let mut server = server().await;
    let (app, other) = (server.new_app().await, server.new_app().await);
    other.act("/stop").await;
    let works = app.head().await;
    app.sh("echo 'throw new Error(\"no luck\")' > vite.config.ts").await;
    let broken = app.save().await;
    app.act("/stop").await;
    let try_run = async |app: &App, sha: &str| app.call(Method::POST, "/runs", json!({ "sha": sha })).await;
    try_run(&other, &broken).await.error(404, "not_found");

    let failed = start(&server, &app, &broken).await;
    let page = failed.preview_request("/").send().await.unwrap();
    assert!(page.status() == 502 && page.text().await.unwrap().contains("no luck"));
    until_disks(&server, 2).await;
    other.call(Method::DELETE, &format!("/runs/{}", failed.id), Value::Null).await.error(404, "not_found");

    for _ in 0..3 {
        start(&server, &app, &works).await;
    }
    assert!(try_run(&app, &works).await.error(413, "too_large").contains("Close one"));
    close(&app, &failed).await;
    start(&server, &app, &works).await;
    server.stop().await;
    assert_eq!(disks(&server).len(), 2, "a server that stops takes them along, even as they start");

    server.start().await;
    assert_eq!(status_of(&start(&server, &app, &works).await).await, 200);
    server.kill().await;
    server.set("TAKEBACK_PAUSE_AFTER", "1s").start().await;
    until_disks(&server, 2).await;

    let idle = start(&server, &app, &works).await;
    assert_eq!(status_of(&idle).await, 200);
    until_disks(&server, 2).await;
    assert_eq!((status_of(&idle).await, app.get("/runs").await), (404, json!({ "runs": [] })));

    server.stop().await;
    server.unset("TAKEBACK_PAUSE_AFTER").start().await;
    let run = start(&server, &app, &works).await;
    assert_eq!(status_of(&run).await, 200);
    app.call(Method::DELETE, "", Value::Null).await.ok();
    eventually("the run ends with its app", async || (status_of(&run).await == 404).then_some(())).await;
    until_disks(&server, 1).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_run_of_an_attempt_that_was_not_kept_has_no_key_to_charge_with() {
    let server = server().await;
    let app = server.new_app().await;
    app.call(Method::PUT, "/secrets/STRIPE_SECRET_KEY", json!({ "value": "dummy-stripe-7Hq2Lm9Xv4" }))
        .await
        .ok();
    server.model.respond_with(|request| {
        Some(if request.follows_tool() { Reply::text("Done.") } else { Reply::shell(SHELL) })
    });
    let turn = app.post("/turns?wait=true", json!({ "prompt": "try it", "attempts": 2 })).await;
    let sha = |index: usize| turn["attempts"][index]["sha"].as_str().unwrap();
    app.revert(sha(0)).await;
    for (index, value) in [(0, "dummy-stripe-7Hq2Lm9Xv4\n"), (1, "withheld-from-attempts\n")] {
        assert_eq!(inside(&start(&server, &app, sha(index)).await, "echo $STRIPE_SECRET_KEY").await, value);
    }
}
