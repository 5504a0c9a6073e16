//! The agent's page, which has the persistent profile.

use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard, watch};

use super::{Browser, Page, Viewport};
use crate::error::Result;
use crate::resident::Resident;

pub struct Tab {
    browser: Arc<Resident<Browser>>,
    pub(super) page: watch::Sender<Option<Arc<Page>>>,
    turn: Mutex<()>,
}

/// The use of the page, for one caller at a time.
pub struct Visit<'a> {
    pub page: Arc<Page>,
    /// The page was opened just now, and is blank.
    pub is_new: bool,
    _browser: Arc<Browser>,
    _turn: MutexGuard<'a, ()>,
}

impl Tab {
    pub fn new(browser: Arc<Resident<Browser>>) -> Self {
        Self { browser, page: watch::Sender::new(None), turn: Mutex::new(()) }
    }

    /// Neither starts the browser nor counts as using it.
    pub fn current(&self) -> Option<Arc<Page>> {
        self.page.borrow().clone().filter(|page| page.is_open())
    }

    pub async fn visit(&self) -> Result<Visit<'_>> {
        let turn = self.turn.lock().await;
        let browser = self.browser.get().await?;
        let (page, is_new) = match self.current() {
            Some(page) => (page, false),
            None => (Arc::new(browser.page(Viewport::DESKTOP).await?), true),
        };
        if is_new {
            self.page.send_replace(Some(page.clone()));
        }
        Ok(Visit { page, is_new, _browser: browser, _turn: turn })
    }

    /// The next visit gets a new page.
    pub fn close(&self) {
        self.page.send_replace(None);
    }
}
