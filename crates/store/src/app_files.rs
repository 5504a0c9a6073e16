//! One app's immutable files, as its holder keeps them in the bucket.
//!
//! A file is uploaded first, and the app's next transaction names it. A file is deleted only after a transaction
//! has stopped naming it. With no shared store, the app's folder is the only copy, and nothing is done here.

use std::{
    collections::HashSet,
    fs::File,
    path::{Path, PathBuf},
};

use futures::{StreamExt, TryStreamExt, stream};
use takeback_error::{Error, Result};
use takeback_history::{Blobs, Holds, Repository};
use takeback_proto::{ApiError, AppId};
use takeback_record::{AppDir, Survives, block_on};

use crate::{
    bucket::TRANSFERS_AT_ONCE,
    lease::{Held, Lease},
    objects::{Object, ObjectRows, new_key},
    shared::stored_files,
};

#[derive(Clone)]
pub struct AppFiles {
    lease: Lease,
    app: AppId,
    dir: PathBuf,
}

impl AppFiles {
    pub fn new(lease: Lease, app: AppId, dir: AppDir) -> Self {
        Self { lease, app, dir: dir.0 }
    }

    /// Makes a new app's folder, and its object stores for versions and for snapshots.
    pub fn create_repositories(&self) -> Result<[Repository; 2]> {
        AppDir(self.dir.clone()).create()?;
        self.repositories(Repository::create_on)
    }

    /// Opens the object stores for versions and for snapshots, with exactly the packs that the record names.
    pub fn open_repositories(&self) -> Result<[Repository; 2]> {
        let Some(held) = &self.lease.held else { return self.repositories(Repository::open_on) };
        held.member.store.prune(&self.app, &self.dir)?;
        self.fetch(|path| path.extension().is_some_and(|it| it == "pack"))?;
        self.repositories(Repository::create_on)
    }

    /// Makes sure that the app's folder has the files that `is_wanted` picks.
    pub fn fetch(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
        self.lease.held.iter().try_for_each(|held| held.member.store.fetch(&self.app, &self.dir, &is_wanted))
    }

    /// Takes each file's present path, and the one that it is about to get in the app's folder.
    pub fn upload(&self, files: &[(PathBuf, PathBuf)]) -> Result<()> {
        let Some(held) = &self.lease.held else { return Ok(()) };
        let stored = self.stored_paths(held)?;
        let new = files.iter().filter(|(_, to)| !stored.contains(to));
        let upload = async |(from, to): &(PathBuf, PathBuf)| {
            self.upload_one(held, &File::open(from).map_err(Error::io(from))?, to).await
        };
        block_on(stream::iter(new).map(Ok).try_for_each_concurrent(TRANSFERS_AT_ONCE, upload))
    }

    /// For a folder that has come from elsewhere, as from a backup.
    pub fn upload_all(&self) -> Result<()> {
        self.upload(&Vec::from_iter(stored_files(&self.dir).into_iter().map(|file| (file.clone(), file))))
    }

    /// Deletes the files that `is_unwanted` picks from the store. The app's folder is left to the caller.
    pub fn delete(&self, is_unwanted: impl Fn(&Path) -> bool) -> Result<()> {
        let Some(held) = &self.lease.held else { return Ok(()) };
        // An upload that is not named yet may be what replaces these files, or be one of them.
        if !held.unnamed.lock().is_empty() {
            self.lease.write(Survives::PowerCut, |_| Ok(()))?;
        }
        let keys = self.lease.write(Survives::PowerCut, |tables| {
            let objects = tables.objects(&self.app)?.into_iter();
            let unwanted = objects.filter(|object| is_unwanted(&self.dir.join(&object.path)));
            unwanted.map(|object| tables.forget_object(&object.key).map(|()| object.key)).collect()
        })?;
        // The record has the last word, so the cache must follow it whatever the bucket says.
        if let Err(error) = held.member.store.bucket.delete(keys) {
            tracing::warn!("files of {} stay in the bucket until garbage is collected: {error}", self.app);
        }
        Ok(())
    }

    /// Deletes the app's folder, and all that the store has of it.
    pub fn delete_all(&self) -> Result<()> {
        self.delete(|_| true).and_then(|()| AppDir(self.dir.clone()).remove())
    }

    fn repositories(
        &self,
        open: impl Fn(Option<Box<dyn Blobs>>, &Path, Holds) -> takeback_history::Result<Repository>,
    ) -> Result<[Repository; 2]> {
        let (dir, blobs) =
            (AppDir(self.dir.clone()), || self.lease.held.as_ref().map(|_| Box::new(self.clone()) as _));
        Ok([
            open(blobs(), &dir.history(), Holds::Versions)?,
            open(blobs(), &dir.private(), Holds::Snapshots)?,
        ])
    }

    /// The files that are named, or that the next transaction names.
    fn stored_paths(&self, held: &Held) -> Result<HashSet<PathBuf>> {
        // An upload goes from unnamed to named, so they are read in that order.
        let mut objects = held.unnamed.lock().clone();
        objects.retain(|object| object.app == self.app);
        objects.extend(held.member.store.record.read(|tables| tables.objects(&self.app))?);
        Ok(objects.into_iter().map(|object| self.dir.join(object.path)).collect())
    }

    async fn upload_one(&self, held: &Held, content: &File, to: &Path) -> Result<()> {
        let path = to.strip_prefix(&self.dir).expect("it is in the app's folder").to_string_lossy().into();
        let key = new_key(&self.app, held.epoch);
        self.lease.check()?;
        let bytes = held.member.store.bucket.upload(&key, content).await?;
        // The file must not reach the cache after the app has been loaded from it again.
        self.lease.check()?;
        held.unnamed.lock().push(Object { app: self.app.clone(), path, key, bytes });
        Ok(())
    }
}

impl Blobs for AppFiles {
    fn put(&self, pack: &Path, content: &File) -> Result<(), ApiError> {
        let Some(held) = &self.lease.held else { return Ok(()) };
        // A pack is named for its content, so the same one may be written twice.
        let is_stored = pack.exists() && self.stored_paths(held)?.contains(pack);
        if is_stored { Ok(()) } else { Ok(block_on(self.upload_one(held, content, pack))?) }
    }

    fn remove(&self, pack: &Path) -> Result<(), ApiError> {
        Ok(self.delete(|path| path == pack)?)
    }
}
