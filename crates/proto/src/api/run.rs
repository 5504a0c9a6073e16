use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PreviewStatus;
use crate::{RunId, Sha};

/// The preview of a version: it runs beside its app, in a scratch sandbox, on a copy of that version's data.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub sha: Sha,
    /// Anyone with this URL can use the preview. A request waits until the version has started.
    pub preview_url: String,
    /// Never `asleep`, because an idle preview of a version is removed.
    pub preview: PreviewStatus,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewRun {
    pub sha: Sha,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Runs {
    /// Oldest first.
    pub runs: Vec<Run>,
}
