//! Moving one app between servers, with its published copy. It arrives as a new app, with a new id and a new preview address.

use std::{
    fs::{self, File},
    io::{Read, Write},
    iter,
};

use takeback_app::{
    AppRecord, AppRows, MakerRows, PublishedCopyRows, TurnRows, new_preview_key, no_such_app,
};
use takeback_error::{Error, Result};
use takeback_proto::{ApiError, AppId, ErrorCode, Sha, UserId};
use takeback_record::{CopyFor, DataDir, Record, Schema, Seal, Seals, Survives, Tables, Text, now};

use super::{
    archive::{Holds, Unpacked},
    staging::StagingDir,
};
use crate::{backup::archive, fsck::objects::FsckReport, import::imported::tidy_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExportSecrets {
    Included,
    LeftOut,
}

/// One app, checked and ready to be written.
pub struct Export {
    stage: StagingDir,
    report: FsckReport,
}

impl Export {
    /// The file has a key of its own, so it opens nothing else on the server that it came from.
    pub(crate) fn new(dir: &DataDir, seal: &Seal, app: &AppId, secrets: ExportSecrets) -> Result<Self> {
        let (stage, report) = StagingDir::until_whole(dir, |stage| {
            let seals = (seal, &Seal::load(&stage.dir, None)?);
            let seals = Some(seals).filter(|_| secrets == ExportSecrets::Included);
            let copied = stage.dir.open_record()?.write(Survives::Crash, |to| {
                dir.inspect_record(|from| {
                    let both = Sides::of(from, from.app(app)?.ok_or_else(no_such_app)?, AppId::clone)?;
                    both.copy(from, to, dir.schema(), seals).map(|()| both)
                })
            })?;
            copied.each().try_for_each(|side| stage.link_app(dir, &side.new_id))
        })?;
        Ok(Self { stage, report })
    }

    pub fn write(self, out: impl Write) -> Result<FsckReport> {
        archive::pack(&self.stage.dir, Holds::App, out).map(|()| self.report)
    }
}

/// The file may be anybody's, so nothing in it chooses an id, an address or a resource of this server.
pub(crate) fn import(
    unpacked: Unpacked,
    dir: &DataDir,
    store: &Record,
    seal: &Seal,
    maker: &UserId,
) -> Result<AppId> {
    let from = &unpacked.stage.dir;
    if let Some(fault) = unpacked.report.faults.first() {
        return Err(damaged(fault));
    }
    let seals = (&Seal::load(from, None)?, seal);
    from.inspect_record(|tables| {
        let (mut records, hidden) = (tables.apps()?, tables.published_copies()?);
        records.retain(|record| !hidden.contains(&record.id));
        let [record] = records.try_into().map_err(|_| damaged("it is not just one app."))?;
        let both = Sides::of(tables, record, |_| AppId::random())?;
        let move_in = || {
            for side in both.each() {
                let place = dir.app(&side.new_id).0;
                fs::rename(from.app(&side.record.id).0, &place).map_err(Error::io(&place))?;
            }
            File::open(dir.apps()).and_then(|apps| apps.sync_all()).map_err(Error::io(dir.apps()))?;
            store.write(Survives::PowerCut, |to| {
                both.copy(tables, to, dir.schema(), Some(seals))?;
                to.set_maker(&both.own.new_id, maker)
            })
        };
        move_in().inspect_err(|_| both.each().for_each(|side| drop(dir.app(&side.new_id).remove())))?;
        Ok(both.own.new_id)
    })
}

/// `limit` is the most that `file` may unpack to.
pub(crate) fn import_upload(
    file: impl Read,
    limit: u64,
    dir: &DataDir,
    store: &Record,
    seal: &Seal,
    maker: &UserId,
) -> Result<AppId> {
    archive::open(file, dir.schema(), |holds, entries| match holds {
        Holds::App => import(entries.unpack(dir, limit)?, dir, store, seal, maker),
        Holds::Server => {
            let message = "This is a backup of a whole server. Restore it with `takeback restore`.";
            Err(Error::new(ErrorCode::BadRequest, message))
        }
    })
}

/// `fault` may be in the words of SQLite or git.
pub(crate) fn damaged(fault: &str) -> Error {
    let told = "The app in this backup is damaged, so it was not restored. Export it again.";
    let cause = format!("The app in this backup is damaged: {fault}");
    Error::withheld(ApiError::new(ErrorCode::BadRequest, told), cause)
}

/// An app, and its published copy if it has one, on their way to another store.
struct Sides {
    own: Side,
    /// With its settled head.
    live: Option<(Side, Sha)>,
}

struct Side {
    record: AppRecord,
    new_id: AppId,
}

impl Sides {
    fn of(from: Tables, record: AppRecord, new_id: impl Fn(&AppId) -> AppId) -> Result<Self> {
        let side = |record: AppRecord| Side { new_id: new_id(&record.id), record };
        let live = match from.published_copy_of(&record.id)?.filter(|live| !live.deleted) {
            Some(live) => from.published_copy(&live.id)?.map(|(_, settled)| (side(live), settled)),
            None => None,
        };
        Ok(Self { own: side(record), live })
    }

    fn each(&self) -> impl Iterator<Item = &Side> {
        iter::once(&self.own).chain(self.live.as_ref().map(|(side, _)| side))
    }

    fn copy(&self, from: Tables, to: Tables, schema: &Schema, seals: Option<Seals>) -> Result<()> {
        self.each().try_for_each(|side| side.copy(from, to, schema, seals))?;
        match &self.live {
            Some((live, settled)) => to.add_published_copy(&live.new_id, &self.own.new_id, *settled),
            None => Ok(()),
        }
    }
}

impl Side {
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
                return Err(damaged(&format!("it has more than {most} {}.", table.name)));
            }
        }
        // Snapshots have new ids, so the ones that the chat offers would be others.
        let sql = "UPDATE events SET body = json_set(body, '$.report.data', json((
                       SELECT json_group_array(json_set(value, '$.other', NULL)) FROM json_each(body, '$.report.data'))))
                   WHERE app = ? AND body ->> 'type' = 'moved'";
        to.run(sql, [Text(id)])?;
        to.interrupt_running_turns(Some(id), now())
    }
}
