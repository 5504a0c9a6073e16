//! The four checks of the code, which run side by side, and the check of its browser storage.

mod build;
mod drift;
pub mod findings;
mod memory;
mod pages;
mod render;
mod types;

use std::sync::Arc;
use std::time::Duration;

use takeback_proto::inspect::{CHECK_SECONDS, CheckKind, DriftReport, DriftRequest, Outcome, Report};
use tokio::sync::{Mutex, RwLock};

use self::build::Builder;
use self::drift::DriftCheck;
use self::findings::Findings;
use self::memory::within_limit;
use self::render::Renderer;
use crate::browser::Browser;
use crate::clock;
use crate::error::{Error, Result};
use crate::on_demand::OnDemand;

/// Less than the server waits, to leave time for the answer to arrive.
const TIMEOUT: Duration = Duration::from_secs(CHECK_SECONDS - 30);
/// How long the memory of a process that was just killed may take to come free.
const MEMORY_RETURNS_IN: Duration = Duration::from_millis(500);

pub struct Checks {
    builder: Arc<OnDemand<Builder>>,
    renderer: Arc<Renderer>,
    drift: DriftCheck,
    running: Mutex<()>,
    /// Checks hold this for reading. One that ran out of memory holds it for writing, to run alone.
    sandbox: RwLock<()>,
}

impl Checks {
    pub fn new(browser: Arc<OnDemand<Browser>>) -> Self {
        Self {
            builder: OnDemand::new(),
            renderer: Renderer::new(browser),
            drift: DriftCheck::default(),
            running: Mutex::new(()),
            sandbox: RwLock::new(()),
        }
    }

    pub async fn run(&self) -> Report {
        let _running = self.running.lock().await;
        let (types, built, rendered) = tokio::join!(
            self.attempt(types::check),
            self.attempt(|| build::check(&self.builder)),
            self.attempt(|| self.renderer.check_every_page())
        );
        let (build, imports) = match built {
            Ok(built) => (built.errors.into(), outcome(built.unimported)),
            Err(error) => (skipped(&error), skipped(&error)),
        };
        let (render, thumbnail, page_shows) = match rendered {
            Ok(rendered) => (rendered.findings.into(), rendered.thumbnail, rendered.shows),
            Err(error) => (skipped(&error), None, false),
        };
        let checks = [
            (CheckKind::Types, outcome(types)),
            (CheckKind::Build, build),
            (CheckKind::Render, render),
            (CheckKind::Imports, imports),
        ];
        Report { checks: checks.into(), thumbnail, page_shows, ..Report::default() }
    }

    pub async fn drift(&self, request: &DriftRequest) -> DriftReport {
        let _running = self.running.lock().await;
        let report = self.attempt(|| self.drift.run(&self.renderer, request)).await;
        report.unwrap_or_else(|error| DriftReport { outcome: skipped(&error), reads_differently: false })
    }

    /// Starts the browser and the builder ahead of a check. Errors are ignored, because the check will hit
    /// and report them.
    pub async fn warm(&self) {
        tokio::join!(with_timeout(within_limit(build::warm(&self.builder))), self.renderer.prepare()).0.ok();
    }

    /// A check that runs short of memory beside the others gets one more try, alone.
    async fn attempt<T, F: Future<Output = Result<T>>>(&self, check: impl Fn() -> F) -> Result<T> {
        with_timeout(async {
            let shared = self.sandbox.read().await;
            let first = within_limit(check()).await;
            if !matches!(first, Err(Error::OutOfMemory(_))) {
                return first;
            }
            drop(shared);
            let _exclusive = self.sandbox.write().await;
            self.builder.stop().await;
            clock::sleep(MEMORY_RETURNS_IN).await;
            within_limit(check()).await
        })
        .await
    }
}

async fn with_timeout<T>(check: impl Future<Output = Result<T>>) -> Result<T> {
    clock::timeout(TIMEOUT, check).await.ok_or(Error::TimedOut(TIMEOUT.as_secs()))?
}

fn outcome(findings: Result<Findings>) -> Outcome {
    findings.map_or_else(|error| skipped(&error), Outcome::from)
}

fn skipped(why: &Error) -> Outcome {
    Outcome::Skipped { reason: why.to_string() }
}
