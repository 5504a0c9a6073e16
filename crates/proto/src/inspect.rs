//! The inspector: our process in a sandbox that runs its browser and its checks.
//!
//! It is a guest service ([`service`]) that speaks HTTP on a loopback port. It starts in milliseconds, and
//! starts the browser and the builder only when they are needed. Like all that comes from a sandbox, its
//! answers are untrusted: read at most [`MAX_REPORT_BYTES`].

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    Sha,
    api::{Evidence, JourneyStep, StepFailure},
    guest::{Command, Service, layout},
    limits::MAX_BROWSER_STORAGE_BYTES,
};

pub const PORT: u16 = 3129;

/// `POST` a [`Project`], or nothing for an app at the root: checks the app as it is now, and answers with a [`Report`].
///
/// The dev server must be up, or the render is skipped. Calls run one at a time, and hanging up cancels one.
/// The answer comes within [`CHECK_SECONDS`], not counting time spent frozen.
pub const CHECK_PATH: &str = "/check";
/// `POST` a [`DriftRequest`]: opens the app on a copy of that storage, and answers with a [`DriftReport`].
pub const DRIFT_PATH: &str = "/drift";
/// `GET`: answers with a list of the app's [`SavedJourney`](crate::api::SavedJourney)s.
pub const JOURNEYS_PATH: &str = "/journeys";
/// `POST` a [`ReplayRequest`]: answers with a [`Replay`], within [`REPLAY_SECONDS`].
pub const REPLAY_PATH: &str = "/replay";
/// `POST` an [`ExploreRequest`]: answers with an [`Explored`] or with why not, within [`REPLAY_SECONDS`].
pub const EXPLORE_PATH: &str = "/explore";
/// `POST` a list of the server's [`Route`]s: answers with a [`Review`](crate::api::Review) or with why not, within
/// [`REPLAY_SECONDS`]. It changes the app's data, so it is only for a scratch sandbox.
pub const REVIEW_PATH: &str = "/review";
/// The app's storage in the agent's browser. `PUT` a [`Capture::Image`]'s JSON to replace the storage before
/// the browser is next used. `POST` answers with a [`Capture`], or with null if the browser has not been used
/// since the last capture.
pub const STORAGE_PATH: &str = "/storage";
/// `POST` as to [`CHECK_PATH`]: answers 204 at once, and readies the browser and the builder for a check.
pub const WARM_PATH: &str = "/warm";
/// `GET`: answers with a [`Status`].
pub const STATUS_PATH: &str = "/status";
/// `GET`: the agent's page as an endless [`SCREEN_CONTENT_TYPE`] stream of JPEG frames, the current one first.
/// While the browser is closed it sends nothing. Watching neither starts the browser nor keeps it open.
pub const SCREEN_PATH: &str = "/screen";
pub const SCREEN_CONTENT_TYPE: &str = "multipart/x-mixed-replace; boundary=frame";
/// MCP over HTTP, without sessions: the browser's tools, and tools that read the history in `/app/.git`.
pub const MCP_PATH: &str = "/mcp";

/// Why a render is skipped if nothing answers on the dev server's port.
pub const NO_DEV_SERVER: &str = "The app's dev server is not running.";

pub const CHECK_SECONDS: u64 = 150;
pub const REPLAY_SECONDS: u64 = 120;
pub const MAX_REPORT_BYTES: usize = 4 << 20;
/// The size of the largest allowed browser storage, as a JSON string with every character escaped.
pub const MAX_CAPTURE_BYTES: usize = 2 * MAX_BROWSER_STORAGE_BYTES + 1024;

/// The name of the environment variable with Chromium's path. If it is unset, [`CHROMIUM_NAMES`] are looked
/// up in `PATH`.
pub const CHROMIUM: &str = "CHROMIUM";
pub const CHROMIUM_NAMES: [&str; 4] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/// The inspector as a service for the guest to start.
pub fn service() -> Service {
    Service {
        name: "inspector".into(),
        command: Command::new([layout::BINARY, "inspector"]),
        port: PORT,
        may_use_another_port: false,
    }
}

/// The MCP server's address, for an agent in the same sandbox.
pub fn mcp_url() -> String {
    format!("http://127.0.0.1:{PORT}{MCP_PATH}")
}

/// Where the app's parts are, relative to the project's root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Project {
    /// The folder with the front end's package.json or index.html.
    pub folder: String,
    /// The folder of the app's server, if it is a separate package.
    pub server: Option<String>,
    /// The page is plain files, with no build.
    pub is_plain: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub checks: BTreeMap<CheckKind, Outcome>,
    /// The rendered page as a small WebP, in base64. None if it was skipped or has findings.
    pub thumbnail: Option<String>,
    /// The front page loaded and showed something, even if it threw an error.
    #[serde(default)]
    pub page_shows: bool,
    /// The files of the journeys that passed. The server adds them.
    #[serde(skip)]
    pub passed_journeys: BTreeSet<String>,
    /// What a check that ran has tried, and what it did not reach. The server adds them.
    #[serde(skip)]
    pub notes: BTreeMap<CheckKind, String>,
}

