//! The routes that an app's own server calls.

use axum::{
    Extension, Json, Router,
    extract::{Path, State},
    routing::{delete, get, post},
};
use takeback_api::{Body, Reply};
use takeback_app::AppHandle;

use super::{
    audience::{delete_contact, describe_audience, put_contact},
    courier::Courier,
    send::{send_mail, send_to_contacts},
    types::{Contact, ContactChange, Letter, Mail},
};
use crate::web::Context;

type CallingApp = Extension<AppHandle>;

/// Room for a letter of the largest size, even if every character of it is escaped.
pub const MAX_BODY_BYTES: usize = 2 << 20;

pub fn app_routes() -> Router<Context> {
    Router::new()
        .route("/send", post(send))
        .route("/broadcast", post(broadcast))
        .route("/contacts", get(contacts).post(save_contact))
        .route("/contacts/{email}", delete(remove_contact))
}

async fn send(
    app: CallingApp,
    context: State<Context>,
    Body(letter): Body<Letter, MAX_BODY_BYTES>,
) -> Reply<Mail> {
    Ok(Json(send_mail(&app, Courier::new(&context), letter).await?))
}

async fn broadcast(
    app: CallingApp,
    context: State<Context>,
    Body(letter): Body<Letter, MAX_BODY_BYTES>,
) -> Reply<Mail> {
    Ok(Json(send_to_contacts(&app, Courier::new(&context), letter).await?))
}

async fn contacts(app: CallingApp) -> Reply<Vec<Contact>> {
    Ok(Json(describe_audience(&app).await?.contacts))
}

async fn save_contact(
    app: CallingApp,
    context: State<Context>,
    Body(change): Body<ContactChange>,
) -> Reply<Contact> {
    Ok(Json(put_contact(&app, Courier::new(&context), change).await?))
}

async fn remove_contact(app: CallingApp, context: State<Context>, Path(email): Path<String>) -> Reply<()> {
    Ok(Json(delete_contact(&app, Courier::new(&context), &email).await?))
}
