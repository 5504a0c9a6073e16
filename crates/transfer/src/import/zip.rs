//! Importing a zip. It is unpacked in a scratch sandbox, whose files are then read as any sandbox's are:
//! through the guest, untrusted, and sorted by the same rules.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Seek},
    time::Duration,
};

use takeback_app::Draft;
use takeback_error::{Error, Result};
use takeback_history::{self as history, Disk, Overflow, Receiver, Repository, Trees, WorkTree};
use takeback_proto::{
    RelPath,
    api::VersionKind,
    guest::{
        files::{Listing, Node, Root},
        layout::{BINARY, HOME},
    },
    limits::MAX_UNPACKED_BYTES,
};
use takeback_sandbox::{Command, Guest};
use takeback_unzip::{FOLDER, Outcome, Refusal, Unzipped};
use takeback_workspace::GuestDisk;
use tokio::time::timeout;

use super::imported::{Imported, name_first_few};
use crate::error::ImportError;

const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OUTCOME_BYTES: u64 = 64 << 10;

/// A zip that lies unpacked in a sandbox.
pub(crate) struct Project {
    unzipped: Unzipped,
    disk: GuestDisk,
}

impl Project {
    pub async fn unpack(guest: &Guest, archive: File) -> Result<Self> {
        let outcome =
            timeout(TIMEOUT, unzip(guest, archive)).await.map_err(|_| ImportError::UnzipTimedOut)??;
        let unzipped = outcome.map_err(ImportError::from)?;
        let folder = Root::Home(RelPath::new(FOLDER).expect("it is a plain name"));
        Ok(Self { unzipped, disk: GuestDisk(guest.files(folder)) })
    }

    pub fn folder_name(&self) -> &str {
        &self.unzipped.folder_name
    }

    pub fn write_to(self, history: &Repository, private: &Repository) -> Result<Imported> {
        let listing = self.disk.0.scan(None).map_err(Error::files)?;
        let (mut disk, mut tree) = (SizeCheckedDisk::new(self.disk, &listing)?, WorkTree::default());
        tree.observe(listing)?;
        let mut pack = history.objects().writer();
        let files = tree.unsaved(Overflow::Refuse, &mut disk, &mut pack)?;
        let root = history.trees().edit(Trees::EMPTY, &files.changes, &mut pack)?;
        let first = Draft::new(VersionKind::Import, "Import a zip").commit(root, None, &mut pack)?;
        pack.finish()?;

        let mut pack = private.objects().writer();
        let env = tree.private_files(&mut disk, &mut pack)?.store(&mut pack)?;
        let extras = tree.extra_files(&mut disk, &mut pack)?.store(&mut pack)?;
        pack.finish()?;

        let left_out: Vec<_> =
            files.left_out.iter().map(|file| format!("{} ({})", file.path, file.reason)).collect();
        let notices = [
            env.map(|_| "The zip's .env files are in the app, and in no version.".into()),
            (!left_out.is_empty()).then(|| format!("In no version: {}.", name_first_few(&left_out))),
            (self.unzipped.had_repository).then(|| {
                "The zip's .git folder was left out. To keep a history, import its git address.".into()
            }),
        ];
        Ok(Imported { line: vec![first], env, extras, notices: notices.into_iter().flatten().collect() })
    }
}

async fn unzip(guest: &Guest, mut archive: File) -> Result<Outcome> {
    archive.rewind().map_err(Error::io("the upload"))?;
    let process = guest.spawn(Command::new([BINARY, "unzip"]).cwd(HOME)).await?;
    let (outcome, handle) =
        process.exchange_json(tokio::fs::File::from_std(archive), MAX_OUTCOME_BYTES).await;
    if handle.wait().await? != 0 {
        return Err(ImportError::UnzipCrashed { stderr: handle.stderr_tail().trim().into() }.into());
    }
    outcome.map_err(Error::files)
}

/// Reads a file only if it has the size that was listed, so that the limit on the listing's total holds.
struct SizeCheckedDisk {
    disk: GuestDisk,
    sizes: HashMap<RelPath, u64>,
}

impl SizeCheckedDisk {
    fn new(disk: GuestDisk, listing: &Listing) -> Result<Self> {
        let size = |(path, node): &(RelPath, _)| match *node {
            Some(Node::File { size, .. }) => Some((path.clone(), size)),
            _ => None,
        };
        let sizes: HashMap<_, _> = listing.entries.iter().filter_map(size).collect();
        if sizes.values().copied().fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES {
            return Err(ImportError::from(Refusal::past_the_limit()).into());
        }
        Ok(Self { disk, sizes })
    }
}

impl Disk for SizeCheckedDisk {
    fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> history::Result<()> {
        self.disk.read(paths, &mut |path, size, content| match self.sizes.get(path) == Some(&size) {
            true => receive(path, size, content),
            false => Err(history::Error::Disk(io::Error::other(format!("{path} is not as it was listed")))),
        })
    }
}
