//! How the app is installed and started: as its files suggest, or as the maker says.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, Sha, Topic,
    api::{RunChoices, RunSettings},
};
use takeback_record::Survives;
use takeback_sandbox::{Recipe, SourceTree, blocking, manager_of};

use crate::{app::App, tables::run_choices::RunChoiceRows};

const MAX_COMMAND_CHARS: usize = 1_000;

impl App {
    pub async fn recipe(self: &Arc<Self>, version: Sha) -> Recipe {
        let app = self.clone();
        let read = move || Ok(Recipe::of(&SourceTree::at(&app.history, version)?, &app.run_choices()?));
        blocking(read).await.unwrap_or_else(|error| {
            tracing::warn!("{} is run as the template is: {error}", self.id);
            Recipe::default()
        })
    }

    pub async fn run_settings(self: &Arc<Self>) -> Result<RunSettings> {
        let (app, head) = (self.clone(), self.record().position.head);
        blocking(move || {
            let (files, chosen) = (SourceTree::at(&app.history, head)?, app.run_choices()?);
            let detected = Recipe::of(&files, &RunChoices { dev_command: None, ..chosen.clone() });
            let detected_package_manager = manager_of(&files, &detected.layout);
            Ok(RunSettings { chosen, detected_package_manager, detected_dev_command: detected.dev_command })
        })
        .await
    }

    /// A running app installs its packages and starts again.
    pub async fn choose_how_to_run(self: &Arc<Self>, mut choices: RunChoices) -> Result<()> {
        choices.dev_command =
            choices.dev_command.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty());
        let is_bad = |line: &String| line.chars().count() > MAX_COMMAND_CHARS || line.contains(['\0', '\n']);
        if choices.dev_command.as_ref().is_some_and(is_bad) {
            let message =
                format!("The dev command must be one line of at most {MAX_COMMAND_CHARS} characters.");
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        self.change(move |writer| {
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

    fn run_choices(&self) -> Result<RunChoices> {
        self.engine.record.read(|tables| tables.run_choices(&self.id))
    }
}
