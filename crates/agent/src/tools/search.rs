//! Listing and searching files, without what git would ignore.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::files::{decode, read_regular, unreadable};
use super::{Output, Toolbox, relative};

const MAX_FILES: usize = 500;
const MAX_MATCHES: usize = 100;
/// What is shown on each side of a match, since one line may be a whole bundle.
const AROUND_BYTES: usize = 120;

/// List the files in a folder and all below it. Ignored files, such as node_modules, are left out.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Leave out for the whole app.
    path: Option<String>,
    /// Only files that match, such as *.tsx.
    glob: Option<String>,
}

impl List {
    pub async fn run(self, tools: &Toolbox) -> Result<Output, String> {
        let files = walk(tools, self.path, self.glob)?;
        let cwd = tools.cwd.clone();
        collect(files.map(move |path| relative(&cwd, &path)), MAX_FILES, "No files.").await
    }
}

/// Find the lines that match a regular expression, as path:line: text. Ignored files, such as
/// node_modules, are left out unless the path is inside them.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Start it with (?i) to ignore case.
    pattern: String,
    /// A file or folder. Leave out for the whole app.
    path: Option<String>,
    /// Only files that match, such as *.tsx.
    glob: Option<String>,
}

impl Search {
    pub async fn run(self, tools: &Toolbox) -> Result<Output, String> {
        let pattern =
            Regex::new(&self.pattern).map_err(|error| format!("Fix the pattern and try again: {error}"))?;
        let files = walk(tools, self.path, self.glob)?;
        let cwd = tools.cwd.clone();
        collect(files.flat_map(move |path| matches(&pattern, &cwd, &path)), MAX_MATCHES, "No matches.").await
    }
}

fn matches(pattern: &Regex, cwd: &Path, path: &Path) -> Vec<String> {
    let text = read_regular(path).ok().and_then(|bytes| decode(&bytes)).unwrap_or_default();
    let found = text.lines().zip(1..).filter_map(|(line, number)| {
        let at = pattern.find(line)?.start();
        let around = line.floor_char_boundary(at.saturating_sub(AROUND_BYTES))
            ..line.floor_char_boundary(at + AROUND_BYTES);
        Some(format!("{}:{number}: {}", relative(cwd, path), line[around].trim()))
    });
    found.take(MAX_MATCHES + 1).collect()
}

fn walk(
    tools: &Toolbox,
    path: Option<String>,
    glob: Option<String>,
) -> Result<impl Iterator<Item = PathBuf> + use<>, String> {
    let path = path.unwrap_or_default();
    let root = tools.resolve(&path);
    root.metadata().map_err(|error| unreadable(&path, &error))?;
    let mut only = OverrideBuilder::new(&tools.cwd);
    let bad_glob = |error| format!("Fix the glob and try again: {error}");
    if let Some(glob) = glob.filter(|glob| !glob.is_empty()) {
        only.add(&glob).map_err(bad_glob)?;
    }
    let only = only.build().map_err(bad_glob)?;
    let entries = WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .git_global(false)
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = entries.flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    // Apply the glob here, because in the walker it would override the ignore rules.
    Ok(files.map(ignore::DirEntry::into_path).filter(move |path| !only.matched(path, false).is_ignore()))
}

/// Runs on another thread, so that a cancel is still handled during a long walk.
async fn collect(
    lines: impl Iterator<Item = String> + Send + 'static,
    max: usize,
    none: &str,
) -> Result<Output, String> {
    let lines = tokio::task::spawn_blocking(move || lines.take(max + 1).collect::<Vec<_>>());
    let mut lines = lines.await.map_err(|error| error.to_string())?;
    if let Some(extra) = lines.get_mut(max) {
        *extra = format!("[Only the first {max} are shown. Narrow it down with path or glob.]");
    }
    Ok(Output::text(if lines.is_empty() { none.into() } else { lines.join("\n") }))
}
