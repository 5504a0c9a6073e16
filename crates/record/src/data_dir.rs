//! The folder that holds everything worth keeping. docs/operate/storage.md describes it.

use std::{
    collections::HashSet,
    fs::{self, DirBuilder, DirEntry, File, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use takeback_error::{Error, Result};
use takeback_proto::AppId;

use crate::{record::Record, schema::Schema, stamp::Stamp, tables::Tables};

/// The version of the folder's layout. The database has its own, in `user_version`.
pub const DATA_FORMAT: u32 = 1;

pub struct DataDir {
    root: PathBuf,
    schema: &'static Schema,
    /// The system releases it when the process ends, however it ends.
    _lock: Option<File>,
}

impl DataDir {
    /// Makes the folder if need be, and takes it for this process alone.
    pub fn claim(root: &Path, schema: &'static Schema) -> Result<Self> {
        let unusable = |error: io::Error| {
            Error::setup(format!(
                "The data folder {} cannot be written: {error}. Fix its owner and permissions, or choose another \
                 with --data-dir.",
                root.display()
            ))
        };
        DirBuilder::new().recursive(true).mode(0o700).create(root).map_err(unusable)?;
        let root = root.canonicalize().map_err(unusable)?;
        let is_new = !check_format(&root)?;

        let lock = File::options().create(true).append(true).open(root.join("lock")).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::setup(format!(
                    "Another Takeback server is already using the data folder {}. Stop it first, or choose \
                     another folder with --data-dir.",
                    root.display()
                )));
            }
        }

        let dir = Self { root, schema, _lock: Some(lock) };
        dir.check_store()?;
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
            let message =
                format!("{} is not a Takeback data folder. Name one with --data-dir.", root.display());
            return Err(Error::setup(message));
        }
        let dir = Self { root: root.to_owned(), schema, _lock: None };
        dir.check_store().map(|()| dir)
    }

    /// Refuses a record that is not the one that these apps were last used with. A server deletes the sandboxes
    /// and snapshots that its record does not name.
    fn check_store(&self) -> Result<()> {
        let folders: Vec<_> = fs::read_dir(self.apps()).into_iter().flatten().flatten().collect();
        if folders.is_empty() {
            return Ok(());
        }
        let (database, apps, stamp) = (self.record_file(), self.apps(), Stamp::beside(&self.record_file()));
        // Before the record is read, since a running server may be adding to both.
        let last_seen = stamp.read();
        let refuse = |problem: &str, way_on: String| {
            Err(Error::setup(format!(
                "{} {problem}. Nothing was changed. Put the right file back, or restore a backup into another \
                 folder. {way_on}",
                database.display()
            )))
        };
        let Some((known, commits)) = Record::peek(&database, self.schema, |tables| {
            Ok((tables.app_ids()?, tables.durable_transactions()?))
        })?
        else {
            let problem =
                format!("is missing or empty, but {} holds {} app(s)", apps.display(), folders.len());
            return refuse(&problem, "To start afresh, choose another folder with --data-dir.".into());
        };
        let known: HashSet<_> = known.iter().map(|id| self.app(id).0).collect();
        // A crash can leave the folder of an app that was never stored. Such a one was never opened.
        let is_forgotten = |path: &PathBuf| !known.contains(path) && AppDir(path.clone()).was_opened();
        let forgotten: Vec<_> = folders.iter().map(DirEntry::path).filter(is_forgotten).collect();
        if let Some(first) = forgotten.first() {
            let problem = format!(
                "is an older copy or another server's: it does not know {} of the apps here, such as {}",
                forgotten.len(),
                first.display()
            );
            refuse(&problem, "To give up those apps, move their folders elsewhere.".into())
        } else if commits < last_seen {
            let way_on =
                format!("To give up all that is newer than this copy, delete {}.", stamp.0.display());
            refuse("is older than the apps beside it", way_on)
        } else {
            Ok(())
        }
    }

    fn initialise(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.apps())?;
        // It will hold keys, and the folder may be one that others can read.
        let database = File::options().create(true).append(true).open(self.record_file())?;
        database.set_permissions(fs::Permissions::from_mode(0o600))?;
        let mut format = File::create(self.root.join("format"))?;
        writeln!(format, "{DATA_FORMAT}")?;
        format.sync_all()?;
        self.root.ancestors().take(2).try_for_each(|dir| File::open(dir).map_or(Ok(()), |dir| dir.sync_all()))
    }

    pub fn schema(&self) -> &'static Schema {
        self.schema
    }

    /// Opens the record for writing, and migrates it.
    pub fn open_record(&self) -> Result<Record> {
        Record::open(&self.record_file(), self.schema)
    }

    /// Reads one consistent state of the record, even beside a running server.
    pub fn inspect_record<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        Record::inspect(&self.record_file(), self.schema, read)
    }

    /// Writes one consistent state of the record into another folder, which has none yet.
    pub fn copy_record(&self, to: &Self) -> Result<()> {
        Record::copy(&self.record_file(), self.schema, &to.record_file())
    }

    /// How many migrations the record has had.
    pub fn record_version(&self) -> Result<usize> {
        Record::version(&self.record_file(), self.schema)
    }

    /// Whether a record that came from elsewhere is safe to migrate and read.
    pub fn has_our_schema(&self) -> Result<bool> {
        Record::has_our_schema(&self.record_file(), self.schema)
    }

    /// A file with no name, for an upload or a download. It is on the data's disk, since `/tmp` may be memory.
    pub fn spool(&self) -> Result<File> {
        tempfile::tempfile_in(self.transit()).map_err(Error::io(self.transit()))
    }

    /// For the back end. Nothing in it is needed to bring an app back.
    pub fn sandboxes(&self) -> PathBuf {
        self.root.join("sandboxes")
    }

    /// Code on its way in or out. It is emptied at each start.
    pub fn transit(&self) -> PathBuf {
        self.root.join("transit")
    }

    pub fn record_file(&self) -> PathBuf {
        self.root.join("takeback.db")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The key that seals credentials, and the proof of which key that is.
    pub fn key_files(&self) -> [PathBuf; 2] {
        ["secret.key", "secret.proof"].map(|name| self.root.join(name))
    }

    /// Where backups are put together and taken apart.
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

pub struct AppDir(pub PathBuf);

impl AppDir {
    /// Versions: all that a clone may see.
    pub fn history(&self) -> PathBuf {
        self.0.join("history.git")
    }

    /// Snapshots: `.env` files, the agent's memory, unsaved work.
    pub fn private(&self) -> PathBuf {
        self.0.join("private.git")
    }

    /// The list of files that the app's own tools have rewritten.
    pub fn generated(&self) -> PathBuf {
        self.0.join("generated.json")
    }

    /// A server writes the refs when it loads the app.
    fn was_opened(&self) -> bool {
        self.history().join("packed-refs").exists()
    }

    /// The bytes in its files. No sandbox can write here, so the host may walk it.
    pub fn size(&self) -> u64 {
        let (mut folders, mut bytes) = (vec![self.0.clone()], 0);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.metadata() {
                    Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                    metadata => bytes += metadata.map_or(0, |metadata| metadata.len()),
                }
            }
        }
        bytes
    }

    pub fn create(&self) -> Result<()> {
        let parent = self.0.parent().expect("an app's folder is inside the data folder");
        fs::create_dir(&self.0).and_then(|()| File::open(parent)?.sync_all()).map_err(Error::io(&self.0))
    }

    pub fn remove(&self) -> Result<()> {
        match fs::remove_dir_all(&self.0) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(&self.0)(error)),
            _ => Ok(()),
        }
    }
}

/// Whether the folder has been used before. One from a newer release is refused, untouched.
fn check_format(root: &Path) -> Result<bool> {
    let text = fs::read_to_string(root.join("format")).unwrap_or_default();
    match text.trim() {
        "" => Ok(false),
        found if found.parse() == Ok(DATA_FORMAT) => Ok(true),
        found => Err(Error::setup(format!(
            "The data folder {} has format {found:.20}, and this Takeback reads format {DATA_FORMAT}. Upgrade Takeback.",
            root.display()
        ))),
    }
}
