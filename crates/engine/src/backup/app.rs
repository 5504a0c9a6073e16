//! Moving one app between servers. It arrives as a new app, with a new id and a new preview address.

use std::{
    fs::{self, File},
    io::{Read, Write},
    sync::Arc,
};

use takeback_proto::{AppId, ErrorCode, limits::MAX_APP_BACKUP_BYTES};

use super::{
    archive::{self, Holds, Unpacked},
    stage::Stage,
};
use crate::{
    App, DataDir, Engine, Error, Result, Verdict,
    app::{Writer, new_preview_key, not_found, now},
    blocking,
    seal::Seal,
    secrets,
    store::{AppRecord, Store, Survives, Tables},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Included,
    LeftOut,
}

/// One app, checked and ready to be written.
pub struct Export {
    stage: Stage,
    verdict: Verdict,
}

impl Export {
    /// The file has a key of its own, so it opens nothing else on the server that it came from.
    pub(super) fn new(dir: &DataDir, seal: &Seal, app: &AppId, secrets: Secrets) -> Result<Self> {
        let (stage, verdict) = Stage::until_whole(dir, |stage| {
            let seals = (seal, &Seal::load(&stage.dir, None)?);
            Store::open(&stage.dir.database())?.write(Survives::Crash, |to| {
                Store::inspect(&dir.database(), |from| {
                    let record = from.app(app)?.ok_or_else(not_found)?;
                    copy(from, to, record, app, Some(seals).filter(|_| secrets == Secrets::Included))
                })
            })?;
            stage.link_app(dir, app)
        })?;
        Ok(Self { stage, verdict })
    }

    pub fn write(self, out: impl Write) -> Result<Verdict> {
        archive::pack(&self.stage.dir, Holds::App, out).map(|()| self.verdict)
    }
}

pub(super) fn import(unpacked: Unpacked, dir: &DataDir, store: &Store, seal: &Seal) -> Result<AppId> {
    let from = &unpacked.stage.dir;
    let damaged = |fault: &str| {
        Error::new(ErrorCode::BadRequest, format!("The app in this backup is damaged: {fault}"))
    };
    if let Some(fault) = unpacked.verdict.faults.first() {
        return Err(damaged(fault));
    }
    let (id, seals) = (AppId::random(), (&Seal::load(from, None)?, seal));
    Store::inspect(&from.database(), |tables| {
        let record = tables.apps()?.pop().ok_or_else(|| damaged("it has no record."))?;
        let (folder, place) = (from.app(&record.id), dir.app(&id));
        fs::rename(&folder.0, &place.0)
            .and_then(|()| File::open(dir.apps())?.sync_all())
            .map_err(Error::io(&place.0))?;
        let stored = store.write(Survives::PowerCut, |to| copy(tables, to, record, &id, Some(seals)));
        stored.inspect_err(|_| drop(place.remove()))
    })?;
    Ok(id)
}

/// `seals` are those of `from` and `to`. Without them, the secrets stay behind.
fn copy(
    from: Tables,
    to: Tables,
    record: AppRecord,
    id: &AppId,
    seals: Option<(&Seal, &Seal)>,
) -> Result<()> {
    let old_id = record.id.clone();
    let preview_key = new_preview_key();
    to.put_app(&AppRecord {
        // Two apps must never share a database, so this one gets a local copy.
        neon_project: None,
        id: id.clone(),
        preview_key,
        sandbox: None,
        intent: None,
        open_turn: None,
        ..record
    })?;
    to.copy_rows(from, &old_id, id)?;
    to.settle_turns(Some(id), now())?;
    if let Some((old_seal, new_seal)) = seals {
        for (name, sealed, at) in from.secrets(&old_id)? {
            let label = secrets::label(&name);
            if let Some(value) = old_seal.open::<String>(&label, &sealed) {
                to.put_secret(id, &name, &new_seal.close(&label, &value), at)?;
            }
        }
    }
    Ok(())
}

impl App {
    pub async fn export(self: &Arc<Self>, secrets: Secrets) -> Result<Export> {
        self.save_for_backup().await?;
        let app = self.clone();
        blocking(move || Export::new(&app.shared.data_dir, &app.shared.seal, &app.id, secrets)).await
    }

    /// Refreshes the working snapshot. A turn did that as it began, and its own work is no version yet.
    async fn save_for_backup(self: &Arc<Self>) -> Result<()> {
        let save = |writer: &mut Writer| {
            writer.save_work()?;
            let name = writer.app.record().name.clone();
            writer
                .data_gap()
                .map_or(Ok(()), |gap| Err(Error::new(ErrorCode::TooLarge, format!("{name}: {gap}"))))
        };
        match self.unless_in_a_turn(save).await {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
            saved => saved,
        }
    }
}

impl Engine {
    pub async fn import_app(&self, file: impl Read + Send + 'static) -> Result<Arc<App>> {
        let shared = self.shared.clone();
        let import = move || {
            archive::open(file, |holds, entries| {
                if holds == Holds::Server {
                    let message = "This is a backup of a whole server. Restore it with `takeback restore`.";
                    return Err(Error::new(ErrorCode::BadRequest, message));
                }
                let dir = &shared.data_dir;
                import(entries.unpack(dir, MAX_APP_BACKUP_BYTES)?, dir, &shared.store, &shared.seal)
            })
        };
        self.app(&blocking(import).await?).await
    }

    /// Brings every app's working snapshot up to date, so that a backup holds what is unsaved too.
    pub async fn save_for_backup(&self) -> Result<()> {
        let mut outcome = Ok(());
        for app in self.loaded_apps() {
            outcome = outcome.and(app.save_for_backup().await);
        }
        outcome
    }
}
