//! The work of a turn that is still open. None of this wakes the app, which would put the turn aside.

use takeback_history::{Change, Overflow, PackWriter, Snapshot};
use takeback_sandbox::Closed;

use super::{App, Workspace, Writer, moves::changes_packages, stage};
use crate::{Error, Result};

impl Writer<'_> {
    /// What differs from head, `.env` files too. Only the names of the contents are kept.
    pub(crate) fn changes(&mut self) -> Result<Snapshot> {
        let app = self.app;
        let workspace = self.open_workspace()?;
        let _frozen = workspace.freeze()?;
        Ok(Snapshot::of_changes(&changes(app, workspace, &mut app.private.objects().writer())?))
    }

    /// Stores the work so far, for [`rewind`](Self::rewind).
    pub(crate) fn checkpoint(&mut self) -> Result<Vec<Change>> {
        let (app, mut pack) = (self.app, self.app.private.objects().writer());
        let workspace = self.open_workspace()?;
        let _frozen = workspace.freeze()?;
        let changes = changes(app, workspace, &mut pack)?;
        pack.finish()?;
        Ok(changes)
    }

    /// Takes back what the turn has done since `checkpoint`.
    pub(crate) fn rewind(&mut self, checkpoint: &[Change]) -> Result<()> {
        let (app, _frozen) = (self.app, self.open_workspace()?.freeze()?);
        let now = self.checkpoint()?;
        // Where one side has no change, it has what the other side's change began from.
        let files = |side: &[Change]| {
            let unchanged = now.iter().chain(checkpoint).map(|change| (change.path.clone(), change.old));
            Snapshot { paths: unchanged.chain(Snapshot::of_changes(side).paths).collect() }
        };
        let steps = files(&now).changes_to(&files(checkpoint));
        stage(app, &self.open_workspace()?.disk.0, &steps)?.swap().map_err(Error::Files)?;
        if changes_packages(&steps) {
            app.reinstall();
        }
        Ok(())
    }

    fn open_workspace(&mut self) -> Result<&mut Workspace> {
        Ok(self.workspace.as_mut().ok_or(takeback_sandbox::Error::Closed(Closed::ConnectionLost))?)
    }
}

fn changes(app: &App, workspace: &mut Workspace, pack: &mut PackWriter) -> Result<Vec<Change>> {
    let (tree, disk) = (&mut workspace.tree, &mut workspace.disk);
    let mut changes = tree.unsaved(Overflow::LeaveOut, disk, pack)?.changes;
    let known_env = Snapshot::load(app.private.objects(), app.record().env)?;
    changes.extend(known_env.changes_to(&tree.private_files(disk, pack)?));
    Ok(changes)
}
