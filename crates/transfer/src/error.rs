//! What can go wrong with git, an import, a backup or a redaction, with the API code and the wording of each failure.

use std::path::PathBuf;

use takeback_error::{Failure, logged};
use takeback_proto::{
    ApiError, ErrorCode, Sha,
    limits::{MAX_SECRET_BYTES, MAX_TRANSFER_BYTES},
};
use takeback_unzip::Refusal;
use takeback_workspace::MIN_DISTINCTIVE_BYTES;

/// A repository could not be reached, or a push was refused.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("That is not a repository's web address. Use one like https://github.com/owner/name.git.")]
    BadAddress,
    #[error("That is not an access token: it is too long, or has a line break. Copy it again.")]
    BadToken,
    #[error("Git does not allow {name:.100} as the name of a branch.")]
    BadBranch { name: String },
    #[error("{reason}")]
    RefusedByGateway { reason: String },
    #[error("The repository {url} was not found. Check the address.")]
    RepositoryNotFound { url: String },
    #[error("{host} turned down the token. Check that it is current and covers this repository.")]
    TokenRefused { host: String },
    #[error("{host} asks for a sign-in. Check the address, and give an access token for it.")]
    TokenNeeded { host: String },
    #[error("Git could not use {url}: {cause}")]
    Failed { url: String, cause: String },

    #[error("This app has no remote to push to. Set one first.")]
    NoRemote,
    #[error(
        "The remote's {branch} has changes that this app lacks, so nothing was pushed. Choose another branch, or \
         pull them into a clone of the app and push that to the app."
    )]
    RemoteHasDiverged { branch: String },

    #[error("The app has moved on meanwhile. Pull, then push again.")]
    HeadMoved,
    #[error("An app's history is never overwritten. Pull, or add a commit that reverts, and push again.")]
    NotFastForward,
    #[error("Commit {commit:.7} holds the value of one of the app's secrets. Take it out of that commit.")]
    SecretInCommit { commit: Sha },
    #[error("Commit {commit:.7} holds what no version may: {files}. Take it out of that commit.")]
    ForbiddenInCommit { commit: Sha, files: String },
}

impl Failure for GitError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::NoRemote => ErrorCode::NotFound,
            Self::RemoteHasDiverged { .. } | Self::HeadMoved | Self::NotFastForward => ErrorCode::Conflict,
            Self::BadAddress
            | Self::BadToken
            | Self::BadBranch { .. }
            | Self::RefusedByGateway { .. }
            | Self::RepositoryNotFound { .. }
            | Self::TokenRefused { .. }
            | Self::TokenNeeded { .. }
            | Self::Failed { .. }
            | Self::SecretInCommit { .. }
            | Self::ForbiddenInCommit { .. } => ErrorCode::BadRequest,
        }
    }
}

/// A repository or a zip was not imported.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    #[error(
        "The repository's history is larger than {} MiB. Import a zip of its files instead.",
        MAX_TRANSFER_BYTES >> 20
    )]
    HistoryTooLarge,
    #[error("The zip was not imported. {reason}")]
    BadZip { reason: String },
    #[error("The zip was not imported. {reason}")]
    ZipTooLarge { reason: String },
    #[error("The zip was not imported. Unpacking it took more than ten minutes.")]
    UnzipTimedOut,
    #[error("unpacking a zip: {stderr}")]
    UnzipCrashed { stderr: String },
}

impl From<Refusal> for ImportError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unfit(reason) => Self::BadZip { reason },
            Refusal::TooLarge(reason) => Self::ZipTooLarge { reason },
        }
    }
}

impl Failure for ImportError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::HistoryTooLarge | Self::ZipTooLarge { .. } | Self::UnzipTimedOut => ErrorCode::TooLarge,
            Self::BadZip { .. } => ErrorCode::BadRequest,
            Self::UnzipCrashed { .. } => ErrorCode::SandboxFailed,
        }
    }

    fn for_user(&self) -> ApiError {
        match self.is_refusal() {
            true => ApiError::new(self.code(), self.to_string()),
            false => logged(self.code(), "The zip could not be unpacked.", self),
        }
    }

    fn is_refusal(&self) -> bool {
        !matches!(self, Self::UnzipCrashed { .. })
    }
}

