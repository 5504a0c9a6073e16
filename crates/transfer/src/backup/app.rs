//! Copying one app, with its published copy, into a backup or out of one.
//!
//! It arrives as a new app, with a new id and a new preview address.

use std::{
    fs::{self, File},
    io::{Read, Write},
    iter,
};

use serde_json::Value;
use takeback_app::{
    AppRecord, AppRows, MakerRows, PublishedCopyRows, TurnRows, new_preview_key, no_such_app,
};
use takeback_error::{Error, Result};
use takeback_proto::{AppId, Sha, UserId};
use takeback_record::{CopyFor, DataDir, Schema, Seal, Seals, Survives, Tables, now};
use takeback_store::{AppFiles, Lease};

use super::{
    archive::{self, BackupKind, Unpacked},
    staging::StagingDir,
};
use crate::{error::BackupError, fsck::objects::FsckReport, import::imported::tidy_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExportSecrets {
    Included,
    LeftOut,
}

/// One app, checked and ready to be written.
pub struct Export {
    staging: StagingDir,
    report: FsckReport,
}

impl Export {
    /// The file's secrets are sealed with a key of its own, which opens nothing on the server that it came from.
    pub(crate) fn new(dir: &DataDir, seal: &Seal, app: &AppId, secrets: ExportSecrets) -> Result<Self> {
        let (staging, report) = StagingDir::until_whole(dir, |staging| {
            let seals = (seal, &Seal::load(&staging.dir, None)?);
            let seals = Some(seals).filter(|_| secrets == ExportSecrets::Included);
            let copied = staging.dir.open_record()?.write(Survives::Crash, |to| {
                dir.inspect_record(|from| {
                    let apps = AppWithCopy::of(from, from.app(app)?.ok_or_else(no_such_app)?, AppId::clone)?;
                    apps.copy(from, to, dir.schema(), seals).map(|()| apps)
                })
            })?;
            copied.each().try_for_each(|moving| staging.link_app(dir, &moving.new_id))
        })?;
        Ok(Self { staging, report })
    }

    pub fn write(self, out: impl Write) -> Result<FsckReport> {
        archive::pack(&self.staging.dir, BackupKind::App, out).map(|()| self.report)
    }
}

/// The file may be anybody's, so nothing in it chooses an id, an address or a resource of this server.
pub(crate) fn import(
    unpacked: Unpacked,
    dir: &DataDir,
    lease_of: impl FnOnce(&AppId) -> Result<Lease>,
    seal: &Seal,
    maker: &UserId,
) -> Result<AppId> {
    let from = &unpacked.staging.dir;
    if let Some(fault) = unpacked.report.faults.first() {
        return Err(BackupError::DamagedApp { fault: fault.clone() }.into());
    }
    let seals = (&Seal::load(from, None)?, seal);
    from.inspect_record(|tables| {
        let (mut rows, hidden) = (tables.apps()?, tables.published_copies()?);
        rows.retain(|row| !hidden.contains(&row.id));
        let [row] = rows
            .try_into()
            .map_err(|_| BackupError::DamagedApp { fault: "it is not just one app.".into() })?;
        let apps = AppWithCopy::of(tables, row, |_| AppId::random())?;
        let lease = lease_of(&apps.own.new_id)?;
        let move_in = || {
            for moving in apps.each() {
                let place = dir.app(&moving.new_id).0;
                fs::rename(from.app(&moving.record.id).0, &place).map_err(Error::io(&place))?;
                AppFiles::new(lease.clone(), moving.new_id.clone(), dir.app(&moving.new_id)).upload_all()?;
            }
            File::open(dir.apps()).and_then(|folder| folder.sync_all()).map_err(Error::io(dir.apps()))?;
            lease.write(Survives::PowerCut, |to| {
                apps.copy(tables, to, dir.schema(), Some(seals))?;
                to.set_maker(&apps.own.new_id, maker)
            })
        };
        move_in().inspect_err(|_| apps.each().for_each(|moving| drop(dir.app(&moving.new_id).remove())))?;
        Ok(apps.own.new_id)
    })
}

/// `limit` is the most that `file` may unpack to.
pub(crate) fn import_upload(
    file: impl Read,
    limit: u64,
    dir: &DataDir,
    lease_of: impl FnOnce(&AppId) -> Result<Lease>,
    seal: &Seal,
    maker: &UserId,
) -> Result<AppId> {
    archive::open(file, dir.schema(), |kind, entries| match kind {
        BackupKind::App => import(entries.unpack(dir, limit)?, dir, lease_of, seal, maker),
        BackupKind::Server => Err(BackupError::WholeServer.into()),
    })
}

/// An app, and its published copy if it has one, on their way to another record.
struct AppWithCopy {
    own: MovingApp,
    /// The published copy, with its settled head.
    published: Option<(MovingApp, Sha)>,
}

struct MovingApp {
    record: AppRecord,
    new_id: AppId,
}

impl AppWithCopy {
    fn of(from: Tables, record: AppRecord, new_id: impl Fn(&AppId) -> AppId) -> Result<Self> {
        let moving = |record: AppRecord| MovingApp { new_id: new_id(&record.id), record };
        let published = match from.published_copy_of(&record.id)?.filter(|published| !published.deleted) {
            Some(published) => {
                from.published_copy(&published.id)?.map(|(_, settled)| (moving(published), settled))
            }
            None => None,
        };
        Ok(Self { own: moving(record), published })
    }

    fn each(&self) -> impl Iterator<Item = &MovingApp> {
        iter::once(&self.own).chain(self.published.as_ref().map(|(moving, _)| moving))
    }

    fn copy(&self, from: Tables, to: Tables, schema: &Schema, seals: Option<Seals>) -> Result<()> {
        self.each().try_for_each(|moving| moving.copy(from, to, schema, seals))?;
        match &self.published {
            Some((published, settled)) => {
                to.add_published_copy(&published.new_id, &self.own.new_id, *settled)
            }
            None => Ok(()),
        }
    }
}

impl MovingApp {
    /// Without `seals`, sealed tables stay behind.
    fn copy(&self, from: Tables, to: Tables, schema: &Schema, seals: Option<Seals>) -> Result<()> {
        let (old_id, id) = (&self.record.id, &self.new_id);
        to.put_app(&AppRecord {
            // Two apps must never share a database, so this one gets a local copy.
            neon_project: None,
            id: id.clone(),
            name: tidy_name(&self.record.name),
            preview_key: new_preview_key(),
            sandbox: None,
            intent: None,
            open_turn: None,
            ..self.record.clone()
        })?;
        for table in schema.tables().iter().filter(|table| table.copied_for.contains(&CopyFor::Backup)) {
            if table.sealed.is_none() || seals.is_some() {
                to.copy_table(table, (from, old_id), id, seals)?;
            }
            if let Some(most) = table.max_rows
                && to.count_rows(table, id)? > most
            {
                let fault = format!("it has more than {most} {}.", table.name);
                return Err(BackupError::DamagedApp { fault }.into());
            }
        }
        // Snapshots get new ids here, so the ids in the chat's move reports would name the wrong ones.
        to.edit_column(id, "events", "body", &without_snapshot_ids)?;
        to.interrupt_running_turns(Some(id), now())
    }
}

/// Takes a stored event, and changes it only if it reports a move.
fn without_snapshot_ids(event: &str) -> Option<String> {
    let mut event: Value = serde_json::from_str(event).ok()?;
    for store in event.pointer_mut("/report/data")?.as_array_mut()? {
        store.as_object_mut()?.insert("other".into(), Value::Null);
    }
    Some(event.to_string())
}
