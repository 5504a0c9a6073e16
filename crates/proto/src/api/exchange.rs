use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Sha, model::Secret};

/// A git remote that the app is pushed to.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Remote {
    pub url: String,
    pub branch: String,
    pub has_token: bool,
    pub each_turn: bool,
    pub squash: bool,
    pub last_push: Option<Push>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RemoteState {
    pub remote: Option<Remote>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewRemote {
    pub url: String,
    /// `main` by default.
    pub branch: Option<String>,
    /// If omitted, the saved token is kept, unless the URL's host changes. An empty token removes it.
    pub token: Option<Secret>,
    /// Push whenever head moves: after a turn, an edit or an undo.
    #[serde(default)]
    pub each_turn: bool,
    /// Push a single commit each time, without the prompts in its message.
    #[serde(default)]
    pub squash: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Push {
    pub version: Sha,
    /// The remote branch's tip afterwards. Null if the push failed.
    pub commit: Option<Sha>,
    pub error: Option<String>,
    #[schema(value_type = String)]
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PackageManager {
    #[default]
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

/// The maker's settings for running the app. A null field is detected from the app's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RunChoices {
    pub package_manager: Option<PackageManager>,
    /// A line of bash that serves the app on `$PORT`.
    pub dev_command: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RunSettings {
    #[serde(flatten)]
    pub chosen: RunChoices,
    /// Detected from head's files.
    pub detected_package_manager: PackageManager,
    pub detected_dev_command: String,
}
