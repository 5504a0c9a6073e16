//! The bin. An app in it has no sandbox and answers no request, but keeps all that is stored of it.

use std::sync::Arc;

use takeback_proto::{AppId, ErrorCode, UserId, api::BinnedApp};

use crate::{App, Engine, Error, Result, blocking, store::Survives};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deletion {
    ToBin,
    ForGood,
}

impl Engine {
    pub async fn delete_app(&self, app: Arc<App>, how: Deletion) -> Result<()> {
        let engine = self.clone();
        tokio::spawn(async move {
            engine.unpublish(&app).await?;
            if how == Deletion::ForGood {
                engine.delete_live_side(&app.id).await?;
            } else if let Some(live) = engine.live_side_of(&app.id).await? {
                // Its data stays for the day that the app is published again.
                live.lock().await.run(|writer| writer.free_disk()).await?;
            }
            app.delete(how).await.inspect(|()| engine.shared.sites.forget(&app.id))
        })
        .await?
    }

    pub async fn binned_apps(&self, maker: UserId) -> Result<Vec<BinnedApp>> {
        let binned = self.shared.read(move |tables| tables.binned_apps(Some(&maker))).await?.into_iter();
        Ok(binned.map(|(app, deleted_at)| BinnedApp { id: app.id, name: app.name, deleted_at }).collect())
    }

    /// It comes back asleep, at the address that it had. A site that it had stays offline.
    pub async fn restore_app(&self, id: AppId) -> Result<Arc<App>> {
        let (engine, restored, binned) = (self.clone(), id.clone(), id.clone());
        // Asked first, because from then on the app cannot come to be loaded.
        let maker = self
            .shared
            .read(move |tables| tables.maker_of(&tables.binned_app(&binned)?.ok_or_else(not_in_bin)?.id));
        let room = self.room_for_app(maker.await?).await?;
        blocking(move || {
            let (store, _room) = (&engine.shared.store, room);
            let restore = || {
                store.write(Survives::PowerCut, |tables| {
                    let mut record = tables.take_out_of_bin(&id)?.ok_or_else(not_in_bin)?;
                    record.deleted = false;
                    tables.put_app(&record)
                })
            };
            match engine.loaded_apps().into_iter().find(|app| app.id == id) {
                Some(app) => app.undelete(restore),
                None => restore(),
            }
        })
        .await?;
        self.finish_purges().await?;
        self.app(&restored).await
    }

    /// Deletes an app that is in the bin for good.
    pub async fn purge_app(&self, id: AppId) -> Result<()> {
        let (shared, binned) = (self.shared.clone(), id.clone());
        blocking(move || shared.store.read(|tables| tables.binned_app(&binned))?.ok_or_else(not_in_bin))
            .await?;
        self.delete_live_side(&id).await?;
        let shared = self.shared.clone();
        blocking(move || {
            let record = shared.store.write(Survives::PowerCut, |tables| tables.take_out_of_bin(&id))?;
            shared.finish_deleting(&record.ok_or_else(not_in_bin)?)
        })
        .await
    }

    pub async fn empty_bin(&self, maker: UserId) -> Result<()> {
        for app in self.binned_apps(maker).await? {
            match self.purge_app(app.id).await {
                Err(error) if error.code() != ErrorCode::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

fn not_in_bin() -> Error {
    Error::new(ErrorCode::NotFound, "The bin holds no such app. It was restored, or deleted for good.")
}
