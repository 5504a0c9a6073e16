//! An app's files in its sandbox, as its writer sees them.

use std::{collections::HashSet, io, sync::Arc, time::Duration};

use takeback_history::{self as history, Change, Disk, Entry, EntryKind, Objects, Receiver, WorkTree};
use takeback_proto::{
    RelPath, Sha,
    api::LeftOut,
    guest::files::{ApplyStep, Content, Root},
};
use takeback_sandbox::{
    Guest,
    files::{Files, Staged},
};

use super::App;
use crate::{Error, Result, data::DataView, people::Seat, sandboxes::Sandbox, wait};

/// The dev server wakes up busy on every core, so the reply gets this much of a head start.
const REPLY_FIRST: Duration = Duration::from_millis(1);

pub struct Workspace {
    pub sandbox: Arc<Sandbox>,
    pub tree: WorkTree,
    pub disk: GuestDisk,
    pub data: DataView,
    /// The size of the private store when it was last free of garbage; 0 if that is not known.
    pub private_size: u64,
    /// Its place in the maker's quota.
    seat: Option<Seat>,
    left_out: Vec<LeftOut>,
    /// Shared with each [`Frozen`].
    freezes: Arc<Guest>,
}

impl Workspace {
    pub fn new(app: &App, sandbox: Arc<Sandbox>) -> Result<Self> {
        let head = app.record().position.head;
        let tree = WorkTree::new(app.history.trees(), app.history.tree_of(head)?)?;
        Ok(Self {
            disk: GuestDisk(sandbox.guest.files(Root::App)),
            data: DataView::new(&sandbox.guest),
            freezes: Arc::new(sandbox.guest.clone()),
            sandbox,
            tree,
            private_size: 0,
            seat: None,
            left_out: Vec::new(),
        })
    }

    pub fn seated(self, seat: Option<Seat>) -> Self {
        Self { seat, ..self }
    }

    pub fn is_lent(&self) -> bool {
        self.seat.is_none()
    }

    pub fn scan(&mut self) -> Result<()> {
        let listing = self.disk.0.scan(self.tree.cursor()).map_err(Error::Files)?;
        Ok(self.tree.observe(listing)?)
    }

    /// Stops the sandbox's processes and scans, so that what the scan saw holds until the thaw.
    /// The dev server wakes to a change that is whole.
    pub fn freeze(&mut self) -> Result<Frozen> {
        wait(self.sandbox.guest.freeze())?;
        let frozen = Frozen(self.freezes.clone());
        self.data.begin_scan();
        self.scan()?;
        Ok(frozen)
    }

    pub fn is_frozen(&self) -> bool {
        Arc::strong_count(&self.freezes) > 1
    }

    /// A file that stays left out is named to the maker once, not at every step.
    pub fn not_yet_named(&mut self, left_out: &[LeftOut]) -> Vec<LeftOut> {
        let named = std::mem::replace(&mut self.left_out, left_out.to_vec());
        let named: HashSet<_> = named.iter().map(|file| &file.path).collect();
        left_out.iter().filter(|file| !named.contains(&file.path)).cloned().collect()
    }
}

/// Thaws the sandbox when it is dropped.
#[must_use]
pub struct Frozen(Arc<Guest>);

impl Drop for Frozen {
    fn drop(&mut self) {
        // Not waited for. Freezes are counted, so a later one is not undone by this.
        let guest = Guest::clone(&self.0);
        tokio::spawn(async move {
            tokio::time::sleep(REPLY_FIRST).await;
            // A sandbox that cannot be thawed is no use to anyone; the next need starts it afresh.
            if guest.thaw().await.is_err() {
                guest.close();
            }
        });
    }
}

pub struct GuestDisk(pub Files);

impl Disk for GuestDisk {
    fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> history::Result<()> {
        let mut reader = self.0.reader(paths.to_vec()).map_err(history::Error::Disk)?;
        while let Some((path, size)) = reader.next_file().map_err(history::Error::Disk)? {
            receive(&path, size, &mut reader)?;
        }
        Ok(())
    }
}

/// Sends the guest all that `steps` need. If an object is missing or the disk is full, it fails here,
/// before any file has changed.
pub fn stage(app: &App, files: &Files, steps: &[Change]) -> Result<Staged> {
    let mut stage = files.stage().map_err(Error::Files)?;
    for Change { path, old, new } in steps {
        let put = |content| ApplyStep::Put {
            path: path.clone(),
            content,
            replaces: old.is_some_and(|old| !old.is_folder()),
        };
        let sent = match new {
            None if old.is_some_and(Entry::is_folder) => stage.add(&ApplyStep::RemoveFolder(path.clone())),
            None => stage.add(&ApplyStep::Remove(path.clone())),
            Some(Entry { kind: EntryKind::EmptyFolder, .. }) => stage.add(&put(Content::Folder)),
            Some(Entry { kind: EntryKind::Link, sha }) => {
                stage.add(&put(Content::Link { target: holder(app, *sha).read_blob(*sha)? }))
            }
            Some(Entry { kind, sha }) => {
                let mut blob = holder(app, *sha).open_blob(*sha)?;
                let content = Content::File { executable: *kind == EntryKind::Executable, size: blob.size };
                stage.add(&put(content)).and_then(|()| io::copy(&mut blob.content, &mut stage).map(drop))
            }
        };
        sent.map_err(Error::Files)?;
    }
    takeback_fault::step("files staged").map_err(Error::Files)?;
    stage.check().map_err(Error::Files)
}

fn holder(app: &App, sha: Sha) -> &Objects {
    let history = app.history.objects();
    if history.contains(sha) { history } else { app.private.objects() }
}
