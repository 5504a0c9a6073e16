//! Connecting to a shared store, and what can be done there without a lease.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use takeback_error::{Error, Result};
use takeback_proto::{AppId, model::Secret};
use takeback_record::{KeyFiles, Postgres, Record, Seal, Survives, block_on};

use crate::{
    bucket::{Bucket, TRANSFERS_AT_ONCE},
    error::StoreError,
    objects::{Object, ObjectRows},
};

/// An object that shows the bucket to be this store's.
const MARKER: &str = "store";
/// The folders of an app whose files are kept in the bucket.
const FOLDERS: [&str; 3] = ["history.git/objects/pack", "private.git/objects/pack", "releases"];

#[derive(Clone)]
pub struct StoreAddress {
    pub postgres: Secret,
    /// As `s3://BUCKET/PREFIX`.
    pub objects: String,
    /// How long a server may be silent before the others take its apps.
    pub lease_timeout: Duration,
}

pub struct SharedStore {
    pub record: Record,
    pub(crate) bucket: Bucket,
    /// Connections of their own, so that a busy server does not seem dead.
    pub(crate) heartbeats: Record,
    pub lease_timeout: Duration,
}

impl SharedStore {
    /// Sets up a new store, and migrates an older one. `name` says who is connecting, in `pg_stat_activity`.
    pub fn connect(address: &StoreAddress, name: &str) -> Result<Arc<Self>> {
        let StoreAddress { postgres, objects, lease_timeout } = address;
        let connect = || Postgres::new(postgres.reveal(), &format!("takeback {name}"), *lease_timeout);
        let postgres = connect()?;
        postgres.migrate()?;
        let record = Record::from(postgres);
        let bucket = record.write(Survives::PowerCut, |tables| {
            let row =
                tables.one("SELECT id, has_bucket FROM store", (), |row| Ok((row.get(0)?, row.get(1)?)))?;
            let (id, has_bucket): (String, bool) = row.ok_or(Error::setup("The table `store` is empty."))?;
            let bucket = Bucket::new(objects, &id)?;
            if !has_bucket {
                bucket.write_text(MARKER, &id)?;
                tables.run("UPDATE store SET has_bucket = TRUE", ())?;
            } else if bucket.read_text(MARKER)?.is_none() {
                return Err(StoreError::WrongBucket { marker: format!("{}/{MARKER}", bucket.address) }.into());
            }
            Ok(bucket)
        })?;
        Ok(Arc::new(Self { record, bucket, heartbeats: connect()?.into(), lease_timeout: *lease_timeout }))
    }

    /// Without a `given` key, the key is in the bucket, apart from the rows that it encrypts.
    pub fn seal(&self, given: Option<&Secret>) -> Result<Seal> {
        // The lock keeps two first starts from making two keys. The query waits until it is held.
        self.record.write(Survives::Crash, |tables| {
            tables.count("SELECT count(*) FROM store", ())?;
            Seal::load(self, given)
        })
    }

    /// Downloads those of the app's files that `is_wanted` picks by their path, unless `dir` has them.
    pub fn fetch(&self, app: &AppId, dir: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
        let mut objects = self.record.read(|tables| tables.objects(app))?;
        objects.retain(|object| is_wanted(&dir.join(&object.path)));
        self.download(&objects, dir)
    }

    pub(crate) fn download(&self, objects: &[Object], dir: &Path) -> Result<()> {
        let missing = stream::iter(objects.iter().filter(|object| !dir.join(&object.path).exists()));
        let download =
            async |object: &Object| self.bucket.download(&object.key, &dir.join(&object.path)).await;
        block_on(missing.map(Ok).try_for_each_concurrent(TRANSFERS_AT_ONCE, download))
    }

    /// Deletes the cached files that the record does not name. No new version may build on their objects.
    pub(crate) fn prune(&self, app: &AppId, dir: &Path) -> Result<()> {
        let objects = self.record.read(|tables| tables.objects(app))?;
        let named: HashSet<_> = objects.iter().map(|object| dir.join(&object.path)).collect();
        for file in stored_files(dir).into_iter().filter(|file| !named.contains(file)) {
            fs::remove_file(file.with_extension("idx")).ok();
            fs::remove_file(&file).map_err(Error::io(file))?;
        }
        Ok(())
    }
}

/// The files in an app's folder that are of a kind that the bucket keeps.
pub(crate) fn stored_files(dir: &Path) -> Vec<PathBuf> {
    let entries = FOLDERS.iter().flat_map(|folder| fs::read_dir(dir.join(folder))).flatten().flatten();
    let is_stored = |name: &str| !name.starts_with("tmp_") && !name.ends_with(".idx");
    let files = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_stored));
    files.map(|entry| entry.path()).filter(|path| path.is_file()).collect()
}

impl KeyFiles for SharedStore {
    fn read(&self, name: &str) -> Result<Option<String>> {
        Ok(self.bucket.read_text(name)?)
    }

    fn write(&self, name: &str, line: &str) -> Result<()> {
        Ok(self.bucket.write_text(name, &format!("{line}\n"))?)
    }

    fn path(&self, name: &str) -> PathBuf {
        format!("{}/{name}", self.bucket.address).into()
    }
}
