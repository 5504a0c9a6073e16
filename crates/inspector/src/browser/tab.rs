//! The agent's page, which has the persistent profile.

use std::sync::Arc;

use takeback_proto::inspect::Capture;
use tokio::sync::{Mutex, MutexGuard, watch};

use super::{Browser, Page, Viewport, app_url};
use crate::error::Result;
use crate::resident::Resident;

pub struct Tab {
    browser: Arc<Resident<Browser>>,
    pub(super) page: watch::Sender<Option<Arc<Page>>>,
    /// Held by whoever uses the page.
    profile: Mutex<Profile>,
}

#[derive(Default)]
struct Profile {
    /// What the app's storage is to be when the page is next used.
    wanted: Option<String>,
    /// Since it was last captured.
    was_used: bool,
}

/// The use of the page, for one caller at a time.
pub struct Visit<'a> {
    pub page: Arc<Page>,
    /// The page was opened just now, and is blank.
    pub is_new: bool,
    _browser: Arc<Browser>,
    _profile: MutexGuard<'a, Profile>,
}

impl Tab {
    pub fn new(browser: Arc<Resident<Browser>>) -> Self {
        Self { browser, page: watch::Sender::new(None), profile: Mutex::default() }
    }

    /// Neither starts the browser nor counts as using it.
    pub fn current(&self) -> Option<Arc<Page>> {
        self.page.borrow().clone().filter(|page| page.is_open())
    }

    pub async fn visit(&self) -> Result<Visit<'_>> {
        let mut profile = self.profile.lock().await;
        let browser = self.browser.get().await?;
        let (page, is_new) = match self.current() {
            Some(page) => (page, false),
            None => (Arc::new(browser.page(Viewport::DESKTOP).await?), true),
        };
        if let Some(image) = profile.wanted.take() {
            page.restore_storage(&image).await?;
        }
        profile.was_used = true;
        if is_new {
            self.page.send_replace(Some(page.clone()));
        }
        Ok(Visit { page, is_new, _browser: browser, _profile: profile })
    }

    /// It takes effect at the next visit, so a turn that needs no browser starts none.
    pub async fn set_storage(&self, image: String) {
        let mut profile = self.profile.lock().await;
        profile.wanted = Some(image);
        self.close();
    }

    /// `None` if the page has not been used since the last call.
    pub async fn capture_storage(&self) -> Result<Option<Capture>> {
        let mut profile = self.profile.lock().await;
        if !std::mem::take(&mut profile.was_used) {
            return Ok(None);
        }
        let page = match self.current().filter(|page| page.url().starts_with(&app_url())) {
            Some(page) => page,
            None => Arc::new(self.browser.get().await?.page(Viewport::DESKTOP).await?),
        };
        page.capture_storage().await.map(Some)
    }

    /// The next visit gets a new page.
    pub fn close(&self) {
        self.page.send_replace(None);
    }
}
