//! The list of a release's files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use takeback_proto::Sha;

/// What a build made, by path: for a static app its page's folder, and for a server all that it runs from.
pub(crate) type Manifest = BTreeMap<String, BuiltFile>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BuiltFile {
    /// The file's name in the release folder. It is a hash, so even an imported manifest cannot point outside it.
    pub digest: Sha,
    pub size: u64,
    /// The size of the compressed copy beside it, if there is one.
    pub gzip_size: Option<u64>,
    pub executable: bool,
    /// The path at which visitors get the file, if it is served without the app's server.
    pub url: Option<String>,
    /// The bundler named it for its content, so it never changes.
    pub is_immutable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<FileRole>,
}

/// A file with a role lies directly under the site's base path.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FileRole {
    FrontPage,
    /// It answers the paths that have no file, for a router in the browser.
    Fallback,
}
