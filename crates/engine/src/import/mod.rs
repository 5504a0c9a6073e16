//! New apps from code that exists: a git repository with its history, or a zip.

mod git;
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
        let Imported { line, env, extras, mut notices } = store(history, private)?;
        let env = env_files::without_marks(private.objects(), env, &mut notices)?;
        let mut record = new_record(id, name, agent, line.last().expect("an import has a version").sha);
        (record.data.stored.env, record.extras) = (env, extras);
        shared.store.write(Survives::PowerCut, |tables| {
            add_app(tables, &record, OperationKind::Create, &line)?;
            room.fill(tables, &record.id)?;
            tables.give_data(&record.id, &line, record.data.stored)?;
            let tell = |message| tables.add_event(&record.id, now(), EventKind::Notice { message });
            notices.into_iter().try_for_each(tell)
        })
    })
}
