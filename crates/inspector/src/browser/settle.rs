//! Waiting until a page has finished loading and rendering.

use std::time::Duration;

use serde::Deserialize;

use super::cdp::commands::{CaptureScreenshot, ImageFormat};
use super::log::Entry;
use super::page::POLL;
use super::{Page, ViteError};
use crate::clock;
use crate::error::{Error, Result};

const OPEN_ATTEMPTS: u32 = 60;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(200);
const MAX_SCREENSHOT_TRIES: usize = 3;
/// How long a page that has all its code may stay blank.
const BLANK_TIMEOUT: Duration = Duration::from_secs(5);
/// A page that polls its server always has a request under way.
const DATA_TIMEOUT: Duration = Duration::from_secs(10);
const LOAD_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Default, Deserialize)]
pub struct PageState {
    parsed: bool,
    pub visible: bool,
    pub overlay: Option<ViteError>,
}

impl Page {
    /// Loads a page and its data. The dev server may be starting: the app is new, or its packages have just changed.
    pub async fn open(&self, url: &str) -> Result<()> {
        // Going to where the page is already would load nothing, if the address has a fragment.
        if url.contains('#') && self.url().starts_with("http") {
            let has_left = self.next_document();
            self.navigate("about:blank").await?;
            // Until the old document has gone, the browser would only move within it.
            clock::timeout(LOAD_TIMEOUT, has_left).await.ok_or(Error::Hung)?;
        }
        for _ in 0..OPEN_ATTEMPTS {
            match self.navigate(url).await {
                Err(Error::NoDevServer) => clock::sleep(BETWEEN_ATTEMPTS).await,
                Err(error) => return Err(error),
                Ok(()) => return self.settle().await.map(drop),
            }
        }
        Err(Error::NoDevServer)
    }

    /// Waits until the page's code and data have loaded, and it shows something, has failed, or has stayed
    /// blank for too long.
    pub async fn settle(&self) -> Result<PageState> {
        let watch = async {
            let (mut blank_for, mut waited_for_data) = (Duration::ZERO, Duration::ZERO);
            loop {
                let state = self.state().await?;
                if !state.parsed || self.log().is_loading_code() {
                    blank_for = Duration::ZERO;
                } else if waited_for_data < DATA_TIMEOUT && self.log().waits_for_data(POLL) {
                    (blank_for, waited_for_data) = (Duration::ZERO, waited_for_data + POLL);
                } else if state.visible || self.is_broken(&state) || blank_for >= BLANK_TIMEOUT {
                    return Ok(state);
                }
                clock::sleep(POLL).await;
                blank_for += POLL;
            }
        };
        let slow =
            || Error::unable(format!("The page was still loading after {} seconds.", LOAD_TIMEOUT.as_secs()));
        clock::timeout(LOAD_TIMEOUT, watch).await.ok_or_else(slow)?
    }

    /// What the viewport shows once fonts are in and transitions are over, in base64.
    pub async fn screenshot(&self, format: ImageFormat) -> Result<String> {
        for _ in 0..MAX_SCREENSHOT_TRIES {
            let reloaded = self.next_document();
            let capture = async {
                self.evaluate::<()>(include_str!("scripts/prepare_screenshot.js")).await?;
                self.session.call(CaptureScreenshot { format, quality: 75 }).await
            };
            tokio::select! {
                answer = capture => match answer {
                    Ok(picture) => return Ok(picture.data),
                    // The `settle` below finds out whether the page itself has hung.
                    Err(Error::Refused(_) | Error::Hung) => {}
                    Err(error) => return Err(error),
                },
                () = reloaded => {}
            }
            self.settle().await?;
        }
        Err(Error::unable("The page did not hold still for a picture."))
    }

    pub fn is_broken(&self, state: &PageState) -> bool {
        state.overlay.is_some() || self.log().entries.iter().any(Entry::breaks_the_page)
    }

    async fn state(&self) -> Result<PageState> {
        match self.evaluate(include_str!("scripts/page_state.js")).await {
            // The page is between two documents, as when Vite has found a new package and reloads.
            Err(Error::Refused(_)) => Ok(PageState::default()),
            state => state,
        }
    }
}
