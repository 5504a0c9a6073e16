//! The browser's tools.

use std::ops::RangeInclusive;

use rmcp::model::ContentBlock;
use url::Url;

use super::tools::BrowserCall;
use super::{excerpt, new_in_console, steps, text};
use crate::browser::{ImageFormat, Page, Patience, People, Tab, Viewport, app_url};
use crate::error::{Error, Result};

const SIDES: RangeInclusive<u32> = 200..=2560;

pub async fn run(tab: &Tab, call: BrowserCall) -> Result<Vec<ContentBlock>> {
    let mut visit = tab.visit().await?;
    // A hung page can't navigate away, and the code that hung it may have been fixed since. So open a new
    // page.
    if call.opens_a_page() && !visit.page.responds().await {
        drop(visit);
        tab.close();
        visit = tab.visit().await?;
    }
    match act(&visit.page, &mut visit.people, visit.is_new, call).await {
        Err(error @ (Error::Hung | Error::Crashed | Error::Closed)) => {
            tab.close();
            Err(Error::unable(format!("{error} The next call opens the app afresh.")))
        }
        outcome => outcome,
    }
}

async fn act(page: &Page, people: &mut People, is_new: bool, call: BrowserCall) -> Result<Vec<ContentBlock>> {
    if is_new && !call.opens_a_page() {
        page.open(&app_url()).await?;
        if matches!(call, BrowserCall::Click { .. } | BrowserCall::Type { .. }) {
            let outline = excerpt(&page.outline().await?, None);
            return Err(Error::unable(format!("The browser was closed, so refs have changed.\n{outline}")));
        }
    }
    match call {
        BrowserCall::Navigate { url } => page.open(resolve(url.as_deref().unwrap_or("/"))?.as_str()).await?,
        BrowserCall::RunSteps { steps, save_as } => {
            return steps::run(page, people, &steps, save_as.as_deref()).await;
        }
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
            let message = page.report_console(|_| true, usize::MAX).await;
            return Ok(vec![text(if message.is_empty() { "The console is empty." } else { &message })]);
        }
    }
    read(page, None).await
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
    page.until_quiet(Patience::REACTION).await?;
    let mut message = format!("The viewport is {width} by {height}.");
    let content: u32 = page.evaluate("document.documentElement.scrollWidth").await?;
    if content > width {
        message += &format!(" The page is {content} wide, so it scrolls sideways.");
    }
    Ok(vec![text(&message)])
}

/// The outline, and the errors that the agent has not yet been told of.
async fn read(page: &Page, from_line: Option<usize>) -> Result<Vec<ContentBlock>> {
    page.until_quiet(Patience::REACTION).await?;
    page.settle().await?;
    let mut blocks = vec![text(&excerpt(&page.outline().await?, from_line))];
    blocks.extend(new_in_console(page).await.as_deref().map(text));
    Ok(blocks)
}
