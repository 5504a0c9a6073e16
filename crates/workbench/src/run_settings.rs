//! The package manager and the dev command, as detected and as the maker chooses them.

use std::sync::Arc;

use takeback_app::{App, RunChoiceRows};
use takeback_error::Result;
use takeback_proto::{
    Topic,
    api::{RunChoices, RunSettings},
};
use takeback_record::Survives;
use takeback_sandbox::{Recipe, SourceTree, blocking, manager_of};

use crate::error::WorkbenchError;

const MAX_COMMAND_CHARS: usize = 1_000;

pub async fn run_settings(app: &Arc<App>) -> Result<RunSettings> {
    let (app, head) = (app.clone(), app.record().position.head);
    blocking(move || {
        let (files, chosen) = (SourceTree::at(&app.history, head)?, app.run_choices()?);
        let detected = Recipe::of(&files, &RunChoices { dev_command: None, ..chosen.clone() });
        let detected_package_manager = manager_of(&files, &detected.layout);
        Ok(RunSettings { chosen, detected_package_manager, detected_dev_command: detected.dev_command })
    })
    .await
}

/// A running app installs its packages and starts again.
pub async fn set_run_choices(app: &Arc<App>, mut choices: RunChoices) -> Result<()> {
    choices.dev_command =
        choices.dev_command.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty());
    let is_invalid = |line: &String| line.chars().count() > MAX_COMMAND_CHARS || line.contains(['\0', '\n']);
    if choices.dev_command.as_ref().is_some_and(is_invalid) {
        return Err(WorkbenchError::InvalidDevCommand { max_chars: MAX_COMMAND_CHARS }.into());
    }
    app.change(move |writer| {
        let app = writer.app;
        app.transact(Survives::PowerCut, |record, tables| {
            record.packages_stale = true;
            tables.put_run_choices(&app.id, &choices)?;
            app.log_change(tables, Topic::App)
        })?;
        app.reinstall();
        Ok(())
    })
    .await
}
