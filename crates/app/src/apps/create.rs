//! Creating an app from the template, and the steps that every new app shares.

use std::sync::Arc;

use takeback_error::Result;
use takeback_history::{Position, Repository, Trees};
use takeback_proto::{
    AppId, Sha, Topic,
    api::{self, Operation, OperationKind, Version, VersionKind},
};
use takeback_record::{Survives, Tables, now};
use takeback_store::{AppFiles, Lease};

use crate::{
    app::App,
    engine::{Engine, Reservation},
    tables::{
        apps::{AppRecord, AppRows, new_preview_key},
        makers::MakerRows,
        versions::VersionRows,
    },
    versions::draft::Draft,
};

pub fn create_from_template(
    engine: &Engine,
    reservation: Reservation,
    name: String,
    agent: String,
    is_tour: bool,
) -> Result<AppId> {
    create_with(engine, None, |id, lease, history, _| {
        let mut pack = history.objects().writer();
        let tree =
            history.trees().edit(Trees::EMPTY, &engine.sandboxes.template.store(&mut pack)?, &mut pack)?;
        let draft = Draft::new(VersionKind::Template, "Start from the template");
        let first = draft.commit(tree, None, &mut pack)?;
        pack.finish()?;
        let record = AppRecord { is_tour, ..new_record(id, name, agent, first.sha) };
        lease.write(Survives::PowerCut, |tables| {
            add_app(tables, &record, OperationKind::Create, &[first])?;
            tables.set_maker(&record.id, &reservation.maker)
        })
    })
}

/// Makes an app's folder and its two object stores, for versions and for snapshots, and passes them to `fill`.
/// If that fails, they are removed again. `lease` is given for a published copy, which has none of its own.
pub fn create_with(
    engine: &Engine,
    lease: Option<Lease>,
    fill: impl FnOnce(AppId, &Lease, &Repository, &Repository) -> Result<()>,
) -> Result<AppId> {
    let id = AppId::random();
    let lease = lease.map_or_else(|| engine.lease_of(&id), Ok)?;
    let repositories =
        AppFiles::new(lease.clone(), id.clone(), engine.data_dir.app(&id)).create_repositories();
    let filled = repositories.and_then(|[history, snapshots]| fill(id.clone(), &lease, &history, &snapshots));
    filled.inspect_err(|_| drop(engine.data_dir.app(&id).remove()))?;
    engine.changes.announce(Topic::Apps);
    Ok(id)
}

pub fn new_record(id: AppId, name: String, agent: String, head: Sha) -> AppRecord {
    let at = now();
    AppRecord {
        id,
        name,
        preview_key: new_preview_key(),
        is_tour: false,
        created_at: at,
        updated_at: at,
        position: Position::at(head),
        unsaved: None,
        extras: None,
        data: Default::default(),
        neon_project: None,
        sandbox: None,
        packages_stale: false,
        intent: None,
        open_turn: None,
        deleted: false,
        disk_suspect: false,
        agent,
    }
}

/// Stores a new app with its versions, oldest first, and its first operation.
pub fn add_app(tables: Tables, record: &AppRecord, kind: OperationKind, line: &[Version]) -> Result<()> {
    tables.put_app(record)?;
    line.iter().try_for_each(|version| tables.add_version(&record.id, version, true))?;
    let mut operation =
        Operation { id: 0, kind, from: None, to: record.position.head, saved: None, at: record.created_at };
    tables.add_operation(&record.id, &mut operation)
}

impl Engine {
    /// Starts a new app's sandbox, and waits for it unless the template is still being prepared. A failure to
    /// start shows in the app's preview status.
    pub async fn wake_new(self: &Arc<Self>, app: &Arc<App>) {
        let app = app.clone();
        let waking = tokio::spawn(async move { app.wake().await.is_ok() });
        if *self.sandboxes.template_status().borrow() == api::TemplateStatus::Ready {
            waking.await.ok();
        }
    }
}
