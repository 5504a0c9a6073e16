use std::{io::Seek, sync::Arc};

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use takeback_api::{Allow, AppPath, Body, Path, Problem, Reply, ThisApp, attachment, routes};
use takeback_proto::api::{Activate, Publish, Published, Site, SiteUpdate};
use takeback_publish as publish;
use tokio_util::io::ReaderStream;

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![
        site => Allow::VIEWERS,
        update_site => Allow::EDITORS.not_anonymous(),
        publish => Allow::EDITORS.not_anonymous().within_disk_quota(),
        unpublish => Allow::EDITORS,
        activate => Allow::EDITORS,
        release_zip => Allow::VIEWERS.as_transfer(),
    ]
}

/// Read the app's address and its releases
#[utoipa::path(get, path = "/apps/{id}/site", tag = "publishing", params(AppPath), responses((status = OK, body = Site)))]
async fn site(ThisApp(app): ThisApp) -> Reply<Site> {
    Ok(Json(publish::describe_site(&app).await?))
}

/// Change the published app's address or password
#[utoipa::path(patch, path = "/apps/{id}/site", tag = "publishing", params(AppPath), request_body = SiteUpdate, responses((status = OK, body = Site)))]
async fn update_site(ThisApp(app): ThisApp, Body(update): Body<SiteUpdate>) -> Reply<Site> {
    publish::update_site(&app, update).await?;
    Ok(Json(publish::describe_site(&app).await?))
}

/// Build a version in a clean sandbox and make it live. If that fails, visitors keep what they had
#[utoipa::path(post, path = "/apps/{id}/publish", tag = "publishing", params(AppPath), request_body = Publish, responses((status = OK, body = Published)))]
async fn publish(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    Body(request): Body<Publish>,
) -> Reply<Published> {
    Ok(Json(publish::publish(&server.engine, app, request).await?))
}

/// Take the published app offline. Its address, releases and data are kept
#[utoipa::path(post, path = "/apps/{id}/unpublish", tag = "publishing", params(AppPath), responses((status = OK, body = Site)))]
async fn unpublish(State(server): State<Arc<Server>>, ThisApp(app): ThisApp) -> Reply<Site> {
    publish::unpublish(&server.engine, &app).await?;
    Ok(Json(publish::describe_site(&app).await?))
}

/// Make a release live, with no build. One with a server is first tried on a copy of the live data
#[utoipa::path(
    post, path = "/apps/{id}/releases/{number}/activate", tag = "publishing",
    params(AppPath, ("number" = u32, Path)), request_body = Activate, responses((status = OK, body = Published))
)]
async fn activate(
    State(server): State<Arc<Server>>,
    ThisApp(app): ThisApp,
    path: Path,
    Body(request): Body<Activate>,
) -> Reply<Published> {
    Ok(Json(publish::activate(&server.engine, app, path.get("number")?, request).await?))
}

/// Download a release as it was built
#[utoipa::path(
    get, path = "/apps/{id}/releases/{number}/zip", tag = "publishing",
    params(AppPath, ("number" = u32, Path)), responses((status = OK, content_type = "application/zip"))
)]
async fn release_zip(ThisApp(app): ThisApp, path: Path) -> Result<Response, Problem> {
    let number = path.get("number")?;
    let mut zip =
        publish::zip_release(&app, number, tempfile::tempfile().map_err(Problem::temporary_file)?).await?;
    let size = zip.rewind().and_then(|()| zip.metadata()).map_err(Problem::temporary_file)?.len();
    let headers = [
        (CONTENT_TYPE, "application/zip".into()),
        (CONTENT_LENGTH, size.to_string()),
        (
            CONTENT_DISPOSITION,
            attachment(&format!("{}-{number}.zip", publish::describe_site(&app).await?.name)),
        ),
    ];
    let body = axum::body::Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(zip)));
    Ok((headers, body).into_response())
}
