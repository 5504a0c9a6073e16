//! The routes that list an app's services, and add one.

use axum::Json;
use serde::Serialize;
use takeback_api::{Allow, AppPath, Path, Reply, Routes, routes};
use utoipa::ToSchema;

use crate::web::{Context, ServiceApp};

#[derive(Serialize, ToSchema)]
struct ServiceList {
    services: Vec<ListedService>,
}

#[derive(Serialize, ToSchema)]
struct ListedService {
    name: &'static str,
    /// One sentence for the maker.
    description: &'static str,
    /// The services that are added with it.
    needs: Vec<&'static str>,
    /// Whether the current version has it.
    added: bool,
}

pub fn catalog_routes() -> Routes<Context> {
    routes![list_services => Allow::VIEWERS, add_service => Allow::EDITORS.within_disk_quota()]
}

/// List the services that an app can be given, and say which it has
#[utoipa::path(get, path = "/apps/{id}/services", tag = "services", params(AppPath), responses((status = OK, body = ServiceList)))]
async fn list_services(ServiceApp(app): ServiceApp) -> Reply<ServiceList> {
    let services = app.offers().await?.into_iter().map(|(offer, added)| ListedService {
        name: offer.name,
        description: offer.description,
        needs: offer.needs.into(),
        added,
    });
    Ok(Json(ServiceList { services: services.collect() }))
}

/// Add a service and those that it needs, as one version. Twice is harmless
#[utoipa::path(post, path = "/apps/{id}/services/{name}", tag = "services", params(AppPath, ("name" = String, Path)), responses((status = OK, body = ServiceList)))]
async fn add_service(app: ServiceApp, path: Path) -> Reply<ServiceList> {
    app.0.add_service(&path.get::<String>("name")?).await?;
    list_services(app).await
}
