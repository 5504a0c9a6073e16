//! Which unused files an app arrived with. Other builders leave many behind, and the maker did not ask for them.

use std::{collections::HashSet, iter::successors, sync::Arc};

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    api::VersionKind,
    inspect::{Outcome, Report},
};
use takeback_sandbox::blocking;

/// Of the files that the imports check has found, those that the latest import before head holds.
pub async fn files(app: &Arc<App>, report: &Report) -> Result<HashSet<String>> {
    let Outcome::Ran { findings } = &report.imports else { return Ok(HashSet::new()) };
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
