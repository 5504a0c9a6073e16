//! An app's secrets: encrypted in the store, given to its server side, and kept out of everything else.

mod files;
mod names;
mod request;
mod scrub;

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use takeback_proto::{
    AppId, ErrorCode, EventKind,
    api::{SecretInfo, SecretRequestStatus, Secrets},
    limits::{MAX_SECRET_BYTES, MAX_SECRETS},
    model::Secret,
};

use self::request::Requests;
pub use self::{
    files::cleaned_files,
    scrub::{MIN_TELLING_BYTES, Scrubber, each_text, is_structure, spellings},
};
use crate::{
    App, Error, Result,
    app::now,
    blocking,
    engine::Shared,
    store::{Survives, Tables},
};

/// The secrets of a loaded app, decrypted. They mirror the store.
#[derive(Default)]
pub struct Vault {
    values: RwLock<BTreeMap<String, (Secret, Timestamp)>>,
    scrubber: RwLock<Arc<Scrubber>>,
    /// Held from reading the store until it is mirrored.
    loading: Mutex<()>,
    requests: Requests,
}

impl Vault {
    pub fn load(shared: &Shared, app: &AppId) -> Result<Self> {
        let vault = Self::default();
        vault.reload(shared, app).map(|()| vault)
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        self.values.read().iter().map(|(name, (value, _))| (name.clone(), value.reveal().into())).collect()
    }

    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.scrubber.read().clone()
    }

    fn reload(&self, shared: &Shared, app: &AppId) -> Result<()> {
        let _in_order = self.loading.lock();
        let rows = shared.store.read(|tables| tables.secrets(app))?.into_iter();
        let values: BTreeMap<_, (Secret, _)> = rows
            .filter_map(|(name, sealed, at)| {
                Some((name.clone(), (shared.seal.open(&label(&name), &sealed)?, at)))
            })
            .collect();
        let named = values.iter().map(|(name, (value, _))| (name.as_str(), value.reveal()));
        *self.scrubber.write() = Arc::new(Scrubber::new(named));
        *self.values.write() = values;
        Ok(())
    }
}

/// A name and a value that have been checked.
pub struct NewSecret {
    name: String,
    value: Secret,
}

impl NewSecret {
    pub fn new(name: &str, value: &Secret) -> Result<Self> {
        let (name, value) = (names::check(name)?, value.reveal());
        // What comes along with a pasted key is dropped. A file's last line break is part of it.
        let trimmed = value.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
        let value = if trimmed.contains('\n') { value } else { trimmed };
        if value.len() > MAX_SECRET_BYTES {
            let message = format!("A secret can be at most {} KiB.", MAX_SECRET_BYTES >> 10);
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        if value.is_empty() || value.contains('\0') {
            let message = "The value is empty, or is not text. Paste it again.";
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        Ok(Self { name, value: Secret::new(value) })
    }
}

impl App {
    pub fn secrets(&self) -> Secrets {
        let describe = |(name, (value, at)): (&String, &(Secret, Timestamp))| SecretInfo {
            name: name.clone(),
            watched: scrub::is_telling(value.reveal()),
            updated_at: *at,
        };
        Secrets { secrets: self.vault.values.read().iter().map(describe).collect() }
    }

    /// It takes no writer's lock, because the agent may be waiting for it.
    pub async fn set_secret(self: &Arc<Self>, name: &str, value: &Secret) -> Result<()> {
        let (app, secret) = (self.clone(), NewSecret::new(name, value)?);
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| app.store_secret(tables, &secret))?;
            app.secrets_changed()?;
            app.vault.requests.answer(&secret.name, SecretRequestStatus::Given);
            Ok(())
        })
        .await
    }

    pub async fn remove_secret(self: &Arc<Self>, name: String) -> Result<()> {
        if !self.vault.values.read().contains_key(&name) {
            return Err(Error::new(ErrorCode::NotFound, "The app has no secret of that name."));
        }
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| tables.remove_secret(&app.id, &name))?;
            app.secrets_changed()
        })
        .await
    }

    /// Takes the values of the app's secrets out of text.
    pub fn scrubber(&self) -> Arc<Scrubber> {
        self.vault.scrubber()
    }

    /// [`secrets_changed`](Self::secrets_changed) must follow the transaction.
    pub(crate) fn store_secret(&self, tables: Tables, NewSecret { name, value }: &NewSecret) -> Result<()> {
        if tables.secrets(&self.id)?.iter().filter(|(other, ..)| other != name).count() >= MAX_SECRETS {
            let message = format!("An app can have at most {MAX_SECRETS} secrets. Remove one first.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        tables.put_secret(&self.id, name, &self.shared.seal.close(&label(name), value), now())
    }

    pub(crate) fn secrets_changed(&self) -> Result<()> {
        self.vault.reload(&self.shared, &self.id)?;
        self.restart_dev_server();
        self.tell(EventKind::Changed);
        Ok(())
    }

    /// For the agent.
    pub(crate) fn name_secrets(&self) -> String {
        let names: Vec<_> = self.vault.values.read().keys().cloned().collect();
        if names.is_empty() { "The app has no secrets.".into() } else { names.join("\n") }
    }
}

/// It names no app, so that a fork can take the row as it is.
pub fn label(name: &str) -> String {
    format!("secret {name}")
}
