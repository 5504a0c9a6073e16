//! Playing steps in a browser that has never seen the app.

use takeback_proto::api::{StepFailure, actions};
use takeback_proto::inspect::{Replay, ReplayRequest};

use crate::browser::{Browser, ImageFormat, Kind, Page, Patience, People, Viewport};
use crate::error::{Error, Result};
use crate::explore::Examiner;
use crate::journeys::play;
use crate::text::clip;

pub async fn run(browser: &Browser, request: &ReplayRequest) -> Result<Replay> {
    let page = browser.scratch_page(Viewport::FOR_EVIDENCE).await?;
    let steps = actions(&request.steps).map_err(Error::Unable)?;
    let mut failure = match &request.symptom {
        Some(key) => Examiner::new(&page).await?.reproduce(&request.steps, key).await?,
        None => play(&page, &mut People::of_scratch_page(), &steps, Patience::ALL).await?,
    };
    let responds = page.is_open() && page.responds().await;
    if let Some(StepFailure { detail, .. }) = failure.as_mut().filter(|it| responds && it.detail.is_empty()) {
        *detail = describe(&page).await;
    }
    let picture = match request.wants_picture && responds {
        true => page.screenshot(ImageFormat::Webp).await.ok(),
        false => None,
    };
    Ok(Replay { failure, picture })
}

async fn describe(page: &Page) -> String {
    let outline = clip(&page.outline().await.unwrap_or_default(), 700);
    match page.report_console(|entry| !matches!(entry.kind, Kind::Info | Kind::Warning), 3).await {
        errors if errors.is_empty() => format!("The page: {outline}"),
        errors => format!("{}\nThe page: {outline}", clip(&errors, 600)),
    }
}
