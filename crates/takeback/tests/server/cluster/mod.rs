//! Servers on a shared store, with real PostgreSQL and a real S3 server.

mod faults;
mod maintenance;
mod outages;
mod record;
mod takeover;
mod together;

use takeback_testkit::harness::{App, Client, Cluster};

use crate::publishing::{Visitor, insights::publish};

const BINARY: &str = env!("CARGO_BIN_EXE_takeback");

/// `/add` counts in `/data`, and answers with the count.
const COUNTER: &str = r#"const fs = require("fs");
require("http").createServer((request, response) => {
  fs.appendFileSync("/data/count", request.url === "/add" ? "x" : "");
  response.end(String(fs.statSync("/data/count").size));
}).listen(process.env.PORT);"#;

async fn cluster(servers: usize) -> Cluster {
    Cluster::started(BINARY, servers).await
}

async fn publish_page(server: &Client, text: &str) -> (App, Visitor) {
    publish(server, &[("index.html", text)]).await
}

pub async fn publish_counter(server: &Client) -> (App, Visitor) {
    let package = r#"{ "scripts": { "dev": "node main.js", "build": "true", "start": "node main.js" } }"#;
    publish(server, &[("package.json", package), ("main.js", COUNTER)]).await
}
