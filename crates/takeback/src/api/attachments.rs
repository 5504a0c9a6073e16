use axum::{Json, body::Body, response::IntoResponse};
use futures::StreamExt;
use http::{
    HeaderMap,
    header::{CONTENT_DISPOSITION, CONTENT_TYPE},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Path, Problem, Query, Reply, ThisApp, declared_length, routes};
use takeback_proto::api::{AttachedFile, AttachedFiles};
use takeback_turn as turn;
use takeback_turn::check_attachment_size;
use utoipa::IntoParams;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        attach_file => Allow::EDITORS.within_disk_quota().as_transfer(),
        list_attachments => Allow::EDITORS,
        read_attachment => Allow::EDITORS.as_transfer(),
        read_attachment_text => Allow::EDITORS.as_transfer(),
        delete_attachment => Allow::EDITORS,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Upload {
    /// The file's name, such as `menu.pdf`.
    name: String,
}

/// Upload a private file and extract its text. Name its id in a turn's `attachments` for the agent to read it
#[utoipa::path(
    post, path = "/apps/{id}/attachments", tag = "attachments", params(AppPath, Upload),
    request_body(content_type = "application/octet-stream"), responses((status = OK, body = AttachedFile))
)]
async fn attach_file(
    ThisApp(app): ThisApp,
    Query(Upload { name }): Query<Upload>,
    headers: HeaderMap,
    body: Body,
) -> Reply<AttachedFile> {
    if headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/form-data")) {
        return Err(Problem::bad_request(
            "Send the file itself as the body, not a form. With curl, use --data-binary.",
        ));
    }
    check_attachment_size(declared_length(&headers))?;
    let (mut chunks, mut content) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Problem::bad_request("The upload broke off, and nothing was attached."))?;
        content.extend_from_slice(&chunk);
        check_attachment_size(content.len() as u64)?;
    }
    Ok(Json(turn::attach_file(&app, &name, content).await?))
}

/// List the app's attachments
#[utoipa::path(get, path = "/apps/{id}/attachments", tag = "attachments", params(AppPath), responses((status = OK, body = AttachedFiles)))]
async fn list_attachments(ThisApp(app): ThisApp) -> Reply<AttachedFiles> {
    Ok(Json(turn::attached_files(&app).await?))
}

/// Download an attachment as it was uploaded
#[utoipa::path(
    get, path = "/apps/{id}/attachments/{attachment}", tag = "attachments", params(AppPath, ("attachment" = String, Path)),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn read_attachment(ThisApp(app): ThisApp, path: Path) -> Result<impl IntoResponse, Problem> {
    let (file, content) = turn::attached_file(&app, path.get("attachment")?).await?;
    // Always a download, so that an attached page cannot run as the builder's own.
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&file.name, NON_ALPHANUMERIC));
    Ok(([(CONTENT_TYPE, "application/octet-stream".into()), (CONTENT_DISPOSITION, disposition)], content))
}

/// Read the text that was extracted from an attachment, as the agent gets it
#[utoipa::path(
    get, path = "/apps/{id}/attachments/{attachment}/text", tag = "attachments", params(AppPath, ("attachment" = String, Path)),
    responses((status = OK, content_type = "text/plain"))
)]
async fn read_attachment_text(ThisApp(app): ThisApp, path: Path) -> Result<String, Problem> {
    Ok(turn::attached_text(&app, path.get("attachment")?).await?)
}

/// Delete an attachment for good. What the agent has already read stays in its memory
#[utoipa::path(
    delete, path = "/apps/{id}/attachments/{attachment}", tag = "attachments", params(AppPath, ("attachment" = String, Path)),
    responses((status = OK, body = AttachedFile))
)]
async fn delete_attachment(ThisApp(app): ThisApp, path: Path) -> Reply<AttachedFile> {
    Ok(Json(turn::remove_attached_file(&app, path.get("attachment")?).await?))
}
