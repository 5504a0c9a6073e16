//! Small projects in the shapes that people bring. Those that install packages run only in `./check --full`.

use serde_json::{Value, json};
use takeback_testkit::harness::{App, Server, eventually};

use super::{
    notice, stack,
    zips::{import, zip_of},
};
use crate::{assert_contains, server, shared_server};

async fn imported(server: &Server, files: &[(&str, &str)]) -> App {
    server.app(&import(server, zip_of(files.iter().map(|(name, text)| (*name, text.as_bytes())))).await.ok())
}

async fn settled(app: &App) -> Value {
    let status = async || {
        Some(app.get("").await["preview"].take())
            .filter(|it| it["status"] == "ready" || it["status"] == "failed")
    };
    eventually("the preview is ready or has failed", status).await
}

/// Publishes the app, and gives what a visitor gets at `path`.
async fn published(app: &App, path: &str) -> String {
    let site = app.post("/publish", json!({})).await;
    let host = site["url"].as_str().unwrap().split('/').nth(2).unwrap();
    let request = app.client.anonymous(reqwest::Method::GET, path).header("host", host);
    request.send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn plain_html_is_served_as_it_is() {
    let server = server().await;
    let script = "import 'known-to-the-import-map';";
    let files = [
        ("README.md", ""),
        ("site/index.html", "<img src=caf\u{e9}.svg><script src=https://cdn.test/a.js></script>"),
        ("site/menu.html", "Soup"),
        ("site/site.js", script),
        ("site/cafe\u{301}.svg", "<svg/>"),
    ];
    let app = imported(&server, &files).await;
    let account = notice(&app).await;
    assert_contains(&account, "plain HTML in site/");
    assert_contains(&account, "cdn.test");
    assert_eq!(app.preview("/caf%C3%A9.svg").await, "<svg/>");
    assert_eq!(app.preview("/site.js").await, script);
    assert_contains(&app.preview("/menu").await, "Soup");
    assert_eq!(app.preview_request("/none.html").send().await.unwrap().status(), 404);
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_server_keeps_its_port_and_its_tools_make_no_version() {
    let server = server().await;
    let serve = r#"const fs = require("fs");
        fs.writeFileSync("types.d.ts", "rewritten"); fs.writeFileSync("routes.gen.js", "new");
        require("net").createServer((socket) => socket.end("no web server\n")).listen(4000);
        require("http").createServer((request, reply) => {
          if (request.url === "/" && !fs.existsSync("page.html")) reply.statusCode = 404;
          reply.end("<!doctype html>Hello");
        }).listen(5000);"#;
    let package = r#"{ "scripts": { "start": "node serve.js" } }"#;
    let files = [("package.json", package), ("serve.js", serve), ("types.d.ts", "old"), ("page.html", "")];
    let app = imported(&server, &files).await;
    assert_eq!(settled(&app).await["status"], "ready");
    assert_eq!(published(&app, "/deep/link").await, "<!doctype html>Hello");

    app.act("/stop").await;
    app.turn(&server.model, "Remove the page", "rm page.html").await;
    assert_eq!(app.get("/diff").await["files"].as_array().unwrap().len(), 1);
    app.act("/restart").await;
    assert_contains(settled(&app).await["message"].as_str().unwrap(), "no page at / (404)");
    assert_contains(&app.preview("/other").await, "Hello");

    assert_eq!(app.act("/undo").await["saved"], Value::Null);
    assert_eq!(settled(&app).await["status"], "ready");
    assert_eq!(stack(&app).await, ["Import a zip", "Remove the page"]);
    app.sh("echo mine >>types.d.ts").await;
    assert_eq!(app.post("/versions", json!({})).await["created"], true);
}

#[tokio::test]
async fn a_failed_install_is_named_first() {
    let server = server().await;
    let package = r#"{ "scripts": { "dev": "vite" }, "dependencies": { "lost": "file:lost.tgz" } }"#;
    let app = imported(&server, &[("README.md", ""), ("frontend/package.json", package)]).await;
    let preview = settled(&app).await;
    assert_eq!(preview["message"], "The app's packages could not be installed.");
    assert_contains(preview["log"].as_str().unwrap(), "lost.tgz");
}

#[tokio::test]
async fn vite_runs_plugins_with_workers_under_a_base() {
    let server = shared_server().await;
    let app = server.new_app().await;
    app.sh(r#"echo 'import { parentPort } from "node:worker_threads"; parentPort.postMessage("From a worker");' >worker.mjs
        cat >vite.config.ts <<'END'
import { once } from "node:events";
import { Worker } from "node:worker_threads";
const transformIndexHtml = async (html) => html + (await once(new Worker("./worker.mjs"), "message"));
export default { base: "/shop/", plugins: [{ name: "worker", transformIndexHtml }] };
END"#)
        .await;
    app.act("/restart").await;
    assert_eq!(settled(&app).await["status"], "ready");
    let began = std::time::Instant::now();
    let page = app.preview_request("/shop/a/b").header("accept", "text/html").send().await.unwrap();
    assert_contains(&page.text().await.unwrap(), "From a worker");
    assert!(began.elapsed().as_secs() < 3, "the proxy waited for a hot-reload socket outside the base");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn an_export_with_a_database_comes_back_with_its_tables() {
    let server = server().await;
    let app = server.new_app().await;
    app.post("/database", json!({ "scaffold": true })).await;
    app.sh("echo 'create table notes (text text)' >src/db/migrations/1.sql").await;
    let path = app.path(&format!("/source.zip?sha={}", app.save().await));
    let zip = app.client.request(reqwest::Method::GET, &path).send().await.unwrap().bytes().await.unwrap();
    let again = server.app(&import(&server, zip.to_vec()).await.ok());
    assert_contains(&notice(&again).await, "empty database");
    assert_eq!(settled(&again).await["status"], "ready");
    assert_eq!(again.sql("select * from notes").await, json!([]));
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn peers_that_disagree_are_installed() {
    let server = server().await;
    let package = r#"{ "scripts": { "dev": "vite" }, "dependencies": { "react": "19.1.0", "use-sync-external-store": "1.2.0" } }"#;
    let files = [("README.md", ""), ("frontend/package.json", package), ("frontend/index.html", "Hello")];
    let app = imported(&server, &files).await;
    assert_contains(&app.preview("/").await, "Hello");
    app.sh("cd frontend; npm install ms@2.1.3; test -d node_modules/use-sync-external-store").await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn neons_driver_reaches_the_apps_own_database() {
    let server = server().await;
    let package = r#"{ "type": "module", "scripts": { "start": "node serve.js" },
        "dependencies": { "@neondatabase/serverless": "0.10.4", "drizzle-orm": "0.39.1", "drizzle-kit": "0.30.4", "ws": "8" } }"#;
    let schema = r#"import { pgTable, serial } from "drizzle-orm/pg-core";
        export const visits = pgTable("visits", { id: serial("id").primaryKey() });"#;
    let config = r#"export default { schema: "./schema.ts", dialect: "postgresql", dbCredentials: { url: process.env.DATABASE_URL } };"#;
    let serve = r#"import http from "node:http"; import ws from "ws";
        import { Pool, neon, neonConfig } from "@neondatabase/serverless";
        neonConfig.webSocketConstructor = ws;
        const [pool, sql] = [new Pool({ connectionString: process.env.DATABASE_URL }), neon(process.env.DATABASE_URL)];
        http.createServer(async (request, reply) => {
          if (request.url === "/visit") await pool.query("insert into visits default values");
          reply.end(JSON.stringify(await sql`select id from visits where id > ${0}`));
        }).listen(5000);"#;
    let files = [
        ("package.json", package),
        ("schema.ts", schema),
        ("drizzle.config.ts", config),
        ("serve.js", serve),
    ];
    let app = imported(&server, &files).await;
    app.preview("/visit").await;
    assert_eq!(app.preview("/visit").await, r#"[{"id":1},{"id":2}]"#);
    assert_eq!(published(&app, "/visit").await, r#"[{"id":1}]"#);
}
