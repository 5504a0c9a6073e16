//! Adding a service's template files to an app.

use std::{collections::BTreeMap, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use takeback_error::Result;
use takeback_history::Overflow;
use takeback_proto::text::shorten;
use takeback_sandbox::{Guest, node_script, wait};

use super::definition::{AppHandle, Scaffold};
use crate::{
    error::AppError,
    versions::draft::{BY_HAND, Draft},
    writer::Writer,
};

/// This is long enough to install the packages, in an app that has lost them.
const TIMEOUT: Duration = Duration::from_secs(300);

/// The SHA-256 of files as an earlier release wrote them. One that nobody has changed since is brought up to date.
const OUTDATED: [&str; 2] = [
    // server/main.ts and server/vite.config.ts, which did not serve the routes of services.
    "adebf05b6ae798505d21fe07784c9972956ca1bfecf8959ea54a6915cc8842d3",
    "03a7f47127f1220c49210facc8b98338e0a52e5963d3f9856600578a1d16f2fb",
];

#[derive(Deserialize)]
pub(super) struct Written {
    added: Vec<String>,
    kept: Vec<String>,
}

impl Written {
    pub fn has_added(&self, path: &str) -> bool {
        self.added.iter().any(|added| added == path)
    }

    /// The lines that tell the agent of the files.
    pub fn describe(self) -> String {
        let lists = [("Added", self.added), ("Already there, and left as they are", self.kept)].into_iter();
        let line =
            |(heading, files): (_, Vec<_>)| format!("{heading}: {}.\n", shorten(&files.join(", "), 1_000));
        lists.filter(|(_, files)| !files.is_empty()).map(line).collect()
    }
}

impl AppHandle {
    /// The files become a version, which can be undone.
    pub async fn add_files(&self, scaffolds: &'static [Scaffold], message: &'static str) -> Result<()> {
        self.add_files_then(scaffolds.into(), message, async { Ok(()) }).await
    }

    /// `finish` runs before the version is saved, which happens even if it fails.
    pub(super) async fn add_files_then(
        &self,
        scaffolds: Vec<Scaffold>,
        message: &'static str,
        finish: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Result<()> {
        let add = move |writer: &mut Writer| {
            writer.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?;
            wait(write(&scaffolds, &writer.wake()?.sandbox.guest))?;
            let finished = wait(finish);
            writer.save(Draft::edit(message), Overflow::LeaveOut, |_| None).and(finished)
        };
        self.0.change(add).await
    }
}

pub(super) async fn write(scaffolds: &[Scaffold], guest: &Guest) -> Result<Written> {
    let part = |it: &Scaffold| json!({ "packages": it.packages, "files": BTreeMap::from_iter(it.files.iter().copied()) });
    let parts: Vec<_> = scaffolds.iter().map(part).collect();
    let template: Value = serde_json::from_str(include_str!("../../../../templates/react/package.json"))
        .expect("the template's package.json is JSON");
    let command = node_script(
        include_str!("scaffold.js"),
        &json!({ "template": template, "parts": parts, "outdated": OUTDATED }),
    );
    let output = guest.exec(command, TIMEOUT, 8_000).await?;
    Ok(serde_json::from_str(&output.stdout)
        .map_err(|_| AppError::ScaffoldFailed { stderr: output.stderr.clone() })?)
}
