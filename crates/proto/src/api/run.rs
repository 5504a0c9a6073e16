use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::PreviewStatus;
use crate::{RunId, Sha};

/// A version that runs beside its app, in a throwaway sandbox, on a copy of its own data.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub sha: Sha,
    /// Whoever knows this address can use the run. It holds a request until the run has started.
    pub preview_url: String,
    /// Never `asleep`: a run that is not used ends.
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
