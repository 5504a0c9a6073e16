//! Making an app of what was imported.

use std::{fs::File, sync::Arc};

use takeback_app::{
    App, Engine, MakerRows, Reservation, SnapshotRows, add_app, create_with, input, new_record,
};
use takeback_error::Result;
use takeback_history::Repository;
use takeback_proto::{AppId, EventKind, api::OperationKind};
use takeback_record::{Survives, now};
use takeback_sandbox::{Packages, Sandbox, blocking};
use takeback_workspace::{SandboxStore, without_boms};

use super::{
    adapt, git,
    imported::{Imported, tidy_name},
    zip,
};
use crate::git::address::Address;

pub async fn import_zip(
    engine: &Arc<Engine>,
    reservation: Reservation,
    name: &str,
    agent: String,
    archive: File,
) -> Result<Arc<App>> {
    let name = input::name(name)?;
    let engine = engine.clone();
    let import = async move {
        let unpack = async |sandbox: Sandbox| {
            let (engine, project) = (engine.clone(), zip::Project::unpack(&sandbox.guest, archive).await?);
            let name = name.unwrap_or_else(|| tidy_name(project.folder_name()));
            blocking(move || {
                create_imported(&engine, reservation, name, agent, |history, private| {
                    project.write_to(history, private)
                })
            })
            .await
        };
        let id = engine.sandboxes.with_scratch(Packages::None, unpack).await?;
        let app = engine.app(&id).await?;
        engine.wake_new(&app).await;
        Ok(app)
    };
    tokio::spawn(import).await?
}

pub async fn import_repository(
    engine: Arc<Engine>,
    reservation: Reservation,
    address: Address,
    name: String,
    agent: String,
) -> Result<AppId> {
    let (tip, pack) = git::download(&engine, &address).await?;
    blocking(move || {
        let cloned = git::Cloned::unpack(&engine, tip, pack)?;
        create_imported(&engine, reservation, name, agent, |history, private| {
            cloned.write_to(history, private)
        })
    })
    .await
}

/// No app is left behind if `write` fails.
fn create_imported(
    engine: &Engine,
    reservation: Reservation,
    name: String,
    agent: String,
    write: impl FnOnce(&Repository, &Repository) -> Result<Imported>,
) -> Result<AppId> {
    create_with(engine, None, |id, lease, history, private| {
        let mut imported = write(history, private)?;
        imported.env = without_boms(private.objects(), imported.env, &mut imported.notices)?;
        let adapt::Adapted { has_database, summary } = adapt::adapt(&mut imported, history, private)?;
        let mut record = new_record(id, name, agent, imported.head());
        let Imported { line, env, extras, .. } = imported;
        (record.data.stored[SandboxStore::Env], record.extras, record.data.has_database) =
            (env, extras, has_database);
        lease.write(Survives::PowerCut, |tables| {
            add_app(tables, &record, OperationKind::Create, &line)?;
            tables.set_maker(&record.id, &reservation.maker)?;
            tables.inherit_data(&record.id, &line, record.data.stored)?;
            tables.add_event(&record.id, now(), EventKind::Notice { message: summary })
        })
    })
}
