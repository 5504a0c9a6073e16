//! Playing steps in a browser that has never seen the app.

use std::sync::Arc;
use std::time::Duration;

use takeback_proto::api::{StepFailure, actions};
use takeback_proto::inspect::{REPLAY_SECONDS, Replay, ReplayRequest};

use super::play;
use crate::browser::{Browser, ImageFormat, Kind, Page, People, Viewport};
use crate::clock;
use crate::error::{Error, Result};
use crate::on_demand::OnDemand;
use crate::text::clip;

/// Gives a picture of 768 by 480 pixels.
const VIEWPORT: Viewport = Viewport { scale: 0.6, ..Viewport::DESKTOP };

pub async fn replay(browser: &Arc<OnDemand<Browser>>, request: &ReplayRequest) -> Replay {
    let played = clock::timeout(Duration::from_secs(REPLAY_SECONDS), try_replay(browser, request)).await;
    let played = played.unwrap_or(Err(Error::TimedOut(REPLAY_SECONDS)));
    played.unwrap_or_else(|error| Replay::Skipped { reason: error.to_string() })
}

async fn try_replay(browser: &Arc<OnDemand<Browser>>, request: &ReplayRequest) -> Result<Replay> {
    let steps = actions(&request.steps).map_err(Error::Unable)?;
    let browser = browser.get().await?;
    let page = browser.scratch_page(VIEWPORT).await?;
    let mut failure = play(&page, &mut People::default(), &steps).await?;
    let responds = page.is_open() && page.responds().await;
    if let Some(StepFailure { detail, .. }) = failure.as_mut().filter(|_| responds) {
        *detail = describe(&page).await;
    }
    let picture = match request.wants_picture && responds {
        true => page.screenshot(ImageFormat::Jpeg).await.ok(),
        false => None,
    };
    Ok(Replay::Ran { failure, picture })
}

async fn describe(page: &Page) -> String {
    let outline = clip(&page.outline().await.unwrap_or_default(), 700);
    match page.report_console(|entry| !matches!(entry.kind, Kind::Info | Kind::Warning), 3).await {
        errors if errors.is_empty() => format!("The page: {outline}"),
        errors => format!("{}\nThe page: {outline}", clip(&errors, 600)),
    }
}
