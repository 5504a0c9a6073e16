//! Changing an app's contacts and outbox.

use takeback_app::{AppHandle, Transaction};
use takeback_error::{Error, Result};
use takeback_proto::ErrorCode;

use super::tables::{AudienceRecord, MailRows};

pub const SERVICE: &str = "email";

/// Gives the app email. It takes no writer's lock, and twice is harmless.
pub async fn open_audience(app: &AppHandle) -> Result<()> {
    let (app, role) = (app.clone(), app.role());
    // In a task of its own, so that the app gets its variable even if the client hangs up.
    tokio::spawn(async move {
        let open = move |transaction: &Transaction| {
            let is_new = transaction.tables.audience(transaction.app(), role)?.is_none();
            if is_new {
                transaction.tables.put_audience(transaction.app(), &AudienceRecord::default())?;
            }
            Ok(is_new)
        };
        if app.write(SERVICE, open).await? { app.reload_environment().await } else { Ok(()) }
    })
    .await?
}

/// One transaction, in an app that has email.
pub async fn change_audience<T: Send + 'static>(
    app: &AppHandle,
    change: impl FnOnce(&Transaction, AudienceRecord) -> Result<T> + Send + 'static,
) -> Result<T> {
    let message = "This app has no email yet. Set it up in the Data tab, or call provision_audience.";
    let role = app.role();
    app.write(SERVICE, move |transaction| {
        let audience = transaction.tables.audience(transaction.app(), role)?;
        change(transaction, audience.ok_or_else(|| Error::new(ErrorCode::NotFound, message))?)
    })
    .await
}
