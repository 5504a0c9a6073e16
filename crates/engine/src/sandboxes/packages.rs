//! Bringing a sandbox's packages in step with its lockfile.

use std::time::Duration;

use takeback_proto::guest::layout::NPM_CACHE;
use takeback_sandbox::Command;

use super::Sandbox;
use crate::Result;

const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);

impl Sandbox {
    /// The inner error tells the maker what npm said.
    pub async fn install_packages(&self) -> Result<Result<(), String>> {
        // The template's tarballs join the app's own, so that nothing installed before needs the network.
        let script = format!(
            "[ -f package.json ] || exit 0
             if [ -d {NPM_CACHE} ] && [ ! -e ~/.npm/seeded ]; then
               mkdir -p ~/.npm && cp -rn --no-preserve=mode {NPM_CACHE}/. ~/.npm; touch ~/.npm/seeded
             fi
             npm install --no-save --prefer-offline"
        );
        let output = self.guest.exec(Command::shell(script), INSTALL_TIMEOUT, 1_500).await?;
        Ok(match output.exit_code {
            0 => Ok(()),
            _ => {
                Err(format!("The app's packages could not be installed. npm said: {}", output.stderr.trim()))
            }
        })
    }
}
