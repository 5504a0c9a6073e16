//! Reading `schedules.json`, and working out when each schedule is due.

use std::collections::HashSet;

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::Timestamp;
use takeback_proto::limits::{MAX_NAME_CHARS, MAX_SCHEDULES};

use super::{
    error::{Problem, ScheduleError},
    types::Schedule,
};
use crate::web::is_word;

pub const FILE: &str = "schedules.json";

pub struct Timetable {
    cron: Cron,
    zone: croner_jiff::tz::TimeZone,
}

impl Timetable {
    pub fn of(schedule: &Schedule) -> Result<Self, Problem> {
        // As in Vixie's cron, a time of day comes once, even where summer time skips or repeats it.
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let parser = parser.fixed_time_rule(FixedTimeRule::NoWildcard).build();
        Ok(Self {
            cron: parser.parse(&schedule.cron).map_err(|error| Problem::Cron(error.to_string()))?,
            zone: croner_jiff::tz::TimeZone::get(schedule.time_zone.trim()).map_err(|_| Problem::TimeZone)?,
        })
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let start =
            croner_jiff::Timestamp::from_second(time.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        let next = self.cron.find_next_occurrence(&start, false).ok()?;
        Timestamp::from_second(next.timestamp().as_second()).ok()
    }

    pub fn describe(&self) -> String {
        self.cron.describe()
    }
}

pub fn parse(text: &str, now: Timestamp) -> Result<Vec<Schedule>, ScheduleError> {
    let schedules: Vec<Schedule> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| ScheduleError::NotAList(error.to_string()))?;
    if schedules.len() > MAX_SCHEDULES {
        return Err(ScheduleError::TooMany);
    }
    let mut names = HashSet::new();
    for schedule in &schedules {
        let checked = if names.insert(&schedule.name) { check(schedule, now) } else { Err(Problem::Twice) };
        checked.map_err(|problem| ScheduleError::Invalid { name: schedule.name.clone(), problem })?;
    }
    Ok(schedules)
}

fn check(schedule @ Schedule { name, path, .. }: &Schedule, now: Timestamp) -> Result<(), Problem> {
    let is_part_of_url = !name.contains(|it: char| it == '/' || it.is_control()) && !name.starts_with('.');
    if !is_part_of_url || !(1..=MAX_NAME_CHARS).contains(&name.trim().chars().count()) {
        return Err(Problem::Name);
    }
    // The app's guard takes the path for a route's pattern, so it may hold nothing that has a meaning there.
    if !path.strip_prefix("/api/").is_some_and(|rest| rest.split('/').all(is_word)) {
        return Err(Problem::Path);
    }
    Timetable::of(schedule)?.next_after(now).map(drop).ok_or(Problem::NeverDue)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(changed: &str, value: &str) -> String {
        let mut entry =
            json!({ "name": "a", "cron": "0 9 * * *", "time_zone": "Europe/Berlin", "path": "/api/a" });
        entry[changed] = value.into();
        json!([entry]).to_string()
    }

    fn times(cron: &str, from: &str) -> Vec<String> {
        let from = from.parse().unwrap();
        let timetable = Timetable::of(&parse(&file("cron", cron), from).unwrap()[0]).unwrap();
        let times = std::iter::successors(Some(from), |&time| timetable.next_after(time));
        times.skip(1).take(3).map(|time| time.strftime("%m-%d %H:%M").to_string()).collect()
    }

    #[test]
    fn a_time_of_day_comes_once_when_summer_time_begins_and_ends() {
        assert_eq!(times("30 2 * * *", "2027-03-27T00:00Z"), ["03-27 01:30", "03-28 01:00", "03-29 00:30"]);
        assert_eq!(times("30 2 * * *", "2027-10-30T00:00Z"), ["10-30 00:30", "10-31 00:30", "11-01 01:30"]);
        assert_eq!(times("0 * * * *", "2027-10-30T23:30Z"), ["10-31 00:00", "10-31 01:00", "10-31 02:00"]);
    }

    #[test]
    fn a_wrong_entry_is_named_with_its_fault() {
        let now = "2027-01-01T00:00Z".parse().unwrap();
        assert!(parse(&format!("\u{feff}{}\r\n", file("cron", " 0  9 * * MON-FRI ")), now).is_ok());
        for (text, why) in [
            ("{}".into(), "must be a list"),
            (file("name", "a/b"), "can't be a name"),
            (file("cron", "0 0 9 * * *"), "five fields"),
            (file("cron", "61 9 * * *"), "five fields"),
            (file("cron", "0 9 30 2 *"), "never comes"),
            (file("time_zone", "Berlin"), "unknown time zone"),
            (file("path", "/remind"), "needs a path"),
            (file("path", "/api/:any"), "needs a path"),
            (file("name", "a").repeat(2).replace("][", ","), "twice"),
        ] {
            let error = parse(&text, now).unwrap_err().to_string();
            assert!(error.contains(why), "{error}");
        }
    }
}
