use axum::Json;
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Pass, Problem, Query, Reply, ThisApp, routes};
use takeback_proto::{
    Sha,
    api::{ChatPage, FoundVersions, Outline, VersionCards},
};
use takeback_workbench as workbench;
use utoipa::IntoParams;

use crate::server::Routes;

pub fn routes() -> Routes {
    routes![
        outline => Allow::VIEWERS,
        version_cards => Allow::VIEWERS,
        search_versions => Allow::VIEWERS,
        chat_page => Allow::VIEWERS,
    ]
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OutlineOptions {
    /// The newest version that the client has. Only later ones come back.
    after: Option<Sha>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct CardNumbers {
    /// Up to 100 version numbers, with commas between them.
    numbers: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Words that must all be in a version's name or prompt, in any case. Its number and sha count too.
    text: Option<String>,
    /// With `true`, only versions that have a name or a bookmark.
    labelled: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ChatOptions {
    before: Option<u64>,
    /// 20 by default, and at most 100.
    turns: Option<u32>,
}

/// Read the shape of the tree of versions, or what has been added to it
#[utoipa::path(get, path = "/apps/{id}/timeline", tag = "history", params(AppPath, OutlineOptions), responses((status = OK, body = Outline)))]
async fn outline(ThisApp(app): ThisApp, Query(known): Query<OutlineOptions>) -> Json<Outline> {
    Json(workbench::outline(&app, known.after))
}

/// Read the checks, cost and changed files of some versions
#[utoipa::path(get, path = "/apps/{id}/timeline/cards", tag = "history", params(AppPath, CardNumbers), responses((status = OK, body = VersionCards)))]
async fn version_cards(
    ThisApp(app): ThisApp,
    pass: Pass,
    Query(wanted): Query<CardNumbers>,
) -> Reply<VersionCards> {
    let numbers: Vec<usize> =
        (wanted.numbers.split(',').map(str::parse).collect::<Result<_, _>>()).map_err(|_| {
            Problem::bad_request("numbers must be version numbers with commas between, such as 4,5,9.")
        })?;
    Ok(pass.show(VersionCards { cards: workbench::version_cards(&app, &numbers).await? }))
}

/// Search every version
#[utoipa::path(get, path = "/apps/{id}/timeline/search", tag = "history", params(AppPath, Search), responses((status = OK, body = FoundVersions)))]
async fn search_versions(ThisApp(app): ThisApp, Query(search): Query<Search>) -> Reply<FoundVersions> {
    let (text, labelled) = (search.text.unwrap_or_default(), search.labelled.unwrap_or_default());
    Ok(Json(FoundVersions { numbers: workbench::search_versions(&app, &text, labelled).await? }))
}

/// Read the chat from its end, some turns at a time
#[utoipa::path(get, path = "/apps/{id}/chat", tag = "turns", params(AppPath, ChatOptions), responses((status = OK, body = ChatPage)))]
async fn chat_page(ThisApp(app): ThisApp, pass: Pass, Query(page): Query<ChatOptions>) -> Reply<ChatPage> {
    Ok(pass.show(workbench::chat_page(&app, page.before, page.turns).await?))
}
