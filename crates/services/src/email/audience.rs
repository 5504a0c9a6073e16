//! An app's contact list. It is about people, and not a part of any version, so no move changes it.

use takeback_app::{AppHandle, input};
use takeback_error::Result;
use takeback_proto::limits::MAX_CONTACTS;
use takeback_record::now;

use super::{
    check,
    courier::Courier,
    error::EmailError,
    mirror::mirror_soon,
    tables::MailRows,
    transaction::change_audience,
    types::{Audience, Contact, ContactChange},
};

pub async fn describe_audience(app: &AppHandle) -> Result<Audience> {
    let role = app.role();
    app.read(move |tables, app| {
        let audience = tables.audience(app, role)?;
        let (provisioned, contacts) = (audience.is_some(), tables.contacts(app)?);
        Ok(Audience { provisioned, contacts, mirror_error: audience.and_then(|it| it.mirror_error) })
    })
    .await
}

pub async fn put_contact(app: &AppHandle, courier: Courier, change: ContactChange) -> Result<Contact> {
    let name = input::name(&change.name.unwrap_or_default())?;
    let change = ContactChange { email: check::address(&change.email)?, name, ..change };
    let contact = change_audience(app, move |transaction, _| {
        let contact = transaction.tables.put_contact(transaction.app(), &change, now())?;
        if transaction.tables.count_contacts(transaction.app())? > MAX_CONTACTS {
            return Err(EmailError::TooManyContacts.into());
        }
        Ok(contact)
    });
    contact.await.inspect(|_| mirror_soon(app, courier))
}

/// Removing a contact that is not there succeeds.
pub async fn delete_contact(app: &AppHandle, courier: Courier, email: &str) -> Result<()> {
    let email = check::address(email)?;
    let removed = change_audience(app, move |transaction, _| {
        transaction.tables.remove_contact(transaction.app(), &email)
    });
    removed.await.inspect(|()| mirror_soon(app, courier))
}
