//! The live view of the agent's page.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{Stream, stream};
use tokio::sync::{mpsc, watch};

use super::cdp::Session;
use super::cdp::commands::{AckScreencastFrame, CaptureScreenshot, ImageFormat, StartScreencast};
use super::cdp::events::Event;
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
        // Clone the session and not the page, which would stay open for as long as it is held.
        let page = pages.borrow_and_update().as_ref().map(|page| (page.session.clone(), page.target.clone()));
        if let Some((session, target)) = page {
            screencast(&session, &target, viewer).await.ok();
        }
        if pages.changed().await.is_err() {
            return;
        }
    }
}

/// Sends frames until the page closes. Each viewer has its own session, so a slow viewer delays no other.
async fn screencast(session: &Session, target: &str, viewer: &mpsc::Sender<Vec<u8>>) -> Result<()> {
    let (session, mut events) = session.attach(target).await?;
    let session = DetachOnDrop(session);
    let show = async |frame: String| viewer.send(BASE64_STANDARD.decode(frame).ok()?).await.ok();
    let (format, quality) = (ImageFormat::Jpeg, 60);
    session.0.send(StartScreencast { format, quality });
    // A page at rest may send no frame by itself.
    if let Some(Ok(frame)) =
        clock::timeout(FIRST_FRAME, session.0.call(CaptureScreenshot { format, quality })).await
    {
        show(frame.data).await;
    }
    while let Some(event) = events.recv().await {
        if let Event::ScreencastFrame { data, session_id } = event {
            show(data).await;
            tokio::time::sleep(FRAME_GAP).await;
            session.0.send(AckScreencastFrame { session_id });
        }
    }
    Ok(())
}

struct DetachOnDrop(Session);

impl Drop for DetachOnDrop {
    fn drop(&mut self) {
        self.0.detach();
    }
}
