//! The dev server's page in Chromium, as a first visitor sees it.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use takeback_proto::guest::layout::DEV_PORT;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use url::Url;

use super::findings::{Findings, Problem, place};
use super::pages::other_pages;
use crate::browser::{
    Browser, Entry, ImageFormat, Kind, LocatedEntry, Page, Patience, Sources, Viewport, app_url,
};
use crate::error::{Error, Result};
use crate::on_demand::{Lease, OnDemand};
use crate::text::first_line;
use crate::{clock, project};

/// Gives a thumbnail of 640 by 400 pixels.
const VIEWPORT: Viewport = Viewport { scale: 0.5, ..Viewport::DESKTOP };
/// How long a page that looks fine is watched for errors from its effects and timers.
const GRACE: Duration = Duration::from_millis(150);
const SHOWS_AFTER_ERROR: Duration = Duration::from_millis(400);
const MAX_LOADS: usize = 4;
const MAX_ERRORS: usize = 10;

pub struct Renderer {
    browser: Arc<OnDemand<Browser>>,
    /// A page that is opened in advance, because opening one takes about as long as a render.
    spare: Mutex<Option<Page>>,
}

#[derive(Default)]
pub struct Rendered {
    pub findings: Findings,
    pub thumbnail: Option<String>,
    /// The page shows content, even if it also threw an error.
    pub shows: bool,
}

/// Whether a load may have seen outdated code, so that another load could end differently.
#[derive(PartialEq)]
enum Staleness {
    Fresh,
    /// Vite keeps an error for the next page that connects, and may not have seen the fix yet.
    PossiblyStale,
    /// Vite is certainly behind: it served old code, or is bundling a new package.
    Stale,
}

impl Renderer {
    pub fn new(browser: Arc<OnDemand<Browser>>) -> Arc<Self> {
        Arc::new(Self { browser, spare: Mutex::new(None) })
    }

    pub async fn prepare(&self) {
        let mut spare = self.spare.lock().await;
        *spare = self.page(spare.take()).await.ok().map(|(_, page)| page);
    }

    pub async fn check(&self) -> Result<Rendered> {
        ensure_dev_server().await?;
        Ok(self.render(None).await?.0)
    }

    /// Checks the front page and, in a site without a build, every other HTML page, since each loads its own
    /// scripts.
    pub async fn check_every_page(&self) -> Result<Rendered> {
        let mut rendered = self.check().await?;
        let pages =
            if project::current().is_plain { other_pages(&project::app_folder()) } else { Vec::new() };
        for path in pages {
            rendered.findings.merge(self.render_page(&path, None).await?.0.findings);
        }
        Ok(rendered)
    }

    /// Renders the front page with this browser storage, or with empty storage. Also returns the page, unless
    /// it hung.
    pub async fn render(&self, storage: Option<&str>) -> Result<(Rendered, Option<Page>)> {
        self.render_page("", storage).await
    }

    async fn render_page(&self, path: &str, storage: Option<&str>) -> Result<(Rendered, Option<Page>)> {
        let rendered = match self.load_until_fresh(path, storage).await {
            Err(error @ (Error::Hung | Error::Crashed)) => {
                let mut findings = Findings::default();
                let (summary, detail) = ("The app freezes or crashes as it opens.".into(), error.to_string());
                let file = file_of(path);
                findings.add(Problem {
                    gist: "hang",
                    summary,
                    file: file.as_deref(),
                    line: None,
                    detail: &detail,
                });
                (Rendered { findings, ..Rendered::default() }, None)
            }
            loaded => loaded.map(|(rendered, page)| (rendered, Some(page)))?,
        };
        // If the dev server went down meanwhile, the findings say nothing about the app.
        ensure_dev_server().await?;
        Ok(rendered)
    }

    async fn load_until_fresh(&self, path: &str, storage: Option<&str>) -> Result<(Rendered, Page)> {
        let mut loads = 1;
        loop {
            let (_browser, page) = self.page(self.spare.lock().await.take()).await?;
            if let Some(image) = storage {
                let restored = page.restore_storage(image).await;
                restored
                    .map_err(|error| Error::unable(format!("The saved data could not be copied. {error}")))?;
                page.watch_storage().await?;
            }
            let (rendered, staleness) = load(&page, path).await?;
            if staleness == Staleness::Fresh
                || (staleness == Staleness::PossiblyStale && loads > 1)
                || loads == MAX_LOADS
            {
                return Ok((rendered, page));
            }
            clock::sleep(GRACE * loads as u32).await;
            loads += 1;
        }
    }

