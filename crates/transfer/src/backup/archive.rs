//! The backup file: a gzipped tar whose first entry says what it is.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    io::{self, BufRead, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Component, Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use takeback_error::{Error, Result};
use takeback_record::{DATA_FORMAT, DataDir, Schema};

use super::staging::{StagingDir, is_kept, kept_files};
use crate::{error::BackupError, fsck::objects::FsckReport};

const LABEL: &str = "takeback-backup.json";
const FORMAT: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BackupKind {
    Server,
    App,
}

/// Every later format keeps these fields, so that this release can say why it refuses.
#[derive(Serialize, Deserialize)]
struct Label<H> {
    format: u32,
    data_format: u32,
    schema: usize,
    takeback: String,
    holds: H,
}

pub(crate) fn pack(dir: &DataDir, holds: BackupKind, out: impl Write) -> Result<()> {
    let schema = dir.record_version()?;
    let takeback = env!("CARGO_PKG_VERSION").into();
    let label = Label { format: FORMAT, data_format: DATA_FORMAT, schema, takeback, holds };
    let label = serde_json::to_vec_pretty(&label).expect("a label is plain data");
    let write = || {
        let mut tar = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
        let mut add = |name: &Path, size, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(0o600);
            tar.append_data(&mut header, name, content)
        };
        add(LABEL.as_ref(), label.len() as u64, &mut &label[..])?;
        let mut files: Vec<_> =
            dir.key_files().into_iter().filter(|key| key.exists()).chain([dir.record_file()]).collect();
        for app in fs::read_dir(dir.apps())? {
            let app = app?.path();
            files.extend(kept_files(&app)?.into_iter().map(|file| app.join(file)));
        }
        for path in files {
            let mut file = File::open(&path)?;
            add(path.strip_prefix(dir.root()).expect("it is inside"), file.metadata()?.len(), &mut file)?;
        }
        tar.into_inner()?.finish()?.flush()
    };
    write().map_err(Error::io("the backup"))
}

/// The rest of an archive whose label has been read.
pub(crate) struct Entries<'a>(&'a mut dyn Read);

pub(crate) struct Unpacked {
    pub staging: StagingDir,
    pub report: FsckReport,
}

/// Calls `then` only for a backup that this release can read.
pub(crate) fn open<T>(
    file: impl Read,
    schema: &Schema,
    then: impl FnOnce(BackupKind, Entries) -> Result<T>,
) -> Result<T> {
    let mut file = io::BufReader::new(file);
    // Some browsers unzip what they download.
    let is_zipped = file.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
    let mut tar: Box<dyn Read> = if is_zipped { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
    let label = read_label(&mut tar).ok_or(BackupError::NotABackup)?;
    let is_known =
        label.format <= FORMAT && label.data_format <= DATA_FORMAT && label.schema <= schema.version();
    match serde_json::from_value(label.holds) {
        Ok(holds) if is_known => then(holds, Entries(&mut tar)),
        _ => Err(BackupError::FromNewerRelease { release: label.takeback }.into()),
    }
}

/// Leaves `tar` at the start of the second entry.
fn read_label(tar: &mut dyn Read) -> Option<Label<serde_json::Value>> {
    const BLOCK: u64 = 512;
    let mut header = [0; BLOCK as usize];
    tar.read_exact(&mut header).ok()?;
    let header = tar::Header::from_byte_slice(&header);
    let size =
        header.size().ok().filter(|&size| size <= 64 << 10 && *header.path_bytes() == *LABEL.as_bytes())?;
    let mut padded = vec![0; size.next_multiple_of(BLOCK) as usize];
    tar.read_exact(&mut padded).ok()?;
    serde_json::from_slice(&padded[..size as usize]).ok()
}

impl Entries<'_> {
    /// Unpacks at most `limit` bytes, durably, into a staging folder inside `dir`, and migrates the record.
    pub fn unpack(self, dir: &DataDir, limit: u64) -> Result<Unpacked> {
        let (staging, mut left) = (StagingDir::new(dir)?, limit);
        let mut tar = tar::Archive::new(self.0);
        let mut folders = BTreeSet::new();
        for entry in tar.entries().map_err(unreadable)? {
            let mut entry = entry.map_err(unreadable)?;
            let name = entry.path().map_err(unreadable)?.into_owned();
            let place = place_for(&staging.dir, &name).filter(|_| entry.header().entry_type().is_file());
            let place =
                place.ok_or_else(|| BackupError::UnexpectedEntry { name: name.to_string_lossy().into() })?;
            left = left.checked_sub(entry.size()).ok_or(BackupError::TooLarge { limit })?;
            write_file(&place, &mut entry)?;
            folders.extend(place.ancestors().skip(1).take(name.iter().count()).map(Path::to_owned));
        }
        // The checksum is at the very end.
        io::copy(&mut tar.into_inner().take(1 << 20), &mut io::sink()).map_err(unreadable)?;
        for folder in folders {
            File::open(&folder).and_then(|folder| folder.sync_all()).map_err(Error::io(&folder))?;
        }
        if staging.dir.record_file().metadata().map_or(0, |file| file.len()) == 0 {
            return Err(unreadable(io::ErrorKind::UnexpectedEof.into()));
        }
        if !staging.dir.has_our_schema()? {
            return Err(BackupError::UnexpectedTables.into());
        }
        // Opening it applies the migrations that an older release's backup lacks.
        staging.dir.open_record()?;
        Ok(Unpacked { report: staging.check()?, staging })
    }
}

/// Where an entry is unpacked to. `None` for a name that no backup has.
fn place_for(dir: &DataDir, name: &Path) -> Option<PathBuf> {
    let place = dir.root().join(name);
    let in_an_app =
        place.strip_prefix(dir.apps()).is_ok_and(|rest| is_kept(&rest.iter().skip(1).collect::<PathBuf>()));
    let is_known = in_an_app || place == dir.record_file() || dir.key_files().contains(&place);
    (is_known && name.components().all(|part| matches!(part, Component::Normal(_)))).then_some(place)
}

fn write_file(place: &Path, content: &mut dyn Read) -> Result<()> {
    let create = || {
        fs::create_dir_all(place.parent().expect("it is inside the stage"))?;
        File::options().create(true).write(true).truncate(true).mode(0o600).open(place)
    };
    let mut file = create().map_err(Error::io(place))?;
    copy(content, &mut file, place)?;
    file.sync_all().map_err(Error::io(place))
}

/// Any failure but a full disk is blamed on the backup.
pub(crate) fn copy(content: &mut dyn Read, file: &mut File, place: &Path) -> Result<u64> {
    io::copy(content, file).map_err(|error| match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::io(place)(error),
        _ => unreadable(error),
    })
}

fn unreadable(error: io::Error) -> Error {
    tracing::debug!("a backup could not be read: {error}");
    BackupError::Unreadable.into()
}
