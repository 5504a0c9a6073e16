//! Bringing a sandbox's packages in step with its lockfile.

use std::time::Duration;

use takeback_proto::guest::layout::NPM_CACHE;
use takeback_sandbox::Command;

use super::Sandbox;
use crate::{
    Result,
    recipe::{Recipe, program},
};

const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);

impl Sandbox {
    /// The inner error tells the maker what the package manager said.
    pub async fn install_packages(&self, recipe: &Recipe) -> Result<Result<(), String>> {
        if let Some(base) = &self.base
            && let Err(error) = base.backend.lend_npm_cache(&self.guest, &base.key).await
        {
            tracing::warn!("installing without the template's npm cache: {error}");
        }
        let manager = program(recipe.manager);
        let script = Command::new(["bash", "-c", include_str!("install.sh"), "install", manager, NPM_CACHE]);
        let output = self.guest.exec(script, INSTALL_TIMEOUT, 1_500).await?;
        Ok(match output.exit_code {
            0 => Ok(()),
            _ => Err(format!(
                "The app's packages could not be installed. {manager} said: {}",
                output.stderr.trim()
            )),
        })
    }
}
