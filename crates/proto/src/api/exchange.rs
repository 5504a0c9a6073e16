use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Sha, model::Secret};

/// A repository elsewhere that the app is pushed to.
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
    /// Left out, the saved one stays as long as the host does. An empty one removes it.
    pub token: Option<Secret>,
    /// Push whenever head moves: after a turn, an edit or an undo.
    #[serde(default)]
    pub each_turn: bool,
    /// One commit for each push, with no prompts in it.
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

/// What the maker has chosen. Null leaves it to detection.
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
    /// From head's files.
    pub detected_package_manager: PackageManager,
    pub detected_dev_command: String,
}
