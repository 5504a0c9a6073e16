//! The host's Chromium, which is mounted into sandboxes for the checks and the agent.

use std::env;
use std::path::{Path, PathBuf};

use takeback_proto::inspect::{CHROMIUM, CHROMIUM_NAMES};

use super::bwrap::{Invocation, is_system};
use crate::host::on_path;
use crate::{Error, Result};

/// Where a Chromium from outside the system's folders is mounted.
const MOUNT_POINT: &str = "/opt/takeback/chromium";
const FIX: &str = "Install it with `sudo apt install chromium`, or set CHROMIUM to the path of a Chrome or \
    Chromium that is not a snap. `./run` does either for you.";

pub struct Chromium {
    /// The real file, not a link.
    pub program: PathBuf,
}

impl Chromium {
    pub fn find() -> Result<Self> {
        let found = match env::var(CHROMIUM).ok().filter(|setting| !setting.is_empty()) {
            Some(setting) => {
                on_path(&setting).or_else(|| Some(PathBuf::from(&setting))).and_then(Self::at).ok_or_else(
                    || format!("{CHROMIUM} is {setting}, which is no Chromium that a sandbox can run"),
                )
            }
            None => CHROMIUM_NAMES
                .into_iter()
                .find_map(|name| Self::at(on_path(name)?))
                .ok_or_else(|| "none that a sandbox can run is on the PATH".into()),
        };
        found.map_err(|problem| Error::Unavailable { problem, fix: FIX.into() })
    }

    fn at(path: PathBuf) -> Option<Self> {
        let program = path.canonicalize().ok().filter(|program| program.is_file())?;
        let runs = if is_system(&program) {
            !starts_a_snap(&program)
        } else {
            // Its whole folder is bound, so that must be Chromium's own and not, say, a home folder.
            program.with_file_name("icudtl.dat").exists()
        };
        runs.then_some(Self { program })
    }

    pub fn mount(&self, bwrap: &mut Invocation) {
        match (self.program.parent(), self.program.file_name()) {
            (Some(folder), Some(name)) if !is_system(folder) => bwrap
                .path("--ro-bind-try", folder, MOUNT_POINT)
                .env(CHROMIUM, Path::new(MOUNT_POINT).join(name)),
            _ => bwrap.env(CHROMIUM, &self.program),
        };
    }
}

/// A snap's command is a link to `snap`, or on Ubuntu a short script. Neither works in a sandbox.
fn starts_a_snap(program: &Path) -> bool {
    let is_short = program.metadata().is_ok_and(|metadata| metadata.len() < 64 << 10);
    program.ends_with("snap")
        || (is_short && std::fs::read_to_string(program).is_ok_and(|script| script.contains("/snap/bin/")))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_outside_the_system_is_shared_only_if_it_is_chromiums_own() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("chrome");
        fs::write(&program, "exec /snap/bin/chromium").unwrap();
        assert!(starts_a_snap(&program));
        assert!(Chromium::at(program.clone()).is_none());
        fs::write(folder.path().join("icudtl.dat"), "").unwrap();
        assert!(Chromium::at(program).is_some());
    }
}
