//! Checks for drift: whether the code can still read what the maker's browser has stored. It opens the app on
//! a copy of that storage, where `web/src/injected/inspector` watches and analyses its reads.

use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use takeback_proto::Sha;
use takeback_proto::inspect::{DriftReport, DriftRequest, Outcome};

use super::findings::{Findings, Problem};
use super::render::{Renderer, ensure_dev_server};
use crate::browser::{Entry, LocatedEntry, Sources};
use crate::clock;
use crate::error::{Error, Result};

/// How long the page gets to show its data. Rows that are merely slow must not be reported as lost, so a page
/// that seems to have a problem is loaded again and given longer.
const SETTLE_TIMES: [Duration; 2] = [Duration::from_millis(150), Duration::from_millis(1_500)];

#[derive(Default)]
pub struct DriftCheck {
    baseline: Mutex<Option<Baseline>>,
}

/// How the code from before the turn read the data.
#[derive(Clone)]
struct Baseline {
    version: Sha,
    observations: Value,
}

#[derive(Deserialize)]
struct Analysis {
    /// Only the page's script reads this.
    #[serde(rename = "sight")]
    observations: Value,
    drifts: Vec<Drift>,
    #[serde(rename = "isNewWay")]
    reads_differently: bool,
}

#[derive(Deserialize)]
struct Drift {
    gist: String,
    summary: String,
    advice: String,
    stack: Option<String>,
}

impl DriftCheck {
    pub async fn run(&self, renderer: &Renderer, request: &DriftRequest) -> Result<DriftReport> {
        ensure_dev_server().await?;
        let report = self.load(renderer, request, SETTLE_TIMES[0]).await?;
        if report.outcome == (Outcome::Ran { findings: Vec::new() }) {
            return Ok(report);
        }
        self.load(renderer, request, SETTLE_TIMES[1]).await
    }

    async fn load(
        &self,
        renderer: &Renderer,
        request: &DriftRequest,
        settle_time: Duration,
    ) -> Result<DriftReport> {
        let DriftRequest { image, base, is_of_base } = request;
        let (rendered, page) = renderer.render(Some(image)).await?;
        if !rendered.findings.is_empty() && !renderer.check().await?.findings.is_empty() {
            return Err(Error::unable("The app does not open, with or without its saved data."));
        }
        let (mut findings, mut reads_differently) = (Findings::default(), false);
        if let Some(page) = page {
            clock::sleep(settle_time).await;
            let baseline = self.baseline.lock().clone().filter(|it| it.version == *base && !is_of_base);
            let before = baseline.map(|it| it.observations).unwrap_or_default();
            let analysis: Analysis =
                page.evaluate(&format!("takebackVerdict(JSON.parse({}), {before})", json!(image))).await?;
            reads_differently = analysis.reads_differently;
            if *is_of_base {
                *self.baseline.lock() =
                    Some(Baseline { version: *base, observations: analysis.observations });
            }
            let mut sources = Sources::of(&page);
            for Drift { gist, summary, advice, stack } in analysis.drifts {
                let LocatedEntry { file, line, trace, .. } =
                    sources.locate(&Entry::at(&stack.unwrap_or_default())).await;
                let detail = &format!("{advice}{trace}");
                findings.add(Problem { gist: &gist, summary, file: file.as_deref(), line, detail });
            }
        }
        for finding in rendered.findings.into_list() {
            let summary = format!("With its saved data, t{}", &finding.summary[1..]);
            let detail =
                &format!("It opens with empty storage, but not with the maker's data.\n{}", finding.detail);
            findings.add(Problem {
                gist: &finding.key,
                summary,
                file: finding.file.as_deref(),
                line: finding.line,
                detail,
            });
        }
        Ok(DriftReport { outcome: findings.into(), reads_differently })
    }
}
