//! A page's storage socket. A page that runs the app saves through it, and one that is behind catches up.

use std::{sync::Arc, time::Duration};

use axum::extract::ws::{Message, WebSocket};
use serde::{Deserialize, Serialize};
use takeback_app::{App, CaughtUp, PreviewBrowser, SyncStatus};
use takeback_proto::inspect::Capture;
use tokio::{
    sync::{Mutex, watch},
    time::timeout,
};

/// How long a restore waits for the browser's other tabs to leave. One that is asleep stops writing as it wakes.
const OTHER_TABS_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum FromPage {
    Save { capture: Capture, on_load: bool },
    Sync,
    Restored,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ToPage {
    Moved,
    Behind,
    Stale,
    Capture,
    Restore { image: String },
    InStep { session: Option<String> },
}

/// The pages of one app that are open in one browser. They share its storage.
#[derive(Default)]
pub struct Tabs {
    /// Each tab that runs the app holds a receiver, so this is closed once they have all left.
    running: watch::Sender<()>,
    catching_up: Mutex<()>,
}

impl Tabs {
    /// A page that runs the app sends `restores`: how often its browser's storage had been restored when it loaded.
    pub async fn serve(
        &self,
        socket: WebSocket,
        app: &Arc<App>,
        browser: PreviewBrowser,
        restores: Option<u64>,
    ) {
        let page = Page(socket);
        let ended = match restores {
            Some(restores) => self.follow(page, app, browser, restores).await,
            None => self.catch_up(page, app, browser).await,
        };
        if let Err(error) = ended {
            tracing::warn!("the browser storage of {} was not kept in step: {error}", app.id());
        }
    }

    async fn follow(
        &self,
        mut page: Page,
        app: &Arc<App>,
        browser: PreviewBrowser,
        restores: u64,
    ) -> takeback_error::Result<()> {
        let (_running, mut moves) = (self.running.subscribe(), app.watch_browser_storage());
        loop {
            let message = tokio::select! {
                message = page.receive() => message,
                _ = moves.changed() => {
                    page.send(ToPage::Moved).await;
                    continue;
                }
            };
            match message {
                Some(FromPage::Save { capture, on_load }) => {
                    app.save_storage(browser.clone(), restores, capture, on_load).await?;
                }
                Some(FromPage::Sync) => {
                    let answer = match app.sync_page(browser.clone(), restores).await? {
                        SyncStatus::InStep => ToPage::InStep { session: None },
                        SyncStatus::Behind => ToPage::Behind,
                        SyncStatus::Stale => ToPage::Stale,
                    };
                    page.send(answer).await;
                }
                Some(FromPage::Restored) | None => return Ok(()),
            }
        }
    }

    async fn catch_up(
        &self,
        mut page: Page,
        app: &Arc<App>,
        browser: PreviewBrowser,
    ) -> takeback_error::Result<()> {
        let _alone = self.catching_up.lock().await;
        if app.admit_page(browser.clone()).await?.is_none() {
            // The other tabs may save one last time as they leave.
            timeout(OTHER_TABS_TIMEOUT, self.running.closed()).await.ok();
        }
        page.send(ToPage::Capture).await;
        let Some(FromPage::Save { capture, .. }) = page.receive().await else { return Ok(()) };
        let session = match app.catch_up_page(browser.clone(), capture).await? {
            CaughtUp::InStep { session } => session,
            CaughtUp::Restore { image } => {
                page.send(ToPage::Restore { image }).await;
                let Some(FromPage::Restored) = page.receive().await else { return Ok(()) };
                app.confirm_restore(browser).await?;
                None
            }
        };
        page.send(ToPage::InStep { session }).await;
        Ok(())
    }
}

struct Page(WebSocket);

impl Page {
    /// `None` once the page has left, or has sent an invalid message.
    async fn receive(&mut self) -> Option<FromPage> {
        loop {
            if let Message::Text(text) = self.0.recv().await?.ok()? {
                return serde_json::from_str(&text).ok();
            }
        }
    }

    /// If the page has left, the next [`receive`](Self::receive) says so.
    async fn send(&mut self, message: ToPage) {
        let text = serde_json::to_string(&message).expect("a message is plain data");
        self.0.send(Message::text(text)).await.ok();
    }
}
