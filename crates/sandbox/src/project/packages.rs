//! Installing a sandbox's packages to match its lockfile.

use std::{fmt, time::Duration};

use takeback_error::Result;
use takeback_proto::guest::layout::NPM_CACHE;

use crate::{
    Command,
    recipe::{Recipe, commands::program, layout::sandbox_dir},
    sandbox::Sandbox,
};

const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);

impl Sandbox {
    /// `notify` gets a notice for the maker if the Node that the app asks for cannot be used.
    pub async fn install_packages(
        &self,
        recipe: &Recipe,
        notify: impl FnOnce(String),
    ) -> Result<Result<(), InstallFailure>> {
        if let Some(notice) = self.select_node(&recipe.layout.app_dir()).await? {
            notify(notice);
        }
        if let Some(base) = &self.base
            && let Err(error) = self.backend.lend_npm_cache(&self.guest, &base.key).await
        {
            tracing::warn!("installing without the template's npm cache: {error}");
        }
        let (layout, manager) = (&recipe.layout, program(recipe.manager));
        let install = ["bash", "-c", include_str!("install.sh"), "install", manager, NPM_CACHE];
        let mut steps: Vec<_> = layout
            .install_folders()
            .into_iter()
            .map(|folder| Command::new(install).cwd(sandbox_dir(folder)))
            .collect();
        if !layout.install_folders().contains(&"") {
            // Node and TypeScript would find the template's packages in the folder above.
            steps.insert(0, Command::shell("[[ -f package.json ]] || rm -rf node_modules"));
        }
        if recipe.own_dev_server().is_none() {
            let script = [
                "bash",
                "-c",
                include_str!("provide_vite.sh"),
                "provide",
                &layout.app_dir(),
                &template_vite(),
            ];
            steps.push(Command::new(script));
        }
        steps.extend(recipe.sibling_builds.iter().map(|build| Command::shell(format!("exec >&2; {build}"))));
        for step in steps {
            let output = self.guest.exec(step.env("NO_COLOR", "1"), INSTALL_TIMEOUT, 3_000).await?;
            if output.exit_code != 0 {
                let ending = if output.timed_out { "\nIt was stopped after ten minutes." } else { "" };
                return Ok(Err(InstallFailure { manager, log: format!("{}{ending}", output.stderr.trim()) }));
            }
        }
        Ok(Ok(()))
    }

    /// Whether each package that the app lists is there, in whatever version.
    pub async fn has_its_packages(&self, recipe: &Recipe) -> Result<bool> {
        let script = r#"const { dependencies, devDependencies } = require("./package.json");
            const isThere = (name) => module.paths.some((folder) => fs.existsSync(`${folder}/${name}`));
            process.exit(Object.keys({ ...dependencies, ...devDependencies }).every(isThere) ? 0 : 1);"#;
        let check = Command::new(["node", "--eval", script]).cwd(recipe.layout.app_dir());
        Ok(self.guest.exec(check, INSTALL_TIMEOUT, 0).await?.exit_code == 0)
    }
}

#[derive(Clone)]
pub struct InstallFailure {
    manager: &'static str,
    /// What the package manager printed.
    pub log: String,
}

impl InstallFailure {
    pub const SUMMARY: &str = "The app's packages could not be installed.";
}

impl fmt::Display for InstallFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} said: {}", Self::SUMMARY, self.manager, self.log)
    }
}

impl From<InstallFailure> for String {
    fn from(failure: InstallFailure) -> Self {
        failure.to_string()
    }
}

fn template_vite() -> String {
    let package: serde_json::Value =
        serde_json::from_str(include_str!("../../../../templates/react/package.json"))
            .expect("the template's package.json is JSON");
    package["devDependencies"]["vite"].as_str().expect("the template has Vite").into()
}
