//! Which Node an app runs on.

use serde_json::json;
use takeback_testkit::harness::App;

use crate::{server, shared_server};

/// The major versions of the Node that commands get, and of the one that the dev server runs on.
async fn majors(app: &App) -> String {
    app.preview("/").await;
    let script = "for node in node /proc/$(pgrep -f 'bin/vit[e]$' | head -1)/exe; do $node -v | cut -d. -f1; done | xargs";
    app.sh(script).await.trim().into()
}

#[tokio::test]
async fn an_app_runs_on_the_default_node_even_if_its_sandbox_is_older_than_that() {
    let mut server = server().await;
    let app = server.new_app().await;
    assert_eq!(majors(&app).await, "v24 v24");

    app.sh("rm -r ~/.takeback/node; echo banana >.nvmrc; mkdir node_modules/.cache; touch node_modules/.cache/kept").await;
    server.stop().await;
    server.start().await;
    assert_eq!(majors(&app).await, "v24 v24");
    app.sh("test -e node_modules/.cache/kept").await;
    let notice = app.events(0).await.until(|event| event["type"] == "notice").await.pop().unwrap();
    assert!(notice["message"].as_str().unwrap().contains(r#".nvmrc asks for Node "banana""#), "{notice}");
}

#[tokio::test]
#[ignore = "slow: ./check --full"]
async fn the_node_that_an_app_asks_for_follows_its_versions() {
    let server = shared_server().await;
    let app = server.new_app().await;
    // It uses V8's own interface, so it loads only in the major version that compiled it.
    let addon = [
        (
            "/tmp/addon/package.json",
            r#"{ "name": "addon", "version": "1.0.0", "main": "build/Release/addon" }"#,
        ),
        ("/tmp/addon/binding.gyp", "{ 'targets': [{ 'target_name': 'addon', 'sources': ['addon.cc'] }] }"),
        (
            "/tmp/addon/addon.cc",
            "#include <node.h>\nvoid Init(v8::Local<v8::Object>) {}\nNODE_MODULE(addon, Init)",
        ),
    ];
    app.write_files(&addon).await;
    let install = "npm pack /tmp/addon && npm install ./addon-1.0.0.tgz";
    assert_eq!(app.post("/exec", json!({ "command": install, "timeout_s": 300 })).await["exit_code"], 0);
    app.save().await;

    app.turn(&server.model, "Use Node 22", "npm pkg set engines.node=22.x").await;
    assert_eq!(majors(&app).await, "v22 v22");
    app.sh("node -e 'require(\"addon\")'").await;
    app.act("/undo").await;
    assert_eq!(majors(&app).await, "v24 v24");
    app.sh("node -e 'require(\"addon\")'").await;
}
