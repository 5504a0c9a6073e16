//! The live view of the agent's page.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{Stream, stream};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use super::cdp::{Session, string};
use super::{Page, Tab};
use crate::clock;
use crate::error::Result;

/// Ten frames a second are enough to follow, and leave the processor to the app.
const FRAME_GAP: Duration = Duration::from_millis(100);
const FIRST_FRAME: Duration = Duration::from_secs(2);

/// JPEG frames of each page that the agent has, for as long as they are read.
pub fn frames(tab: &Tab) -> impl Stream<Item = Vec<u8>> + use<> {
    let (viewer, mut frames) = mpsc::channel(1);
    let pages = tab.page.subscribe();
    tokio::spawn(async move {
        tokio::select! {
            () = follow(pages, &viewer) => {}
            () = viewer.closed() => {}
        }
    });
    stream::poll_fn(move |context| frames.poll_recv(context))
}

async fn follow(mut pages: watch::Receiver<Option<Arc<Page>>>, viewer: &mpsc::Sender<Vec<u8>>) {
    loop {
        // Not the page itself, which would stay open while it is held.
        let page = pages.borrow_and_update().as_ref().map(|page| (page.session.clone(), page.target.clone()));
        if let Some((session, target)) = page {
            cast(&session, &target, viewer).await.ok();
        }
        if pages.changed().await.is_err() {
            return;
        }
    }
}

/// Until the page closes. Each viewer has a session of its own, so a slow one holds up no other.
async fn cast(session: &Session, target: &str, viewer: &mpsc::Sender<Vec<u8>>) -> Result<()> {
    let (session, mut events) = session.attach(target).await?;
    let session = Attached(session);
    let show =
        async |frame: &Value| viewer.send(BASE64_STANDARD.decode(string(&frame["data"])).ok()?).await.ok();
    let format = json!({ "format": "jpeg", "quality": 60 });
    session.0.send("Page.startScreencast", format.clone());
    // A page at rest may send no frame by itself.
    if let Some(Ok(frame)) =
        clock::timeout(FIRST_FRAME, session.0.call("Page.captureScreenshot", format)).await
    {
        show(&frame).await;
    }
    while let Some(event) = events.recv().await {
        if event.method == "Page.screencastFrame" {
            show(&event.params).await;
            tokio::time::sleep(FRAME_GAP).await;
            session.0.send("Page.screencastFrameAck", json!({ "sessionId": event.params["sessionId"] }));
        }
    }
    Ok(())
}

struct Attached(Session);

impl Drop for Attached {
    fn drop(&mut self) {
        self.0.detach();
    }
}
