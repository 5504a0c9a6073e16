//! Email for a scratch copy of the app. Letters are checked and go nowhere, and the contact list is a copy in memory.

use axum::{
    Extension, Json, Router,
    extract::Path,
    routing::{delete, get, post},
};
use parking_lot::Mutex;
use takeback_api::{Body, Reply};
use takeback_app::{AppHandle, input};
use takeback_error::Result;
use takeback_proto::limits::MAX_CONTACTS;
use takeback_record::now;

use super::{
    app_routes::MAX_BODY_BYTES,
    check,
    error::EmailError,
    send::{check_broadcast, check_single, to_subscribers},
    tables::MailRows,
    types::{Contact, ContactChange, Letter, Mail, MailStatus},
};
use crate::web::Context;

type CallingApp = Extension<AppHandle>;

/// The id of the latest copy that used the contact list, and its contacts, newest first.
#[derive(Default)]
struct ScratchContacts(Mutex<(String, Vec<Contact>)>);

/// They must be nested below a path that names the `{copy}`.
pub fn scratch_routes() -> Router<Context> {
    Router::new()
        .route("/send", post(send))
        .route("/broadcast", post(broadcast))
        .route("/contacts", get(contacts).post(save_contact))
        .route("/contacts/{email}", delete(remove_contact))
}

async fn send(Body(letter): Body<Letter, MAX_BODY_BYTES>) -> Reply<Mail> {
    Ok(Json(held(check_single(letter)?)))
}

async fn broadcast(
    app: CallingApp,
    Path(copy): Path<String>,
    Body(letter): Body<Letter, MAX_BODY_BYTES>,
) -> Reply<Mail> {
    let letter = check_broadcast(letter)?;
    Ok(Json(held(with_contacts(&app, copy, |contacts| to_subscribers(letter, contacts.clone())).await?)))
}

async fn contacts(app: CallingApp, Path(copy): Path<String>) -> Reply<Vec<Contact>> {
    Ok(Json(with_contacts(&app, copy, |contacts| Ok(contacts.clone())).await?))
}

async fn save_contact(
    app: CallingApp,
    Path(copy): Path<String>,
    Body(change): Body<ContactChange>,
) -> Reply<Contact> {
    let (email, name) = (check::address(&change.email)?, input::name(&change.name.unwrap_or_default())?);
    let save = |contacts: &mut Vec<Contact>| {
        if let Some(known) = contacts.iter_mut().find(|contact| contact.email == email) {
            known.name = name.or(known.name.take());
            known.subscribed = change.subscribed.unwrap_or(known.subscribed);
            return Ok(known.clone());
        }
        if contacts.len() as u64 >= MAX_CONTACTS {
            return Err(EmailError::TooManyContacts.into());
        }
        let new = Contact { email, name, subscribed: change.subscribed.unwrap_or(true), created_at: now() };
        contacts.insert(0, new.clone());
        Ok(new)
    };
    Ok(Json(with_contacts(&app, copy, save).await?))
}

async fn remove_contact(app: CallingApp, Path((copy, email)): Path<(String, String)>) -> Reply<()> {
    let email = check::address(&email)?;
    let remove = |contacts: &mut Vec<Contact>| {
        contacts.retain(|contact| contact.email != email);
        Ok(())
    };
    Ok(Json(with_contacts(&app, copy, remove).await?))
}

fn held(Letter { to, subject, .. }: Letter) -> Mail {
    Mail { id: 0, to, subject, status: MailStatus::Held, delivered: 0, error: None, at: now() }
}

/// A new copy starts with the app's real contacts.
async fn with_contacts<T>(
    app: &AppHandle,
    copy: String,
    work: impl FnOnce(&mut Vec<Contact>) -> Result<T>,
) -> Result<T> {
    let real = app.read(|tables, app| tables.contacts(app)).await?;
    let mut current = app.state::<ScratchContacts>().0.lock();
    if current.0 != copy {
        *current = (copy, real);
    }
    work(&mut current.1)
}
