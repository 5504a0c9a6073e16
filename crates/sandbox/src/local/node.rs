//! The host's Node and npm. Sandboxes use them to download the Node that apps run on, and as a fallback if
//! that download fails.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::bwrap::{Invocation, is_system};
use crate::host::on_path;
use crate::{Error, Result};

/// Where a Node from outside the system's folders is mounted.
const MOUNT_POINT: &str = "/opt/takeback/node";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const FIX: &str = "Install Node 22 or newer, with npm, from nodejs.org, and put it on the PATH.";

pub struct Node {
    pub version: String,
    /// The real file, not a link or a version manager's shim.
    pub binary: PathBuf,
    /// The folder of the npm package.
    pub npm: PathBuf,
}

impl Node {
    pub fn find() -> Result<Self> {
        let unavailable = |problem| Error::Unavailable { problem, fix: FIX.into() };
        let output = Command::new("node").args(["-p", "process.version + ' ' + process.execPath"]).output();
        let output = output
            .map_err(|error| unavailable(format!("Apps need Node, and `node` does not run: {error}.")))?;
        let answer = String::from_utf8_lossy(&output.stdout);
        let (version, binary) = answer.trim_end().split_once(' ').ok_or_else(|| {
            unavailable(format!("`node` does not work: {}.", String::from_utf8_lossy(&output.stderr).trim()))
        })?;
        if !runs_vite(version) {
            return Err(unavailable(format!(
                "Vite needs Node 20.19, 22.12 or newer, and this is {version}."
            )));
        }
        let binary = PathBuf::from(binary);
        let npm =
            [Some(binary.with_file_name("npm")), on_path("npm")].into_iter().flatten().find_map(npm_package);
        let npm = npm.ok_or_else(|| unavailable(format!("Node {version} is installed without npm.")))?;
        Ok(Self { version: version.into(), binary, npm })
    }

    /// Binds only Node's own files: its prefix may be a home folder.
    pub fn mount(&self, bwrap: &mut Invocation, more_programs: Option<&Path>) {
        let place = |path| Path::new(MOUNT_POINT).join(path);
        let prefix = self.binary.ancestors().nth(2).unwrap_or(&self.binary);
        bwrap.path("--ro-bind-try", prefix.join("include/node"), place("include/node"));
        if is_system(&self.binary) {
            bwrap.path("--symlink", &self.binary, place("bin/node"));
        } else {
            bwrap.path("--ro-bind", &self.binary, place("bin/node"));
            if holds_shared_node(&prefix.join("lib")) {
                bwrap.path("--ro-bind", prefix.join("lib"), place("lib"));
            }
        }
        // A distribution's npm finds its dependencies beside its real folder.
        bwrap.path(if is_system(&self.npm) { "--symlink" } else { "--ro-bind" }, &self.npm, place("npm"));
        bwrap.path("--symlink", "../npm/bin/npm-cli.js", place("bin/npm"));
        bwrap.path("--symlink", "../npm/bin/npx-cli.js", place("bin/npx"));
        let more = more_programs.map(|folder| format!("{}:", folder.display())).unwrap_or_default();
        bwrap.env("PATH", format!("{MOUNT_POINT}/bin:{more}{SYSTEM_PATH}"));
    }
}

fn npm_package(command: PathBuf) -> Option<PathBuf> {
    let script = command.canonicalize().ok().filter(|script| script.ends_with("bin/npm-cli.js"))?;
    script.ancestors().nth(2).map(Path::to_owned)
}

/// Whether Node is built as a shared library, as conda's is. It then loads other libraries from the same
/// folder.
fn holds_shared_node(lib: &Path) -> bool {
    let mut entries = fs::read_dir(lib).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with("libnode."))
}

fn runs_vite(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
    matches!(
        (numbers.next(), numbers.next()),
        (Some(20), Some(19..)) | (Some(22), Some(12..)) | (Some(23..), _)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_versions_that_vite_supports_pass() {
        assert!(["v20.19.0", "v22.12.0", "v24.0.0"].into_iter().all(runs_vite));
        assert!(!["v18.20.4", "v20.18.3", "v21.7.0", "v22.11.0", ""].into_iter().any(runs_vite));
    }
}
