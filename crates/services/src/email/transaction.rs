//! Changing an app's contacts and outbox.

use takeback_app::{AppHandle, Transaction};
use takeback_error::Result;

use super::{
    error::EmailError,
    tables::{AudienceRecord, MailRows},
};

const SERVICE: &str = "email";

/// Sets email up for the app, unless that is done. It takes no writer's lock, so it works during a turn.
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

/// Runs one transaction. It fails if the app has no email set up.
pub async fn change_audience<T: Send + 'static>(
    app: &AppHandle,
    change: impl FnOnce(&Transaction, AudienceRecord) -> Result<T> + Send + 'static,
) -> Result<T> {
    let role = app.role();
    app.write(SERVICE, move |transaction| {
        let audience = transaction.tables.audience(transaction.app(), role)?;
        change(transaction, audience.ok_or(EmailError::NotSetUp)?)
    })
    .await
}
