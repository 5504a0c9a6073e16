//! What the engine does for an app: its tools, secrets, mail and ledger.

mod secrets;

use reqwest::Method;
use serde_json::{Value, json};
use takeback_testkit::{
    harness::{Answer, App, Server},
    model::Reply,
};

fn tool(name: &str, arguments: Value) -> Reply {
    Reply::tool(&format!("mcp__takeback__{name}"), arguments)
}

/// What the agent's last tool call gave.
fn last_result(server: &Server) -> String {
    server.model.last_request().tool_results().pop().unwrap().into()
}

async fn set_secret(app: &App, name: &str, value: &str) -> Answer {
    app.call(Method::PUT, &format!("/secrets/{name}"), json!({ "value": value })).await
}
