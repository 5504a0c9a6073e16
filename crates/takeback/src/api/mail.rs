use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{Html, IntoResponse},
};
use http::header::CONTENT_SECURITY_POLICY;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Body, Pass, Path, Problem, Query, Reply, ThisApp, routes};
use takeback_proto::api::{
    Audience, ContactChange, Ledger, MailBody, MailCarrier, Outbox, Role, SmtpSettings,
};
use utoipa::IntoParams;

use crate::server::{Routes, Server};

/// An email is the app's own HTML. It may style itself and open links, and can run or load nothing.
const EMAIL_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; \
                            frame-ancestors 'self'; sandbox allow-popups allow-popups-to-escape-sandbox";

type ThisServer = State<Arc<Server>>;

pub fn routes() -> Routes {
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
        ledger => Allow::VIEWERS,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    before: Option<u64>,
    /// 500 by default.
    limit: Option<usize>,
}

/// How the mail of the caller's apps leaves this server
#[utoipa::path(get, path = "/mail", tag = "email", responses((status = OK, body = MailCarrier)))]
async fn carrier(server: ThisServer, pass: Pass) -> Reply<MailCarrier> {
    Ok(Json(match (pass.caller.role, server.engine.mail_carrier().await?) {
        (Role::Guest, _) => MailCarrier::Outbox,
        (Role::Member, MailCarrier::Smtp(smtp)) => MailCarrier::Smtp(SmtpSettings { username: None, ..smtp }),
        (_, carrier) => carrier,
    }))
}

/// Sign in to a carrier, and use it if that works. Nothing is sent
#[utoipa::path(put, path = "/mail", tag = "email", request_body = MailCarrier, responses((status = OK, body = MailCarrier)))]
async fn set_carrier(server: ThisServer, pass: Pass, Body(new): Body<MailCarrier>) -> Reply<MailCarrier> {
    server.engine.set_mail_carrier(server.courier.clone(), new).await?;
    carrier(server, pass).await
}

/// List the app's contacts
#[utoipa::path(get, path = "/apps/{id}/audience", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn audience(ThisApp(app): ThisApp) -> Reply<Audience> {
    Ok(Json(app.audience().await?))
}

/// Give the app a contact list and a way to send mail. Twice is harmless
#[utoipa::path(post, path = "/apps/{id}/audience", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn provision_audience(app: ThisApp) -> Reply<Audience> {
    app.0.provision_audience().await?;
    audience(app).await
}

/// Add a contact, or change the one with this address
#[utoipa::path(post, path = "/apps/{id}/audience/contacts", tag = "email", params(AppPath), request_body = ContactChange, responses((status = OK, body = Audience)))]
async fn save_contact(
    server: ThisServer,
    app: ThisApp,
    Body(change): Body<ContactChange>,
) -> Reply<Audience> {
    app.0.save_contact(server.courier.clone(), change).await?;
    audience(app).await
}

/// Remove a contact
#[utoipa::path(delete, path = "/apps/{id}/audience/contacts/{email}", tag = "email", params(AppPath, ("email" = String, Path)), responses((status = OK, body = Audience)))]
async fn remove_contact(server: ThisServer, app: ThisApp, path: Path) -> Reply<Audience> {
    app.0.remove_contact(server.courier.clone(), &path.get::<String>("email")?).await?;
    audience(app).await
}

/// Bring the app's segment at Resend in step now, and learn who has unsubscribed there
#[utoipa::path(post, path = "/apps/{id}/audience/sync", tag = "email", params(AppPath), responses((status = OK, body = Audience)))]
async fn mirror_contacts(server: ThisServer, app: ThisApp) -> Reply<Audience> {
    app.0.mirror_contacts(&*server.courier).await?;
    audience(app).await
}

/// List the app's mail, sent or not
#[utoipa::path(get, path = "/apps/{id}/outbox", tag = "email", params(AppPath, Page), responses((status = OK, body = Outbox)))]
async fn outbox(ThisApp(app): ThisApp, Query(page): Query<Page>) -> Reply<Outbox> {
    Ok(Json(app.outbox(page.before, page.limit).await?))
}

/// Read one email
#[utoipa::path(get, path = "/apps/{id}/outbox/{mail}", tag = "email", params(AppPath, ("mail" = u64, Path)), responses((status = OK, body = MailBody)))]
async fn mail_body(ThisApp(app): ThisApp, path: Path) -> Reply<MailBody> {
    Ok(Json(app.mail_body(path.get("mail")?).await?))
}

/// Show an email's HTML, for a frame. It runs no script and loads nothing
#[utoipa::path(get, path = "/apps/{id}/outbox/{mail}/html", tag = "email", params(AppPath, ("mail" = u64, Path)), responses((status = OK, content_type = "text/html")))]
async fn mail_page(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let html = app.mail_body(path.get("mail")?).await?.html.unwrap_or_default();
    Ok((
        [(CONTENT_SECURITY_POLICY, EMAIL_POLICY)],
        Html(format!("<!doctype html><base target=_blank>{html}")),
    ))
}

/// List what the app has done that no move takes back
#[utoipa::path(get, path = "/apps/{id}/effects", tag = "history", params(AppPath), responses((status = OK, body = Ledger)))]
async fn ledger(ThisApp(app): ThisApp) -> Reply<Ledger> {
    Ok(Json(app.ledger().await?))
}
