//! The folder that holds everything worth keeping. docs/operate/storage.md describes it.

use std::{
    collections::HashSet,
    fs::{self, DirBuilder, DirEntry, File, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use takeback_error::{Error, Result};
use takeback_proto::{AppId, random_name};

use crate::{
    app_dir::AppDir,
    error::DataDirError,
    record::Record,
    schema::Schema,
    seal::{KEY_FILES, KeyFiles},
    sqlite::Sqlite,
    stamp::Stamp,
    tables::Tables,
};

/// The version of the folder's layout. The record has its own version, in `user_version`.
pub const DATA_FORMAT: u32 = 1;

pub struct DataDir {
    root: PathBuf,
    schema: &'static Schema,
    /// Set if the folder only caches a shared store, and has no record of its own.
    shared_record: Option<Record>,
    /// The system releases it when the process ends, however it ends.
    _lock: Option<File>,
}

impl DataDir {
    /// Makes the folder if need be, and takes it for this process alone.
    pub fn claim(root: &Path, schema: &'static Schema) -> Result<Self> {
        Self::claim_for(None, root, schema)
    }

    /// As [`claim`](Self::claim), for a server on a shared store. Its cache is a folder inside `root`, so that the
    /// apps of a data folder that was there before stay as they are.
    pub fn claim_as_cache(of: Record, root: &Path, schema: &'static Schema) -> Result<Self> {
        Self::claim_for(Some(of), &root.join("shared"), schema)
    }

    fn claim_for(shared_record: Option<Record>, root: &Path, schema: &'static Schema) -> Result<Self> {
        let unusable = |cause| Error::from(DataDirError::Unwritable { root: root.to_owned(), cause });
        DirBuilder::new().recursive(true).mode(0o700).create(root).map_err(unusable)?;
        let root = root.canonicalize().map_err(unusable)?;
        let is_new = !check_format(&root)?;

        let lock = File::options().create(true).append(true).open(root.join("lock")).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
            Err(TryLockError::WouldBlock) => return Err(DataDirError::InUse { root }.into()),
        }

        let dir = Self { root, schema, shared_record, _lock: Some(lock) };
        dir.check_record()?;
        if is_new {
            dir.initialise().map_err(unusable)?;
        }
        fs::remove_dir_all(dir.transit()).ok();
        DirBuilder::new().recursive(true).mode(0o700).create(dir.transit()).map_err(unusable)?;
        Ok(dir)
    }

    /// Opens an existing folder for reading, even beside a running server.
    pub fn inspect(root: &Path, schema: &'static Schema) -> Result<Self> {
        if !check_format(root)? {
            return Err(DataDirError::NotADataDir { root: root.to_owned() }.into());
        }
        let dir = Self { root: root.to_owned(), schema, shared_record: None, _lock: None };
        dir.check_record().map(|()| dir)
    }

    /// Refuses a record that is not the one that these apps were last used with. A server deletes the sandboxes
    /// and snapshots that its record does not name.
    fn check_record(&self) -> Result<()> {
        if self.shared_record.is_some() {
            return Ok(());
        }
        let folders: Vec<_> = fs::read_dir(self.apps()).into_iter().flatten().flatten().collect();
        if folders.is_empty() {
            return Ok(());
        }
        let (record, stamp) = (self.record_file(), Stamp::beside(&self.record_file()));
        // The stamp is read before the record, since a running server may be advancing both.
        let stamped = stamp.read();
        let read = |tables: Tables| Ok((tables.app_ids()?, tables.durable_transactions()?));
        let Some((known, transactions)) = Sqlite::peek(&record, self.schema, read)? else {
            return Err(
                DataDirError::RecordMissing { record, apps: self.apps(), count: folders.len() }.into()
            );
        };
        let known: HashSet<_> = known.iter().map(|id| self.app(id).0).collect();
        // A crash can leave the folder of an app that was never recorded. Such an app was never opened.
        let is_forgotten = |path: &PathBuf| !known.contains(path) && AppDir(path.clone()).was_opened();
        let forgotten: Vec<_> = folders.iter().map(DirEntry::path).filter(is_forgotten).collect();
        if let Some(first) = forgotten.first() {
            Err(DataDirError::RecordLacksApps { record, count: forgotten.len(), example: first.clone() }
                .into())
        } else if transactions < stamped {
            Err(DataDirError::RecordIsOlder { record, stamp: stamp.0 }.into())
        } else {
            Ok(())
        }
    }

    fn initialise(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.apps())?;
        if self.shared_record.is_none() {
            // The record will hold keys, and the folder may be one that others can read.
            let record = File::options().create(true).append(true).open(self.record_file())?;
            record.set_permissions(fs::Permissions::from_mode(0o600))?;
        }
        let mut format = File::create(self.root.join("format"))?;
        writeln!(format, "{DATA_FORMAT}")?;
        format.sync_all()?;
        self.root.ancestors().take(2).try_for_each(|dir| File::open(dir).map_or(Ok(()), |dir| dir.sync_all()))
    }

    pub fn schema(&self) -> &'static Schema {
        self.schema
    }

    /// A name that is made once, and lasts as long as the folder does.
    pub fn id(&self) -> Result<String> {
        if let Some(id) = self.read("id")? {
            return Ok(id.trim().into());
        }
        let id = random_name(10);
        self.write("id", &id).map(|()| id)
    }

    /// Opens the record for writing, and migrates it.
    pub fn open_record(&self) -> Result<Record> {
        match &self.shared_record {
            Some(record) => Ok(record.clone()),
            None => Sqlite::open(&self.record_file(), self.schema).map(Record::from),
        }
    }

    /// Reads one consistent state of the record, even beside a running server.
    pub fn inspect_record<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        match &self.shared_record {
            Some(record) => record.read(read),
            None => Sqlite::inspect(&self.record_file(), self.schema, read),
        }
    }

    /// Writes one consistent state of the record into another data folder, which must not have one yet.
    pub fn copy_record(&self, to: &Self) -> Result<()> {
        Sqlite::copy(&self.record_file(), self.schema, &to.record_file())
    }

    /// How many migrations the record has had.
    pub fn record_version(&self) -> Result<usize> {
        Sqlite::version(&self.record_file(), self.schema)
    }

    /// Whether a record that came from elsewhere is safe to migrate and read.
    pub fn has_our_schema(&self) -> Result<bool> {
        Sqlite::has_our_schema(&self.record_file(), self.schema)
    }

    /// A file with no name, for an upload or a download. It is on the data's disk, since `/tmp` may be memory.
    pub fn spool(&self) -> Result<File> {
        tempfile::tempfile_in(self.transit()).map_err(Error::io(self.transit()))
    }

    /// The sandbox back end's folder. Nothing in it is needed to bring an app back.
    pub fn sandboxes(&self) -> PathBuf {
        self.root.join("sandboxes")
    }

    /// Temporary files of imports, exports and git transfers. It is emptied at each start.
    pub fn transit(&self) -> PathBuf {
        self.root.join("transit")
    }

    pub fn record_file(&self) -> PathBuf {
        self.root.join("takeback.db")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn key_files(&self) -> [PathBuf; 2] {
        KEY_FILES.map(|name| self.path(name))
    }

    /// Where backups are assembled and unpacked.
    pub fn stages(&self) -> PathBuf {
        self.root.join("stages")
    }

    pub fn apps(&self) -> PathBuf {
        self.root.join("apps")
    }

    pub fn app(&self, id: &AppId) -> AppDir {
        AppDir(self.apps().join(id.as_str()))
    }
}

impl KeyFiles for DataDir {
    fn read(&self, name: &str) -> Result<Option<String>> {
        match fs::read_to_string(self.path(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(Error::io(self.path(name))),
        }
    }

    fn write(&self, name: &str, line: &str) -> Result<()> {
        let (path, draft) = (self.path(name), self.path(name).with_extension("draft"));
        let write = || {
            let mut file =
                File::options().create(true).write(true).truncate(true).mode(0o600).open(&draft)?;
            writeln!(file, "{line}")?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            File::open(&self.root)?.sync_all()
        };
        write().map_err(Error::io(&path))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }
}

/// Whether the folder has been used before. A folder from a newer release is refused before anything changes.
fn check_format(root: &Path) -> Result<bool> {
    let text = fs::read_to_string(root.join("format")).unwrap_or_default();
    match text.trim() {
        "" => Ok(false),
        found if found.parse() == Ok(DATA_FORMAT) => Ok(true),
        found => {
            let (root, found) = (root.to_owned(), found.to_owned());
            Err(DataDirError::UnknownFormat { root, found, supported: DATA_FORMAT }.into())
        }
    }
}
