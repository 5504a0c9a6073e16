//! Which unused files an app arrived with. Other builders leave many behind, and the maker did not ask for them.

use std::{collections::HashSet, iter::successors, sync::Arc};

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    api::VersionKind,
    inspect::{CheckKind, Outcome, Report},
};
use takeback_sandbox::blocking;

/// The unused files in `report` that were already there in the latest import before head.
pub async fn files(app: &Arc<App>, report: &Report) -> Result<HashSet<String>> {
    let Some(Outcome::Ran { findings }) = report.checks.get(&CheckKind::Imports) else {
        return Ok(HashSet::new());
    };
    let mut unused: HashSet<_> = findings.iter().filter_map(|finding| finding.file.clone()).collect();
    if unused.is_empty() {
        return Ok(unused);
    }
    let app = app.clone();
    blocking(move || {
        let head = app.record().position.head;
        let mut versions = successors(app.version(head).ok(), |version| app.version(version.parent?).ok());
        let Some(import) = versions.find(|version| version.kind == VersionKind::Import) else {
            return Ok(HashSet::new());
        };
        let files = app.history.trees().list(app.history.tree_of(import.sha)?)?;
        unused.retain(|file| files.contains_key(file.as_bytes()));
        Ok(unused)
    })
    .await
}
