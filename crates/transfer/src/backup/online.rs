//! Exporting and importing one app while the server runs.

use std::{
    io::{Read, Seek},
    sync::Arc,
};

use takeback_app::{App, Engine, Writer};
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, EventKind, Topic, UserId, limits::MAX_APP_BACKUP_BYTES};
use takeback_sandbox::blocking;
use takeback_workspace::LoadResult;

use super::app::{Export, ExportSecrets, import_upload};
use crate::backup::{archive, check};

/// Refreshes the working snapshot. A turn did that as it began, and its own work is no version yet.
async fn save_for_backup(app: &Arc<App>) -> Result<()> {
    let save = |writer: &mut Writer| {
        writer.save_working_snapshot()?;
        let name = writer.app.record().name.clone();
        writer.data_gap().map_or(Ok(()), |gap| Err(Error::new(ErrorCode::TooLarge, format!("{name}: {gap}"))))
    };
    match app.unless_in_a_turn(save).await {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
        saved => saved,
    }
}

pub async fn export_app(engine: &Arc<Engine>, app: &Arc<App>, secrets: ExportSecrets) -> Result<Export> {
    save_for_backup(app).await?;
    if let Some(live) = engine.published_copy_of(&app.id).await? {
        save_for_backup(&live).await?;
    }
    check_databases_load(engine, app, "Nothing was exported").await?;
    let app = app.clone();
    blocking(move || Export::new(&app.engine.data_dir, &app.engine.seal, &app.id, secrets)).await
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
            return Err(archive::too_large(limit));
        }
        file.try_clone().map(|copy| (file, copy)).map_err(Error::io("the upload"))
    })
    .await?;
    // In a task of its own, so that the sandbox is destroyed even if the client leaves.
    let import = async move {
        check::in_sandbox(&importer.sandboxes, copy, limit).await?;
        blocking(move || {
            let reservation = reservation;
            file.rewind().map_err(Error::io("the upload"))?;
            import_upload(
                file,
                limit,
                &importer.data_dir,
                &importer.record,
                &importer.seal,
                &reservation.maker,
            )
        })
        .await
    };
    let app = engine.app(&tokio::spawn(import).await??).await?;
    engine.changes.announce(Topic::Apps);
    check_databases_load(engine, &app, "The app was added with its code and history").await?;
    Ok(app)
}

/// Brings every app's working snapshot up to date, so that a backup holds what is unsaved too.
pub async fn save_all_for_backup(engine: &Arc<Engine>) -> Result<()> {
    let mut outcome = Ok(());
    for app in engine.loaded_apps() {
        outcome = outcome.and(save_for_backup(&app).await);
    }
    outcome
}

/// Fails with `data_not_restored` if the app's database, or its published side's, would not come back from a
/// backup. `outcome` begins the message.
pub(crate) async fn check_databases_load(engine: &Arc<Engine>, app: &Arc<App>, outcome: &str) -> Result<()> {
    let sides =
        [(Some(app.clone()), "database"), (engine.published_copy_of(&app.id).await?, "published database")];
    for (side, name) in sides {
        let Some(side) = side else { continue };
        match blocking(move || side.try_working_database()).await {
            Ok(LoadResult::Loads { .. }) => {}
            Ok(LoadResult::Fails { cause }) => {
                let message = format!("{outcome}: the snapshot of its {name} does not load. {cause}");
                return Err(Error::new(ErrorCode::DataNotRestored, message));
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
