//! Waiting until a page has become what it is going to be.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::cdp::string;
use super::log::Entry;
use super::page::POLL;
use super::{Page, ViteError};
use crate::clock;
use crate::error::{Error, Result};

const MAX_SCREENSHOT_TRIES: usize = 3;
/// How long a page that has all its code may stay blank.
const BLANK_PATIENCE: Duration = Duration::from_secs(5);
/// How long its server routes are waited for. One may hold a request open on purpose.
const DATA_PATIENCE: Duration = Duration::from_secs(10);
const LOAD_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Default, Deserialize)]
pub struct Look {
    parsed: bool,
    pub visible: bool,
    pub overlay: Option<ViteError>,
}

impl Page {
    /// Until its code and data have loaded and it shows something, has failed, or has stayed blank for long.
    pub async fn settle(&self) -> Result<Look> {
        let watch = async {
            let (mut blank_for, mut waited_for_data) = (Duration::ZERO, Duration::ZERO);
            loop {
                let look = self.look().await?;
                if !look.parsed || self.log().is_loading_code() {
                    blank_for = Duration::ZERO;
                } else if self.log().is_loading_data() && waited_for_data < DATA_PATIENCE {
                    (blank_for, waited_for_data) = (Duration::ZERO, waited_for_data + POLL);
                } else if look.visible || self.is_broken(&look) || blank_for >= BLANK_PATIENCE {
                    return Ok(look);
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
    pub async fn screenshot(&self, format: &str) -> Result<String> {
        for _ in 0..MAX_SCREENSHOT_TRIES {
            let reloaded = self.next_document();
            let capture = async {
                self.evaluate::<()>(include_str!("scripts/pose.js")).await?;
                self.session.call("Page.captureScreenshot", json!({ "format": format, "quality": 75 })).await
            };
            tokio::select! {
                answer = capture => match answer {
                    Ok(picture) => return Ok(string(&picture["data"])),
                    // Whether the page itself hangs is for a look at it to say.
                    Err(Error::Refused(_) | Error::Hung) => {}
                    Err(error) => return Err(error),
                },
                () = reloaded => {}
            }
            self.settle().await?;
        }
        Err(Error::unable("The page did not hold still for a picture."))
    }

    pub fn is_broken(&self, look: &Look) -> bool {
        look.overlay.is_some() || self.log().entries.iter().any(Entry::breaks_the_page)
    }

    async fn look(&self) -> Result<Look> {
        match self.evaluate(include_str!("scripts/look.js")).await {
            // It is between two documents, as when Vite has found a new package and reloads.
            Err(Error::Refused(_)) => Ok(Look::default()),
            look => look,
        }
    }
}
