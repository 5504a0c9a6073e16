//! Maps positions in the code that a page ran back to the app's source files.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;
use sourcemap::SourceMap;
use takeback_proto::guest::layout::APP;

use super::log::{Entry, Frame, Kind};
use super::{Page, app_url};
use crate::project;

const MAX_FRAMES_SHOWN: usize = 6;

pub struct Sources<'a> {
    page: &'a Page,
    maps: HashMap<String, Option<SourceMap>>,
}

/// A log entry, with its location in the app's source files.
#[derive(Debug)]
pub struct LocatedEntry {
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The app's own part of the stack, or an excerpt of the code.
    pub trace: String,
}

/// An error as Vite's dev server reports it.
#[derive(Deserialize)]
pub struct ViteError {
    message: String,
    id: Option<String>,
    frame: Option<String>,
    loc: Option<Location>,
}

#[derive(Deserialize)]
struct Location {
    line: Option<u32>,
}

impl<'a> Sources<'a> {
    pub fn of(page: &'a Page) -> Self {
        Self { page, maps: HashMap::new() }
    }

    pub async fn locate(&mut self, entry: &Entry) -> LocatedEntry {
        let mut located =
            LocatedEntry { message: entry.text.clone(), file: None, line: None, trace: String::new() };
        if let Kind::FailedModule { url, .. } = &entry.kind {
            let reported = self.fetch(url).await.and_then(|page| ViteError::in_page(&page));
            located = reported.map_or(located, ViteError::locate);
            located.file = located
                .file
                .or_else(|| own_file(url))
                .or_else(|| own_path(url).filter(|path| !path.is_empty()));
        }
        let own_frames = entry.stack.iter().filter_map(|frame| Some((frame, own_file(&frame.url)?)));
        for (frame, file) in own_frames.take(MAX_FRAMES_SHOWN).collect::<Vec<_>>() {
            let line = self.original_line(frame).await;
            located.trace += format!("\n  at {file}:{line} {}", frame.function).trim_end();
            if located.file.is_none() {
                (located.file, located.line) = (Some(file), Some(line));
            }
        }
        located
    }

    /// Whether the page ran an outdated copy of a file that was written in the last few seconds.
    pub async fn is_stale(&mut self, url: &str) -> bool {
        let Some(file) = own_file(url).map(|file| format!("{APP}/{file}")) else { return false };
        let changed = std::fs::metadata(&file).and_then(|metadata| metadata.modified());
        if !changed.is_ok_and(|at| at.elapsed().unwrap_or_default().as_secs() < 5) {
            return false;
        }
        let ran = self.map(url).await.and_then(|map| map.get_source_contents(0));
        ran.zip(std::fs::read_to_string(file).ok()).is_some_and(|(ran, now)| ran != now)
    }

    /// The frame's line in the source file, counted from 1. Code without a source map is taken to be
    /// untransformed.
    async fn original_line(&mut self, frame: &Frame) -> u32 {
        let token = self.map(&frame.url).await.and_then(|map| map.lookup_token(frame.line, frame.column));
        token.map_or(frame.line, |token| token.get_src_line()).saturating_add(1)
    }

    async fn map(&mut self, url: &str) -> Option<&SourceMap> {
        if !self.maps.contains_key(url) {
            let map = self.fetch(url).await.and_then(|code| {
                let (_, encoded) = code.rsplit_once("//# sourceMappingURL=data:application/json;base64,")?;
                SourceMap::from_slice(&BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()
            });
            self.maps.insert(url.into(), map);
        }
        self.maps[url].as_ref()
    }

    /// Fetches from the page's cache if possible, to get what the page got even if the file has changed
    /// since.
    async fn fetch(&self, url: &str) -> Option<String> {
        let script = format!("fetch({}, {{ cache: 'force-cache' }}).then((it) => it.text())", json!(url));
        self.page.log().own_requests.push(url.into());
        self.page.evaluate(&script).await.ok()
    }
}

impl ViteError {
    /// Extracts the error from Vite's status 500 page, where it is one line of a script.
    fn in_page(html: &str) -> Option<Self> {
        serde_json::from_str(html.lines().find_map(|line| line.trim().strip_prefix("const error = "))?).ok()
    }

    pub fn locate(self) -> LocatedEntry {
        let file = self.id.and_then(|id| {
            Some(id.strip_prefix(APP)?.trim_start_matches('/').split(['?', ':']).next()?.to_owned())
        });
        // A parser's error gives its line only in the code excerpt in its message.
        let drawn = || {
            let (_, after) = self.message.split_once(&format!("{}:", file.as_ref()?))?;
            after.split(':').next()?.parse().ok()
        };
        let line = self.loc.and_then(|loc| loc.line).or_else(drawn);
        let trace = self.frame.filter(|it| !it.is_empty()).map_or_else(String::new, |it| format!("\n{it}"));
        LocatedEntry { message: self.message, file, line, trace }
    }
}

/// The app's file that is served at this address.
fn own_file(url: &str) -> Option<String> {
    project::file_served_at(&own_path(url)?)
}

/// The decoded path of an address of the app's. Packages and Vite's own code have none.
fn own_path(url: &str) -> Option<String> {
    let path = url.strip_prefix(&app_url())?.split(['?', '#']).next()?;
    let is_foreign = (path.starts_with('@') && !path.starts_with("@fs/")) || path.contains("node_modules/");
    (!is_foreign).then(|| percent_decode_str(path).decode_utf8_lossy().into())
}
