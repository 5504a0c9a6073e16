//! What would be lost with a sandbox's disk: whatever no snapshot holds, and a database whose snapshot won't load.

use std::time::Duration;

use takeback_error::Result;
use takeback_proto::{api::RebuildLosses, guest::files::Node, limits::MAX_FILE_BYTES};
use takeback_sandbox::wait;
use takeback_workspace::{LoadResult, SandboxStore, Workspace, try_loads};
use tokio::time::timeout;

use crate::{app::App, error::AppError};

/// A PostgreSQL that takes longer than this to answer is broken.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(5);

/// A sentence for each loss.
#[derive(Default)]
pub struct Losses {
    /// Losses from a database that still works. By default, these refuse a rebuild.
    database: Vec<String>,
    /// Files past the limits, and the last changes to a database that no longer answers.
    expected: Vec<String>,
}

impl Losses {
    /// Compares the sandbox with the last working snapshot. `workspace` is `None` if the sandbox does not start.
    pub(crate) fn find(app: &App, workspace: Option<&Workspace>) -> Self {
        let mut losses = Self::default();
        if app.record().sandbox.is_none() {
            return losses;
        }
        let has_local_database = app.record().has_local_database();
        if let Some(workspace) = workspace {
            let is_too_large =
                |node: &Node| matches!(node, Node::File { size, .. } if *size > MAX_FILE_BYTES);
            let files = workspace.tree.nodes().filter(|(_, node)| is_too_large(node));
            losses
                .expected
                .extend(files.take(10).map(|(path, _)| format!("{path} is too large to be saved.")));
            losses.expected.extend(workspace.data.why_files_are_unsaved());
            if let Some(gap) = workspace.data.why_database_is_unsaved().filter(|_| has_local_database) {
                let mark = wait(async { timeout(DATABASE_TIMEOUT, workspace.sandbox.database.mark()).await });
                let list =
                    if matches!(mark, Ok(Some(_))) { &mut losses.database } else { &mut losses.expected };
                list.push(gap.into());
            }
        } else {
            let unread =
                "The sandbox does not start, so its disk may hold files and data that no snapshot does.";
            losses.expected.push(unread.into());
        }
        if has_local_database {
            losses.database.extend(match app.try_working_database() {
                Ok(LoadResult::Loads { warnings }) => warnings,
                Ok(LoadResult::Fails { cause }) => {
                    vec![format!("The database's snapshot does not load. {cause}")]
                }
                Err(error) => {
                    vec![format!("The database's snapshot could not be tried. {}", error.for_user())]
                }
            });
        }
        losses
    }

    /// `None` if nothing would be lost.
    pub fn describe(&self) -> Option<String> {
        Some([&self.database[..], &self.expected].concat().join(" ")).filter(|all| !all.is_empty())
    }

    /// Refuses a rebuild that would lose more than was asked for.
    pub(crate) fn check(&self, allowed: Option<RebuildLosses>) -> Result<()> {
        let is_refused = match allowed {
            Some(RebuildLosses::Refuse) => true,
            Some(RebuildLosses::Accept) => false,
            None => !self.database.is_empty(),
        };
        match self.describe().filter(|_| is_refused) {
            Some(losses) => Err(AppError::RebuildWouldLose { losses }.into()),
            None => Ok(()),
        }
    }
}

impl App {
    /// Test-loads the snapshot of the database that a rebuild, a fork or a backup would start from.
    pub fn try_working_database(&self) -> Result<LoadResult> {
        let snapshot = self.record().data.stored[SandboxStore::Database];
        match snapshot {
            Some(snapshot) => {
                try_loads(&self.engine.sandboxes, |try_load| try_load(self.snapshots.objects(), snapshot))
            }
            None => Ok(LoadResult::Loads { warnings: Vec::new() }),
        }
    }
}
