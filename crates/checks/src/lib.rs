//! The server's side of trying an app out. The browser itself is the inspector's, inside a sandbox.
//!
//! [`inspector`] talks to it. `journeys` reads an app's journeys from its history, `playwright` exports them,
//! `bisect` plays steps on one version after another, and `review` looks for what a version leaves open. How
//! a turn is judged is not decided here.

mod bisect;
mod error;
mod in_version;
pub mod inspector;
mod journeys;
mod playwright;
mod review;

pub use self::{
    bisect::job::{cancel_bisect, finished_bisect, latest_bisect, start_bisect},
    journeys::{PASSED_JOURNEYS, fails_in_version, list_journeys, read_journey, with_server_log},
    playwright::playwright_zip,
    review::review,
};
