//! The project's own `tsc`.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::guest::layout::APP;
use takeback_proto::inspect::Project;
use tokio::process::Command;

use super::findings::{Findings, Problem, place};
use super::memory::NodeProcess;
use crate::error::{Error, Result};
use crate::project;
use crate::text::{clip, last_line};

const CONFIG: &str = "tsconfig.json";

pub async fn check() -> Result<Findings> {
    let Project { folder, server, .. } = project::current();
    let folders = [folder].into_iter().chain(server).map(|folder| Path::new(APP).join(folder));
    let (mut findings, mut why_not, mut has_run) =
        (Findings::default(), "The app has no tsconfig.json.", false);
    for (number, folder) in folders.enumerate() {
        let Ok(config) = fs::read(folder.join(CONFIG)) else { continue };
        // To plain tsc, every import of a .vue file is a mistake.
        let programs = [".bin/vue-tsc", ".bin/tsc"];
        let Some(tsc) = programs.iter().find_map(|name| project::installed(&folder, name)) else {
            why_not = "TypeScript is not among the app's installed packages.";
            continue;
        };
        for (index, config) in projects(&String::from_utf8_lossy(&config)).into_iter().enumerate() {
            // A project may enable incremental builds, whose state file must not land in the app's folder.
            let build_info = format!("/tmp/types-{number}-{index}.tsbuildinfo");
            run(&tsc, &folder.join(config), &build_info, &mut findings).await?;
        }
        has_run = true;
    }
    has_run.then_some(findings).ok_or_else(|| Error::unable(why_not))
}

async fn run(tsc: &Path, config: &Path, build_info: &str, findings: &mut Findings) -> Result<()> {
    let mut command = Command::new(tsc);
    command.arg("-p").arg(config);
    command.args(["--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", build_info]);
    // It names files relative to the folder that it runs in.
    let (_process, child) =
        NodeProcess::spawn(command.current_dir(APP).stdin(Stdio::null()).stderr(Stdio::piped()))?;
    let output = child.wait_with_output().await?;
    if read(&String::from_utf8_lossy(&output.stdout), findings) > 0 || output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(Error::unable(match stderr.contains("heap out of memory") {
        true => "TypeScript ran out of memory. The server's --memory-limit sets how much it may use.".into(),
        false => format!("TypeScript did not run ({}). {}", output.status, clip(last_line(&stderr), 300)),
    }))
}

/// The configs to check. A config with no files of its own stands for those that it references. It is JSON
/// with comments, hence the regexes.
fn projects(config: &str) -> Vec<&str> {
    static NO_FILES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(files|include)"\s*:\s*\[\s*\]"#).unwrap());
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""path"\s*:\s*"([^"]+)""#).unwrap());
    static SOME_FILES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(files|include)"\s*:\s*\[\s*""#).unwrap());
    if !config.contains("\"references\"") || !NO_FILES.is_match(config) || SOME_FILES.is_match(config) {
        return vec![CONFIG];
    }
    PATH.captures_iter(config).map(|found| found.extract::<1>().1[0]).collect()
}

/// Adds each error in tsc's output, and counts them.
fn read(output: &str, findings: &mut Findings) -> usize {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:(.+?)\(([0-9]+),[0-9]+\): )?error (TS[0-9]+: .*)(?:\n +.*)*").unwrap()
    });
    // An inline object type in a message changes with each field that it gains, while the mistake stays the
    // same.
    static INLINE_TYPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'[^']*\{[^']*'").unwrap());
    let mut count = 0;
    for error in ERROR.captures_iter(output) {
        let file = error.get(1).map(|file| file.as_str());
        findings.add(Problem {
            gist: &INLINE_TYPE.replace_all(&error[3], "{}"),
            summary: format!("Some code in {} doesn't fit the rest, so it may misbehave.", place(file)),
            file,
            line: error.get(2).and_then(|line| line.as_str().parse().ok()),
            detail: &error[0],
        });
        count += 1;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_that_only_refers_to_others_stands_for_them() {
        let config = r#"{ "files": [ ], // None.
            "references": [{ "path": "./tsconfig.app.json" }, { "path": "server" }] }"#;
        assert_eq!(projects(config), ["./tsconfig.app.json", "server"]);
        assert_eq!(projects(r#"{ "include": ["src"], "references": [{ "path": "server" }] }"#), [CONFIG]);
        assert_eq!(projects(r#"{ "include": [], "references": [{ "path": "server" }] }"#), ["server"]);
    }
}
