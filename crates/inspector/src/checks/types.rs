//! The project's own `tsc`.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::guest::layout::APP;
use tokio::process::Command;

use super::findings::{Fault, Findings, place};
use crate::error::{Error, Result};
use crate::text::{clip, last_line};

const CONFIG: &str = "tsconfig.json";

pub async fn check() -> Result<Findings> {
    let config =
        fs::read(Path::new(APP).join(CONFIG)).map_err(|_| Error::unable("The app has no tsconfig.json."))?;
    // To plain tsc, every import of a .vue file is a mistake.
    let programs = ["vue-tsc", "tsc"].map(|name| Path::new(APP).join("node_modules/.bin").join(name));
    let Some(tsc) = programs.into_iter().find(|program| program.exists()) else {
        return Err(Error::unable("TypeScript is not among the app's installed packages."));
    };
    let mut findings = Findings::default();
    for (index, project) in projects(&String::from_utf8_lossy(&config)).into_iter().enumerate() {
        // A project may ask for a build record, which must not land in the app's folder.
        let record = format!("/tmp/types-{index}.tsbuildinfo");
        let output = Command::new(&tsc)
            .args([
                "-p",
                project,
                "--noEmit",
                "--pretty",
                "false",
                "--incremental",
                "--tsBuildInfoFile",
                &record,
            ])
            .current_dir(APP)
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await?;
        if read(&String::from_utf8_lossy(&output.stdout), &mut findings) == 0 && !output.status.success() {
            let said = clip(last_line(&String::from_utf8_lossy(&output.stderr)), 300);
            return Err(Error::unable(format!("TypeScript did not run ({}). {said}", output.status)));
        }
    }
    Ok(findings)
}

/// A config with no files of its own stands for those that it refers to. It is JSON with comments.
fn projects(config: &str) -> Vec<&str> {
    static NO_FILES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""files"\s*:\s*\[\s*\]"#).unwrap());
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""path"\s*:\s*"([^"]+)""#).unwrap());
    if !config.contains("\"references\"") || !NO_FILES.is_match(config) {
        return vec![CONFIG];
    }
    PATH.captures_iter(config).map(|found| found.extract::<1>().1[0]).collect()
}

/// Adds each error in tsc's output, and counts them.
fn read(output: &str, findings: &mut Findings) -> usize {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:(.+?)\(([0-9]+),[0-9]+\): )?error (TS[0-9]+: .*)(?:\n +.*)*").unwrap()
    });
    // A type that is spelled out changes with each field that it gains, while the mistake stays the same.
    static SPELLED_OUT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'[^']*\{[^']*'").unwrap());
    let mut count = 0;
    for error in ERROR.captures_iter(output) {
        let file = error.get(1).map(|file| file.as_str());
        findings.add(Fault {
            gist: &SPELLED_OUT.replace_all(&error[3], "{}"),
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
    }
}
