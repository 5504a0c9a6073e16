//! Projects as their own tools make them, from the npm registry.

use serde_json::{Value, json};
use takeback_testkit::{
    harness::{App, Server, eventually},
    model::Reply,
};

use super::{Folder, host::Host};
use crate::{assert_contains, unstarted};

/// Imports the folder `project` that a script makes.
async fn imported(script: &str, checks: &str) -> (Server, App) {
    let mut server = unstarted().await;
    let host = Host::start(&server, "host").await;
    server.set("TAKEBACK_EGRESS_ALLOW", &host.address).set("TAKEBACK_CHECKS", checks).start().await;
    host.root.sh(&format!("unset no_proxy NO_PROXY; export CI=1; {script}")).await;
    Folder(host.root.0.join("project")).sh("git init -q; git add -A; git commit -qm Start").await;
    let app = server.app(&server.client.post("/apps", json!({ "git_url": host.url("project/.git") })).await);
    while app.get("").await["preview"]["status"] == "installing" {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    }
    (server, app)
}

fn statuses(turn: &Value) -> String {
    let checks = turn["checks"].as_array().unwrap().iter().map(|check| &check["status"]);
    [&turn["status"]]
        .into_iter()
        .chain(checks)
        .map(|word| word.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

/// `page` is what `file` should become, with `CODE` where a statement can go. `path` is where it is served.
async fn takes_turns(script: &str, file: &str, path: &str, page: &str, expected: &str) {
    let (server, app) = imported(script, "on").await;
    assert_contains(&app.preview("/").await, "<html");
    let before = app.sh(&format!("cat {file}")).await;
    let write = |code| format!("cat >{file} <<'END'\n{}\nEND", page.replace("CODE", code));
    let serves_it =
        async |expected| (app.preview(path).await.contains("Marmalade") == expected).then_some(());

    let turn = app.turn(&server.model, "A new page", &write("")).await;
    assert_eq!(statuses(&turn), expected, "{turn:#}");
    let changed = app.get("/diff").await;
    assert_eq!(changed["files"].as_array().unwrap().len(), 1, "{changed}");
    eventually("the preview has the turn", async || serves_it(true).await).await;

    let breaking =
        Reply::tool("shell", json!({ "command": write("if (Date.now()) throw new Error('no');") }));
    server.model.queue([breaking, Reply::text("Done."), Reply::text("No."), Reply::text("No.")]);
    let turn = app.prompt("Break it").await;
    assert_eq!(turn["status"], "rejected", "{turn:#}");

    app.act("/undo").await;
    assert_eq!(app.sh(&format!("cat {file}")).await, before);
    let is_back = async || {
        let response = app.preview_request(path).send().await.unwrap();
        (response.status().is_success() && !response.text().await.unwrap().contains("Marmalade"))
            .then_some(())
    };
    eventually("the preview is back", is_back).await;
}

fn create_vite(template: &str) -> String {
    format!("npx --yes create-vite@9 project --template {template} --no-interactive")
}

const CREATE_NEXT: &str = "npx --yes create-next-app@16 project --yes --empty --ts --app --no-eslint --no-tailwind \
                           --use-npm --skip-install --disable-git";
const REACT_PAGE: &str = "export default function Page() { CODE return <h1>Marmalade</h1>; }";

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn react() {
    let (script, expected) = (create_vite("react-ts"), "accepted pass pass pass pass pass");
    takes_turns(&script, "src/App.tsx", "/src/App.tsx", REACT_PAGE, expected).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn vue() {
    let page = "<script setup lang='ts'>import Hello from './components/HelloWorld.vue'; CODE</script>
        <template><h1>Marmalade</h1><Hello /></template>";
    takes_turns(
        &create_vite("vue-ts"),
        "src/App.vue",
        "/src/App.vue",
        page,
        "accepted pass pass pass pass pass",
    )
    .await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn svelte() {
    let page = "<script lang='ts'>import Counter from './lib/Counter.svelte'; CODE</script><h1>Marmalade</h1><Counter />";
    let (script, expected) = (create_vite("svelte-ts"), "accepted pass pass pass pass pass");
    takes_turns(&script, "src/App.svelte", "/src/App.svelte", page, expected).await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn next() {
    takes_turns(CREATE_NEXT, "app/page.tsx", "/", REACT_PAGE, "accepted pass skipped pass skipped pass")
        .await;
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn each_package_manager_installs_from_its_lockfile() {
    let managers = [
        ("pnpm", "pnpm@10 install --lockfile-only"),
        ("yarn", "yarn@1 install --registry $(npm config get registry)"),
        ("bun", "bun@1 install"),
    ];
    for (manager, install) in managers {
        let script = format!(
            r#"mkdir project; cd project; echo node_modules >.gitignore
            echo '{{ "scripts": {{ "dev": "node serve.js" }}, "dependencies": {{ "ms": "2.1.3" }} }}' >package.json
            echo 'require("http").createServer((_, r) => r.end(require("ms")(6e4))).listen(process.env.PORT)' >serve.js
            npx --yes {install}"#
        );
        let (_server, app) = imported(&script, "off").await;
        assert_eq!(app.get("/run-settings").await["detected_package_manager"], manager);
        assert_eq!(app.preview("/").await, "1m");
        assert_eq!(app.post("/versions", json!({})).await["created"], false, "{manager} changed a file");
    }
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn next_is_tried_on_a_copy_of_its_data() {
    let route = r#"import fs from "node:fs";
        const file = `${process.env.DATA_DIR}/marks`;
        export function POST() {
          fs.appendFileSync(file, "x");
          return new Response(`marks: ${fs.readFileSync(file)}.`);
        }"#;
    let script = format!("{CREATE_NEXT}; mkdir project/app/mark; echo '{route}' >project/app/mark/route.ts");
    let (server, app) = imported(&script, "off").await;
    let mark = "curl -s -X POST localhost:5173/mark";
    assert_contains(&app.preview("/").await, "<html");
    assert_eq!(app.sh(mark).await, "marks: x.");

    app.turn(&server.model, "Try it", &format!("{mark}; {mark}")).await;
    assert_contains(server.model.last_request().tool_results()[0], "marks: xx.marks: xxx.");
    assert_eq!(app.sh(mark).await, "marks: xx.");
    assert_eq!(app.post("/versions", json!({})).await["created"], false);
}
