//! How an app's packages are installed and its dev server started: as its files suggest, or as the maker says.

pub(crate) mod commands;
pub(crate) mod layout;
mod page_tool;
pub(crate) mod schema;
pub(crate) mod source_tree;
#[cfg(test)]
mod tests;

use takeback_proto::{
    api::{PackageManager, RunChoices},
    guest::layout::{APP, DEV_PORT},
};

use crate::{
    Command,
    recipe::{
        commands::{VITE, in_folder},
        layout::Layout,
        schema::SchemaCommand,
        source_tree::SourceTree,
    },
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub manager: PackageManager,
    /// One line of bash, to run in the project's root.
    pub dev_command: String,
    pub layout: Layout,
    /// The commands that build a workspace's other packages after an install.
    pub sibling_builds: Vec<String>,
    pub schema: Option<SchemaCommand>,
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
            schema: SchemaCommand::of(files, &layout, manager),
            layout,
        }
    }

    /// Whether the app can use the template's packages and dev server, as long as it lists the same packages.
    pub fn runs_as_the_template(&self) -> bool {
        self.manager == PackageManager::Npm && self.dev_command == VITE && !self.layout.is_workspace
    }

    /// The app's own dev command. `None` for plain Vite, which we start directly because that is faster.
    pub fn own_dev_server(&self) -> Option<Command> {
        let setup = format!(
            "export PORT={DEV_PORT} HOST=127.0.0.1 BROWSER=none PATH=node_modules/.bin:{APP}/node_modules/.bin:$PATH"
        );
        let is_vite = self.dev_command == in_folder(&self.layout.app, VITE);
        (!is_vite).then(|| Command::shell(format!("{setup}\n{}", self.dev_command)))
    }

    /// Whether the dev command is given its port. If not, it may listen on any port.
    pub fn names_the_port(&self) -> bool {
        self.dev_command.contains("$PORT") || self.layout.server.is_some()
    }
}