    async fn page(&self, spare: Option<Page>) -> Result<(Lease<Browser>, Page)> {
        let browser = self.browser.get().await?;
        let page = match spare.filter(Page::is_open) {
            Some(page) => page,
            // A blank page that fails says nothing about the app.
            None => browser
                .scratch_page(VIEWPORT)
                .await
                .map_err(|_| Error::unable("Chromium could not open a page."))?,
        };
        Ok((browser, page))
    }
}

pub async fn ensure_dev_server() -> Result<()> {
    let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, DEV_PORT)).await;
    connection.map(drop).map_err(|_| Error::NoDevServer)
}

/// The file of a page other than the front page.
fn file_of(path: &str) -> Option<String> {
    (!path.is_empty()).then(|| project::relative(&project::app_folder().join(path)))
}

async fn load(page: &Page, path: &str) -> Result<(Rendered, Staleness)> {
    let mut url = Url::parse(&app_url()).expect("it is an address");
    url.set_path(path);
    page.navigate(url.as_str()).await?;
    let (mut state, mut thumbnail) = (page.settle().await?, None);
    if !state.visible && state.overlay.is_none() && page.is_broken(&state) {
        // An early error, such as from a script whose library did not load, need not stop the app.
        clock::sleep(SHOWS_AFTER_ERROR).await;
        state = page.settle().await?;
    }
    if state.visible && state.overlay.is_none() {
        let picture = async {
            page.until_quiet(Patience::REACTION).await?;
            page.screenshot(ImageFormat::Webp).await
        };
        thumbnail = tokio::join!(picture, clock::sleep(GRACE)).0.map(Some).or_else(|error| match error {
            Error::Unable(_) => Ok(None),
            error => Err(error),
        })?;
        state = page.settle().await?;
    }
    let mut errors: Vec<_> = page.log().entries.iter().filter(|it| it.breaks_the_page()).cloned().collect();
    let shows = state.visible && state.overlay.is_none() && errors.iter().all(|it| it.kind == Kind::Uncaught);
    let unreachable = page.log().unreachable.iter().cloned().collect::<Vec<_>>().join(", ");
    // Ignore failed requests to other sites. The app's code did not cause them, and whether they fail before
    // the render ends is chance.
    errors.retain(|error| !(shows && !unreachable.is_empty() && error.is_failed_request()));
    errors.truncate(MAX_ERRORS);
    let hint = match unreachable.is_empty() {
        true => String::new(),
        false => format!("\nThe page could not load from {unreachable}."),
    };
    let mut sources = Sources::of(page);
    let staleness =
        match (is_stale(page, &mut sources, &errors).await, state.overlay.is_some() || !errors.is_empty()) {
            (true, _) => Staleness::Stale,
            (false, true) => Staleness::PossiblyStale,
            (false, false) => Staleness::Fresh,
        };

    let mut findings = Findings::default();
    // React renders twice in development, and again after an error.
    let mut seen = HashSet::new();
    let mut add = |what: &str, LocatedEntry { message, file, line, trace }| {
        if seen.insert((message.clone(), file.clone())) {
            let (file, detail) = (file.as_deref(), &format!("{message}{trace}{hint}"));
            let summary = format!("The app {what}, because of an error in {}.", place(file));
            findings.add(Problem { gist: first_line(&message), summary, file, line, detail });
        }
    };
    for error in &errors {
        let what = if error.kind == Kind::Uncaught { "fails as it opens" } else { "can't load" };
        add(what, sources.locate(error).await);
    }
    if let Some(overlay) = state.overlay.filter(|_| errors.is_empty()) {
        add("can't load", overlay.locate());
    }
    if findings.is_empty() && !state.visible {
        let (file, detail) = (file_of(path), &blank_detail(page, path));
        let summary = format!("{} opens as a blank page.", file.as_deref().unwrap_or("The app"));
        findings.add(Problem { gist: "blank", summary, file: file.as_deref(), line: None, detail });
    }
    Ok((Rendered { thumbnail: thumbnail.filter(|_| findings.is_empty()), findings, shows }, staleness))
}

async fn is_stale(page: &Page, sources: &mut Sources<'_>, errors: &[Entry]) -> bool {
    let scripts = page.log().scripts.clone();
    for url in &scripts {
        if sources.is_stale(url).await {
            return true;
        }
    }
    // Vite answers 504 for a package whose bundle it has replaced.
    errors.iter().any(|error| matches!(error.kind, Kind::FailedModule { status: None | Some(504), .. }))
}

fn blank_detail(page: &Page, path: &str) -> String {
    let log = page.log();
    let messages = log.entries.iter().filter(|entry| entry.kind != Kind::Info).take(5);
    let opening = format!("The page at /{path} shows no text, image or control, and nothing was thrown.");
    messages.fold(opening, |detail, entry| format!("{detail}\nThe console says: {}", entry.text))
}
