//! The review of a version before it is published. It runs in a scratch sandbox, on a copy of the version's data.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::json;
use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    Sha,
    api::{Review, ReviewFinding, Severity},
    inspect::{MAX_REPORT_BYTES, Route},
    text::shorten,
};
use takeback_sandbox::{Guest, node_file};
use tokio::sync::Mutex;

use crate::{in_version::in_version, inspector};

const SCAN_TIMEOUT: Duration = Duration::from_secs(120);
/// The prefix of the scan's answer. The app's code may print to stdout too.
const SCAN_PREFIX: &str = "takeback-scan:";
const MAX_FINDINGS: usize = 100;

/// An app has one review at a time.
#[derive(Default)]
struct UnderWay(Mutex<()>);

#[derive(Default, Deserialize)]
struct Scan {
    routes: Vec<Route>,
    /// A sentence for each key that the page's code holds.
    keys: Vec<String>,
    gaps: Vec<String>,
}

/// Dropping the future cancels the review.
pub async fn review(app: &Arc<App>, sha: Option<Sha>) -> Result<Review> {
    app.engine.refuse_if_draining()?;
    let sha = app.version(sha.unwrap_or(app.record().position.head))?.sha;
    let (_alone, its_app) = (app.state::<UnderWay>().0.lock().await, app.clone());
    in_version(app, sha, move |guest| async move { run(&its_app, guest, sha).await }).await
}

async fn run(app: &Arc<App>, guest: Guest, sha: Sha) -> Result<Review> {
    let Scan { routes, keys, gaps } = scan(app, &guest, sha).await?;
    let mut review = Review::default();
    if !routes.is_empty() {
        let failed = |why| Review {
            gaps: vec![format!("Its routes could not be called. {why}")],
            ..Review::default()
        };
        review = inspector::review(&guest, &routes).await.unwrap_or_else(failed);
    }
    review
        .findings
        .extend(keys.into_iter().map(|message| ReviewFinding { severity: Severity::High, message }));
    review.findings.sort();
    review.findings.truncate(MAX_FINDINGS);
    review.gaps.extend(gaps);
    let texts = review.findings.iter_mut().map(|finding| &mut finding.message).chain(&mut review.gaps);
    texts.for_each(|text| *text = shorten(&app.scrubber().all(text.clone()), 500));
    Ok(review)
}

async fn scan(app: &Arc<App>, guest: &Guest, sha: Sha) -> Result<Scan> {
    let script = node_file("review", include_str!("review_scan.js"), &json!({ "mark": SCAN_PREFIX }));
    let mut script = script.cwd(app.recipe(sha).await.layout.app_dir());
    script.env.extend(app.environment());
    let output = guest.exec(script, SCAN_TIMEOUT, MAX_REPORT_BYTES).await?;
    let answer =
        output.stdout.lines().find_map(|line| serde_json::from_str(line.strip_prefix(SCAN_PREFIX)?).ok());
    let gap = "Its code could not be searched for routes and keys.";
    Ok(answer.unwrap_or_else(|| Scan { gaps: vec![gap.into()], ..Scan::default() }))
}
