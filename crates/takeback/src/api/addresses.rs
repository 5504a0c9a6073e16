use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_accounts as accounts;
use takeback_api::{Allow, AppPath, Body, Pass, Path, Problem, Reply, ThisApp, routes};
use takeback_proto::api::{Domains, NewDomain, NewShareLink, ShareLink, ShareLinks};
use takeback_publish as publish;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        share_links => Allow::EDITORS,
        share => Allow::EDITORS.not_anonymous(),
        revoke_share_link => Allow::EDITORS,
        domains => Allow::EDITORS,
        add_domain => Allow::MAKER.not_anonymous(),
        remove_domain => Allow::MAKER,
    ]
}

/// List the share links to the app's preview
#[utoipa::path(get, path = "/apps/{id}/shares", tag = "addresses", params(AppPath), responses((status = OK, body = ShareLinks)))]
async fn share_links(ThisApp(app): ThisApp) -> Reply<ShareLinks> {
    Ok(Json(accounts::list_share_links(&app).await?))
}

/// Make another address for the preview, which can be revoked alone
#[utoipa::path(post, path = "/apps/{id}/shares", tag = "addresses", params(AppPath), request_body = NewShareLink, responses((status = OK, body = ShareLink)))]
async fn share(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    pass: Pass,
    Body(new): Body<NewShareLink>,
) -> Reply<ShareLink> {
    let by = accounts::get_user(&server.engine, pass.caller.id).await?;
    Ok(Json(accounts::add_share_link(&app, &new.name.unwrap_or_default(), by).await?))
}

/// End a share link, and the sockets that are open through it
#[utoipa::path(delete, path = "/apps/{id}/shares/{key}", tag = "addresses", params(AppPath, ("key" = String, Path)), responses((status = OK, body = ShareLinks)))]
async fn revoke_share_link(ThisApp(app): ThisApp, path: Path) -> Reply<ShareLinks> {
    accounts::revoke_share_link(&app, path.get("key")?).await?;
    Ok(Json(accounts::list_share_links(&app).await?))
}

/// List the published app's own domains
#[utoipa::path(get, path = "/apps/{id}/domains", tag = "addresses", params(AppPath), responses((status = OK, body = Domains)))]
async fn domains(ThisApp(app): ThisApp) -> Reply<Domains> {
    Ok(Json(Domains { domains: publish::list_domains(&app).await? }))
}

/// Serve the published app on a domain of its own, whose DNS must lead to this server
#[utoipa::path(post, path = "/apps/{id}/domains", tag = "addresses", params(AppPath), request_body = NewDomain, responses((status = OK, body = Domains)))]
async fn add_domain(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    Body(new): Body<NewDomain>,
) -> Reply<Domains> {
    publish::add_domain(&app, server.hosts.custom_domain(&new.name).map_err(Problem::bad_request)?).await?;
    domains(ThisApp(app)).await
}

/// Stop serving the published app on a domain
#[utoipa::path(delete, path = "/apps/{id}/domains/{name}", tag = "addresses", params(AppPath, ("name" = String, Path)), responses((status = OK, body = Domains)))]
async fn remove_domain(ThisApp(app): ThisApp, path: Path) -> Reply<Domains> {
    publish::remove_domain(&app, path.get::<String>("name")?.to_ascii_lowercase()).await?;
    domains(ThisApp(app)).await
}
