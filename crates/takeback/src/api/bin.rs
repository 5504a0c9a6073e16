use std::sync::Arc;

use axum::{Json, extract::State};
use takeback_api::{Allow, AppPath, Pass, Reply, routes};
use takeback_proto::api::{App, Bin};
use takeback_publish as publish;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        list_bin => Allow::SIGNED_IN,
        empty_bin => Allow::SIGNED_IN,
        restore_from_bin => Allow::MAKER,
        purge_app => Allow::MAKER,
    ]
}

/// List the deleted apps that can be restored
#[utoipa::path(get, path = "/bin", tag = "apps", responses((status = OK, body = Bin)))]
async fn list_bin(State(server): State<Arc<Server>>, pass: Pass) -> Reply<Bin> {
    Ok(Json(Bin { apps: publish::binned_apps(&server.engine, pass.caller.id).await? }))
}

/// Delete every app in the bin for good
#[utoipa::path(delete, path = "/bin", tag = "apps", responses((status = OK, body = Bin)))]
async fn empty_bin(State(server): State<Arc<Server>>, pass: Pass) -> Reply<Bin> {
    takeback_accounts::empty_bin(&server.engine, pass.caller.id.clone()).await?;
    list_bin(State(server), pass).await
}

/// Bring an app back from the bin, with its history, its data and its address
#[utoipa::path(post, path = "/bin/{id}/restore", tag = "apps", params(AppPath), responses((status = OK, body = App)))]
async fn restore_from_bin(State(server): State<Arc<Server>>, pass: Pass) -> Reply<App> {
    Ok(Json(server.engine.restore_app(pass.app_id()?.clone()).await?.describe()?))
}

/// Delete one app in the bin for good
#[utoipa::path(delete, path = "/bin/{id}", tag = "apps", params(AppPath), responses((status = OK, body = Bin)))]
async fn purge_app(State(server): State<Arc<Server>>, pass: Pass) -> Reply<Bin> {
    server.engine.purge_app(pass.app_id()?.clone()).await?;
    list_bin(State(server), pass).await
}
