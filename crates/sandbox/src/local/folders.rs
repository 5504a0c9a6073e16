//! Creating, copying and deleting folders whose content an app controls.
//!
//! Recursive operations run coreutils, which copes with any depth and follows no link inside a tree.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::error::Context;

/// Makes a folder that no other user can enter, and returns its real path.
pub fn private(folder: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).context("create", folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o700)).context("restrict", folder)?;
    folder.canonicalize().context("find", folder)
}

pub fn unique_name() -> String {
    takeback_proto::random_name(12)
}

/// Copies a tree with its modes and times, sharing blocks where the file system can.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut cp = Command::new("cp");
    cp.args(["-RP", "--preserve=mode,timestamps", "--reflink=auto", "-T", "--"]).args([from, to]);
    run(&mut cp).context("copy", from)
}

/// `folder` must be the host's own: a link given here would be followed.
pub fn remove(folder: &Path) -> Result<()> {
    let rm = || run(Command::new("rm").args(["-rf", "--"]).arg(folder));
    let chmod_and_rm = |_| {
        let _ = run(Command::new("chmod").args(["-R", "u+rwx", "--"]).arg(folder));
        rm()
    };
    rm().or_else(chmod_and_rm).context("delete", folder)
}

/// Replaces a small file in one step that survives a power cut.
pub fn write_durably(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        let draft = path.with_extension("new");
        let mut file = File::create(&draft)?;
        file.write_all(contents)?;
        file.sync_data()?;
        fs::rename(draft, path)?;
        File::open(path.parent().unwrap_or(path))?.sync_all()
    };
    write().context("write", path)
}

pub fn sync_file_system(folder: &Path) -> Result<()> {
    rustix::fs::syncfs(File::open(folder).context("open", folder)?).context("sync", folder)
}

fn run(command: &mut Command) -> io::Result<()> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it was killed")))
}

/// A folder that others are moved into before they are deleted, so that none is ever seen half deleted.
pub struct Trash {
    folder: PathBuf,
}

impl Trash {
    pub fn in_sandboxes(sandboxes_dir: &Path) -> Self {
        Self { folder: sandboxes_dir.join(".trash") }
    }

    /// A new folder, which the next server deletes if this one does not.
    pub fn scratch(&self) -> Result<PathBuf> {
        private(&self.folder.join(unique_name()))
    }

    /// Deletes whatever is at `path`, if anything.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        if !metadata.is_dir() {
            return fs::remove_file(path).context("delete", path);
        }
        let scratch = self.scratch()?;
        // Moving a folder needs write permission on it.
        fs::set_permissions(path, Permissions::from_mode(0o700)).context("delete", path)?;
        fs::rename(path, scratch.join("deleted")).context("delete", path)?;
        remove(&scratch)
    }

    pub fn empty_in_background(&self) {
        let left: Vec<_> = fs::read_dir(&self.folder).into_iter().flatten().flatten().collect();
        if !left.is_empty() {
            std::thread::spawn(move || left.iter().for_each(|entry| drop(remove(&entry.path()))));
        }
    }
}
