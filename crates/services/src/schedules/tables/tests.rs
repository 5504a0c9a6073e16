use std::sync::LazyLock;

use takeback_record::{DataDir, Schema, Survives};

use super::*;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    // The record's own tables, and this service's as the next migration.
    let migrations = &[Migration { number: 2, sql: include_str!("../8_schedules.sql") }];
    Schema::new([SchemaPart { migrations, tables: &[] }])
});

fn at(time: &str) -> Timestamp {
    format!("2027-01-01T{time}Z").parse().unwrap()
}

fn hourly() -> [Schedule; 1] {
    let [name, cron, time_zone, path] = ["remind", "0 * * * *", "UTC", "/api/remind"].map(String::from);
    [Schedule { name, cron, time_zone, path }]
}

/// Gives the test an app that was published at 08:30 with an hourly schedule.
fn with_app(test: impl FnOnce(Tables, &AppId)) {
    let folder = tempfile::tempdir().unwrap();
    let (record, app) =
        (DataDir::claim(folder.path(), &SCHEMA).unwrap().open_record().unwrap(), AppId::random());
    let run = |tables: Tables| {
        // The app has no row of its own, so the transaction must leave none that names it.
        tables.run("PRAGMA defer_foreign_keys = ON", ())?;
        tables.replace_schedules(&app, &hourly(), at("08:30"))?;
        test(tables, &app);
        tables.run("DELETE FROM schedules", ()).and(tables.run("DELETE FROM schedule_runs", ()))
    };
    record.write(Survives::Crash, run).unwrap();
}

/// Each run that begins, as its time, the times that it missed, and its attempt. All of them then succeed.
fn tick(tables: Tables, time: &str) -> Vec<(Timestamp, u32, u32)> {
    let apps = tables.apps_with_work_due(at(time)).unwrap();
    let claims = apps.iter().flat_map(|app| tables.claim_due(app, at(time)).unwrap());
    let succeed = |Claim { run, .. }| {
        tables.end_run(&ScheduleRun { status: RunStatus::Done, ..run.clone() }).unwrap();
        (run.due_at.unwrap(), run.missed, run.attempts)
    };
    claims.map(succeed).collect()
}

#[test]
fn each_time_runs_once_and_missed_times_run_as_one() {
    with_app(|tables, app| {
        assert_eq!(tick(tables, "08:59"), []);
        // A publish that ends just after a time does not lose it.
        tables.replace_schedules(app, &hourly(), at("09:00:20")).unwrap();
        assert_eq!(tick(tables, "09:01"), [(at("09:00"), 0, 1)]);
        assert_eq!(tick(tables, "09:01"), []);
        assert_eq!(tick(tables, "13:10"), [(at("13:00"), 3, 1)]);
    });
}

#[test]
fn a_clock_that_is_set_back_repeats_no_time_and_stops_nothing() {
    with_app(|tables, _| {
        assert_eq!(tick(tables, "09:00").len(), 1);
        assert_eq!([tick(tables, "08:40"), tick(tables, "09:00")], [[], []]);
        assert_eq!(tick(tables, "23:00").len(), 1);
        assert_eq!(tick(tables, "09:30"), []);
        assert_eq!(tick(tables, "10:00"), [(at("10:00"), 0, 1)]);
    });
}

#[test]
fn a_failed_run_is_tried_again_unless_its_schedule_has_gone() {
    with_app(|tables, app| {
        let fail = |time, retry| {
            let Claim { run, .. } = tables.claim_due(app, at(time)).unwrap().remove(0);
            let failed = ScheduleRun { status: RunStatus::Failed, retry_at: Some(at(retry)), ..run };
            tables.end_run(&failed).unwrap();
        };
        fail("09:00", "09:02");
        assert_eq!(tick(tables, "09:01"), []);
        assert_eq!(tick(tables, "09:02"), [(at("09:00"), 0, 2)]);
        fail("10:00", "10:02");
        tables.replace_schedules(app, &[], at("10:01")).unwrap();
        assert_eq!(tick(tables, "11:00"), []);
    });
}

#[test]
fn a_run_holds_up_the_next_and_is_not_repeated_after_a_crash() {
    with_app(|tables, app| {
        assert_eq!(tables.claim_due(app, at("09:00")).unwrap().len(), 1);
        assert_eq!(tick(tables, "10:00"), []);
        tables.end_interrupted_runs(Some(app)).unwrap();
        assert_eq!(tick(tables, "10:01"), [(at("10:00"), 0, 1)]);
        assert_eq!(tables.schedule_runs(app).unwrap()[1].status, RunStatus::Unconfirmed);
    });
}
