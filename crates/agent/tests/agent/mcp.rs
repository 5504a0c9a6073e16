//! Tools from MCP servers.

use agent_client_protocol::v1::schema::{HttpHeader, McpServer, McpServerHttp};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use takeback_testkit::model::Reply;

use crate::harness::{PNG, World, assert_has, in_every_dialect};

async fn answer(headers: HeaderMap, Json(request): Json<Value>) -> Response {
    if headers.get("authorization").is_none_or(|key| key != "Bearer mcp-key") {
        return StatusCode::FORBIDDEN.into_response();
    }
    let params = &request["params"];
    let result = match request["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "browser", "version": "1" },
        }),
        "tools/list" => json!({ "tools": [
            { "name": "screenshot", "title": "Take a screenshot", "inputSchema": { "type": "object" } },
            { "name": "page.click", "inputSchema": { "type": "object" } },
            { "name": "x".repeat(80), "inputSchema": { "type": "object" } },
        ] }),
        "tools/call" if params["name"] == "screenshot" => json!({ "content": [
            { "type": "text", "text": format!("{} px wide", params["arguments"]["width"]) },
            { "type": "image", "mimeType": "image/png", "data": PNG },
        ] }),
        "tools/call" => {
            json!({ "isError": true, "content": [{ "type": "text", "text": format!("{} missed", params["name"]) }] })
        }
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    Json(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })).into_response()
}

async fn server(name: &str, key: &str) -> McpServer {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/mcp", post(answer))).into_future());
    McpServer::Http(
        McpServerHttp::new(name, url)
            .headers(vec![HttpHeader::new("Authorization", format!("Bearer {key}"))]),
    )
}

#[test]
fn their_tools_are_offered_and_their_images_reach_the_model() {
    in_every_dialect(async |mut world| {
        world.mcp_servers = vec![server("browser", "mcp-key").await];
        let calls = Reply::tool("mcp__browser__screenshot", json!({ "width": 390 }))
            .and_tool("mcp__browser__page_click", json!({}));
        // The first turn makes the session and the second loads it.
        for turn in 1..=2 {
            let steps = world.turn("Look", [calls.clone(), Reply::text("Done.")]).await.steps();
            assert_eq!(
                (&steps[0]["title"], &steps[1]["status"]),
                (&json!("Take a screenshot"), &json!("failed"))
            );
            let request = world.model.last_request();
            assert_eq!(
                request.tools.iter().filter(|name| name.starts_with("mcp__") && name.len() <= 64).count(),
                3
            );
            assert_eq!(request.images(), vec![PNG; turn]);
            assert_has(request.tool_results()[0], "390 px wide");
            assert_has(request.tool_results()[1], "page.click");
        }
    });
}

#[tokio::test]
async fn a_server_that_refuses_costs_only_its_own_tools() {
    let mut world = World::new().await;
    world.mcp_servers = vec![server("locked", "wrong").await, server("browser", "mcp-key").await];
    let steps = world.turn("Go", [Reply::text("Done.")]).await.steps();
    assert_eq!((&steps[0]["title"], &steps[0]["status"]), (&json!("Connect to locked"), &json!("failed")));
    assert!(world.model.last_request().tools.contains(&"mcp__browser__screenshot".into()));
}
