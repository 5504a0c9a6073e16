//! Work at set times. The host keeps the clock, since a sleeping sandbox runs no timer, and a queue in the app's own
//! database would run finished work again after a move.

mod error;
mod routes;
mod runner;
mod service;
mod tables;
mod timetable;
mod types;

pub use self::service::SchedulesService;
