//! The two conversations that a page may have about its storage.

use std::{sync::Arc, time::Duration};

use axum::extract::ws::{Message, WebSocket};
use serde::{Deserialize, Serialize};
use takeback_engine::{App, CaughtUp, Standing, Visitor};
use takeback_proto::inspect::Capture;
use tokio::{
    sync::{Mutex, watch},
    time::timeout,
};

/// How long a restore waits for the browser's other tabs to leave. One that is asleep stops writing as it wakes.
const LEAVING_TIME: Duration = Duration::from_secs(3);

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
    /// Each that runs the app holds a receiver.
    running: watch::Sender<()>,
    catching_up: Mutex<()>,
}

impl Tabs {
    /// A page that runs the app says how often its device had been restored when it began.
    pub async fn serve(&self, socket: WebSocket, app: &Arc<App>, visitor: Visitor, restores: Option<u64>) {
        let page = Page(socket);
        let ended = match restores {
            Some(restores) => self.follow(page, app, visitor, restores).await,
            None => self.catch_up(page, app, visitor).await,
        };
        if let Err(error) = ended {
            tracing::warn!("the browser storage of {} was not kept in step: {error}", app.id());
        }
    }

    async fn follow(
        &self,
        mut page: Page,
        app: &Arc<App>,
        visitor: Visitor,
        restores: u64,
    ) -> takeback_engine::Result<()> {
        let (_running, mut news) = (self.running.subscribe(), app.browser_news());
        loop {
            let message = tokio::select! {
                message = page.hear() => message,
                _ = news.changed() => {
                    page.tell(ToPage::Moved).await;
                    continue;
                }
            };
            match message {
                Some(FromPage::Save { capture, on_load }) => {
                    app.save_storage(visitor.clone(), restores, capture, on_load).await?;
                }
                Some(FromPage::Sync) => {
                    let answer = match app.sync_page(visitor.clone(), restores).await? {
                        Standing::InStep => ToPage::InStep { session: None },
                        Standing::Behind => ToPage::Behind,
                        Standing::Stale => ToPage::Stale,
                    };
                    page.tell(answer).await;
                }
                Some(FromPage::Restored) | None => return Ok(()),
            }
        }
    }

    async fn catch_up(
        &self,
        mut page: Page,
        app: &Arc<App>,
        visitor: Visitor,
    ) -> takeback_engine::Result<()> {
        let _alone = self.catching_up.lock().await;
        if app.admit_page(visitor.clone()).await?.is_none() {
            // They may save one last time as they go.
            timeout(LEAVING_TIME, self.running.closed()).await.ok();
        }
        page.tell(ToPage::Capture).await;
        let Some(FromPage::Save { capture, .. }) = page.hear().await else { return Ok(()) };
        let session = match app.catch_up_page(visitor.clone(), capture).await? {
            CaughtUp::InStep { session } => session,
            CaughtUp::Restore { image } => {
                page.tell(ToPage::Restore { image }).await;
                let Some(FromPage::Restored) = page.hear().await else { return Ok(()) };
                app.confirm_restore(visitor).await?;
                None
            }
        };
        page.tell(ToPage::InStep { session }).await;
        Ok(())
    }
}

struct Page(WebSocket);

impl Page {
    /// `None` once it has left, or has said something that makes no sense.
    async fn hear(&mut self) -> Option<FromPage> {
        loop {
            if let Message::Text(text) = self.0.recv().await?.ok()? {
                return serde_json::from_str(&text).ok();
            }
        }
    }

    /// If it has left, the next [`hear`](Self::hear) says so.
    async fn tell(&mut self, message: ToPage) {
        let text = serde_json::to_string(&message).expect("a message is plain data");
        self.0.send(Message::text(text)).await.ok();
    }
}
