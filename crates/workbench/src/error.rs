//! The requests that this crate refuses, with their API codes and wording.

use std::io;

use takeback_error::Failure;
use takeback_proto::{
    ErrorCode, RelPath,
    limits::{MAX_CARDS, MAX_EXEC_SECONDS, MAX_FILE_BYTES, MAX_RUNS, MAX_SEARCH_CHARS, MAX_TERMINALS},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum WorkbenchError {
    #[error("The app has no file {0}.")]
    NoSuchFile(RelPath),
    /// `None` is the app's root.
    #[error("The app has no folder {}.", .0.as_ref().map_or("/app".into(), RelPath::to_string))]
    NoSuchFolder(Option<RelPath>),
    #[error("The app has no file or folder {0}.")]
    NoSuchPath(RelPath),
    #[error("A file can be at most {} MiB.", MAX_FILE_BYTES >> 20)]
    FileTooLarge,
    #[error("{0} lies inside a file, a link, node_modules or .git. Name another path.")]
    NotEditable(RelPath),
    #[error("{0} is a folder, or something else that is no plain file.")]
    NotAFile(RelPath),
    #[error("{folder} holds {inner}, which no version keeps. Delete it with a command.")]
    HoldsUnversioned { folder: RelPath, inner: RelPath },
    #[error("{0} cannot be moved into itself.")]
    MovedIntoItself(RelPath),
    #[error("{0} already exists. Choose another name.")]
    PathTaken(RelPath),
    #[error("{0} already exists. Choose another name.")]
    CreatedSinceRead(RelPath),
    #[error("{0} was changed since it was read, so it was left as it is.")]
    ChangedSinceRead(RelPath),
    #[error("{0} was deleted since it was read, so it was left as it is.")]
    DeletedSinceRead(RelPath),
    #[error("Say what to search for.")]
    EmptySearch,
    /// The guest's words say what is wrong with the pattern.
    #[error("{0}")]
    InvalidSearch(io::Error),

    #[error("timeout_s must be above 0 and at most {MAX_EXEC_SECONDS}.")]
    InvalidTimeout,
    #[error("A command can be at most 128 KiB. Put a longer one in a file, and run that.")]
    CommandTooLong,
    #[error("A command cannot hold a NUL character.")]
    NulInCommand,
    #[error("This app has {MAX_TERMINALS} terminals open. Close one first.")]
    TooManyTerminals,
    #[error("The dev command must be one line of at most {max_chars} characters.")]
    InvalidDevCommand { max_chars: usize },

    #[error("Ask for at most {MAX_CARDS} versions at once.")]
    TooManyCards,
    #[error("This app has no version {0}.")]
    NoVersionNumbered(usize),
    #[error("A search can have at most {MAX_SEARCH_CHARS} characters. Shorten it.")]
    SearchTooLong,

    #[error("{MAX_RUNS} versions are running already, which is the limit. Close one and try again.")]
    TooManyRuns,
    #[error("That run has ended. Run the version again.")]
    RunEnded,
}

impl Failure for WorkbenchError {
    fn code(&self) -> ErrorCode {
        use WorkbenchError::*;
        match self {
            NoSuchFile(_) | NoSuchFolder(_) | NoSuchPath(_) | NoVersionNumbered(_) | RunEnded => {
                ErrorCode::NotFound
            }
            FileTooLarge | CommandTooLong | TooManyTerminals | TooManyCards | SearchTooLong | TooManyRuns => {
                ErrorCode::TooLarge
            }
            NotEditable(_)
            | NotAFile(_)
            | HoldsUnversioned { .. }
            | MovedIntoItself(_)
            | EmptySearch
            | InvalidSearch(_)
            | InvalidTimeout
            | NulInCommand
            | InvalidDevCommand { .. } => ErrorCode::BadRequest,
            PathTaken(_) => ErrorCode::Conflict,
            CreatedSinceRead(_) | ChangedSinceRead(_) | DeletedSinceRead(_) => ErrorCode::FileChanged,
        }
    }
}
