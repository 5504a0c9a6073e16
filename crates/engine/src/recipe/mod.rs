//! How an app's packages are installed and its dev server started: as its files suggest, or as the maker says.

mod commands;
mod layout;
mod schema;
mod source_tree;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use takeback_proto::{
    ErrorCode, EventKind, Sha,
    api::{PackageManager, RunChoices, RunSettings},
    guest::layout::{APP, DEV_PORT},
};
use takeback_sandbox::Command;

use self::commands::{VITE, in_folder};
pub use self::{
    commands::{LOCKFILES, program},
    layout::{Layout, sandbox_dir},
    schema::Schema,
    source_tree::{Package, SourceTree, join, split},
};
use crate::{App, Error, Result, blocking, store::Survives};

const MAX_COMMAND_CHARS: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub manager: PackageManager,
    /// One line of bash, for the project's root.
    pub dev_command: String,
    pub layout: Layout,
    /// Lines of bash that follow an install.
    pub sibling_builds: Vec<String>,
    pub schema: Option<Schema>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self::of(&SourceTree::default(), &RunChoices::default())
    }
}

impl Recipe {
    pub fn of(files: &SourceTree, chosen: &RunChoices) -> Self {
        let layout = Layout::of(files);
        let manager = chosen.package_manager.unwrap_or_else(|| commands::manager_of(files, &layout));
        Self {
            manager,
            dev_command: (chosen.dev_command.clone())
                .unwrap_or_else(|| commands::dev_command(files, &layout, manager)),
            sibling_builds: commands::sibling_builds(files, &layout, manager),
            schema: Schema::of(files, &layout, manager),
            layout,
        }
    }

    /// Whether the template's packages and dev server suit it, as long as it lists the same packages.
    pub fn runs_as_the_template(&self) -> bool {
        self.manager == PackageManager::Npm && self.dev_command == VITE && !self.layout.is_workspace
    }

    /// `None` for plain Vite, which the sandbox starts in a quicker way of its own.
    pub fn own_dev_server(&self) -> Option<Command> {
        let setup = format!(
            "export PORT={DEV_PORT} HOST=127.0.0.1 BROWSER=none PATH=node_modules/.bin:{APP}/node_modules/.bin:$PATH"
        );
        let is_vite = self.dev_command == in_folder(&self.layout.app, VITE);
        (!is_vite).then(|| Command::shell(format!("{setup}\n{}", self.dev_command)))
    }

    /// Whether the dev command is told its port. Any other may listen where it likes.
    pub fn names_the_port(&self) -> bool {
        self.dev_command.contains("$PORT") || self.layout.server.is_some()
    }
}

impl App {
    pub(crate) async fn recipe(self: &Arc<Self>, version: Sha) -> Recipe {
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
            let detected_package_manager = commands::manager_of(&files, &detected.layout);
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
                app.log(tables, EventKind::Changed)
            })?;
            app.reinstall();
            Ok(())
        })
        .await
    }

    fn run_choices(&self) -> Result<RunChoices> {
        self.shared.store.read(|tables| tables.run_choices(&self.id))
    }
}
