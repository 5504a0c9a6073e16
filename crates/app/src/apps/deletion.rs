//! The bin. An app in it has no sandbox and answers no request, but keeps all that is stored of it.

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_proto::{AppId, ErrorCode, Topic, UserId};
use takeback_record::Survives;
use takeback_sandbox::{blocking, wait};

use crate::{
    app::App,
    engine::Engine,
    tables::{
        apps::{AppRecord, AppRows},
        bin::BinRows,
        makers::MakerRows,
        published_copies::PublishedCopyRows,
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deletion {
    ToBin,
    ForGood,
}

impl Engine {
    pub async fn delete_app(self: &Arc<Self>, app: Arc<App>, how: Deletion) -> Result<()> {
        let engine = self.clone();
        tokio::spawn(async move {
            // Nothing else changes before this, so a deletion that fails leaves the site as it was.
            app.delete(how).await?;
            engine.listeners.iter().for_each(|listener| listener.deleted(&app));
            engine.changes.announce(Topic::Apps);
            if let Err(error) = engine.clear_up_after(&app, how).await {
                tracing::warn!("{} is deleted, but some of what it used is not yet freed: {error}", app.id);
            }
            Ok(())
        })
        .await?
    }

    async fn clear_up_after(self: &Arc<Self>, deleted: &Arc<App>, how: Deletion) -> Result<()> {
        match (how, self.published_copy_of(&deleted.id).await?) {
            (Deletion::ToBin, None) => Ok(()),
            // Its data stays for the day that the app is published again.
            (Deletion::ToBin, Some(live)) => {
                let freed = live.lock().await.run(|writer| writer.free_disk()).await;
                live.stop().await.and(freed)
            }
            (Deletion::ForGood, live) => {
                if let Some(live) = live {
                    live.delete(Deletion::ForGood).await?;
                }
                self.remove_deleted(deleted).await
            }
        }
    }

    /// Removes all that is stored of an app that is marked as deleted, and of its published copy.
    pub(crate) async fn remove_deleted(self: &Arc<Self>, app: &App) -> Result<()> {
        let (engine, record) = (self.clone(), app.record().clone());
        blocking(move || engine.finish_deleting(&record)).await
    }

    /// It comes back asleep, at the address that it had. A site that it had stays offline.
    pub async fn restore_app(self: &Arc<Self>, id: AppId) -> Result<Arc<App>> {
        let (engine, restored, binned) = (self.clone(), id.clone(), id.clone());
        // Asked first, because from then on the app cannot come to be loaded.
        let maker =
            self.read(move |tables| tables.maker_of(&tables.binned_app(&binned)?.ok_or_else(not_in_bin)?.id));
        let reservation = self.quotas.reserve_app(self, maker.await?).await?;
        blocking(move || {
            let (store, _reservation) = (&engine.record, reservation);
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
        self.changes.announce(Topic::Apps);
        self.recover_features().await?;
        self.app(&restored).await
    }

    /// Deletes an app that is in the bin for good.
    pub async fn purge_app(self: &Arc<Self>, id: AppId) -> Result<()> {
        let (engine, binned) = (self.clone(), id.clone());
        blocking(move || engine.record.read(|tables| tables.binned_app(&binned))?.ok_or_else(not_in_bin))
            .await?;
        self.delete_published_copy(&id).await?;
        let engine = self.clone();
        blocking(move || {
            let record = engine.record.write(Survives::PowerCut, |tables| tables.take_out_of_bin(&id))?;
            engine.changes.announce(Topic::Apps);
            engine.finish_deleting(&record.ok_or_else(not_in_bin)?)
        })
        .await
    }

    pub async fn empty_bin(self: &Arc<Self>, maker: UserId) -> Result<()> {
        for app in
            self.read(move |tables| tables.binned_apps(Some(&maker))).await?.into_iter().map(|(app, _)| app)
        {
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

impl Engine {
    /// For a record that is marked as deleted. The row goes last, so that this can be repeated.
    pub fn finish_deleting(&self, record: &AppRecord) -> Result<()> {
        if let Some(live) = self.record.read(|tables| tables.published_copy_of(&record.id))? {
            self.finish_deleting(&live)?;
        }
        if let Some(id) = &record.sandbox {
            wait(self.sandboxes.destroy(id));
        }
        self.data_dir.app(&record.id).remove()?;
        self.record.write(Survives::Crash, |tables| tables.remove_app(&record.id))
    }

    /// With all its data.
    pub async fn delete_published_copy(self: &Arc<Self>, owner: &AppId) -> Result<()> {
        match self.published_copy_of(owner).await? {
            Some(live) => {
                live.delete(Deletion::ForGood).await?;
                self.remove_deleted(&live).await
            }
            None => Ok(()),
        }
    }
}
