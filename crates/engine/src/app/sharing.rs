//! Share links: more addresses for an app's preview, each of which can be revoked alone.

use std::sync::Arc;

use takeback_proto::{
    ErrorCode, EventKind,
    api::{ShareLink, ShareLinks},
    limits::MAX_SHARE_LINKS,
};

use super::{App, new_preview_key, now};
use crate::{
    Error, Result, blocking, input,
    store::{Survives, Tables},
};

impl App {
    pub async fn share_links(self: &Arc<Self>) -> Result<ShareLinks> {
        let rows = self.read(|tables, app| tables.share_links(app)).await?;
        let url = &self.shared.config.preview_url;
        let links = rows.into_iter().map(|(key, name, created_at)| ShareLink {
            url: url(&key),
            key,
            name,
            created_at,
        });
        Ok(ShareLinks { links: links.collect() })
    }

    pub async fn share(self: &Arc<Self>, name: &str) -> Result<ShareLink> {
        let (key, name, created_at) = (new_preview_key(), input::name(name)?.unwrap_or_default(), now());
        let link = ShareLink { url: (self.shared.config.preview_url)(&key), key, name, created_at };
        let stored = link.clone();
        self.change_links(move |tables, app| {
            if tables.share_links(&app.id)?.len() >= MAX_SHARE_LINKS {
                let message = format!("An app can have {MAX_SHARE_LINKS} share links. Revoke one first.");
                return Err(Error::new(ErrorCode::TooLarge, message));
            }
            tables.add_share_link(&app.id, &stored)
        })
        .await
        .map(|()| link)
    }

    pub async fn revoke_share_link(self: &Arc<Self>, key: String) -> Result<()> {
        self.change_links(move |tables, app| match tables.remove_share_link(&app.id, &key)? {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorCode::NotFound, "This app has no such link. It may be revoked already."))
            }
        })
        .await
    }

    /// Whether this key is the maker's own, and not a share link's.
    pub fn is_own_preview_key(&self, key: &str) -> bool {
        self.record().preview_key == key
    }

    /// Waits until this key no longer opens the app's preview.
    pub async fn preview_key_revoked(&self, key: &str) {
        let mut changes = self.new_events.subscribe();
        while !self.record().deleted && (self.is_own_preview_key(key) || self.is_shared_as(key).await) {
            changes.changed().await.expect("the app holds the sender");
        }
    }

    async fn is_shared_as(&self, key: &str) -> bool {
        let (shared, key) = (self.shared.clone(), key.to_owned());
        let opened = blocking(move || shared.store.read(|tables| tables.app_with_preview_key(&key))).await;
        opened.is_ok_and(|app| app.is_some())
    }

    async fn change_links(
        self: &Arc<Self>,
        change: impl FnOnce(Tables, &App) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| {
                change(tables, &app).and_then(|()| app.log(tables, EventKind::Changed))
            })
        })
        .await
    }
}
