//! The four checks together, beside one bare render. checks.mjs has the method.

use takeback_testkit::harness::Server;
use takeback_testkit::measure::report;

const TARGET: f64 = 3.0;

#[tokio::main]
async fn main() {
    let mut server = Server::new(env!("CARGO_BIN_EXE_takeback")).await;
    server.start().await;
    let app = server.new_app().await;
    app.start_inspector().await;
    let [checks, bare]: [f64; 2] = serde_json::from_str(&app.node(include_str!("checks.mjs")).await).unwrap();
    report(
        "the four checks, after a small change to the template",
        &format!("{checks:.0} ms, {:.1} times a bare warm render ({bare:.0} ms)", checks / bare),
        &format!("at most {TARGET} times"),
        checks <= TARGET * bare,
    );
}
