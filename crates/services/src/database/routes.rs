//! The routes of the database's panels and of the Neon account.

use axum::{Json, extract::State};
use takeback_api::{Allow, AppPath, Body, Reply, Routes, routes};
use takeback_proto::api::{Database, DatabaseProvider, NeonAccount, NeonInfo, NewDatabase, Rows, Sql};

use super::{scaffold::DATABASE_FILES, sql_box::query_database};
use crate::web::{Context, ServiceApp};

pub fn api_routes() -> Routes<Context> {
    routes![
        database => Allow::EDITORS,
        provision_database => Allow::EDITORS,
        neon => Allow::SIGNED_IN,
        set_neon => Allow::OWNER,
        query => Allow::EDITORS.also_on_published_copy(),
    ]
}

/// List the tables of the app's database
#[utoipa::path(get, path = "/apps/{id}/database", tag = "data", params(AppPath), responses((status = OK, body = Database)))]
async fn database(ServiceApp(app): ServiceApp) -> Reply<Database> {
    Ok(Json(app.open_database().await?.describe().await?))
}

/// Give the app its own PostgreSQL, and DATABASE_URL. Doing it twice is harmless
#[utoipa::path(post, path = "/apps/{id}/database", tag = "data", params(AppPath), request_body = NewDatabase, responses((status = OK, body = Database)))]
async fn provision_database(ServiceApp(app): ServiceApp, Body(wanted): Body<NewDatabase>) -> Reply<Database> {
    if wanted.scaffold == Some(true) {
        app.add_files(DATABASE_FILES, "Add a database").await?;
    }
    Ok(Json(match wanted.provider {
        Some(DatabaseProvider::Neon) => app.host_database().await?,
        None => app.provision_database().await?,
    }))
}

/// Say whether databases can be hosted at Neon
#[utoipa::path(get, path = "/neon", tag = "server", responses((status = OK, body = NeonInfo)))]
async fn neon(context: State<Context>) -> Reply<NeonInfo> {
    Ok(Json(context.server.neon().await?))
}

/// Test a Neon API key, and keep it if it works
#[utoipa::path(put, path = "/neon", tag = "server", request_body = NeonAccount, responses((status = OK, body = NeonInfo)))]
async fn set_neon(context: State<Context>, Body(account): Body<NeonAccount>) -> Reply<NeonInfo> {
    Ok(Json(context.server.set_neon(account).await?))
}

/// Run SQL in the app's database. A snapshot comes first, and is kept if the SQL wrote anything
#[utoipa::path(post, path = "/apps/{id}/database/query", tag = "data", params(AppPath), request_body = Sql, responses((status = OK, body = Rows)))]
async fn query(ServiceApp(app): ServiceApp, Body(sql): Body<Sql>) -> Reply<Rows> {
    Ok(Json(query_database(&app, sql).await?))
}
