//! Who has access to each app. Only its maker does, until it is shared.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, MakerRows, describe_stopped, no_such_app};
use takeback_cluster::{Message, gather};
use takeback_error::Result;
use takeback_proto::{
    AppId, Topic, UserId,
    api::{self, Access, ListedApp, Member, Role},
};
use takeback_record::Tables;

use crate::{
    changes::change_access,
    error::SharingError,
    policy::find_user,
    tables::{
        addresses::{PreviewAccess, ShareLinkRows},
        members::{AccessibleApp, MemberRows},
    },
};

/// A user with no access is told that the app does not exist. An app in the bin still has its members.
pub async fn access_to(engine: &Arc<Engine>, app: AppId, user: UserId) -> Result<Access> {
    engine.read(move |tables| tables.access(&app, &user)?.ok_or_else(no_such_app)).await
}

/// The address at which a viewer can read the app's preview, and change nothing.
pub async fn viewers_preview_url(engine: &Arc<Engine>, app: AppId, viewer: UserId) -> Result<String> {
    let key = engine.read(move |tables| tables.view_key(&app, &viewer)?.ok_or_else(no_such_app));
    Ok((engine.config.preview_url)(&key.await?))
}

pub async fn list_members(app: &Arc<App>) -> Result<Vec<Member>> {
    app.read(|tables, app| tables.members(app)).await
}

/// With `None`, the user's access ends.
pub async fn set_member(app: &Arc<App>, user: UserId, access: Option<Access>) -> Result<()> {
    let id = app.id.clone();
    let change = move |tables: Tables| match access {
        _ if tables.maker_of(&id)? == user => Err(SharingError::MakerKeepsAccess.into()),
        None => tables.remove_member(&id, &user),
        Some(Access::Own) => Err(SharingError::SecondMaker.into()),
        Some(_) if find_user(tables, &user)?.role == Role::Guest => Err(SharingError::AnonymousMember.into()),
        Some(access) => tables.put_member(&id, &user, access),
    };
    change_access(&app.engine, change).await?;
    app.hint(Topic::Members);
    // The user may have just lost the right to hear of this app.
    app.engine.changes.announce(Topic::Apps);
    Ok(())
}

/// The user's own apps, and those that are shared with them.
pub async fn list_apps(engine: &Arc<Engine>, user: UserId) -> Result<Vec<ListedApp>> {
    let records = engine.read(move |tables| tables.apps_of(&user)).await?;
    let describe = DescribeLoaded(records.iter().map(|it| it.record.id.clone()).collect());
    let elsewhere = gather(engine, &describe).await.into_iter().flatten();
    let mut elsewhere: HashMap<_, _> = elsewhere.map(|app| (app.id.clone(), app)).collect();
    let mut apps = Vec::with_capacity(records.len());
    for AccessibleApp { record, access, maker_label } in records {
        let needs_more = record.is_tour || engine.loaded_app(&record.id).is_some();
        let app = match elsewhere.remove(&record.id) {
            None if needs_more => engine.app(&record.id).await.and_then(|app| app.describe()).ok(),
            described => described,
        };
        let app = app.unwrap_or_else(|| describe_stopped(&engine.config, &record));
        apps.push(ListedApp { app, access, maker: maker_label });
    }
    Ok(apps)
}

pub async fn app_with_preview_key(engine: &Arc<Engine>, key: &str) -> Result<(Arc<App>, PreviewAccess)> {
    let key = key.to_owned();
    let found = engine.read(move |tables| tables.app_with_preview_key(&key)).await?;
    let (id, access) = found.ok_or_else(no_such_app)?;
    Ok((engine.app(&id).await?, access))
}

/// `None` if it is no key of an app's own preview.
pub async fn id_with_preview_key(engine: &Arc<Engine>, key: &str) -> Result<Option<AppId>> {
    let key = key.to_owned();
    engine.read(move |tables| Ok(tables.app_with_preview_key(&key)?.map(|(id, _)| id))).await
}

/// Only an app's holder knows what its sandbox is doing.
#[derive(Serialize, Deserialize)]
pub(crate) struct DescribeLoaded(Vec<AppId>);

impl Message for DescribeLoaded {
    const NAME: &str = "describe-loaded";
    type Reply = Vec<api::App>;

    async fn handle(self, engine: &Arc<Engine>) -> Result<Self::Reply> {
        self.0.iter().filter_map(|id| engine.loaded_app(id)).map(|app| app.describe()).collect()
    }
}
