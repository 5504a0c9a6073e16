//! The browser's tools.

use std::ops::RangeInclusive;
use std::time::Duration;

use rmcp::model::ContentBlock;
use url::Url;

use super::tools::BrowserCall;
use super::{MAX_OUTPUT, excerpt, text};
use crate::browser::{Entry, ImageFormat, Kind, LocatedEntry, Page, Sources, Tab, Viewport, app_url};
use crate::clock;
use crate::error::{Error, Result};

/// How long a page gets to react before it is read.
const REACTION_TIME: Duration = Duration::from_millis(200);
const OPEN_ATTEMPTS: u32 = 60;
const SIDES: RangeInclusive<u32> = 200..=2560;
const MAX_NEW_ERRORS: usize = 5;

pub async fn run(tab: &Tab, call: BrowserCall) -> Result<Vec<ContentBlock>> {
    let mut visit = tab.visit().await?;
    // A hung page can't navigate away, and the code that hung it may have been fixed since. So open a new
    // page.
    if matches!(call, BrowserCall::Navigate { .. }) && !visit.page.responds().await {
        drop(visit);
        tab.close();
        visit = tab.visit().await?;
    }
    match act(&visit.page, visit.is_new, call).await {
        Err(error @ (Error::Hung | Error::Crashed | Error::Closed)) => {
            tab.close();
            Err(Error::unable(format!("{error} The next call opens the app afresh.")))
        }
        outcome => outcome,
    }
}

async fn act(page: &Page, is_new: bool, call: BrowserCall) -> Result<Vec<ContentBlock>> {
    if is_new && !matches!(call, BrowserCall::Navigate { .. }) {
        open(page, &app_url()).await?;
        page.settle().await?;
        if matches!(call, BrowserCall::Click { .. } | BrowserCall::Type { .. }) {
            let outline = excerpt(&page.outline().await?, None);
            return Err(Error::unable(format!("The browser was closed, so refs have changed.\n{outline}")));
        }
    }
    match call {
        BrowserCall::Navigate { url } => open(page, resolve(url.as_deref().unwrap_or("/"))?.as_str()).await?,
        BrowserCall::Click { r#ref } => page.click(r#ref).await?,
        BrowserCall::Type { r#ref, text, submit } => {
            page.fill(r#ref, &text).await?;
            if submit == Some(true) {
                page.press("Enter").await?;
            }
        }
        BrowserCall::PressKey { key } => page.press(&key).await?,
        BrowserCall::Resize { width, height } => return resize(page, width, height).await,
        BrowserCall::ReadPage { from_line } => return read(page, from_line).await,
        BrowserCall::Screenshot {} => {
            page.settle().await?;
            return Ok(vec![ContentBlock::image(page.screenshot(ImageFormat::Jpeg).await?, "image/jpeg")]);
        }
        BrowserCall::ReadConsole {} => {
            let message = report_console(page, |_| true, usize::MAX).await;
            return Ok(vec![text(if message.is_empty() { "The console is empty." } else { &message })]);
        }
    }
    clock::sleep(REACTION_TIME).await;
    read(page, None).await
}

/// The dev server may be starting: the app is new, or its packages or variables have just changed.
async fn open(page: &Page, url: &str) -> Result<()> {
    for _ in 0..OPEN_ATTEMPTS {
        match page.navigate(url).await {
            Err(Error::NoDevServer) => clock::sleep(REACTION_TIME).await,
            opened => return opened,
        }
    }
    page.navigate(url).await
}

fn resolve(address: &str) -> Result<Url> {
    let url = Url::parse(&app_url()).and_then(|app| app.join(address));
    let mut url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::unable(format!(
            "{address:?} is neither a path in the app, such as /about, nor an http(s) URL."
        ))
    })?;
    // Always use one host name for the app, because each origin has its own storage.
    if url.host_str() == Some("localhost") {
        url.set_host(Some("127.0.0.1")).ok();
    }
    Ok(url)
}

async fn resize(page: &Page, width: u32, height: u32) -> Result<Vec<ContentBlock>> {
    if !SIDES.contains(&width) || !SIDES.contains(&height) {
        return Err(Error::unable(format!("Each side must be from {} to {}.", SIDES.start(), SIDES.end())));
    }
    page.resize(Viewport { width, height, scale: 1.0 }).await?;
    clock::sleep(REACTION_TIME).await;
    let mut message = format!("The viewport is {width} by {height}.");
    let content: u32 = page.evaluate("document.documentElement.scrollWidth").await?;
    if content > width {
        message += &format!(" The page is {content} wide, so it scrolls sideways.");
    }
    Ok(vec![text(&message)])
}

/// The outline, and the errors that the agent has not yet been told of.
async fn read(page: &Page, from_line: Option<usize>) -> Result<Vec<ContentBlock>> {
    page.settle().await?;
    let mut blocks = vec![text(&excerpt(&page.outline().await?, from_line))];
    let is_new = |entry: &Entry| !entry.is_reported && entry.kind != Kind::Info;
    let new_entries = report_console(page, is_new, MAX_NEW_ERRORS).await;
    blocks.extend((!new_entries.is_empty()).then(|| text(&format!("New in the console:\n{new_entries}"))));
    Ok(blocks)
}

/// Formats the latest matching log entries, oldest first and without duplicates, and marks them as reported.
async fn report_console(page: &Page, wanted: impl Fn(&Entry) -> bool, most: usize) -> String {
    let mut entries = Vec::new();
    for entry in page.log().entries.iter_mut().filter(|entry| wanted(entry)) {
        entry.is_reported = true;
        entries.push(entry.clone());
    }
    let (mut sources, mut lines, mut size) = (Sources::of(page), Vec::new(), 0);
    for entry in entries.iter().rev() {
        let LocatedEntry { message, trace, .. } = sources.locate(entry).await;
        let line = match entry.kind {
            Kind::Uncaught => format!("uncaught: {message}{trace}"),
            Kind::FailedModule { .. } | Kind::Error => format!("error: {message}{trace}"),
            Kind::Warning => format!("warning: {message}{trace}"),
            Kind::Info => format!("log: {message}"),
        };
        if lines.contains(&line) {
            continue;
        }
        size += line.len() + 1;
        if lines.len() == most || size > MAX_OUTPUT - 100 {
            lines.push("[Earlier messages are left out.]".into());
            break;
        }
        lines.push(line);
    }
    lines.reverse();
    lines.join("\n")
}
