//! Reading, setting and removing secrets.

use std::collections::BTreeMap;

use jiff::Timestamp;
use takeback_app::{AppHandle, Transaction};
use takeback_error::{Error, Result};
use takeback_proto::{
    AppId, ErrorCode,
    api::SecretRequestStatus,
    limits::{MAX_SECRET_BYTES, MAX_SECRETS},
    model::Secret,
};
use takeback_record::{Seal, Tables, now};
use takeback_workspace::is_distinctive;

use super::{
    tables::{SecretRows, label},
    types::SecretInfo,
    waiting::Requests,
};
use crate::secrets::names;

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

    /// The app's environment must be reloaded after the transaction.
    pub fn store(&self, transaction: &Transaction) -> Result<()> {
        let (Self { name, value }, tables, app) = (self, transaction.tables, transaction.app());
        if tables.secrets(app)?.iter().filter(|(other, ..)| other != name).count() >= MAX_SECRETS {
            let message = format!("An app can have at most {MAX_SECRETS} secrets. Remove one first.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        tables.put_secret(app, name, &transaction.seal().encrypt(&label(name), value), now())
    }
}

const SERVICE: &str = "secrets";

/// Each secret by name, with when it was set. One that was sealed with a key that has been given up is left out.
pub fn decrypt_all(
    tables: Tables,
    app: &AppId,
    seal: &Seal,
) -> Result<BTreeMap<String, (Secret, Timestamp)>> {
    let open = |(name, sealed, at): (String, String, _)| {
        Some((name.clone(), (seal.decrypt(&label(&name), &sealed)?, at)))
    };
    Ok(tables.secrets(app)?.into_iter().filter_map(open).collect())
}

/// Without their values.
pub async fn list(app: &AppHandle) -> Result<Vec<SecretInfo>> {
    let server = app.server();
    let all = app.read(move |tables, app| decrypt_all(tables, app, server.seal())).await?;
    let describe = |(name, (value, updated_at)): (_, (Secret, _))| SecretInfo {
        name,
        watched: is_distinctive(value.reveal()),
        updated_at,
    };
    Ok(all.into_iter().map(describe).collect())
}

pub async fn is_set(app: &AppHandle, name: &str) -> Result<bool> {
    Ok(list(app).await?.iter().any(|secret| secret.name == name))
}

/// It also answers an agent that is waiting for this secret.
pub async fn set(app: &AppHandle, secret: NewSecret) -> Result<()> {
    let (app, name) = (app.clone(), secret.name.clone());
    // In a task of its own, so that the app gets what was stored even if the client hangs up.
    tokio::spawn(async move {
        app.write(SERVICE, move |transaction| secret.store(transaction)).await?;
        app.reload_environment().await?;
        app.state::<Requests>().answer(&name, SecretRequestStatus::Given);
        Ok(())
    })
    .await?
}

pub async fn remove(app: &AppHandle, name: String) -> Result<()> {
    if !is_set(app, &name).await? {
        return Err(Error::new(ErrorCode::NotFound, "The app has no secret of that name."));
    }
    let app = app.clone();
    tokio::spawn(async move {
        app.write(SERVICE, move |transaction| transaction.tables.remove_secret(transaction.app(), &name))
            .await?;
        app.reload_environment().await
    })
    .await?
}
