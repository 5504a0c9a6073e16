//! The agent's page, which has the persistent profile.

use std::sync::Arc;

use takeback_proto::inspect::Capture;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, watch};

use super::{Browser, Page, People, Viewport, app_url};
use crate::error::Result;
use crate::on_demand::{Lease, OnDemand};

pub struct Tab {
    browser: Arc<OnDemand<Browser>>,
    pub(super) page: watch::Sender<Option<Arc<Page>>>,
    /// Held by whoever uses the page.
    profile: Mutex<Profile>,
}

#[derive(Default)]
struct Profile {
    /// The storage to restore when the page is next used.
    pending_storage: Option<String>,
    /// Whether the page has been used since its storage was last captured.
    was_used: bool,
    people: People,
}

/// Exclusive use of the agent's page.
pub struct Visit<'a> {
    pub page: Arc<Page>,
    /// The page was opened just now, and is blank.
    pub is_new: bool,
    _browser: Lease<Browser>,
    pub people: MappedMutexGuard<'a, People>,
}

impl Tab {
    pub fn new(browser: Arc<OnDemand<Browser>>) -> Self {
        Self { browser, page: watch::Sender::new(None), profile: Mutex::default() }
    }

    /// The open page, if there is one. This neither starts the browser nor counts as using it.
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
        if let Some(image) = profile.pending_storage.take() {
            page.restore_storage(&image).await?;
        }
        profile.was_used = true;
        if is_new {
            self.page.send_replace(Some(page.clone()));
        }
        Ok(Visit {
            page,
            is_new,
            _browser: browser,
            people: MutexGuard::map(profile, |profile| &mut profile.people),
        })
    }

    /// Replaces the app's storage. It takes effect at the next visit, so a turn that needs no browser starts
    /// none.
    pub async fn set_storage(&self, image: String) {
        let mut profile = self.profile.lock().await;
        (profile.pending_storage, profile.people) = (Some(image), People::default());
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
