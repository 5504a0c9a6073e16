//! The tools that read the history, from the copy of it in the app's folder.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use takeback_proto::guest::layout::APP;
use tokio::process::Command;

use super::excerpt;
use super::tools::VersionsCall;
use crate::clock;
use crate::error::{Error, Result};
use crate::text::first_line;

const TIMEOUT: Duration = Duration::from_secs(30);
/// The branch that holds the app's head.
const HEAD: &str = "main";

pub async fn run(call: VersionsCall) -> Result<String> {
    let (output, from_line, if_empty) = match call {
        VersionsCall::ListVersions { path, from_line } => {
            let format = "--format=%h %ad %<(200,trunc)%s";
            let args = ["log", format, "--date=format:%F %R", HEAD, "--", relative(path.as_deref())];
            let lines: Vec<_> = git(&args).await?.lines().map(|line| line.trim_end().to_owned()).collect();
            (lines.join("\n"), from_line, "No version changed that path.")
        }
        VersionsCall::DiffVersions { from, to, path, from_line } => {
            let (from, to) = (commit(&from).await?, commit(to.as_deref().unwrap_or(HEAD)).await?);
            let args =
                ["diff", "--no-ext-diff", "--stat", "--patch", &from, &to, "--", relative(path.as_deref())];
            (git(&args).await?, from_line, "There is no difference.")
        }
        VersionsCall::ReadOldFile { version, path, from_line } => {
            let object = format!("{}:{}", commit(&version).await?, relative(Some(&path)));
            let contents = git(&["cat-file", "blob", &object]).await.map_err(|_| {
                Error::unable(format!(
                    "Version {version} has no file {path}. Give that path to list_versions."
                ))
            })?;
            if contents.contains('\0') {
                return Err(Error::unable(format!(
                    "{path} is not text. `git show {object}` gives its bytes."
                )));
            }
            (contents, from_line, "The file is empty.")
        }
    };
    Ok(if output.is_empty() { if_empty.into() } else { excerpt(&output, from_line) })
}

fn relative(path: Option<&str>) -> &str {
    let path = path.map(|path| path.strip_prefix("/app/").unwrap_or(path));
    path.filter(|path| !path.is_empty()).unwrap_or(".")
}

async fn commit(version: &str) -> Result<String> {
    ensure_history()?;
    let found = git(&["rev-parse", "--verify", "--end-of-options", &format!("{version}^{{commit}}")]).await;
    let unknown =
        |_| Error::unable(format!("There is no version {version:?}. list_versions gives their ids."));
    Ok(found.map_err(unknown)?.trim().into())
}

fn ensure_history() -> Result<()> {
    let missing = || Error::unable("/app/.git is missing. It comes back at the start of the next turn.");
    Path::new(APP).join(".git").exists().then_some(()).ok_or_else(missing)
}

async fn git(args: &[&str]) -> Result<String> {
    ensure_history()?;
    let mut command = Command::new("git");
    command.args(["--literal-pathspecs", "-c", "core.quotePath=false"]).args(args).current_dir(APP);
    let output = clock::timeout(TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = output.ok_or(Error::TimedOut(TIMEOUT.as_secs()))??;
    if !output.status.success() {
        return Err(Error::unable(format!(
            "git said: {}",
            first_line(&String::from_utf8_lossy(&output.stderr))
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
