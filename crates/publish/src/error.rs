//! What can go wrong with a publish or a site, with the API code and the wording of each failure.

use std::fmt;

use takeback_app::PREVIEW_KEY_CHARS;
use takeback_error::{Error, Failure};
use takeback_proto::{
    ApiError, DataChoices, ErrorCode, RelPath,
    limits::{
        MAX_BUILD_SECONDS, MAX_DOMAINS, MAX_FILE_BYTES, MAX_PASSWORD_BYTES, MAX_RELEASE_BYTES,
        MAX_RELEASE_FILES, MAX_SITE_NAME_CHARS,
    },
};

const SHOWN_LOG_LINES: usize = 30;
const SHOWN_PROBLEMS: usize = 8;

/// A release was not built, or did not go live. A message's first line is the reason, and the rest a log.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PublishError {
    #[error("This app has no release {number}.")]
    NoSuchRelease { number: u32 },
    #[error(
        "The published app already has its own data and secrets, and a publish never overwrites them. Publish \
         again without copying them."
    )]
    AlreadySeeded,
    #[error(
        "One of the other servers did not answer, and may still store the text. Nothing was changed: try again."
    )]
    ServerSilent,
    #[error("The server stopped, so nothing was published.")]
    ServerStopped,
    #[error("The app was deleted, so nothing was published.")]
    AppDeleted,

    #[error(
        "Nothing was published, because this version does not say how to build it. Ask the agent to add a \
         \"build\" script to {package_json}."
    )]
    NoBuildScript { package_json: String },
    #[error("{failure}")]
    InstallForBuild { failure: String },
    #[error("The build failed, so nothing was published.\n{output}")]
    BuildFailed { output: String },
    #[error("The build took more than {} minutes, so nothing was published.\n{output}", MAX_BUILD_SECONDS / 60)]
    BuildTimedOut { output: String },
    #[error(
        "Nothing was published, because the build ended in a way that Takeback can't read. Try again.\n{0}"
    )]
    BadBuildReport(serde_json::Error),
    #[error("Nothing was published, because the build has more than {MAX_RELEASE_FILES} files.")]
    TooManyFiles,
    #[error("Nothing was published, because {path} is larger than {} MiB.", MAX_FILE_BYTES >> 20)]
    FileTooLarge { path: RelPath },
    #[error("Nothing was published, because the build is larger than {} MiB.", MAX_RELEASE_BYTES >> 20)]
    BuildTooLarge,
    #[error(
        "Nothing was published, because {path} holds the value of one of the app's secrets, and every visitor \
         could read it. Ask the agent to use the secret only on the server."
    )]
    SecretInPage { path: RelPath },
    #[error("{problem}")]
    BadPathInManifest { problem: String },
    #[error("{path:.200} of release {number} is missing, or not as it was built")]
    DamagedFile { number: u32, path: String },

    #[error("Nothing was published, because no snapshot of the live data could be taken first. {gap}")]
    NoSnapshot { gap: String },
    #[error("Nothing was published. {failure}")]
    InstallForTrial { failure: String },
    #[error(
        "Release {number} {finding}. {} {}\n{}",
        Outcome::Unchanged,
        advice(*choices),
        list_problems(problems)
    )]
    DataChoiceNeeded { number: u32, finding: TrialFinding, choices: DataChoices, problems: Vec<String> },
    #[error("{}", with_log(&did_not_start(*number), outcome, log))]
    DidNotStart { number: u32, log: String, outcome: Outcome },
    /// Any other failure in the middle of a switch. It comes from another crate, and may have a log of its own.
    #[error("{}", after_first_line(&cause.message, outcome))]
    SwitchFailed { cause: ApiError, outcome: Outcome },
}

impl PublishError {
    /// Keeps the end of `log`.
    pub fn did_not_start(number: u32, log: &str) -> Self {
        let lines: Vec<_> = log.trim().lines().collect();
        let end = lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].join("\n");
        // The log may also be shown in a note, and there too it must lose the numbers of system errors.
        let log = ApiError::new(ErrorCode::PublishFailed, end).message;
        Self::DidNotStart { number, log, outcome: Outcome::Unchanged }
    }

    /// Adds what visitors get now to the error that ended a switch.
    pub fn after_switch(error: &Error, outcome: Outcome) -> Self {
        match error.downcast_ref() {
            Some(Self::DidNotStart { number, log, .. }) => {
                Self::DidNotStart { number: *number, log: log.clone(), outcome }
            }
            _ => Self::SwitchFailed { cause: error.for_user(), outcome },
        }
    }
}

