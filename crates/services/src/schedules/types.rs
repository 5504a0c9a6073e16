//! The API's types for schedules.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One entry of `schedules.json`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub name: String,
    pub cron: String,
    pub time_zone: String,
    pub path: String,
}

#[derive(Serialize, ToSchema)]
pub struct Schedules {
    pub schedules: Vec<ListedSchedule>,
    /// Why `schedules.json` can't be used.
    pub problem: Option<String>,
    /// The newest 100.
    pub runs: Vec<ScheduleRun>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedSchedule {
    #[serde(flatten)]
    pub schedule: Schedule,
    /// Its cron, in words.
    pub description: String,
    /// A preview runs nothing by itself, so there this is only when it would be.
    #[schema(value_type = Option<String>, required)]
    pub next_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ScheduleRun {
    pub id: u64,
    pub name: String,
    /// Null for "Run now".
    #[schema(value_type = Option<String>, required)]
    pub due_at: Option<Timestamp>,
    #[schema(value_type = String)]
    pub started_at: Timestamp,
    /// How many earlier times went by while it could not run. This run stands for them too.
    pub missed: u32,
    pub attempts: u32,
    pub status: RunStatus,
    #[schema(value_type = Option<String>, required)]
    pub retry_at: Option<Timestamp>,
    /// The route's status and the start of its answer, or why there was none.
    pub answer: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ScheduleRunStatus)]
pub enum RunStatus {
    Running,
    Done,
    /// It is tried again if it has a `retry_at`.
    Failed,
    /// No answer came, so it may have done its work, and is not tried again.
    Unconfirmed,
}
