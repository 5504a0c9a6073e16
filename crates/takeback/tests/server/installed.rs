//! The program as people install it. `scripts/try-install` does that, and then runs this.

use std::{env, path::Path};

use reqwest::Method;
use takeback_testkit::harness::Server;

use crate::story::write_app;

/// Covers the checkout, `$0`, with an empty folder. A Node or Chromium that `./run` put there stays.
const WITHOUT_THE_CHECKOUT: &str = r#"set -e; mkdir -p empty; mount -t tmpfs none empty
    if [ -d "$0/.tools" ]; then mkdir empty/.tools; mount --rbind "$0/.tools" empty/.tools; fi
    mount --rbind empty "$0"; [ ! -e "$0/Cargo.toml" ]; exec "$@""#;

#[tokio::test]
#[ignore = "scripts/try-install runs it"]
async fn the_installed_program_needs_no_checkout() {
    let mut server = Server::new(env::var("TAKEBACK_TEST_INSTALLED").unwrap()).await;
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_str().unwrap();
    let wrapper =
        ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", WITHOUT_THE_CHECKOUT, checkout];
    server.wrapper = wrapper.map(String::from).into();
    server.set("TAKEBACK_CHECKS", "on").start().await;

    let fetch = async |path: &str| {
        let response = server.client.anonymous(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    };
    let page = fetch("/").await;
    let assets: Vec<_> = page.split('"').filter(|part| part.starts_with("/assets/")).collect();
    assert!([".js", ".css"].iter().all(|kind| assets.iter().any(|path| path.ends_with(kind))), "{page}");
    for path in assets {
        let content = fetch(path).await;
        assert!(!content.is_empty() && content != page, "{path}");
    }

    let app = server.new_app().await;
    let before = app.walk().await;
    server.model.queue(write_app("Habits"));
    let turn = app.prompt("a habit tracker").await;
    let has_passed = |check: &serde_json::Value| check["status"] == "pass";
    assert!(
        turn["status"] == "accepted" && turn["checks"].as_array().unwrap()[..3].iter().all(has_passed),
        "{turn:#}"
    );
    assert!(app.preview("/src/App.tsx").await.contains("Habits"));
    app.act("/undo").await;
    assert_eq!(app.walk().await, before);
    server.stop().await;
    server.assert_fsck_passes().await;
}
