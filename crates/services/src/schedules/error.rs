//! What the schedules service refuses, with the API code and the words for each failure.

use takeback_error::Failure;
use takeback_proto::{ErrorCode, limits::MAX_SCHEDULES, text::shorten};

#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    #[error("This app has no schedules. Add them in the Data tab, or with POST /services/schedules.")]
    NotAdded,
    #[error("The app has no schedule called {:?}.", shorten(.0, 100))]
    NoSuchSchedule(String),
    #[error("The published app is offline, so its schedules do not run.")]
    Offline,
    #[error("schedules.json must be a list of {{\"name\", \"cron\", \"time_zone\", \"path\"}}: {}.", shorten(.0, 300))]
    NotAList(String),
    #[error("schedules.json has more than {MAX_SCHEDULES} schedules.")]
    TooMany,
    #[error("In schedules.json, {:?} {problem}", shorten(name, 100))]
    Invalid { name: String, problem: Problem },
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("can't be a name. Use a short line of text with no slash.")]
    Name,
    #[error("is there twice.")]
    Twice,
    #[error("needs a cron of five fields: minute, hour, day, month and weekday. {}", shorten(.0, 200))]
    Cron(String),
    #[error("has a cron whose day never comes.")]
    NeverDue,
    #[error("has an unknown time zone. Use a name such as Europe/Berlin or UTC.")]
    TimeZone,
    #[error("needs a path such as /api/remind, of letters, digits, - and _.")]
    Path,
}

impl Failure for ScheduleError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NotAdded | Self::NoSuchSchedule(_) => ErrorCode::NotFound,
            Self::Offline => ErrorCode::Conflict,
            Self::NotAList(_) | Self::TooMany | Self::Invalid { .. } => ErrorCode::BadRequest,
        }
    }
}
