//! The list of a release's files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use takeback_proto::Sha;

/// What a build made, by path: for a static app its page's folder, and for a server all that it runs from.
pub type Manifest = BTreeMap<String, BuiltFile>;

#[derive(Clone, Serialize, Deserialize)]
pub struct BuiltFile {
    /// Its name in the folder. Being no free text, even one from an imported app cannot lead out of that.
    pub digest: Sha,
    pub size: u64,
    /// Of the compressed copy beside it, if there is one.
    pub gzip_size: Option<u64>,
    pub executable: bool,
    /// Where visitors get it, if they do so without the app's server.
    pub url: Option<String>,
    /// The bundler named it for its content, so it never changes.
    pub is_immutable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<FileRole>,
}

/// A file with a role lies directly under the site's base path.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    FrontPage,
    /// It answers the paths that have no file, for a router in the browser.
    Fallback,
}
