//! Turning what a page has logged into findings.

use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::inspect::Finding;

use crate::browser::{Entry, Kind, LocatedEntry, Page, Sources, app_url};
use crate::checks::findings::{Findings, Problem, place};
use crate::text::first_line;

/// Gives each fault once, and only its cause: a route that fails usually makes the page throw too. `occasion`
/// begins a sentence, such as "Pressing “Book” on /classes".
pub async fn take_new(page: &Page, occasion: &str) -> Vec<Finding> {
    // A browser with no screen, microphone or user refuses these, whatever the app does.
    static OF_THIS_BROWSER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("NotAllowedError|NotSupportedError|AbortError|device not found|ResizeObserver loop|Permissions check")
            .unwrap()
    });
    let mut entries = Vec::new();
    for entry in page.log().entries.iter_mut() {
        if !std::mem::replace(&mut entry.is_reported, true) && !OF_THIS_BROWSER.is_match(&entry.text) {
            entries.push(entry.clone());
        }
    }
    let of_routes: Vec<_> = entries.iter().filter_map(|entry| of_route(entry, occasion)).collect();
    let Some(crash) = entries.iter().find(|entry| entry.is_crash()).filter(|_| of_routes.is_empty()) else {
        return of_routes;
    };
    if let Kind::FailedModule { url, status: Some(404) } = &crash.kind
        && page.url().starts_with(url)
    {
        let path = url.replace(&app_url(), "/");
        let summary = format!("{occasion} leads to {path}, which does not exist.");
        return vec![Finding { key: format!("dead link: {path}"), summary, ..Finding::default() }];
    }
    let LocatedEntry { message, file, line, trace } = Sources::of(page).locate(crash).await;
    let (file, mut findings) = (file.as_deref(), Findings::default());
    let summary = format!("{occasion} causes an error in {}.", place(file));
    findings.add(Problem {
        gist: first_line(&message),
        summary,
        file,
        line,
        detail: &format!("{message}{trace}"),
    });
    findings.into_list()
}

fn of_route(entry: &Entry, occasion: &str) -> Option<Finding> {
    let (key, summary) = match &entry.kind {
        // The `data` check has the same key for a route that fails as the first page opens.
        Kind::FailedRoute { route } => {
            (route.clone(), format!("{occasion} makes the app's server fail, at {route}."))
        }
        Kind::MissingRoute { route } => {
            (format!("missing: {route}"), format!("{occasion} asks for {route}, which does not exist."))
        }
        _ => return None,
    };
    Some(Finding { key, summary, detail: entry.text.replace(&app_url(), "/"), ..Finding::default() })
}