impl Report {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.checks.values().flat_map(|outcome| match outcome {
            Outcome::Ran { findings } => &findings[..],
            Outcome::Skipped { .. } => &[],
        })
    }
}

/// The checks, in the order in which they are shown. To add one, add a variant and put its outcome in the [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// The project's own `tsc`.
    Types,
    /// A production build.
    Build,
    /// The dev server's page in Chromium: an uncaught error, a module that fails, a hang or a blank page.
    Render,
    /// Source files under `src/` that nothing imports. Skipped if the build fails.
    Imports,
    /// Whether the code can read the app's stored data. The server adds this check, and only if there is data.
    Data,
    /// Pressing the app's controls and sending its forms, in each role. The server adds this check.
    Explore,
    /// The app's journeys, each on a fresh scratch copy. The server adds this check, and only if there are any.
    Journeys,
}

impl CheckKind {
    /// The checks that every report from the inspector has.
    pub const OF_CODE: [Self; 4] = [Self::Types, Self::Build, Self::Render, Self::Imports];

    /// Its name in the API and in the record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Types => "types",
            Self::Build => "build",
            Self::Render => "render",
            Self::Imports => "imports",
            Self::Data => "data",
            Self::Explore => "explore",
            Self::Journeys => "journeys",
        }
    }

    /// Whether failing it means that the app is broken. The other checks only warn.
    pub fn is_vital(self) -> bool {
        matches!(self, Self::Build | Self::Render)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// The check ran. It passed if there are no findings.
    Ran { findings: Vec<Finding> },
    /// The check could not run, which says nothing about the app. The reason is a sentence for the maker.
    Skipped { reason: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Identifies the problem across reports, even if its line number changes. Keys are unique within a
    /// check, so a second identical problem in the same file gets a different key. The problems that a turn
    /// introduced are those whose keys are not in the report from before the turn.
    pub key: String,
    /// One plain sentence for the maker.
    pub summary: String,
    /// Relative to the app's folder.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// What the tool said, for the agent. At most 2,000 characters.
    pub detail: String,
    /// How to see a fault that shows only in use. The server adds it.
    #[serde(skip)]
    pub evidence: Option<Evidence>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DriftRequest {
    pub image: String,
    /// The version that the turn began with.
    pub base: Sha,
    /// The code is still the `base` version's. The inspector remembers how it reads the data, to compare the
    /// turn's code with.
    pub is_of_base: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DriftReport {
    pub outcome: Outcome,
    /// The turn's code looks for keys or fields that the base's did not, or migrates the data.
    pub reads_differently: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReplayRequest {
    pub steps: Vec<JourneyStep>,
    /// The key of a finding of `explore`. If the last step brings that about, one more step counts as failed.
    pub symptom: Option<String>,
    pub wants_picture: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Replay {
    pub failure: Option<StepFailure>,
    /// The page at the end, as a WebP in base64.
    pub picture: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ExploreRequest {
    pub role: String,
    /// No control is tried after this.
    pub time: Duration,
    /// The files that the turn has changed. Controls that they name are tried first.
    pub touched: Vec<String>,
    /// That of the role before. What it holds is not audited again.
    pub audited: BTreeSet<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Explored {
    pub suspects: Vec<Suspect>,
    pub pages: BTreeSet<String>,
    pub controls_tried: usize,
    /// The names of the controls for which there was no time.
    pub not_reached: Vec<String>,
    /// A hash for each kind of element on each page.
    pub audited: BTreeSet<u32>,
}

/// A finding that has been seen once, and counts only if it can be seen again.
#[derive(Debug, Serialize, Deserialize)]
pub struct Suspect {
    pub finding: Finding,
    /// The steps that may bring it about on a fresh copy, the shortest first.
    pub ways: Vec<Vec<JourneyStep>>,
}

/// One of the routes of an app's server, such as `GET /api/notes/:id`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Route {
    pub method: String,
    pub path: String,
}

/// A browser's storage for one origin.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capture {
    /// The storage's whole content, as the JSON that `web/src/injected/storage/image.ts` writes.
    Image(String),
    /// Why the storage could not be captured, as the end of a sentence.
    Problem(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// Whether the agent has a page open. A browser that only runs checks does not count.
    pub open: bool,
    /// That page's address.
    pub url: Option<String>,
}