/// A backup was not made, or not restored.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BackupError {
    #[error("{app_name}: {gap}")]
    DataNotSaved { app_name: String, gap: String },
    #[error("{}: the snapshot of its {database} does not load. {cause}", direction.outcome())]
    DatabaseDoesNotLoad { direction: Direction, database: &'static str, cause: String },

    #[error("This file is not a Takeback backup.")]
    NotABackup,
    #[error(
        "This backup was made by a newer Takeback ({release:.20}). Nothing was changed: upgrade, and try again."
    )]
    FromNewerRelease { release: String },
    #[error("The backup is damaged or cut short. Nothing was changed.")]
    Unreadable,
    #[error("{name:.200} has no place in a backup.")]
    UnexpectedEntry { name: String },
    #[error("The backup is damaged: its tables are not the ones that Takeback makes.")]
    UnexpectedTables,
    #[error("The backup holds more than the {} MiB that you may restore here.", limit >> 20)]
    TooLarge { limit: u64 },
    #[error("The server has no room to unpack this backup. Nothing was changed.")]
    NoRoom,
    #[error("This is a backup of a whole server. Restore it with `takeback restore`.")]
    WholeServer,
    #[error(
        "The data folder {} already holds {apps} app(s), and a restore would replace them. Name an empty folder \
         with --data-dir.",
        folder.display()
    )]
    FolderInUse { folder: PathBuf, apps: usize },
    /// Only the log gets `fault`, which may be in the words of SQLite or git.
    #[error("The app in this backup is damaged: {fault}")]
    DamagedApp { fault: String },
    /// The check in the sandbox met one of the errors above, and passed on its message.
    #[error("{message}")]
    CheckRefused { message: String },
    /// The same, for a backup that is too large.
    #[error("{message}")]
    CheckFoundTooLarge { message: String },
}

impl Failure for BackupError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::DataNotSaved { .. }
            | Self::TooLarge { .. }
            | Self::NoRoom
            | Self::CheckFoundTooLarge { .. } => ErrorCode::TooLarge,
            Self::DatabaseDoesNotLoad { .. } => ErrorCode::DataNotRestored,
            Self::FolderInUse { .. } => ErrorCode::Conflict,
            Self::NotABackup
            | Self::FromNewerRelease { .. }
            | Self::Unreadable
            | Self::UnexpectedEntry { .. }
            | Self::UnexpectedTables
            | Self::WholeServer
            | Self::DamagedApp { .. }
            | Self::CheckRefused { .. } => ErrorCode::BadRequest,
        }
    }

    fn for_user(&self) -> ApiError {
        const DAMAGED: &str = "The app in this backup is damaged, so it was not restored. Export it again.";
        match self.is_refusal() {
            true => ApiError::new(self.code(), self.to_string()),
            false => logged(self.code(), DAMAGED, self),
        }
    }

    fn is_refusal(&self) -> bool {
        !matches!(self, Self::DamagedApp { .. })
    }
}

/// Whether an app is on its way out of this server or into it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Direction {
    Export,
    Import,
}

impl Direction {
    fn outcome(self) -> &'static str {
        match self {
            Self::Export => "Nothing was exported",
            Self::Import => "The app was added with its code and history",
        }
    }
}

/// A text was not redacted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RedactionError {
    #[error("The text to redact must be from {MIN_DISTINCTIVE_BYTES} characters to {} KiB long.", MAX_SECRET_BYTES >> 10)]
    BadLength,
    #[error("That text is in the code that every app starts from, so it is no secret.")]
    InTemplate,
    #[error("The live side of a published app cannot be redacted.")]
    PublishedCopy,
    #[error("Nothing was redacted, because that rebuilds the app from what is saved. {gap}")]
    DataNotSaved { gap: String },
}

impl Failure for RedactionError {
    fn code(&self) -> ErrorCode {
        match self {
            Self::BadLength | Self::InTemplate | Self::PublishedCopy => ErrorCode::BadRequest,
            Self::DataNotSaved { .. } => ErrorCode::TooLarge,
        }
    }
}
