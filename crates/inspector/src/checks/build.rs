//! The production build, and the source files that it does not use. Both come from one long-lived Node
//! process.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Deserialize;
use takeback_proto::guest::layout::APP;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Mutex;

use super::findings::{Findings, Problem, place};
use super::memory::NodeProcess;
use crate::error::{Error, Result};
use crate::on_demand::{OnDemand, Process};
use crate::project;
use crate::text::first_line;

const SCRIPT: &str = concat!(include_str!("scripts/unimported.js"), include_str!("scripts/builder.js"));
const SCRIPT_FILE: &str = "/tmp/takeback-builder.mjs";
/// The prefix of an answer's line. The app's config and plugins may print to stdout too.
const ANSWER_PREFIX: &[u8] = b"takeback-build:";
const NO_PAGE: &str = "The app has no index.html, so it is not one that Vite builds by itself.";
/// Node never loads a module twice, so the builder is replaced when one of these changes.
const LOADED_ONCE: [&str; 6] = [
    "package.json",
    "node_modules/.installed-by",
    "node_modules/.package-lock.json",
    "postcss.config.js",
    "postcss.config.cjs",
    "postcss.config.mjs",
];

pub struct Built {
    pub errors: Findings,
    pub unimported: Result<Findings>,
}

pub struct Builder {
    /// A build takes the process out of this slot, so that cancelling the build kills the process.
    node: Mutex<Option<Node>>,
    folder: PathBuf,
    loaded: ChangeTimes,
    has_built: AtomicBool,
}

type ChangeTimes = [[Option<(i64, i64)>; LOADED_ONCE.len()]; 2];

struct Node {
    _process: NodeProcess,
    _child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    errors: Vec<BuildError>,
    unimported: Vec<String>,
    /// Vite's config names no page that it could build.
    #[serde(default)]
    has_no_page: bool,
    /// The process uses too much memory, and should be replaced.
    is_bloated: bool,
}

#[derive(Deserialize)]
struct BuildError {
    message: String,
    file: Option<String>,
    line: Option<u32>,
}

pub async fn check(builder: &Arc<OnDemand<Builder>>) -> Result<Built> {
    ensure_page()?;
    // The first try may have queued behind a build that ended the process.
    let answer = match builder.get().await?.build().await {
        Ok(answer) => answer,
        Err(_) => builder.get().await?.build().await?,
    };
    if answer.has_no_page {
        return Err(Error::unable(NO_PAGE));
    }
    let (mut errors, mut unimported) = (Findings::default(), Findings::default());
    for BuildError { message, file, line } in &answer.errors {
        let file = file.as_deref();
        let summary = format!("A mistake in {} stops the app from being built.", place(file));
        errors.add(Problem { gist: first_line(message), summary, file, line: *line, detail: message });
    }
    for file in &answer.unimported {
        unimported.add(Problem {
            gist: "unimported",
            summary: format!("Nothing in the app uses {file}, so what it holds never shows."),
            file: Some(file),
            line: None,
            detail: "Nothing that the app loads imports this file. Import and use it, or delete it.",
        });
    }
    let unknown = || Error::unable("The app does not build, so it is not known which files it uses.");
    Ok(Built { unimported: errors.is_empty().then_some(unimported).ok_or_else(unknown), errors })
}

/// Runs a first build, which loads and compiles the plugins and so halves the time of the next.
pub async fn warm(builder: &Arc<OnDemand<Builder>>) -> Result<()> {
    ensure_page()?;
    let builder = builder.get().await?;
    if !builder.has_built.load(Relaxed) {
        builder.build().await?;
    }
    Ok(())
}

/// Next.js, SvelteKit and similar frameworks build in their own ways, even where Vite is installed.
fn ensure_page() -> Result<()> {
    if project::current().is_plain {
        return Err(Error::unable("The app is plain files, which need no build."));
    }
    let has_page = project::page_roots().iter().any(|root| root.join("index.html").exists());
    has_page.then_some(()).ok_or_else(|| Error::unable(NO_PAGE))
}

impl Process for Builder {
    async fn start() -> Result<Self> {
        let folder = project::app_folder();
        if project::installed(&folder, "vite").is_none() {
            return Err(Error::unable("Vite is not among the app's installed packages."));
        }
        let loaded = change_times(&folder);
        // With --eval it would need --input-type, which a Worker that a plugin starts inherits and refuses.
        fs::write(SCRIPT_FILE, SCRIPT)?;
        let (process, mut child) = NodeProcess::spawn(
            Command::new("node")
                .arg(SCRIPT_FILE)
                .env("NO_COLOR", "1")
                .current_dir(&folder)
                .stdin(Stdio::piped()),
        )?;
        let requests = child.stdin.take().expect("it is piped");
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        let node = Mutex::new(Some(Node { _process: process, _child: child, requests, answers }));
        Ok(Self { node, folder, loaded, has_built: AtomicBool::new(false) })
    }

    fn is_healthy(&self) -> bool {
        self.folder == project::app_folder()
            && self.loaded == change_times(&self.folder)
            && !self.node.try_lock().is_ok_and(|node| node.is_none())
    }

    /// Does nothing: the process is killed when the last user drops it.
    async fn stop(&self) {}
}

impl Builder {
    async fn build(&self) -> Result<Answer> {
        let ended = || Error::unable("The build ended without a result. It may have run out of memory.");
        self.has_built.store(true, Relaxed);
        let mut slot = self.node.lock().await;
        let mut node = slot.take().ok_or_else(ended)?;
        node.requests.write_all(b"\n").await.map_err(|_| ended())?;
        let answer: Answer = loop {
            let line = (&mut node.answers).split(b'\n').next_segment().await?.ok_or_else(ended)?;
            if let Some(json) = line.strip_prefix(ANSWER_PREFIX) {
                break serde_json::from_slice(json)?;
            }
        };
        *slot = (!answer.is_bloated).then_some(node);
        Ok(answer)
    }
}

/// A workspace installs its packages at the project's root.
fn change_times(folder: &Path) -> ChangeTimes {
    let change_time = |file: PathBuf| fs::metadata(file).ok().map(|it| (it.ctime(), it.ctime_nsec()));
    [folder, Path::new(APP)].map(|folder| LOADED_ONCE.map(|file| change_time(folder.join(file))))
}
