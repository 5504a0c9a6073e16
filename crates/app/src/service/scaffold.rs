//! Adding a service's template files to an app.

use std::{collections::BTreeMap, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use takeback_error::Result;
use takeback_history::Overflow;
use takeback_proto::text::shorten;
use takeback_sandbox::{Guest, node_script, wait};

use super::definition::AppHandle;
use crate::{
    error::AppError,
    versions::draft::{BY_HAND, Draft},
    writer::Writer,
};

/// This is long enough to install the packages, in an app that has lost them.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Written {
    added: Vec<String>,
    kept: Vec<String>,
}

/// Files for an app, with the packages of the template that they need.
#[derive(Clone, Copy)]
pub struct Scaffold {
    pub packages: &'static [&'static str],
    /// Each path with its text. A `package.json` is merged into the app's.
    pub files: &'static [(&'static str, &'static str)],
}

impl AppHandle {
    /// For the maker's button: the files become a version, which can be undone.
    pub async fn add_files(&self, scaffolds: &'static [Scaffold], message: &'static str) -> Result<()> {
        let add = move |writer: &mut Writer| {
            writer.save(Draft::edit(BY_HAND), Overflow::LeaveOut, |_| None)?;
            wait(write(scaffolds, &writer.wake()?.sandbox.guest))?;
            writer.save(Draft::edit(message), Overflow::LeaveOut, |_| None).map(drop)
        };
        self.0.change(add).await
    }

    /// For an agent's tool: the files become part of the running turn. Gives the lines that tell the agent of them.
    pub async fn add_files_in_turn(&self, scaffolds: &[Scaffold]) -> Result<String> {
        let Written { added, kept } = write(scaffolds, self.0.wake().await?.guest()).await?;
        let lists = [("Added", added), ("Already there, and left as they are", kept)].into_iter();
        let line =
            |(heading, files): (_, Vec<_>)| format!("{heading}: {}.\n", shorten(&files.join(", "), 500));
        Ok(lists.filter(|(_, files)| !files.is_empty()).map(line).collect())
    }
}

async fn write(scaffolds: &[Scaffold], guest: &Guest) -> Result<Written> {
    let part = |it: &Scaffold| json!({ "packages": it.packages, "files": BTreeMap::from_iter(it.files.iter().copied()) });
    let parts: Vec<_> = scaffolds.iter().map(part).collect();
    let template: Value = serde_json::from_str(include_str!("../../../../templates/react/package.json"))
        .expect("the template's package.json is JSON");
    let command = node_script(include_str!("scaffold.js"), &json!({ "template": template, "parts": parts }));
    let output = guest.exec(command, TIMEOUT, 4_000).await?;
    Ok(serde_json::from_str(&output.stdout)
        .map_err(|_| AppError::ScaffoldFailed { stderr: output.stderr.clone() })?)
}
