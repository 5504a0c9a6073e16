//! What a build made, as scripts/main.js reports it.
//!
//! The app's own code could have written the report, so it only chooses among the files of the build.

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Plan {
    /// The folder of the files for browsers, such as `frontend/dist/`.
    pub page: Option<String>,
    /// The path under which those files expect to be served: `/` or `/shop/`.
    pub base: String,
    /// The file in `page` that answers the paths of a router in the browser.
    pub fallback: Option<String>,
    pub server: Server,
    /// Notes for the maker.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Server {
    None,
    /// It serves the page's files too, and may keep some of them from some visitors.
    ServesPage,
    /// It answers every path that is not one of the page's files.
    Renders,
    /// It answers the page's calls, and the page opens without it.
    BackEnd,
}
