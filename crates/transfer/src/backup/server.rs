//! Backing up and restoring from the command line.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
    sync::Arc,
};

use takeback_error::{Error, Result};
use takeback_proto::{AppId, UserId, model::Secret};
use takeback_record::{DataDir, Schema, Seal, Stamp};
use takeback_store::{Lease, Leases, Member, SharedStore, move_folder_in};

use super::{
    app::{self, Export, ExportSecrets},
    archive::{self, BackupKind, Entries, Unpacked},
    staging::StagingDir,
};
use crate::{error::BackupError, fsck::objects::FsckReport};

/// What came out of a backup.
pub enum Restored {
    Server(FsckReport),
    App(AppId),
}

/// Writes every app and setting to `out`. Damage that is already there is named, and does not stop it.
pub fn back_up_server(data_dir: &Path, schema: &'static Schema, out: impl Write) -> Result<FsckReport> {
    let dir = DataDir::inspect(data_dir, schema)?;
    let (staging, report) = StagingDir::until_whole(&dir, |staging| {
        // The record is copied first. An object is on disk before any row names it, so none can be missed.
        dir.copy_record(&staging.dir)?;
        for app in staging.dir.inspect_record(|tables| tables.app_ids())? {
            staging.link_app(&dir, &app)?;
        }
        staging.link_keys(&dir)
    })?;
    archive::pack(&staging.dir, BackupKind::Server, out).map(|()| report)
}

pub fn back_up_app(
    data_dir: &Path,
    schema: &'static Schema,
    key: Option<&Secret>,
    app: &AppId,
    out: impl Write,
) -> Result<FsckReport> {
    let dir = DataDir::inspect(data_dir, schema)?;
    Export::new(&dir, &Seal::load(&dir, key)?, app, ExportSecrets::Included)?.write(out)
}

/// A server's backup needs a folder with no apps and no server. One app's is added to any, as a new app.
pub fn restore_backup(
    data_dir: &Path,
    schema: &'static Schema,
    key: Option<&Secret>,
    file: impl Read,
) -> Result<Restored> {
    archive::open(file, schema, |kind, entries| match kind {
        BackupKind::Server => restore_server(&DataDir::claim(data_dir, schema)?, entries),
        BackupKind::App => {
            let dir = match DataDir::inspect(data_dir, schema) {
                Ok(dir) if dir.record_version()? == schema.version() => dir,
                // An older record is about to be migrated, which must not happen under a running server.
                _ => DataDir::claim(data_dir, schema)?,
            };
            let (record, seal) = (dir.open_record()?, Seal::load(&dir, key)?);
            app::import(
                entries.unpack(&dir, u64::MAX)?,
                &dir,
                |_| Ok(Lease::of_folder(record)),
                &seal,
                &UserId::owner(),
            )
            .map(Restored::App)
        }
    })
}

/// As [`restore_backup`], for a shared store. The backup is unpacked in the empty folder `scratch`.
pub fn restore_backup_to_store(
    store: &Arc<SharedStore>,
    scratch: &Path,
    schema: &'static Schema,
    key: Option<&Secret>,
    file: impl Read,
) -> Result<Restored> {
    archive::open(file, schema, |kind, entries| match kind {
        BackupKind::Server => {
            let dir = DataDir::claim(scratch, schema)?;
            let restored = restore_server(&dir, entries)?;
            move_folder_in(&dir, store).map(|()| restored)
        }
        BackupKind::App => {
            let (dir, seal) =
                (DataDir::claim_as_cache(store.record.clone(), scratch, schema)?, store.seal(key)?);
            let unpacked = entries.unpack(&dir, u64::MAX)?;
            Member::while_joined(store, |member| {
                let leases = Leases::new(member.clone());
                app::import(unpacked, &dir, |app| leases.take(app), &seal, &UserId::owner())
                    .map(Restored::App)
            })
        }
    })
}

fn restore_server(dir: &DataDir, entries: Entries) -> Result<Restored> {
    refuse_if_used(dir)?;
    let unpacked = entries.unpack(dir, u64::MAX)?;
    move_in(&unpacked, dir).map(|()| Restored::Server(unpacked.report))
}

fn refuse_if_used(dir: &DataDir) -> Result<()> {
    let apps = dir.open_record()?.read(|tables| tables.app_ids())?.len();
    if apps > 0 {
        return Err(BackupError::FolderInUse { folder: dir.root().into(), apps }.into());
    }
    Ok(())
}

/// The record goes last, so a restore that is cut short leaves a folder with no apps, to be tried again.
fn move_in(unpacked: &Unpacked, to: &DataDir) -> Result<()> {
    let from = &unpacked.staging.dir;
    let rename = || {
        let journals = ["db-wal", "db-shm"].map(|extension| to.record_file().with_extension(extension));
        for stale in journals.iter().chain(&to.key_files()).chain([&Stamp::beside(&to.record_file()).0]) {
            fs::remove_file(stale).ok();
        }
        fs::remove_dir_all(to.apps())?;
        fs::rename(from.apps(), to.apps())?;
        for (key, place) in from.key_files().iter().zip(to.key_files()).filter(|(key, _)| key.exists()) {
            fs::rename(key, place)?;
        }
        File::open(to.root())?.sync_all()?;
        fs::rename(from.record_file(), to.record_file())?;
        File::open(to.root())?.sync_all()
    };
    rename().map_err(Error::io(to.root()))
}
