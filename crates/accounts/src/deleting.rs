//! Deleting many of a user's apps at once, each on the server that holds it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use takeback_app::{BinRows, Deletion, Engine};
use takeback_cluster::{Message, ask_holder};
use takeback_error::Result;
use takeback_proto::{AppId, ErrorCode, UserId, api::Access};

use crate::tables::members::MemberRows;

pub async fn empty_bin(engine: &Arc<Engine>, maker: UserId) -> Result<()> {
    for (app, _) in engine.read(move |tables| tables.binned_apps(Some(&maker))).await? {
        // Another request may have restored or deleted it meanwhile.
        if let Err(error) = ask_holder(engine, &app.id, Delete::FromBin(app.id.clone())).await
            && error.code() != ErrorCode::NotFound
        {
            return Err(error);
        }
    }
    Ok(())
}

pub(crate) async fn bin_apps_of(engine: &Arc<Engine>, maker: UserId) -> Result<()> {
    let apps = engine.read(move |tables| tables.apps_of(&maker)).await?;
    for id in apps.into_iter().filter(|app| app.access == Access::Own).map(|app| app.record.id) {
        ask_holder(engine, &id, Delete::ToBin(id.clone())).await?;
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Delete {
    ToBin(AppId),
    FromBin(AppId),
}

impl Message for Delete {
    const NAME: &str = "delete";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        match self {
            Self::ToBin(id) => engine.delete_app(engine.app(&id).await?, Deletion::ToBin).await,
            Self::FromBin(id) => engine.purge_app(id).await,
        }
    }
}
