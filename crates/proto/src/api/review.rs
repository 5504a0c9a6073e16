//! The review of a version, before it is published.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Sha;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewReview {
    /// Head by default.
    pub sha: Option<Sha>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Review {
    /// The most severe first.
    pub findings: Vec<ReviewFinding>,
    /// What could not be tried, as sentences.
    pub gaps: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct ReviewFinding {
    pub severity: Severity,
    /// A sentence for the maker, which names the route or the file.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    High,
    Medium,
    /// It may well be meant, as in a shared list with no sign-in.
    Low,
}
