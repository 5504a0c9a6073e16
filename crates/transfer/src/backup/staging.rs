//! A temporary data folder in which a backup is put together or unpacked.
//!
//! It lies inside the real one, so that files reach it by hard links and leave it by renames.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use takeback_error::{Error, Result};
use takeback_history::{Holds, Repository};
use takeback_proto::AppId;
use takeback_record::{AppDir, DataDir};
use tempfile::TempDir;

use crate::fsck::objects::{FsckReport, fsck};

const ATTEMPTS: usize = 4;
/// An older staging folder was left by a process that was killed.
const MAX_AGE: Duration = Duration::from_secs(24 * 3_600);

/// Dropping it removes it.
pub(crate) struct StagingDir {
    pub dir: DataDir,
    _folder: TempDir,
}

impl StagingDir {
    pub fn new(inside: &DataDir) -> Result<Self> {
        let all = inside.stages();
        fs::create_dir_all(&all).map_err(Error::io(&all))?;
        for old in fs::read_dir(&all).map_err(Error::io(&all))?.flatten() {
            let age = old.metadata().and_then(|old| old.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > MAX_AGE) {
                fs::remove_dir_all(old.path()).ok();
            }
        }
        let folder = TempDir::new_in(&all).map_err(Error::io(&all))?;
        Ok(Self { dir: DataDir::claim(folder.path(), inside.schema())?, _folder: folder })
    }

    /// Fills and checks a new staging folder. A running server may drop an object just after its row was copied, so
    /// one with faults is made again. The same number of faults twice means that they are the data folder's own.
    pub fn until_whole(inside: &DataDir, fill: impl Fn(&Self) -> Result<()>) -> Result<(Self, FsckReport)> {
        let mut earlier = None;
        for attempt in 1.. {
            let staging = Self::new(inside)?;
            fill(&staging)?;
            let report = staging.check()?;
            if report.faults.is_empty() || earlier == Some(report.faults.len()) || attempt == ATTEMPTS {
                return Ok((staging, report));
            }
            earlier = Some(report.faults.len());
        }
        unreachable!("the last attempt returns")
    }

    pub fn check(&self) -> Result<FsckReport> {
        for app in fs::read_dir(self.dir.apps()).map_err(Error::io(self.dir.apps()))?.flatten() {
            let app = AppDir(app.path());
            // A backup holds only packs, so this adds the rest of each repository. If it fails, `fsck` says so.
            Repository::create(&app.history(), Holds::Versions).ok();
            Repository::create(&app.private(), Holds::Snapshots).ok();
        }
        fsck(self.dir.root(), self.dir.schema())
    }

    pub fn link_app(&self, from: &DataDir, app: &AppId) -> Result<()> {
        let (source, place) = (from.app(app).0, self.dir.app(app).0);
        // Packs are merged by adding the new one first, so a pass that adds nothing has seen every object.
        while link_new_files(&source, &place).map_err(Error::io(&source))? > 0 {}
        Ok(())
    }

    pub fn link_keys(&self, from: &DataDir) -> Result<()> {
        let keys = from.key_files().into_iter().zip(self.dir.key_files());
        keys.filter(|(key, _)| key.exists())
            .try_for_each(|(key, place)| link(&key, &place).map_err(Error::io(key)))
    }
}

fn link_new_files(source: &Path, place: &Path) -> io::Result<usize> {
    let mut linked = 0;
    for file in kept_files(source)?.into_iter().filter(|file| !place.join(file).exists()) {
        match link(&source.join(&file), &place.join(&file)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => linked += 1,
        }
    }
    Ok(linked)
}

fn link(file: &Path, place: &Path) -> io::Result<()> {
    fs::create_dir_all(place.parent().expect("it is inside the stage"))?;
    fs::hard_link(file, place).or_else(|_| fs::copy(file, place).map(drop))
}

/// The files below `folder` that belong in a backup, relative to it.
pub(crate) fn kept_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut unread) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = unread.pop() {
        let entries = match fs::read_dir(folder.join(&inner)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let (path, kind) = (inner.join(entry.file_name()), entry.file_type()?);
            if kind.is_dir() {
                unread.push(path);
            } else if kind.is_file() && is_kept(&path) {
                files.push(path);
            }
        }
    }
    Ok(files)
}

/// Whether a file in an app's folder belongs in a backup. Of a repository, only the packs do: the rest is derived,
/// and its config and hooks could make git run anything.
pub(crate) fn is_kept(in_app: &Path) -> bool {
    let names: Vec<_> = in_app.iter().map(|name| name.to_string_lossy()).collect();
    match &names[..] {
        [top, rest @ ..] if top.ends_with(".git") => matches!(rest, [objects, folder, pack]
            if objects == "objects" && folder == "pack" && pack.starts_with("pack-")
                && (pack.ends_with(".pack") || pack.ends_with(".idx"))),
        names => !names.is_empty(),
    }
}
