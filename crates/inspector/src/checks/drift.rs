//! The app on a copy of the maker's browser storage. `web/src/injected/inspector` watches and judges it.

use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use takeback_proto::Sha;
use takeback_proto::inspect::{DriftReport, DriftRequest, Outcome};

use super::findings::{Fault, Findings};
use super::render::{Renderer, ensure_dev_server};
use crate::browser::{Entry, Explained, Sources};
use crate::clock;
use crate::error::{Error, Result};

/// How long the page gets to show its data. Rows that are only slow must not pass for lost, so a page that
/// seems to have a fault is loaded again and given longer.
const PATIENCE: [Duration; 2] = [Duration::from_millis(150), Duration::from_millis(1_500)];

#[derive(Default)]
pub struct DriftCheck {
    /// What the code before the turn made of the data.
    before: Mutex<Option<(Sha, Value)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    sight: Value,
    drifts: Vec<Drift>,
    is_new_way: bool,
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
        let report = self.load(renderer, request, PATIENCE[0]).await?;
        if report.outcome == (Outcome::Ran { findings: Vec::new() }) {
            return Ok(report);
        }
        self.load(renderer, request, PATIENCE[1]).await
    }

    async fn load(
        &self,
        renderer: &Renderer,
        request: &DriftRequest,
        patience: Duration,
    ) -> Result<DriftReport> {
        let DriftRequest { image, base, is_of_base } = request;
        let (rendered, page) = renderer.render(Some(image)).await?;
        if !rendered.findings.is_empty() && !renderer.check().await?.findings.is_empty() {
            return Err(Error::unable("The app does not open, with or without its saved data."));
        }
        let (mut findings, mut reads_differently) = (Findings::default(), false);
        if let Some(page) = page {
            clock::sleep(patience).await;
            let before = self.before.lock().clone().filter(|(of, _)| of == base && !is_of_base);
            let before = before.map(|(_, sight)| sight).unwrap_or_default();
            let Verdict { sight, drifts, is_new_way } =
                page.evaluate(&format!("takebackVerdict(JSON.parse({}), {before})", json!(image))).await?;
            reads_differently = is_new_way;
            if *is_of_base {
                *self.before.lock() = Some((*base, sight));
            }
            let mut sources = Sources::of(&page);
            for Drift { gist, summary, advice, stack } in drifts {
                let Explained { file, line, trace, .. } =
                    sources.explain(&Entry::at(&stack.unwrap_or_default())).await;
                let detail = &format!("{advice}{trace}");
                findings.add(Fault { gist: &gist, summary, file: file.as_deref(), line, detail });
            }
        }
        for finding in rendered.findings.into_list() {
            let summary = format!("With its saved data, t{}", &finding.summary[1..]);
            let detail =
                &format!("It opens with empty storage, but not with the maker's data.\n{}", finding.detail);
            findings.add(Fault {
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
