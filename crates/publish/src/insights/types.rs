//! The API's types for a site's visits and errors.

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct SiteVisits {
    /// Every day that was asked for, in UTC, ending with today.
    pub days: Vec<VisitsOfDay>,
    /// The 20 paths with the most views in those days.
    pub pages: Vec<ViewCount>,
    /// The 20 other hosts whose links led to the most views.
    pub referrers: Vec<ViewCount>,
}

#[derive(Serialize, ToSchema)]
pub struct VisitsOfDay {
    #[schema(value_type = String)]
    pub day: Date,
    pub views: u32,
    /// Somebody who comes on two days is counted on both.
    pub visitors: u32,
}

#[derive(Serialize, ToSchema)]
pub struct ViewCount {
    pub name: String,
    pub views: u32,
}

#[derive(Serialize, ToSchema)]
pub struct SiteErrors {
    /// The number of the release that visitors get.
    pub live: Option<u32>,
    /// Whether the live release's server has failed to start, or has stopped responding.
    pub is_down: bool,
    /// The one that happened last comes first.
    pub errors: Vec<ErrorGroup>,
}

/// Errors of one kind whose messages differ only in numbers and ids. Its text is untrusted.
#[derive(Serialize, ToSchema)]
pub struct ErrorGroup {
    pub id: u64,
    #[serde(flatten)]
    pub latest: Occurrence,
    pub count: u32,
    #[schema(value_type = String)]
    pub first_at: Timestamp,
    #[schema(value_type = String)]
    pub last_at: Timestamp,
    /// Whether it has happened in the live release in the last 24 hours.
    pub is_current: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ErrorOccurrence)]
pub struct Occurrence {
    pub kind: SiteErrorKind,
    pub message: String,
    /// Empty if there was none.
    pub stack: String,
    /// The path that was asked for, or that the browser was showing.
    pub path: Option<String>,
    pub release: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SiteErrorKind {
    /// The server answered with a status of 500 or more.
    Response,
    /// The server exited.
    Crash,
    /// A request was turned away because the server would not start.
    Down,
    /// A visitor's browser reported an error that the page did not catch.
    Browser,
}
