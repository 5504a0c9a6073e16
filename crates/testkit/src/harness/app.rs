use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Answer, Client, Events};
use crate::model::{Reply, ScriptedModel};

/// Each path in `/app`, escaped, with its type, executable bit, and hash or link target.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone)]
pub struct App {
    pub id: String,
    pub preview_host: String,
    pub client: Client,
}

impl App {
    pub(super) fn new(client: Client, reply: &Value) -> Self {
        let preview_host = reply["preview_url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        Self { id: reply["id"].as_str().unwrap().into(), preview_host, client }
    }

    /// The same app, called with another user's client.
    pub fn through(&self, client: &Client) -> Self {
        Self { client: client.clone(), ..self.clone() }
    }

    /// Prefixes `path` with `/apps/{id}`.
    pub fn path(&self, path: &str) -> String {
        format!("/apps/{}{path}", self.id)
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> Answer {
        self.client.call(method, &self.path(path), body).await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.client.get(&self.path(path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.client.post(&self.path(path), body).await
    }

    /// A POST with no body, such as `/undo`.
    pub async fn act(&self, path: &str) -> Value {
        self.post(path, Value::Null).await
    }

    pub async fn head(&self) -> String {
        self.get("").await["head"].as_str().unwrap().into()
    }

    pub async fn save(&self) -> String {
        self.post("/versions", json!({ "message": "saved by a test" })).await["sha"].as_str().unwrap().into()
    }

    pub async fn revert(&self, sha: &str) -> Value {
        self.post("/revert", json!({ "sha": sha })).await
    }

    /// Runs a script that must succeed, and gives what it printed.
    pub async fn sh(&self, script: &str) -> String {
        let output = self.post("/exec", json!({ "command": format!("set -e\n{script}") })).await;
        assert_eq!(output["exit_code"], 0, "{script}\n{output}");
        output["stdout"].as_str().unwrap().into()
    }

    /// The rows that SQL gives in the app's database.
    pub async fn sql(&self, sql: &str) -> Value {
        self.post("/database/query", json!({ "sql": sql })).await["rows"].take()
    }

    /// Runs a turn to its end. The model answers with the replies that the test has queued.
    pub async fn prompt(&self, prompt: &str) -> Value {
        self.post("/turns?wait=true", json!({ "prompt": prompt })).await
    }

    /// Runs a turn in which the agent runs one shell script.
    pub async fn turn(&self, model: &ScriptedModel, prompt: &str, script: &str) -> Value {
        model.queue([Reply::shell(script), Reply::text("Done.")]);
        self.prompt(prompt).await
    }

    pub async fn events(&self, after: u64) -> Events {
        let request = self.client.request(Method::GET, &self.path("/events")).header("last-event-id", after);
        Events { response: request.send().await.unwrap().error_for_status().unwrap(), unread: Vec::new() }
    }

    pub fn preview_request(&self, path: &str) -> RequestBuilder {
        self.client.anonymous(Method::GET, path).header("host", &self.preview_host)
    }

    /// What the preview serves at `path`, which must be there.
    pub async fn preview(&self, path: &str) -> String {
        let response = self.preview_request(path).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success(), "{status}: {text}");
        text
    }

    /// Lists the app's files with `find`, not with git or the guest's scanner. It skips `node_modules` and `.git`.
    pub async fn walk(&self) -> Tree {
        let script = r"find='find . -mindepth 1 ( -name node_modules -o -name .git ) -prune -o'
            { $find -type f -perm -u+x -printf 'executable\0%p\0' -o -type l -printf 'link to %l\0%p\0' -o -printf '%y\0%p\0'
              $find -type f -exec sha1sum -z {} + | sed -zE 's/^(.{40})  / \1\x00/'
            } | base64 -w0";
        let listing = BASE64_STANDARD.decode(self.sh(script).await).unwrap();
        let fields: Vec<_> =
            listing.split(|&byte| byte == 0).map(|field| field.escape_ascii().to_string()).collect();
        let mut tree = Tree::new();
        for pair in fields.chunks_exact(2) {
            *tree.entry(pair[1][2..].to_owned()).or_default() += &pair[0];
        }
        tree
    }
}
