//! Import and export of code, with real git on both ends.

mod frameworks;
mod host;
mod import;
mod projects;
mod pushing;
mod remote;
pub mod zips;

use std::path::{Path, PathBuf};

use serde_json::Value;
use takeback_testkit::harness::{App, Server, TOKEN};
use tokio::process::Command;

/// A folder on the maker's own machine.
pub struct Folder(PathBuf);

impl Folder {
    fn new(server: &Server, name: &str) -> Self {
        std::fs::create_dir_all(server.dir().join(name)).unwrap();
        Self(server.dir().join(name))
    }

    pub async fn clone_of(server: &Server, app: &App, name: &str) -> Self {
        let folder = Self::new(server, name);
        folder.sh(&format!("git clone -q {} .", git_url(app))).await;
        folder
    }

    /// Runs a script that must succeed, and gives what it printed. `commit MESSAGE` commits everything.
    pub async fn sh(&self, script: &str) -> String {
        let (succeeded, printed) = run(&self.0, script).await;
        assert!(succeeded, "{script}\n{printed}");
        printed
    }

    async fn fails(&self, script: &str) -> String {
        let (succeeded, printed) = run(&self.0, script).await;
        assert!(!succeeded, "{script}\n{printed}");
        printed
    }
}

async fn run(dir: &Path, script: &str) -> (bool, String) {
    let setup = r#"exec 2>&1; set -e
        export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_TERMINAL_PROMPT=0 no_proxy=* NO_PROXY=*
        export GIT_AUTHOR_NAME=Maker GIT_COMMITTER_NAME=Maker EMAIL=maker@example.test
        commit() { git add -Af && git commit -qm "$1"; }"#;
    let mut bash = Command::new("bash");
    let output = bash.args(["-c", &format!("{setup}\n{script}")]).current_dir(dir).output().await.unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stdout).trim().into())
}

fn git_url(app: &App) -> String {
    format!("http://x:{TOKEN}@{}/git/{}.git", app.client.address, app.id)
}

/// The messages on the stack, oldest first.
async fn stack(app: &App) -> Vec<String> {
    let history = app.get("/history").await;
    let message = |sha: &Value| {
        let version = history["versions"].as_array().unwrap().iter().find(|version| version["sha"] == *sha);
        version.unwrap()["message"].as_str().unwrap().to_owned()
    };
    history["stack"].as_array().unwrap().iter().map(message).collect()
}

async fn notice(app: &App) -> String {
    app.events(0).await.until(|event| event["type"] == "notice").await.pop().unwrap()["message"].to_string()
}

async fn assert_no_apps(server: &Server) {
    assert_eq!(server.client.get("/apps").await["apps"], serde_json::json!([]));
    for folder in ["apps", "transit"] {
        assert_eq!(std::fs::read_dir(server.data_dir().join(folder)).unwrap().count(), 0, "{folder}");
    }
}
