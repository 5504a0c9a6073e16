//! The files of an app's releases. Each is named for its content, so releases share what they have in common.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{AppId, RelPath, Sha, limits::MAX_FILE_BYTES};
use takeback_record::{DataDir, Tables};
use takeback_sandbox::blocking;
use takeback_store::AppFiles;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{error::PublishError, manifest::Manifest, tables::SiteRows};

/// Below this, gzip saves less than a packet.
const MIN_COMPRESSED_BYTES: usize = 256;

/// The two forms in which a built file may be kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Plain,
    Gzip,
}

pub(crate) struct ReleaseFolder(pub PathBuf);

impl ReleaseFolder {
    pub fn of(app_folder: PathBuf) -> Self {
        Self(app_folder.join("releases"))
    }

    pub fn path(&self, digest: Sha, encoding: Encoding) -> PathBuf {
        self.0.join(match encoding {
            Encoding::Plain => digest.to_string(),
            Encoding::Gzip => format!("{digest}.gz"),
        })
    }

    /// Opens a folder for one build's files, and clears what a crash left there. Only one may be open at a time.
    pub fn receive(self) -> Result<Incoming> {
        let waiting = Self(self.0.join("incoming"));
        fs::remove_dir_all(&waiting.0).ok();
        // The app's own folder is not created, because the app may just have been deleted.
        for folder in [&self.0, &waiting.0].into_iter().filter(|folder| !folder.exists()) {
            fs::create_dir(folder).map_err(Error::io(folder))?;
        }
        Ok(Incoming { kept: self, waiting })
    }
}

/// The files of a build that may yet be refused. Dropping this deletes them.
pub(crate) struct Incoming {
    kept: ReleaseFolder,
    waiting: ReleaseFolder,
}

impl Incoming {
    /// Returns the file's digest, and the size of its compressed copy if that was asked for and is worth having.
    pub fn add(&self, content: &[u8], compress: bool) -> Result<(Sha, Option<u64>)> {
        let digest = Sha(*Sha256::digest(content)[..].first_chunk().expect("it has 32 bytes"));
        self.write(digest, Encoding::Plain, content)?;
        if !compress || content.len() < MIN_COMPRESSED_BYTES {
            return Ok((digest, None));
        }
        if let Ok(known) = fs::metadata(self.kept.path(digest, Encoding::Gzip)) {
            return Ok((digest, Some(known.len())));
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let gzip =
            encoder.write_all(content).and_then(|()| encoder.finish()).expect("a vector takes any bytes");
        if gzip.len() > content.len() / 10 * 9 {
            return Ok((digest, None));
        }
        self.write(digest, Encoding::Gzip, &gzip)?;
        Ok((digest, Some(gzip.len() as u64)))
    }

    /// Moves the files into the release folder, durably.
    pub fn keep(self, stored: &AppFiles) -> Result<()> {
        let list = || {
            let entries = fs::read_dir(&self.waiting.0)?;
            entries.map(|entry| entry.map(|it| (it.path(), self.kept.0.join(it.file_name())))).collect()
        };
        let files: io::Result<Vec<_>> = list();
        let files = files.map_err(Error::io(&self.waiting.0))?;
        stored.upload(&files)?;
        let move_all = || {
            files.iter().try_for_each(|(from, to)| fs::rename(from, to))?;
            self.kept.0.ancestors().take(2).try_for_each(|folder| File::open(folder)?.sync_all())
        };
        move_all().map_err(Error::io(&self.kept.0))
    }

    fn write(&self, digest: Sha, encoding: Encoding, content: &[u8]) -> Result<()> {
        if self.kept.path(digest, encoding).exists() {
            return Ok(());
        }
        let path = self.waiting.path(digest, encoding);
        let write = || {
            let mut file = File::create(&path)?;
            file.write_all(content)?;
            file.sync_data()
        };
        write().map_err(Error::io(&path))
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.waiting.0).ok();
    }
}

/// Checks each manifest against the disk. Its sizes decide what is read into memory, and its paths go into zips.
pub fn check_releases(tables: Tables, dir: &DataDir, app: &AppId) -> Result<()> {
    let folder = ReleaseFolder::of(dir.app(app).0);
    for number in tables.releases(app)?.into_iter().map(|record| record.release.number) {
        for (path, file) in tables.release_files(app, number)?.unwrap_or_default() {
            let has_size = |encoding, size| {
                size <= MAX_FILE_BYTES
                    && fs::metadata(folder.path(file.digest, encoding)).is_ok_and(|found| found.len() == size)
            };
            let is_whole = has_size(Encoding::Plain, file.size)
                && file.gzip_size.is_none_or(|size| has_size(Encoding::Gzip, size));
            if !is_whole || RelPath::new(&*path).is_err() {
                return Err(PublishError::DamagedFile { number, path }.into());
            }
        }
    }
    Ok(())
}

/// Writes a release as a zip that any other host can serve, or run.
pub async fn zip_release(app: &Arc<App>, number: u32, to: File) -> Result<File> {
    let app = app.clone();
    blocking(move || {
        let (folder, mut zip) = (release_folder(&app), ZipWriter::new(to));
        for (path, file) in manifest_of(&app, number)? {
            let mode = if file.executable { 0o755 } else { 0o644 };
            let source = folder.path(file.digest, Encoding::Plain);
            let mut add = || {
                zip.start_file(&path, SimpleFileOptions::default().unix_permissions(mode))?;
                io::copy(&mut File::open(&source)?, &mut zip)
            };
            add().map_err(Error::io(&source))?;
        }
        zip.finish().map_err(|error| Error::io("the zip")(error.into()))
    })
    .await
}

pub(crate) fn release_folder(app: &App) -> ReleaseFolder {
    ReleaseFolder::of(app.engine.data_dir.app(&app.id).0)
}

/// On return, the files that it names are in the release folder.
pub(crate) fn manifest_of(app: &App, number: u32) -> Result<Manifest> {
    let files = app.engine.record.read(|tables| tables.release_files(&app.id, number))?;
    let files = files.ok_or(PublishError::NoSuchRelease { number })?;
    let digests: HashSet<_> = files.values().map(|file| file.digest).collect();
    app.stored_files().fetch(|path| digest_of(path).is_some_and(|digest| digests.contains(&digest)))?;
    Ok(files)
}

/// `None` for what is no file of a release.
pub(crate) fn digest_of(file: &Path) -> Option<Sha> {
    file.file_stem()?.to_str()?.parse().ok()
}
