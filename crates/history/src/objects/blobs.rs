//! Durable storage for packs: the only place where objects are made durable, or deleted.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    thread,
};

use takeback_proto::ApiError;
use tempfile::NamedTempFile;

use crate::error::{Error, IoContext, Result};

/// Git's own prefix for unfinished files in an object store.
pub(super) const TEMP_PREFIX: &str = "tmp_";

/// Keeps a repository's packs away from this machine, whose copies are then only a cache. "Blob" here means an
/// immutable file, as in blob storage, and not a git blob.
///
/// A pack is known by its path in the repository's `objects/pack`. Its index is not kept, since opening the
/// repository makes it again.
pub trait Blobs: Send + Sync {
    /// It is called before the pack can be read.
    fn put(&self, pack: &Path, content: &File) -> Result<(), ApiError>;

    fn remove(&self, pack: &Path) -> Result<(), ApiError>;
}

/// A finished pack and its index, as temporary files in the repository's `objects/pack`.
pub(super) struct NewPack {
    /// The pack's checksum in hex, which git uses as its name.
    pub checksum: String,
    pub data: NamedTempFile,
    pub index: NamedTempFile,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// New objects from a [`PackWriter`](super::PackWriter).
    Write,
    /// Existing objects that git has merged or copied.
    Repack,
}

/// A repository's `objects/pack`. A pack is identified by the path of its index.
pub(super) struct PackFolder {
    pub dir: PathBuf,
    pub blobs: Option<Box<dyn Blobs>>,
}

impl PackFolder {
    /// Once this returns, the pack survives a power cut. If it is interrupted, the pack is whole or absent.
    pub fn put(&self, NewPack { checksum, data, index, origin }: NewPack) -> Result<PathBuf> {
        // Repacking also runs in the background, where it must not set off a fault that a test meant for a request.
        let step = |name| match origin {
            Origin::Write => takeback_fault::step(name),
            Origin::Repack => Ok(()),
        };
        let index_path = self.dir.join(format!("pack-{checksum}.idx"));
        if let Some(blobs) = &self.blobs {
            blobs.put(&index_path.with_extension("pack"), data.as_file()).map_err(Error::Refused)?;
        }
        let install = || {
            step("pack written")?;
            sync_both(data.as_file(), index.as_file())?;
            step("pack synced")?;
            // The index goes last, because readers ignore a pack that has none.
            data.persist(index_path.with_extension("pack"))?;
            step("pack named")?;
            index.persist(&index_path)?;
            step("index named")
        };
        install().doing("writing a pack in", &self.dir)?;
        sync_dir(&self.dir).map(|()| index_path)
    }

    pub fn list(&self) -> Result<Vec<PathBuf>> {
        let files = fs::read_dir(&self.dir).and_then(|files| files.map(|file| Ok(file?.path())).collect());
        let mut files: Vec<_> = files.doing("listing", &self.dir)?;
        files.retain(|file| {
            file.extension().is_some_and(|extension| extension == "idx") && !is_temporary(file)
        });
        Ok(files)
    }

    pub fn remove(&self, index: &Path) -> Result<()> {
        if let Some(blobs) = &self.blobs {
            blobs.remove(&index.with_extension("pack")).map_err(Error::Refused)?;
        }
        let files = [index.to_owned(), index.with_extension("pack")];
        files.iter().try_for_each(|file| fs::remove_file(file).doing("removing", file))
    }
}

pub(super) fn is_temporary(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(TEMP_PREFIX.as_bytes()))
}

/// Syncs two files at the same time, so that a commit waits for the disk once and not twice.
fn sync_both(first: &File, second: &File) -> io::Result<()> {
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, || second.sync_data())?;
        first.sync_data().and(other.join().expect("a sync does not panic"))
    })
}

/// Makes the names in a folder durable.
pub(crate) fn sync_dir(dir: &Path) -> Result<()> {
    File::open(dir).and_then(|dir| dir.sync_all()).doing("syncing", dir)
}
