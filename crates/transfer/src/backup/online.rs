//! Exporting and importing one app while the server runs.

use std::{
    io::{Read, Seek},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, Writer};
use takeback_cluster::{Message, ask_peers};
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, EventKind, Topic, UserId, limits::MAX_APP_BACKUP_BYTES};
use takeback_sandbox::blocking;
use takeback_workspace::LoadResult;

use super::{
    app::{Export, ExportSecrets, import_upload},
    archive, check,
};
use crate::error::{BackupError, Direction};

pub async fn export_app(engine: &Arc<Engine>, app: &Arc<App>, secrets: ExportSecrets) -> Result<Export> {
    let apps: Vec<_> = [app.clone()].into_iter().chain(engine.published_copy_of(&app.id).await?).collect();
    for app in &apps {
        save_for_backup(app).await?;
    }
    check_databases_load(engine, app, Direction::Export).await?;
    let app = app.clone();
    blocking(move || {
        apps.iter().try_for_each(|app| app.stored_files().fetch(|_| true))?;
        Export::new(&app.engine.data_dir, &app.engine.seal, &app.id, secrets)
    })
    .await
}

pub async fn import_app(
    engine: &Arc<Engine>,
    maker: UserId,
    upload: impl Read + Send + 'static,
) -> Result<Arc<App>> {
    let (importer, reservation) = (engine.clone(), engine.quotas.reserve_new_app(engine, maker).await?);
    let (mut file, limit) = (importer.data_dir.spool()?, MAX_APP_BACKUP_BYTES.min(reservation.disk_left));
    let (mut file, copy) = blocking(move || {
        if archive::copy(&mut upload.take(limit + 1), &mut file, "the upload".as_ref())? > limit {
            return Err(BackupError::TooLarge { limit }.into());
        }
        file.try_clone().map(|copy| (file, copy)).map_err(Error::io("the upload"))
    })
    .await?;
    // In a task of its own, so that the sandbox is destroyed even if the client leaves.
    let import = async move {
        check::in_sandbox(&importer.sandboxes, copy, limit).await?;
        blocking(move || {
            // The whole reservation moves in here, so that it is held until the app is in the record.
            let reservation = reservation;
            file.rewind().map_err(Error::io("the upload"))?;
            import_upload(
                file,
                limit,
                &importer.data_dir,
                |app| importer.lease_of(app),
                &importer.seal,
                &reservation.maker,
            )
        })
        .await
    };
    let app = engine.app(&tokio::spawn(import).await??).await?;
    engine.changes.announce(Topic::Apps);
    check_databases_load(engine, &app, Direction::Import).await?;
    Ok(app)
}

/// Brings every app's working snapshot up to date, so that a backup holds what is unsaved too.
pub async fn save_all_for_backup(engine: &Arc<Engine>) -> Result<()> {
    let (here, elsewhere) = tokio::join!(SaveAll.handle(engine), ask_peers(engine, &SaveAll));
    elsewhere.into_iter().fold(here, Result::and)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SaveAll;

impl Message for SaveAll {
    const NAME: &str = "save-all";
    const TIMEOUT: Duration = Duration::from_secs(10 * 60);
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        let mut outcome = Ok(());
        for app in engine.loaded_apps() {
            outcome = outcome.and(save_for_backup(&app).await);
        }
        outcome
    }
}

/// Refreshes the working snapshot, unless a turn is running. The turn did so when it began, and its own work is not
/// a version yet.
async fn save_for_backup(app: &Arc<App>) -> Result<()> {
    let save = |writer: &mut Writer| {
        writer.save_working_snapshot()?;
        let app_name = writer.app.record().name.clone();
        writer.data_gap().map_or(Ok(()), |gap| Err(BackupError::DataNotSaved { app_name, gap }.into()))
    };
    match app.unless_in_a_turn(save).await {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
        saved => saved,
    }
}

/// Fails if the app's database, or its published copy's, would not come back from a backup.
async fn check_databases_load(engine: &Arc<Engine>, app: &Arc<App>, direction: Direction) -> Result<()> {
    let databases =
        [(Some(app.clone()), "database"), (engine.published_copy_of(&app.id).await?, "published database")];
    for (holder, name) in databases {
        let Some(holder) = holder else { continue };
        match blocking(move || holder.try_working_database()).await {
            Ok(LoadResult::Loads { .. }) => {}
            Ok(LoadResult::Fails { cause }) => {
                return Err(BackupError::DatabaseDoesNotLoad { direction, database: name, cause }.into());
            }
            // A server whose sandboxes don't start must still let its apps out.
            Err(error) => {
                let message = format!("The snapshot of the {name} could not be tried. {}", error.for_user());
                let app = app.clone();
                tokio::task::spawn_blocking(move || app.tell(EventKind::Notice { message })).await?;
            }
        }
    }
    Ok(())
}
