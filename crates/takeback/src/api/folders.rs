use std::sync::Arc;

use axum::Json;
use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Query, Reply, ThisApp, routes};
use takeback_app::App;
use takeback_proto::{
    RelPath,
    api::{EntryKind, Folder, FolderEntry, SavedVersion, SearchMatch, SearchResults},
    guest::{
        browse::{Found, Search},
        files::Node,
    },
};
use takeback_workbench as workbench;
use utoipa::IntoParams;

use super::files::{FilePath, file_path};
use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        list_root => Allow::EDITORS,
        list_folder => Allow::EDITORS,
        make_folder => Allow::EDITORS,
        delete_folder => Allow::EDITORS,
        search_files => Allow::EDITORS,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SearchOptions {
    /// The text to find.
    q: String,
    /// Read it as a regular expression, in the syntax of Rust's `regex`.
    regex: Option<bool>,
    match_case: Option<bool>,
}

/// List the app's root folder as it is in the sandbox now
#[utoipa::path(get, path = "/apps/{id}/folders", tag = "files", params(AppPath), responses((status = OK, body = Folder)))]
async fn list_root(ThisApp(app): ThisApp) -> Reply<Folder> {
    list(&app, None).await
}

/// List a folder as it is in the sandbox now
#[utoipa::path(get, path = "/apps/{id}/folders/{path}", tag = "files", params(AppPath, FilePath), responses((status = OK, body = Folder)))]
async fn list_folder(ThisApp(app): ThisApp, uri: Uri) -> Reply<Folder> {
    list(&app, Some(file_path(&uri)?)).await
}

/// Make a folder, and save that as a version
#[utoipa::path(put, path = "/apps/{id}/folders/{path}", tag = "files", params(AppPath, FilePath), responses((status = OK, body = SavedVersion)))]
async fn make_folder(ThisApp(app): ThisApp, uri: Uri) -> Reply<SavedVersion> {
    Ok(Json(workbench::make_folder(&app, file_path(&uri)?).await?))
}

/// Delete a folder with all that it holds, and save that as a version
#[utoipa::path(delete, path = "/apps/{id}/folders/{path}", tag = "files", params(AppPath, FilePath), responses((status = OK, body = SavedVersion)))]
async fn delete_folder(ThisApp(app): ThisApp, uri: Uri) -> Reply<SavedVersion> {
    Ok(Json(workbench::delete_folder(&app, file_path(&uri)?).await?))
}

/// Search the paths and the text of the files that are not ignored
#[utoipa::path(get, path = "/apps/{id}/search", tag = "files", params(AppPath, SearchOptions), responses((status = OK, body = SearchResults)))]
async fn search_files(ThisApp(app): ThisApp, Query(wanted): Query<SearchOptions>) -> Reply<SearchResults> {
    let (is_regex, match_case) = (wanted.regex == Some(true), wanted.match_case == Some(true));
    let found = workbench::search_files(&app, Search { text: wanted.q, is_regex, match_case }).await?;
    let describe = |Found { path, line, excerpt: [before, text, after] }| SearchMatch {
        path: path.to_string(),
        url_path: url_path(&path),
        line,
        before,
        text,
        after,
    };
    Ok(Json(SearchResults {
        matches: found.items.into_iter().map(describe).collect(),
        truncated: found.truncated,
    }))
}

async fn list(app: &Arc<App>, path: Option<RelPath>) -> Reply<Folder> {
    let found = workbench::list_folder(app, path).await?;
    let describe = |(path, node): (RelPath, Node)| {
        let kind = match node {
            Node::File { size, executable } => EntryKind::File { size, executable },
            Node::Link { target } => EntryKind::Link { target: String::from_utf8_lossy(&target).into() },
            _ => EntryKind::Folder,
        };
        FolderEntry { path: path.to_string(), url_path: url_path(&path), kind }
    };
    Ok(Json(Folder { entries: found.items.into_iter().map(describe).collect(), truncated: found.truncated }))
}

fn url_path(path: &RelPath) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
    percent_encode(path.as_bytes(), ESCAPED).to_string()
}
