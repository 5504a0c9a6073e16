//! What a turn tries out goes to a copy of the app's data.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use super::neon_mock::{KEY, NeonMock};
use crate::{assert_contains, server, shared_server, unstarted};

/// Routes with a database, files, mail and a count in memory.
const ROUTES: &str = r#"cat > server/api.ts <<'END'
import fs from "node:fs";
import { Hono } from "hono";
import pg from "pg";
import { listContacts, saveContact, sendMail } from "./mail";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
let joined = 0;
export default new Hono()
  .get("/api/rows", async (c) => c.text((await pool.query("select * from people")).rows.flatMap(Object.values).join()))
  .get("/api/files", (c) => c.text(fs.readdirSync(process.env.DATA_DIR).sort().join()))
  .get("/api/contacts", async (c) => c.text((await listContacts()).map((it) => it.email).join()))
  .post("/api/join/:name", async (c) => {
    const name = c.req.param("name");
    await pool.query("insert into people (name) values ($1)", [name]);
    fs.writeFileSync(`/data/${name}`, "");
    await saveContact({ email: `${name}@example.com` });
    const { status } = await sendMail({ to: `${name}@example.com`, subject: "Welcome", text: "Hello" });
    return c.text(`${status} ${++joined}`);
  });
END"#;

/// A server with its port and `/data` written into it, whose page adds a row as it opens.
const OWN_SERVER: &str = r#"cat > serve.mjs <<'END'
import fs from "node:fs";
import http from "node:http";
import pg from "pg";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
http.createServer(async ({ url }, response) => {
  const [, action, name] = url.split("/");
  if (action === "join") {
    await pool.query("insert into people (name) values ($1)", [name]);
    for (const file of [`/data/${name}`, `${name}.upload`]) fs.writeFileSync(file, "");
  }
  const names = (await pool.query("select name from people")).rows.map((row) => row.name);
  const text = `${fs.readFileSync("title", "utf8").trim()}: ${names} in ${fs.readdirSync("/data").sort()}`;
  if (action) return response.end(text);
  const script = "const r = new XMLHttpRequest(); r.open('POST', '/join/page', false); r.send();";
  response.setHeader("content-type", "text/html");
  response.end(`<html><a href="/join/tab" target="_blank">New tab</a><script>${script} document.write(r.response)</script>`);
}).listen(5000, "127.0.0.1");
END
echo Club > title"#;

fn get(path: &str) -> Reply {
    Reply::shell(&format!("curl -s localhost:5173{path}"))
}

fn post(path: &str) -> Reply {
    Reply::shell(&format!("curl -s -X POST localhost:5173{path}"))
}

fn browser(tool: &str, arguments: Value) -> Reply {
    Reply::tool(&format!("mcp__takeback__{tool}"), arguments)
}

async fn app_with_people(server: &Server) -> App {
    let app = server.new_app().await;
    app.act("/database").await;
    app.sql("create table people (name text); insert into people values ('ada')").await;
    app
}

async fn app_with_routes(server: &Server) -> App {
    let app = app_with_people(server).await;
    app.act("/audience").await;
    app.sh(ROUTES).await;
    app
}

async fn app_with_own_server(server: &Server, command: &str) -> App {
    let app = app_with_people(server).await;
    app.sh(OWN_SERVER).await;
    app.call(Method::PUT, "/run-settings", json!({ "dev_command": command })).await.ok();
    assert_eq!(app.preview("/list").await, "Club: ada in ");
    app
}

/// Runs a turn, and asserts that the result of each step has the text beside it as a line.
async fn assert_steps(server: &Server, app: &App, steps: Vec<(Reply, &str)>) -> Value {
    let (replies, expected): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    server.model.queue(replies.into_iter().chain([Reply::text("Done.")]));
    let turn = app.prompt("try it").await;
    let request = server.model.last_request();
    let results = request.tool_results();
    for (step, (result, line)) in results[results.len() - expected.len()..].iter().zip(&expected).enumerate()
    {
        let has_it = |given: &str| given == line.trim_end() || given.contains(&format!("\"{line}\""));
        assert!(line.is_empty() || result.lines().any(has_it), "step {step} lacks {line:?}: {results:#?}");
    }
    turn
}

