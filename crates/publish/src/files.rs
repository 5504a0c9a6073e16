//! The files of an app's releases. Each is named for its content, so releases share what they have in common.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{AppId, ErrorCode, RelPath, Sha, limits::MAX_FILE_BYTES};
use takeback_record::{DataDir, Tables};
use takeback_sandbox::blocking;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{error::no_such_release, manifest::Manifest, tables::SiteRows};

/// Below this, gzip saves less than a packet.
const WORTH_COMPRESSING: usize = 256;

pub struct ReleaseFolder(pub PathBuf);

impl ReleaseFolder {
    pub fn of(app_folder: PathBuf) -> Self {
        Self(app_folder.join("releases"))
    }

    pub fn path(&self, digest: Sha, is_gzip: bool) -> PathBuf {
        self.0.join(if is_gzip { format!("{digest}.gz") } else { digest.to_string() })
    }

    /// For one build at a time. It clears away what a crash left of the last.
    pub fn receive(self) -> Result<Incoming> {
        let waiting = Self(self.0.join("incoming"));
        fs::remove_dir_all(&waiting.0).ok();
        // Not its parents too: the app may just have been deleted.
        for folder in [&self.0, &waiting.0].into_iter().filter(|folder| !folder.exists()) {
            fs::create_dir(folder).map_err(Error::io(folder))?;
        }
        Ok(Incoming { kept: self, waiting })
    }
}

/// The files of a build that may yet be refused. Dropped, they come to nothing.
pub struct Incoming {
    kept: ReleaseFolder,
    waiting: ReleaseFolder,
}

impl Incoming {
    /// Gives its digest, and the size of its compressed copy if that was asked for and is worth having.
    pub fn add(&self, content: &[u8], compress: bool) -> Result<(Sha, Option<u64>)> {
        let digest = Sha(*Sha256::digest(content)[..].first_chunk().expect("it has 32 bytes"));
        self.write(digest, false, content)?;
        if !compress || content.len() < WORTH_COMPRESSING {
            return Ok((digest, None));
        }
        if let Ok(known) = fs::metadata(self.kept.path(digest, true)) {
            return Ok((digest, Some(known.len())));
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        let gzip =
            encoder.write_all(content).and_then(|()| encoder.finish()).expect("a vector takes any bytes");
        if gzip.len() > content.len() / 10 * 9 {
            return Ok((digest, None));
        }
        self.write(digest, true, &gzip)?;
        Ok((digest, Some(gzip.len() as u64)))
    }

    /// They are durable on return.
    pub fn keep(self) -> Result<()> {
        let move_all = || {
            for entry in fs::read_dir(&self.waiting.0)? {
                let entry = entry?;
                fs::rename(entry.path(), self.kept.0.join(entry.file_name()))?;
            }
            self.kept.0.ancestors().take(2).try_for_each(|folder| File::open(folder)?.sync_all())
        };
        move_all().map_err(Error::io(&self.kept.0))
    }

    fn write(&self, digest: Sha, is_gzip: bool, content: &[u8]) -> Result<()> {
        if self.kept.path(digest, is_gzip).exists() {
            return Ok(());
        }
        let path = self.waiting.path(digest, is_gzip);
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

/// The sizes in a manifest decide what is read into memory, and its paths go into zips.
pub fn check_releases(tables: Tables, dir: &DataDir, app: &AppId) -> Result<()> {
    let folder = ReleaseFolder::of(dir.app(app).0);
    for number in tables.releases(app)?.into_iter().map(|record| record.release.number) {
        for (path, file) in tables.release_files(app, number)?.unwrap_or_default() {
            let has_size = |is_gzip, size| {
                size <= MAX_FILE_BYTES
                    && fs::metadata(folder.path(file.digest, is_gzip)).is_ok_and(|found| found.len() == size)
            };
            let is_whole =
                has_size(false, file.size) && file.gzip_size.is_none_or(|size| has_size(true, size));
            if !is_whole || RelPath::new(&*path).is_err() {
                let message = format!("{path:.200} of release {number} is missing, or not as it was built");
                return Err(Error::new(ErrorCode::Damaged, message));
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
            let source = folder.path(file.digest, false);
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

pub(crate) fn manifest_of(app: &App, number: u32) -> Result<Manifest> {
    let files = app.engine.record.read(|tables| tables.release_files(&app.id, number))?;
    files.ok_or_else(|| no_such_release(number))
}
