//! The time, as the record keeps it.

use jiff::{Timestamp, civil::Date, tz::TimeZone};

/// To the millisecond, so that a time is the same after it is stored.
pub fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).expect("now is in range")
}

/// In UTC.
pub fn today() -> Date {
    TimeZone::UTC.to_datetime(now()).date()
}
