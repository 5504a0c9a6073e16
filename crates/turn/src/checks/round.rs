//! One round of checks, in their order.

use std::sync::Arc;

use takeback_app::{App, Faults};
use takeback_checks::inspector::{self, project_to_check};
use takeback_error::Result;
use takeback_proto::{
    api::PreviewStatus,
    inspect::{CheckKind, Finding, NO_DEV_SERVER, Outcome, Report},
    text::tail,
};
use takeback_sandbox::Sandbox;

use super::{browser_storage::Code, drift, explore, in_use::Trial, journeys, verdict};
use crate::scratch::Scratch;

/// The checks share one scratch copy, from the first of them until [`Round::end`].
pub struct Round<'r> {
    pub app: &'r Arc<App>,
    pub sandbox: &'r Sandbox,
    pub scratch: &'r Scratch,
    pub code: Code,
}

impl Round<'_> {
    /// The four checks of the code, and then `data`.
    pub async fn of_code_and_data(&self) -> Result<Report> {
        let (mut report, data) =
            drift::after(self.app, &self.sandbox.guest, self.scratch, self.code, self.of_code()).await?;
        report.checks.extend(data.map(|outcome| (CheckKind::Data, outcome)));
        Ok(report)
    }

    pub async fn of_data(&self) -> Result<Option<Outcome>> {
        Ok(drift::after(self.app, &self.sandbox.guest, self.scratch, self.code, async { Ok(()) }).await?.1)
    }

    /// Adds `explore`, which begins with the `touched` files, and `journeys`.
    pub async fn in_use(&self, report: &mut Report, touched: Vec<String>, before: &Faults) {
        let (guest, _checking) = (&self.sandbox.guest, self.app.begin_checks());
        let trial = Trial {
            app: self.app,
            guest,
            scratch: self.scratch,
            is_shown: matches!(self.code, Code::OfTurn),
        };
        // If the inspector does not answer, the other checks have said so.
        let saved = inspector::journeys(guest).await.unwrap_or_default();
        explore::check(trial, &saved, touched, before, report).await;
        journeys::check(trial, saved, report).await;
    }

    pub async fn end(self) {
        self.scratch.end_checks().await;
    }

    async fn of_code(&self) -> Result<Report> {
        let (app, guest) = (self.app, &self.sandbox.guest);
        app.follow_node_request(self.sandbox).await;
        app.dev_server_settled().await;
        let project = project_to_check(app).await;
        let mut report = inspector::check(guest, &project).await;
        // Vite closes its port to restart itself, and may never open it again. A fresh start either works or fails.
        if report.as_ref().is_ok_and(|report| why_render_was_skipped(report) == Some(NO_DEV_SERVER)) {
            app.restart_dev_server();
            if app.dev_server_settled().await == PreviewStatus::Ready {
                report = inspector::check(guest, &project).await;
            }
        }
        require_open(self.sandbox).await?;
        let mut report = report.unwrap_or_else(|error| {
            verdict::all_skipped(&format!("The sandbox's inspector gave no report: {error}."))
        });
        // The inspector only skips the render if the dev server is down. A dev server that fails to start is
        // a finding.
        if why_render_was_skipped(&report).is_some()
            && let PreviewStatus::Failed { message, log } = app.dev_server_settled().await
        {
            let (key, summary) = ("dev server".into(), "The app's server does not start.".into());
            let finding = Finding {
                key,
                summary,
                detail: format!("{message}\n{}", tail(&log, 1_500)),
                ..Finding::default()
            };
            report.checks.insert(CheckKind::Render, Outcome::Ran { findings: vec![finding] });
        }
        Ok(app.scrubber().all(report))
    }
}

pub async fn require_open(sandbox: &Sandbox) -> Result<()> {
    match sandbox.guest.is_closed() {
        true => Err(takeback_sandbox::Error::Closed(sandbox.guest.closed().await).into()),
        false => Ok(()),
    }
}

fn why_render_was_skipped(report: &Report) -> Option<&str> {
    match report.checks.get(&CheckKind::Render)? {
        Outcome::Skipped { reason } => Some(reason),
        Outcome::Ran { .. } => None,
    }
}
