//! From the click on Undo until the preview shows the earlier app, beside a bare Vite hot reload of the same
//! change. undo.mjs has the method, and needs the packages of `e2e/`.
//!
//! `ROUNDS` changes the count, for a quick trial.

mod bare_vite;

use std::{env, fs, process::Stdio};

use reqwest::Method;
use serde_json::json;
use takeback_testkit::{
    harness::{Server, TOKEN},
    measure::report,
};
use tokio::process::Command;

const TARGET: f64 = 2.0;
/// Enough versions to fill the page's list.
const VERSIONS: usize = 20;

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    assert!(server.run(&["prepare"]).await.status.success());
    server.set("TAKEBACK_LISTEN", "127.0.0.1:0").start().await;
    bare_vite::lay_out(&server);
    let bare_file = server.dir().join("bare/src/App.tsx");
    let template = fs::read_to_string(&bare_file).unwrap();
    let source = |version: usize| template.replace("</h1>", &format!(" #{version}</h1>"));

    let app = server.new_app().await;
    for version in 1..=VERSIONS {
        let write = app.client.request(Method::PUT, &app.path("/files/src/App.tsx")).body(source(version));
        write.send().await.unwrap().error_for_status().unwrap();
    }
    fs::write(&bare_file, source(VERSIONS)).unwrap();
    let (_vite, bare_address) = bare_vite::start(&server).await;

    let builder = server.client.address.replace("127.0.0.1", "takeback.localhost");
    let state = |version| json!({ "source": source(version), "mark": format!("#{version}") });
    let plan = json!({
        "rounds": env::var("ROUNDS").map_or(31, |count| count.parse().expect("a number")),
        "builderUrl": format!("http://{builder}/apps/{}?token={TOKEN}", app.id),
        "bareUrl": format!("http://{bare_address}/"),
        "bareFile": bare_file,
        "earlier": state(VERSIONS - 1),
        "later": state(VERSIONS),
    });
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/undo.mjs");
    let mut node = Command::new("node");
    node.args([script, &plan.to_string()]).stdout(Stdio::piped());
    let output = node.spawn().unwrap().wait_with_output().await.unwrap();
    assert!(output.status.success(), "undo.mjs failed");
    let [undo, bare]: [f64; 2] = serde_json::from_slice(&output.stdout).unwrap();
    report(
        "from the click on Undo until the preview shows the earlier app",
        &format!("{undo:.0} ms, {:.2} times a bare hot reload ({bare:.0} ms)", undo / bare),
        &format!("at most {TARGET} times"),
        undo <= TARGET * bare,
    );
}
