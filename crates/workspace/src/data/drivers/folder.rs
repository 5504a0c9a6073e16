//! The driver of the `/data` folder.

use takeback_error::{Error, Result};
use takeback_history::{Objects, PackWriter, Snapshot};
use takeback_proto::{Sha, guest::files::Root, text::count};
use takeback_sandbox::files::Staged;

use crate::{
    data::{
        driver::{Restore, StoreDriver, Timing},
        shape::{Contents, Shape},
        stores::{AppData, SandboxStore},
    },
    database::connection::AppSandbox,
    disk::{put_snapshot, snapshot_changes},
    owner::Owner,
    workspace::Workspace,
};

#[derive(Default)]
pub struct FolderDriver {
    staged: Option<Staged>,
}

impl StoreDriver for FolderDriver {
    fn store(&self) -> SandboxStore {
        SandboxStore::Files
    }

    fn timing(&self) -> Timing {
        Timing::UnderFreeze
    }

    fn can_capture(&self, data: &AppData) -> bool {
        !data.files_are_behind
    }

    fn capture(&mut self, workspace: &mut Workspace, pack: &mut PackWriter) -> Result<Option<Sha>> {
        if !workspace.is_frozen() {
            workspace.data.folder.forget_scan();
        }
        Ok(workspace.data.folder.capture(&*workspace.owner, pack)?.store(pack)?)
    }

    fn stage(&mut self, workspace: &mut Workspace, mut restore: Restore) -> Result<()> {
        let owner = &*workspace.owner;
        restore.hold_preview(owner);
        let steps = snapshot_changes(owner, restore.found, restore.target)?;
        self.staged = Some(workspace.data.folder.stage(owner, steps)?);
        if let Some(too_large) = workspace.data.why_files_are_unsaved() {
            *restore.reason += &format!(" {too_large} What is too large stays as it is.");
        }
        Ok(())
    }

    fn swap(&mut self, owner: &dyn Owner) -> Result<()> {
        self.staged.take().expect("it was staged").swap().map_err(Error::files)?;
        owner.note_caught_up(SandboxStore::Files)?;
        // The app's server may have one of the old files open.
        owner.restart_server();
        Ok(())
    }

    /// Only the top-level names count. The files inside a folder come and go, like a table's rows.
    fn shape(&self, objects: &Objects, snapshot: Sha) -> Result<Contents> {
        let (files, mut shape) = (Snapshot::load(objects, Some(snapshot))?, Shape::default());
        for path in files.paths.keys().map(ToString::to_string) {
            match path.split_once('/') {
                Some((folder, _)) => shape.add(folder, "a folder", true),
                None => shape.add(path, "a file", true),
            }
        }
        Ok(Contents { summary: count(files.paths.len() as u64, "file"), shape })
    }

    fn catch_up(&self, workspace: &mut Workspace) -> Result<()> {
        let (owner, folder) = (&*workspace.owner, &mut workspace.data.folder);
        let data = owner.data();
        if data.files_are_behind {
            folder.forget_scan();
            let found = folder.capture(owner, &mut owner.snapshots().writer())?;
            let steps =
                found.changes_to(&Snapshot::load(owner.snapshots(), data.stored[SandboxStore::Files])?);
            folder.stage(owner, steps)?.swap().map_err(Error::files)?;
            owner.note_caught_up(SandboxStore::Files)?;
        }
        Ok(())
    }

    fn fill(&self, owner: &dyn Owner, sandbox: &AppSandbox, snapshot: Option<Sha>) -> Result<()> {
        put_snapshot(owner, &sandbox.guest.files(Root::Data), snapshot)
    }
}
