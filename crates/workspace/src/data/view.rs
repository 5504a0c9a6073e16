//! The writer's view of `/data` and the database: what it last saw, and what it could not save.

use std::collections::BTreeSet;

use takeback_error::{Error, Result};
use takeback_history::{Change, PackWriter, Snapshot, WorkTree};
use takeback_proto::{
    ErrorCode, RelPath, Sha,
    guest::files::{Node, Root},
    limits::MAX_FILE_BYTES,
    text::count,
};
use takeback_sandbox::{Guest, files::Scan};

use super::{
    limits::no_snapshot,
    stores::{PerStore, SandboxStore},
};
use crate::{disk::GuestDisk, owner::Owner};

/// What the writer has seen of the data in its sandbox.
pub struct DataView {
    pub files: WorkTree,
    pub disk: GuestDisk,
    /// Of `/data`, begun at a freeze and good until its thaw.
    pub scan: Option<Scan>,
    /// The latest snapshot of the database, if one was taken in this sandbox.
    pub database: Option<Option<Sha>>,
    /// Why a store could not be saved when that was last tried.
    pub(crate) gaps: PerStore<Option<String>>,
    /// The files in `/data` that are too large for a snapshot.
    left_out: BTreeSet<RelPath>,
}

impl DataView {
    pub fn new(guest: &Guest) -> Self {
        let disk = GuestDisk(guest.files(Root::Data));
        Self {
            files: WorkTree::default(),
            disk,
            scan: None,
            database: None,
            gaps: PerStore::default(),
            left_out: BTreeSet::new(),
        }
    }

    /// So that the guest lists `/data` while it lists the app.
    pub fn begin_scan(&mut self) {
        self.scan = self.disk.0.begin_scan(self.files.cursor()).ok();
    }

    /// Why some of the data could not be saved when that was last tried.
    pub fn why_unsaved(&self) -> Option<String> {
        self.gaps[SandboxStore::Database].clone().or_else(|| self.why_files_are_unsaved())
    }

    pub fn why_files_are_unsaved(&self) -> Option<String> {
        self.gaps[SandboxStore::Files].clone().or_else(|| too_large(&self.left_out))
    }

    /// Why the database could not be saved when that was last tried.
    pub fn why_database_is_unsaved(&self) -> Option<&str> {
        self.gaps[SandboxStore::Database].as_deref()
    }

    pub(crate) fn capture_files(&mut self, owner: &dyn Owner, pack: &mut PackWriter) -> Result<Snapshot> {
        let listing = self.scan.take().map_or_else(|| self.disk.0.scan(self.files.cursor()), Scan::finish);
        self.files.observe(listing.map_err(Error::files)?)?;
        let left_out = self.largest_files(owner.data_limit());
        if let Some(files) = too_large(&(&left_out - &self.left_out)) {
            let (file, all) = (MAX_FILE_BYTES >> 20, owner.data_limit() >> 20);
            let message = format!(
                "{files} A file can be {file} MiB, and all of /data {all} MiB. Undo leaves such a file alone, and a \
                 fork, a backup or a rebuild would lack it, or have it as it was when it last fitted. The other files are saved as usual."
            );
            owner.notify(message);
        }
        self.left_out = left_out;
        let spared = self.spared();
        let mut files = self.files.all_files_except(&spared, &mut self.disk, pack)?;
        if !spared.is_empty() {
            // A file that has grown too large keeps its last saved content, or it would pass for deleted.
            let stored = owner.data().stored[SandboxStore::Files];
            let last = Snapshot::load(owner.snapshots(), stored)?.paths;
            files.paths.extend(last.into_iter().filter(|(path, _)| spared.contains(path)));
        }
        Ok(files)
    }

    /// Drops the steps that would overwrite or delete a file that no snapshot holds.
    pub(crate) fn sparing_left_out(&self, mut steps: Vec<Change>) -> Vec<Change> {
        let spared = self.spared();
        steps.retain(|step| !spared.contains(&step.path));
        steps
    }

    /// The files that are left out, with SQLite's files beside them. A database with an older log is corrupt.
    fn spared(&self) -> BTreeSet<RelPath> {
        const LOGS: [&[u8]; 3] = [b"-wal", b"-shm", b"-journal"];
        let family = |path: &RelPath| {
            let path = path.as_bytes();
            let database = LOGS.iter().find_map(|log| path.strip_suffix(*log)).unwrap_or(path);
            LOGS.map(|log| [database, log].concat()).into_iter().chain([database.to_vec()])
        };
        self.left_out.iter().flat_map(family).filter_map(|path| RelPath::new(path).ok()).collect()
    }

    /// Those that must be left out, so that each of the rest and all of them together are within the limits.
    fn largest_files(&self, limit: u64) -> BTreeSet<RelPath> {
        let sized = self.files.nodes().filter_map(|(path, node)| match node {
            &Node::File { size, .. } => Some((size, path)),
            _ => None,
        });
        let (mut sized, mut total): (Vec<_>, u64) = (sized.collect(), 0);
        sized.sort_unstable();
        let fits = |&(size, _): &(u64, _)| {
            total = total.saturating_add(size);
            size <= MAX_FILE_BYTES && total <= limit
        };
        sized.into_iter().skip_while(fits).map(|(_, path)| path.clone()).collect()
    }

    /// A store that cannot be saved must not stop the app's history, so the maker is told, once, and its
    /// last snapshot stands in. Trouble with the server itself is still an error.
    pub(crate) fn or_last(
        &mut self,
        owner: &dyn Owner,
        store: SandboxStore,
        taken: Result<Option<Sha>>,
    ) -> Result<Option<Sha>> {
        match taken {
            Ok(snapshot) => {
                self.gaps[store] = None;
                Ok(snapshot)
            }
            Err(error) if matches!(error.code(), ErrorCode::TooLarge | ErrorCode::DatabaseFailed) => {
                let gap = no_snapshot(store, &error);
                if self.gaps[store].replace(gap.clone()).is_none() {
                    let message = format!(
                        "{gap} Until one can, undo leaves it alone and its changes are in no backup."
                    );
                    owner.notify(message);
                }
                Ok(owner.data().stored[store])
            }
            Err(error) => Err(error),
        }
    }
}

fn too_large(files: &BTreeSet<RelPath>) -> Option<String> {
    let first = files.first()?;
    Some(match files.len() as u64 - 1 {
        0 => format!("/data/{first} is too large for a snapshot."),
        more => format!("/data/{first} and {} are too large for a snapshot.", count(more, "other file")),
    })
}