async fn assert_copy_is_gone(app: &App) {
    let left = "grep -ls 'takeback-scratc[h]' /proc/[0-9]*/{cmdline,environ} || true
        ls -d ~/.cache/takeback-scratc?/{data,database} 2>/dev/null || true";
    assert_eq!(app.sh(left).await, "");
}

#[tokio::test]
async fn the_agents_requests_leave_no_rows_files_or_mail_and_the_makers_do() {
    let server = server().await;
    let app = app_with_routes(&server).await;
    let raw = r"exec 3<>/dev/tcp/127.0.0.1/5173; printf 'POST /api/join/cy HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3; cat <&3";
    // The maker writes in three ways while the agent waits.
    let wait_for_maker = Reply::shell("touch /tmp/waits; until [[ -e /tmp/written ]]; do sleep 0.05; done");
    let maker = async {
        app.sh("until [[ -e /tmp/waits ]]; do sleep 0.05; done").await;
        let joined = app.client.anonymous(Method::POST, "/api/join/eve").header("host", &app.preview_host);
        assert_eq!(joined.send().await.unwrap().text().await.unwrap(), "kept 1");
        assert_eq!(app.sh("curl -s -X POST localhost:5173/api/join/flo").await, "kept 2");
        app.sql("insert into people values ('gus')").await;
        app.sh("touch /tmp/written").await;
    };
    let steps = vec![
        (post("/api/join/bo"), "held 1"),
        (Reply::shell(raw), "held 2"),
        (get("/api/files"), "bo,cy"),
        (get("/api/contacts"), "cy@example.com,bo@example.com"),
        (Reply::shell("psql -Atc 'select string_agg(name, chr(44)) from people'"), "ada"),
        (wait_for_maker, ""),
        (get("/api/rows"), "ada,bo,cy"),
    ];
    app.preview("/").await;
    tokio::join!(assert_steps(&server, &app, steps), maker);

    assert_eq!(app.preview("/api/rows").await, "ada,eve,flo,gus");
    assert_eq!(app.preview("/api/files").await, "eve,flo");
    assert_eq!(app.preview("/api/contacts").await, "flo@example.com,eve@example.com");
    assert_eq!(app.get("/outbox").await["mails"].as_array().unwrap().len(), 2);
    assert_copy_is_gone(&app).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_copy_follows_the_agents_changes_and_not_a_timers() {
    let server = server().await;
    let app = app_with_routes(&server).await;
    app.sql("create table ticks (at timestamptz)").await;
    let timer = "while sleep 0.1; do psql -qc 'insert into ticks values (now())'; done";
    app.sh(&format!("setsid bash -c \"{timer}\" &>/dev/null &")).await;
    app.preview("/").await;
    let steps = vec![
        (post("/api/join/bo"), "held 1"),
        (Reply::shell("sleep 0.5; psql -c 'select count(*) from ticks'"), ""),
        (post("/api/join/cy"), "held 2"),
        (
            Reply::shell("psql -qc \"insert into people values ('seed')\"; curl -s localhost:5173/api/rows"),
            "ada,seed",
        ),
        (Reply::shell("psql -c 'alter table people add age int default 7'"), ""),
        (post("/api/join/di"), "held 1"),
        (Reply::shell("touch /data/logo"), ""),
        (get("/api/files"), "logo"),
        (Reply::shell("sed -i 's/values).join()/values).join(\"+\")/' server/api.ts"), ""),
        (get("/api/rows"), "ada+7+seed+7+di+7"),
        // These rows are in no backup of the files, so this copy is made from a dump.
        (Reply::shell("psql -c 'alter table people set unlogged'"), ""),
        (get("/api/rows"), "ada+7+seed+7"),
    ];
    assert_steps(&server, &app, steps).await;
    assert_eq!(app.sql("select name from people").await, json!([["ada"], ["seed"]]));
    assert_eq!(app.sh("ls /data").await, "logo\n");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_apps_own_dev_command_is_run_again_for_the_browser_the_commands_and_the_checks() {
    let mut server = unstarted().await;
    server.set("TAKEBACK_CHECKS", "on").start().await;
    let app = app_with_own_server(&server, "node serve.mjs").await;
    let steps = vec![
        (post("/join/bo"), "Club: ada,bo in bo"),
        (Reply::shell("echo Team >title; curl -s localhost:5000/list"), "Team: ada,bo in bo"),
        (browser("navigate", json!({})), "Team: ada,bo,page in bo,page"),
        (browser("press_key", json!({ "key": "Tab" })), ""),
        (browser("press_key", json!({ "key": "Enter" })), ""),
        (
            Reply::shell(
                "for _ in {1..50}; do curl -s localhost:5173/list | grep tab && break; sleep 0.1; done",
            ),
            "Team: ada,bo,page,tab in bo,page,tab",
        ),
    ];
    let turn = assert_steps(&server, &app, steps).await;
    assert_eq!(super::check(&turn, "render")["status"], "pass", "{turn:#}");
    assert_eq!(app.preview("/list").await, "Team: ada in ");
    assert_eq!(app.sh("find . -maxdepth 1 -name '*.upload'").await, "");
    assert_copy_is_gone(&app).await;

    // The agent's page is still open.
    let reloaded = app.mcp("tools/call", json!({ "name": "navigate", "arguments": {} })).await;
    assert_contains(&reloaded.to_string(), "No turn is running.");
    assert_eq!(app.preview("/join/eve").await, "Team: ada,eve in eve");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_server_with_vite_as_its_middleware_shows_its_page_from_the_copy() {
    let server = shared_server().await;
    let app = server.new_app().await;
    let script = r#"import fs from "node:fs";
        import http from "node:http";
        import { createServer } from "vite";
        const server = http.createServer();
        const vite = await createServer({ server: { middlewareMode: true, hmr: { server } } });
        const note = (response) => fs.appendFile(`${process.env.DATA_DIR}/notes`, "x", () => response.end("noted"));
        server.on("request", (it, response) => (it.method === "POST" ? note(response) : vite.middlewares(it, response)));
        vite.ws.on("where", (_, client) => client.send("here", process.env.DATA_DIR === "/data" ? "live" : "a copy"));
        server.listen(process.env.PORT, "0.0.0.0");"#;
    let page = r#"const said = await (await fetch("/note", { method: "POST" })).text();
        import.meta.hot.send("where", {});
        const where = await new Promise((resolve) => import.meta.hot.on("here", resolve));
        export default () => <h1>{`${said} in ${where}`}</h1>;"#;
    app.write_files(&[("serve.mjs", script), ("src/App.tsx", page)]).await;
    app.call(Method::PUT, "/run-settings", json!({ "dev_command": "node serve.mjs" })).await.ok();
    app.preview("/").await;
    assert_steps(&server, &app, vec![(browser("navigate", json!({})), "noted in a copy")]).await;
    assert_eq!(app.sh("ls /data").await, "");
}

#[tokio::test]
async fn without_a_copy_the_agent_can_only_read_and_the_maker_is_told() {
    let server = shared_server().await;
    let command = "[[ $PWD == /app ]] || { echo Wrong folder.; exit 1; }; node serve.mjs";
    let app = app_with_own_server(&server, command).await;
    let status = "curl -s -o /dev/null -w '%{http_code}' -X POST localhost:5173/join/bo";
    assert_steps(&server, &app, vec![(Reply::shell(status), "503"), (get("/list"), "Club: ada in ")]).await;
    let is_notice = |event: &Value| event["message"].as_str().is_some_and(|it| it.contains("Wrong folder."));
    let mut events = app.events(0).await;
    tokio::time::timeout(Duration::from_secs(10), events.until(is_notice)).await.unwrap();
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_database_at_neon_is_copied_into_the_sandbox() {
    let (neon, mut server) = tokio::join!(NeonMock::start(), unstarted());
    server.set("TAKEBACK_NEON_API_URL", &neon.url).set("SSL_CERT_FILE", neon.roots().display()).start().await;
    server.client.call(Method::PUT, "/neon", json!({ "api_key": KEY })).await.ok();
    let app = app_with_routes(&server).await;
    app.post("/database", json!({ "provider": "neon" })).await;
    app.preview("/").await;
    let steps = vec![
        (get("/api/rows"), "ada"),
        (Reply::shell("psql -c \"insert into people values ('seed')\""), ""),
        (post("/api/join/bo"), "held 1"),
        (get("/api/rows"), "ada,seed,bo"),
        (Reply::shell("psql -c 'alter table people add age int default 7'"), ""),
        (get("/api/rows"), "ada,7,seed,7"),
    ];
    assert_steps(&server, &app, steps).await;
    assert_eq!(neon.sql("select string_agg(name, ',') from people"), "ada,seed");
}