impl Failure for PublishError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoSuchRelease { .. } => ErrorCode::NotFound,
            Self::AlreadySeeded => ErrorCode::Conflict,
            Self::ServerSilent => ErrorCode::AppMoving,
            Self::TooManyFiles | Self::FileTooLarge { .. } | Self::BuildTooLarge => ErrorCode::TooLarge,
            Self::DamagedFile { .. } => ErrorCode::Damaged,
            Self::DataChoiceNeeded { .. } => ErrorCode::DataChoiceNeeded,
            Self::SwitchFailed { cause, .. } => cause.code,
            Self::ServerStopped
            | Self::AppDeleted
            | Self::NoBuildScript { .. }
            | Self::InstallForBuild { .. }
            | Self::BuildFailed { .. }
            | Self::BuildTimedOut { .. }
            | Self::BadBuildReport(_)
            | Self::SecretInPage { .. }
            | Self::BadPathInManifest { .. }
            | Self::NoSnapshot { .. }
            | Self::InstallForTrial { .. }
            | Self::DidNotStart { .. } => ErrorCode::PublishFailed,
        }
    }

    fn for_user(&self) -> ApiError {
        let choices = if let Self::DataChoiceNeeded { choices, .. } = self { Some(*choices) } else { None };
        ApiError { choices, ..ApiError::new(self.code(), self.to_string()) }
    }
}

fn did_not_start(number: u32) -> String {
    format!("Release {number} did not go live, because it could not update its database or start its server.")
}

fn with_log(reason: &str, outcome: &Outcome, log: &str) -> String {
    format!("{reason} {outcome}\n{log}").trim_end().into()
}

fn after_first_line(message: &str, outcome: &Outcome) -> String {
    let (reason, log) = message.split_once('\n').unwrap_or((message, ""));
    with_log(reason, outcome, log)
}

/// Why a trial stopped a release.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TrialFinding {
    #[error("could not be tried on a copy of the live data")]
    NoCopy,
    #[error("was tried on a copy of the live data, and would not work with it")]
    FailsOnLiveData,
    #[error("was tried on a copy of the earlier data, and would not work with it")]
    FailsOnEarlierData,
}

fn advice(choices: DataChoices) -> &'static str {
    match (choices.keep, choices.restore) {
        (true, true) => {
            "Restore the earlier data that it does work with, or keep the data and go live anyway."
        }
        (true, false) => "Have that fixed and publish again, or keep the data and go live anyway.",
        (false, _) => "It does work with earlier data, which you can restore.",
    }
}

/// The first few problems of a trial, one on each line.
pub(crate) fn list_problems(problems: &[String]) -> String {
    let mut lines = problems[..problems.len().min(SHOWN_PROBLEMS)].to_vec();
    lines.extend(
        (problems.len() > SHOWN_PROBLEMS).then(|| format!("And {} more.", problems.len() - SHOWN_PROBLEMS)),
    );
    lines.join("\n")
}

/// What visitors get after a failed publish.
#[derive(Debug)]
pub(crate) enum Outcome {
    Unchanged,
    PartlyRolledBack(Vec<RollbackFailure>),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => f.write_str("Nothing has changed for visitors."),
            Self::PartlyRolledBack(failures) => {
                f.write_str(&failures.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RollbackFailure {
    #[error(
        "The site is down, because the earlier release could not be put back. Each visit tries again. {cause}"
    )]
    ReleaseNotPutBack { cause: ApiError },
    #[error("The earlier release's server does not start either, so the site is down.")]
    ServerDoesNotStart,
    #[error(
        "The earlier code is back, but {data_store} is as the failed release left it, so the site may not work. The \
         snapshot from before is in the Data tab, under Live data. {cause}"
    )]
    DataNotRestored { data_store: &'static str, cause: String },
}

/// A site's name, domain or password was refused, or a visitor was.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SiteError {
    #[error(
        "An address is 1 to {MAX_SITE_NAME_CHARS} letters from a to z and digits, with single hyphens between \
         words, such as my-shop."
    )]
    BadName,
    #[error(
        "Addresses of {PREVIEW_KEY_CHARS} characters with no hyphen are kept for previews. Change its length."
    )]
    NameLikePreviewKey,
    #[error("Another app, perhaps one in the bin, has the address “{name}”. Choose another.")]
    NameTaken { name: String },
    #[error("{domain} belongs to another app, perhaps one in the bin. Remove it there first.")]
    DomainTaken { domain: String },
    #[error("An app can have {MAX_DOMAINS} domains. Remove one first.")]
    TooManyDomains,
    #[error(
        "That password is too long. It can have {MAX_PASSWORD_BYTES} plain letters, or fewer with accents."
    )]
    PasswordTooLong,
    #[error("The password is only spaces.")]
    BlankPassword,
    #[error("This app has no password.")]
    NoPassword,
    #[error("That is not the password.")]
    WrongPassword,
    #[error("Too many wrong passwords were tried. Wait a minute.")]
    TooManyGuesses,
    #[error("The published app's server is not running.")]
    ServerDown,
}

impl Failure for SiteError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::BadName | Self::NameLikePreviewKey | Self::BlankPassword => ErrorCode::BadRequest,
            Self::NameTaken { .. } | Self::DomainTaken { .. } => ErrorCode::Conflict,
            Self::TooManyDomains | Self::PasswordTooLong => ErrorCode::TooLarge,
            Self::NoPassword => ErrorCode::NotFound,
            Self::WrongPassword => ErrorCode::Unauthorized,
            Self::TooManyGuesses => ErrorCode::TooManyRequests,
            Self::ServerDown => ErrorCode::SandboxFailed,
        }
    }
}
