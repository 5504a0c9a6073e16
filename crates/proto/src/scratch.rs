//! How the dev server keeps a turn's own requests away from the app's real data.
//!
//! It knows them by a mark, asks the server where they should go, and passes them to the app's scratch server.

use serde::Serialize;

/// Below [`OWN_APP_PATH`](crate::guest::layout::OWN_APP_PATH). A `POST` brings the scratch copy up to date, and
/// is answered with a [`Destination`]. The copy's server finds each service below `PATH/{copy}`.
pub const PATH: &str = "/scratch";

/// Added to the user agent of the agent's page and of the checks' pages.
pub const USER_AGENT_MARK: &str = "TakebackCheck";
/// Added to that where no model and no person chose what to press. The app's server may then write to no other site.
pub const EXPLORER_MARK: &str = "TakebackExplorer";
/// The name and value of a variable in the agent's environment, which its commands inherit.
pub const TURN_VARIABLE: (&str, &str) = ("TAKEBACK_TURN", "1");
/// The name and value of a variable that tells an app's server that its data is a throwaway copy.
pub const SCRATCH_VARIABLE: (&str, &str) = ("TAKEBACK_SCRATCH", "1");
/// The profile of the sandbox's Chromium, which each of its processes names in its command line.
pub const BROWSER_PROFILE: &str = "/home/app/.browser";

/// A file that is touched whenever a copy of the database or of `/data` is made.
pub const COPY_STAMP: &str = "/home/app/.cache/takeback-scratch/made";

/// A scratch server listens this far above each port that it asks for, so 5173 becomes 12273.
pub const PORT_OFFSET: u16 = 7100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "to", rename_all = "snake_case")]
pub enum Destination {
    /// The scratch server, which may still be starting.
    Copy,
    /// The dev server itself, because the app keeps nothing on its server.
    App,
    /// No copy could be made. The dev server answers GET and HEAD, and refuses other methods.
    OnlyReads { why: String },
    /// No turn is running, so the request is from a page that one left open.
    Nowhere,
}
