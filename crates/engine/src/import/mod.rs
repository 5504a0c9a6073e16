//! New apps from code that exists: a git repository with its history, or a zip.

mod account;
mod adapt;
mod figma;
mod git;
mod mends;
mod placeholders;
mod replit;
#[cfg(test)]
mod tests;
mod usage;
mod zip;

use std::{fmt::Display, fs::File, sync::Arc};

use takeback_history::Repository;
use takeback_proto::{
    AppId, EventKind, Sha,
    api::{OperationKind, Version},
    limits::MAX_NAME_CHARS,
};

use crate::{
    App, Engine, Result,
    app::{add_app, found, new_record, now},
    blocking,
    data::env_files,
    engine::Shared,
    exchange::Address,
    input,
    people::Room,
    store::Survives,
};

/// What an import has written to a new app's repositories.
#[derive(Default)]
struct Imported {
    line: Vec<Version>,
    /// Snapshots of the `.env` files, and of other files that are in no version.
    env: Option<Sha>,
    extras: Option<Sha>,
    /// Whatever did not come along as it was.
    notices: Vec<String>,
}

impl Imported {
    fn head(&self) -> Sha {
        self.line.last().expect("an import has a version").sha
    }
}

impl Engine {
    pub async fn import_zip(&self, room: Room, name: &str, archive: File) -> Result<Arc<App>> {
        let (name, agent) = (input::name(name)?, self.default_agent().await?);
        let engine = self.clone();
        let import = async move {
            let sandboxes = &engine.shared.sandboxes;
            let sandbox = sandboxes.create_on(None).await?;
            let id = async {
                let (shared, project) =
                    (engine.shared.clone(), zip::Project::unpack(&sandbox.guest, archive).await?);
                let name = name.unwrap_or_else(|| tidy_name(project.folder_name()));
                blocking(move || {
                    settle(&shared, room, name, agent, |history, private| project.store(history, private))
                })
                .await
            };
            let id = id.await;
            sandboxes.destroy(&sandbox.id).await;
            let app = engine.app(&id?).await?;
            engine.wake_new(&app).await;
            Ok(app)
        };
        tokio::spawn(import).await?
    }
}

pub async fn repository(
    shared: Arc<Shared>,
    room: Room,
    address: Address,
    name: String,
    agent: String,
) -> Result<AppId> {
    let (tip, pack) = git::download(&shared, &address).await?;
    blocking(move || {
        let cloned = git::Cloned::unpack(&shared, tip, pack)?;
        settle(&shared, room, name, agent, |history, private| cloned.store(history, private))
    })
    .await
}

pub fn tidy_name(name: &str) -> String {
    input::name(&input::shorten(name, MAX_NAME_CHARS)).ok().flatten().unwrap_or("Imported app".into())
}

/// The first few, for a sentence.
pub fn list(items: &[impl Display]) -> String {
    const NAMED: usize = 5;
    let mut named: Vec<_> = items.iter().take(NAMED).map(ToString::to_string).collect();
    named.extend((items.len() > NAMED).then(|| "and more".into()));
    named.join(", ")
}

/// No app is left behind if `store` fails.
fn settle(
    shared: &Shared,
    room: Room,
    name: String,
    agent: String,
    store: impl FnOnce(&Repository, &Repository) -> Result<Imported>,
) -> Result<AppId> {
    found(shared, |id, history, private| {
        let mut imported = store(history, private)?;
        imported.env = env_files::without_marks(private.objects(), imported.env, &mut imported.notices)?;
        let adapt::Adapted { has_database, account } = adapt::adapt(&mut imported, history, private)?;
        let mut record = new_record(id, name, agent, imported.head());
        let Imported { line, env, extras, .. } = imported;
        (record.data.stored.env, record.extras, record.data.has_database) = (env, extras, has_database);
        shared.store.write(Survives::PowerCut, |tables| {
            add_app(tables, &record, OperationKind::Create, &line)?;
            room.fill(tables, &record.id)?;
            tables.give_data(&record.id, &line, record.data.stored)?;
            tables.add_event(&record.id, now(), EventKind::Notice { message: account })
        })
    })
}
