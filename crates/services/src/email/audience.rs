//! An app's contact list. It is about people, and not a part of any version, so no move changes it.

use std::sync::Arc;

use takeback_app::{AppHandle, input};
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, limits::MAX_CONTACTS};
use takeback_record::now;

use super::{
    carrier::Courier,
    mirror::mirror_soon,
    tables::MailRows,
    transaction::change_audience,
    types::{Audience, Contact, ContactChange},
};
use crate::email::check;

pub async fn describe_audience(app: &AppHandle) -> Result<Audience> {
    let role = app.role();
    app.read(move |tables, app| {
        let audience = tables.audience(app, role)?;
        let (provisioned, contacts) = (audience.is_some(), tables.contacts(app)?);
        Ok(Audience { provisioned, contacts, mirror_error: audience.and_then(|it| it.mirror_error) })
    })
    .await
}

pub async fn put_contact(
    app: &AppHandle,
    courier: Arc<dyn Courier>,
    change: ContactChange,
) -> Result<Contact> {
    let name = input::name(&change.name.unwrap_or_default())?;
    let change = ContactChange { email: check::address(&change.email)?, name, ..change };
    let contact = change_audience(app, move |transaction, _| {
        let contact = transaction.tables.put_contact(transaction.app(), &change, now())?;
        if transaction.tables.count_contacts(transaction.app())? > MAX_CONTACTS {
            let message = format!("An app can have at most {MAX_CONTACTS} contacts.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        Ok(contact)
    });
    contact.await.inspect(|_| mirror_soon(app, courier))
}

/// Removing one that is not there is no error.
pub async fn delete_contact(app: &AppHandle, courier: Arc<dyn Courier>, email: &str) -> Result<()> {
    let email = check::address(email)?;
    let removed = change_audience(app, move |transaction, _| {
        transaction.tables.remove_contact(transaction.app(), &email)
    });
    removed.await.inspect(|()| mirror_soon(app, courier))
}
