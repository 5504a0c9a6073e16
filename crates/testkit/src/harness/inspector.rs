//! The inspector in an app's sandbox, called from inside it.

use serde_json::{Value, json};
use takeback_proto::guest::layout::BINARY;
use takeback_proto::inspect::{CHECK_PATH, MCP_PATH, PORT, Report};

use super::App;

impl App {
    /// Waits for the dev server, and starts the inspector unless it is running.
    pub async fn start_inspector(&self) {
        self.preview("/").await;
        self.sh(&format!(
            "is_up() {{ (: </dev/tcp/127.0.0.1/{PORT}) 2>/dev/null; }}
             is_up || setsid --fork {BINARY} inspector </dev/null &>/tmp/inspector.log
             until is_up; do sleep 0.01; done"
        ))
        .await;
    }

    /// Runs a JavaScript module in the sandbox, and returns its output. `inspector` holds the inspector's URL.
    pub async fn node(&self, module: &str) -> String {
        let prelude = format!("const inspector = 'http://127.0.0.1:{PORT}';");
        let script =
            format!("node --input-type=module <<'END_OF_MODULE'\n{prelude}\n{module}\nEND_OF_MODULE");
        let output = self.post("/exec", json!({ "command": script, "timeout_s": 200 })).await;
        assert_eq!(output["exit_code"], 0, "{module}\n{output}");
        output["stdout"].as_str().unwrap().into()
    }

    /// The inspector's answer, which must be JSON.
    pub async fn ask_inspector(&self, path: &str, request: Value) -> Value {
        let said = self
            .node(&format!("console.log(await (await fetch(inspector + '{path}', {request})).text())"))
            .await;
        serde_json::from_str(&said).unwrap_or_else(|_| panic!("{path} answered {said}"))
    }

    pub async fn check(&self) -> Report {
        serde_json::from_value(self.ask_inspector(CHECK_PATH, json!({ "method": "POST" })).await).unwrap()
    }

    /// The result of one MCP request.
    pub async fn mcp(&self, method: &str, params: Value) -> Value {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let headers =
            json!({ "content-type": "application/json", "accept": "application/json, text/event-stream" });
        let request = json!({ "method": "POST", "headers": headers, "body": body });
        self.ask_inspector(MCP_PATH, request).await["result"].take()
    }

    /// Writes each file whole.
    pub async fn write_files(&self, files: &[(&str, &str)]) {
        let write = |(path, text): &(&str, &str)| {
            format!("mkdir -p \"$(dirname '{path}')\"\ncat >'{path}' <<'END_OF_FILE'\n{text}\nEND_OF_FILE\n")
        };
        self.sh(&files.iter().map(write).collect::<String>()).await;
    }
}
