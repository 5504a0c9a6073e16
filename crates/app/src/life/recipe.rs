//! How the app is installed and started: as its files suggest, or as the maker says.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{Sha, api::RunChoices};
use takeback_sandbox::{Recipe, SourceTree, blocking};

use crate::{app::App, tables::run_choices::RunChoiceRows};

impl App {
    pub async fn recipe(self: &Arc<Self>, version: Sha) -> Recipe {
        let app = self.clone();
        let read = move || Ok(Recipe::of(&SourceTree::at(&app.history, version)?, &app.run_choices()?));
        blocking(read).await.unwrap_or_else(|error| {
            tracing::warn!("{} is run as the template is: {error}", self.id);
            Recipe::default()
        })
    }

    pub fn run_choices(&self) -> Result<RunChoices> {
        self.engine.record.read(|tables| tables.run_choices(&self.id))
    }
}
