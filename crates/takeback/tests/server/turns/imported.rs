//! The checks on projects that come from elsewhere, with the faults that they arrive with.

use serde_json::Value;
use takeback_testkit::{
    harness::{App, Server},
    model::Reply,
};

use crate::{
    exchange::zips::{import, zip_of},
    unstarted,
};

async fn checking_server() -> Server {
    let mut server = unstarted().await;
    server.set("TAKEBACK_CHECKS", "on").set("TAKEBACK_EGRESS", "allow-list").start().await;
    server.model.otherwise(Reply::text("Done."));
    server
}

async fn imported(server: &Server, files: &[(&str, &str)]) -> App {
    server.app(&import(server, zip_of(files.iter().map(|(name, text)| (*name, text.as_bytes())))).await.ok())
}

/// The turn's status, then that of types, build, render and imports.
#[track_caller]
fn assert_ended(turn: &Value, expected: &str) {
    let all = [turn].into_iter().chain(turn["checks"].as_array().unwrap().iter().take(4));
    let statuses: Vec<_> = all.map(|it| it["status"].as_str().unwrap()).collect();
    assert_eq!(statuses.join(" "), expected, "{turn:#}");
}

#[tokio::test]
async fn each_page_of_a_plain_site_is_checked() {
    let server = checking_server().await;
    // Nothing listens on port 9 of the sandbox's own loopback.
    let index = "<!doctype html><h1>Café</h1><script>fetch('http://127.0.0.1:9/weather')</script>";
    let files = [
        ("index.html", index),
        ("menu.html", "<!doctype html><h1>Menu</h1><script src=site.js></script>"),
        ("site.js", "document.title = 'Menu';"),
    ];
    let app = imported(&server, &files).await;
    let turn = app.turn(&server.model, "Soup", "echo '<p>Soup' >>menu.html").await;
    assert_ended(&turn, "accepted skipped skipped pass skipped");
    let turn = app.turn(&server.model, "Prices", "echo 'prices.show();' >>site.js").await;
    assert_ended(&turn, "rejected skipped skipped fail skipped");
    assert_eq!(turn["checks"][2]["findings"][0]["file"], "site.js");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_check_that_runs_out_of_memory_is_skipped_and_the_app_lives() {
    let server = checking_server().await;
    let app = server.new_app().await;
    let greedy = "{ name: 'greedy', apply: 'build', async buildStart() {
        for (const held = []; ; await new Promise(setImmediate)) held.push(Buffer.alloc(2 ** 24, 1)); } }";
    let config = format!(
        "import react from '@vitejs/plugin-react'; import tailwindcss from '@tailwindcss/vite';
        export default {{ plugins: [react(), tailwindcss(), {greedy}] }};"
    );
    let turn =
        app.turn(&server.model, "A plugin", &format!("cat >vite.config.ts <<'END'\n{config}\nEND")).await;
    assert_ended(&turn, "accepted pass skipped pass skipped");
    assert!(turn["checks"][1]["detail"].as_str().unwrap().contains("more memory"), "{turn:#}");
    assert_eq!(app.get("").await["preview"]["status"], "ready");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn a_vite_5_app_in_a_subfolder_keeps_its_old_faults_and_gains_none() {
    let server = checking_server().await;
    let package = r#"{ "type": "module", "scripts": { "dev": "vite", "build": "vite build" }, "devDependencies":
        { "vite": "5.4.19", "typescript": "5.8.3", "eslint": "9.32.0", "typescript-eslint": "8.38.0" } }"#;
    let page = "<script>tailwind.config = {}</script><body><script type=module src=/src/main.ts></script>";
    let files = [
        ("README.md", "A shop"),
        ("frontend/package.json", package),
        ("frontend/vite.config.js", "export default { base: '/shop/' };"),
        ("frontend/eslint.config.js", "import lint from 'typescript-eslint';\nexport default lint.config();"),
        ("frontend/tsconfig.json", r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }"#),
        ("frontend/tsconfig.app.json", r#"{ "include": ["src"], "compilerOptions": { "types": [] } }"#),
        ("frontend/index.html", page),
        ("frontend/src/main.ts", "export const count: number = 'one';\ndocument.body.append('Shop');\n"),
        ("frontend/src/unused.ts", "export {};"),
    ];
    let app = imported(&server, &files).await;
    let turn =
        app.turn(&server.model, "More", "echo 'document.body.append(\"!\");' >>frontend/src/main.ts").await;
    assert_ended(&turn, "accepted warn pass warn pass");
    assert_eq!(turn["repairs"], 0);

    let turn =
        app.turn(&server.model, "Break it", "sed -i '1i JSON.parse(\"{\");' frontend/src/main.ts").await;
    assert_ended(&turn, "rejected warn pass fail pass");
    let finding = &turn["checks"][2]["findings"][0];
    assert!(finding["file"] == "frontend/src/main.ts" && finding["line"] == 1, "{turn:#}");
}
