//! The routes of the email panels and settings.

use axum::{
    Json,
    extract::State,
    response::{Html, IntoResponse},
};
use http::header::CONTENT_SECURITY_POLICY;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Body, Pass, Path, Problem, Query, Reply, Routes, routes};
use takeback_error::Result;
use takeback_proto::api::Role;
use utoipa::IntoParams;

use super::{
    audience::{delete_contact, describe_audience, put_contact},
    carrier::{choose_carrier, describe_carrier},
    courier::Courier,
    mirror::mirror_now,
    send::{list_outbox, read_mail},
    types::{Audience, ContactChange, MailBody, MailCarrier, Outbox, SmtpSettings},
};
use crate::web::{Context, ServiceApp};

/// An email is the app's own HTML. It may style itself and open links, and can run or load nothing.
const EMAIL_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; \
                            frame-ancestors 'self'; sandbox allow-popups allow-popups-to-escape-sandbox";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    before: Option<u64>,
    /// 500 by default.
    limit: Option<usize>,
}

pub fn api_routes() -> Routes<Context> {
    routes![
        carrier => Allow::SIGNED_IN,
        set_carrier => Allow::OWNER,
        audience => Allow::EDITORS,
        provision_audience => Allow::EDITORS,
        save_contact => Allow::EDITORS.also_on_published_copy(),
        remove_contact => Allow::EDITORS.also_on_published_copy(),
        mirror_contacts => Allow::EDITORS.also_on_published_copy(),
        outbox => Allow::EDITORS,
        mail_body => Allow::EDITORS,
        mail_page => Allow::EDITORS,
    ]
}

/// How the mail of the caller's apps leaves this server
#[utoipa::path(get, path = "/mail", tag = "email", responses((status = OK, body = MailCarrier)))]
async fn carrier(context: State<Context>, pass: Pass) -> Reply<MailCarrier> {
    Ok(Json(match (pass.caller.role, describe_carrier(&context.server).await?) {
        (Role::Guest, _) => MailCarrier::Outbox,
        (Role::Member, MailCarrier::Smtp(smtp)) => MailCarrier::Smtp(SmtpSettings { username: None, ..smtp }),
        (_, carrier) => carrier,
    }))
}

/// Sign in to a carrier, and use it if that works. Nothing is sent
#[utoipa::path(put, path = "/mail", tag = "email", request_body = MailCarrier, responses((status = OK, body = MailCarrier)))]
async fn set_carrier(
    context: State<Context>,
    pass: Pass,
    Body(new): Body<MailCarrier>,
) -> Reply<MailCarrier> {
    choose_carrier(&context.server, &Courier::new(&context), new).await?;
    carrier(context, pass).await
}

/// List the app's contacts
#[utoipa::path(get, path = "/apps/{id}/audience", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn audience(ServiceApp(app): ServiceApp) -> Reply<Audience> {
    Ok(Json(describe_audience(&app).await?))
}

/// Give the app a contact list and a way to send mail. Twice is harmless
#[utoipa::path(post, path = "/apps/{id}/audience", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn provision_audience(app: ServiceApp) -> Reply<Audience> {
    app.0.add_service("email").await?;
    audience(app).await
}

/// Add a contact, or change the one with this address
#[utoipa::path(post, path = "/apps/{id}/audience/contacts", tag = "email", params(AppPath), request_body = ContactChange, responses((status = OK, body = Audience)))]
async fn save_contact(
    context: State<Context>,
    app: ServiceApp,
    Body(change): Body<ContactChange>,
) -> Reply<Audience> {
    put_contact(&app.0, Courier::new(&context), change).await?;
    audience(app).await
}

/// Remove a contact
#[utoipa::path(delete, path = "/apps/{id}/audience/contacts/{email}", tag = "email", params(AppPath, ("email" = String, Path)), responses((status = OK, body = Audience)))]
async fn remove_contact(context: State<Context>, app: ServiceApp, path: Path) -> Reply<Audience> {
    delete_contact(&app.0, Courier::new(&context), &path.get::<String>("email")?).await?;
    audience(app).await
}

/// Bring the app's segment at Resend in step now, and learn who has unsubscribed there
#[utoipa::path(post, path = "/apps/{id}/audience/sync", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn mirror_contacts(context: State<Context>, app: ServiceApp) -> Reply<Audience> {
    mirror_now(&app.0, &Courier::new(&context)).await?;
    audience(app).await
}

/// List the app's mail, sent or not
#[utoipa::path(get, path = "/apps/{id}/outbox", tag = "email", params(AppPath, Page), responses((status = OK, body = Outbox)))]
async fn outbox(ServiceApp(app): ServiceApp, Query(page): Query<Page>) -> Reply<Outbox> {
    Ok(Json(list_outbox(&app, page.before, page.limit).await?))
}

/// Read one email
#[utoipa::path(get, path = "/apps/{id}/outbox/{mail}", tag = "email", params(AppPath, ("mail" = u64, Path)), responses((status = OK, body = MailBody)))]
async fn mail_body(ServiceApp(app): ServiceApp, path: Path) -> Reply<MailBody> {
    Ok(Json(read_mail(&app, path.get("mail")?).await?))
}

/// Show an email's HTML, for a frame. It runs no script and loads nothing
#[utoipa::path(get, path = "/apps/{id}/outbox/{mail}/html", tag = "email", params(AppPath, ("mail" = u64, Path)), responses((status = OK, content_type = "text/html")))]
async fn mail_page(ServiceApp(app): ServiceApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let html = read_mail(&app, path.get("mail")?).await?.html.unwrap_or_default();
    Ok((
        [(CONTENT_SECURITY_POLICY, EMAIL_POLICY)],
        Html(format!("<!doctype html><base target=_blank>{html}")),
    ))
}
