//! The four checks of the code, which run side by side, and the check of its browser storage.

mod build;
mod drift;
mod findings;
mod render;
mod types;

use std::sync::Arc;
use std::time::Duration;

use takeback_proto::inspect::{CHECK_SECONDS, DriftReport, DriftRequest, Outcome, Report};
use tokio::sync::Mutex;

use self::build::Builder;
use self::drift::DriftCheck;
use self::findings::Findings;
use self::render::Renderer;
use crate::browser::Browser;
use crate::clock;
use crate::error::{Error, Result};
use crate::resident::Resident;

/// Leaves the answer some time to arrive.
const LIMIT: Duration = Duration::from_secs(CHECK_SECONDS - 30);

pub struct Checks {
    builder: Arc<Resident<Builder>>,
    renderer: Arc<Renderer>,
    drift: DriftCheck,
    running: Mutex<()>,
}

impl Checks {
    pub fn new(browser: Arc<Resident<Browser>>) -> Self {
        Self {
            builder: Resident::new(),
            renderer: Renderer::new(browser),
            drift: DriftCheck::default(),
            running: Mutex::new(()),
        }
    }

    pub async fn run(&self) -> Report {
        let _running = self.running.lock().await;
        let (types, built, rendered) = tokio::join!(
            in_time(types::check()),
            in_time(build::check(&self.builder)),
            in_time(self.renderer.check())
        );
        let (build, imports) = match built {
            Ok(built) => (built.errors.into(), outcome(built.unimported)),
            Err(error) => (skipped(&error), skipped(&error)),
        };
        let (render, thumbnail) = match rendered {
            Ok(rendered) => (rendered.findings.into(), rendered.thumbnail),
            Err(error) => (skipped(&error), None),
        };
        Report { types: outcome(types), build, render, imports, data: None, thumbnail }
    }

    pub async fn drift(&self, request: &DriftRequest) -> DriftReport {
        let _running = self.running.lock().await;
        let report = in_time(self.drift.run(&self.renderer, request)).await;
        report.unwrap_or_else(|error| DriftReport { outcome: skipped(&error), reads_differently: false })
    }

    /// Whatever fails here fails again in the check, which reports it.
    pub async fn warm(&self) {
        tokio::join!(in_time(build::warm(&self.builder)), self.renderer.prepare()).0.ok();
    }
}

async fn in_time<T>(check: impl Future<Output = Result<T>>) -> Result<T> {
    clock::timeout(LIMIT, check).await.ok_or(Error::TimedOut(LIMIT.as_secs()))?
}

fn outcome(findings: Result<Findings>) -> Outcome {
    findings.map_or_else(|error| skipped(&error), Outcome::from)
}

fn skipped(why: &Error) -> Outcome {
    Outcome::Skipped { reason: why.to_string() }
}
