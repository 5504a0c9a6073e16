//! Importing a zip. It is unpacked in a throwaway sandbox, whose files are then read as any sandbox's are:
//! through the guest, untrusted, and sorted by the same rules.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Seek},
    time::Duration,
};

use takeback_app::Draft;
use takeback_error::{Error, Result};
use takeback_history as history;
use takeback_history::{Disk, Overflow, Receiver, Repository, Trees, WorkTree};
use takeback_proto::{
    ApiError, ErrorCode, RelPath,
    api::VersionKind,
    guest::{
        files::{Listing, Node, Root},
        layout::{BINARY, HOME},
    },
    limits::MAX_UNPACKED_BYTES,
};
use takeback_sandbox::{Command, Guest, Process};
use takeback_unzip::{FOLDER, Outcome, Refusal, Unzipped};
use takeback_workspace::GuestDisk;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::timeout,
};

use super::imported::{Imported, name_first_few};

const PATIENCE: Duration = Duration::from_secs(600);
const MAX_OUTCOME_BYTES: u64 = 64 << 10;

/// A zip that lies unpacked in a sandbox.
pub struct Project {
    unzipped: Unzipped,
    disk: GuestDisk,
}

impl Project {
    pub async fn unpack(guest: &Guest, archive: File) -> Result<Self> {
        let too_slow = |_| refuse(Refusal::TooLarge("Unpacking it took more than ten minutes.".into()));
        let unzipped = timeout(PATIENCE, unzip(guest, archive)).await.map_err(too_slow)??.map_err(refuse)?;
        let folder = Root::Home(RelPath::new(FOLDER).expect("it is a plain name"));
        Ok(Self { unzipped, disk: GuestDisk(guest.files(folder)) })
    }

    pub fn folder_name(&self) -> &str {
        &self.unzipped.folder_name
    }

    pub fn store(self, history: &Repository, private: &Repository) -> Result<Imported> {
        let listing = self.disk.0.scan(None).map_err(Error::files)?;
        let (mut disk, mut tree) = (AsListed::new(self.disk, &listing)?, WorkTree::default());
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
    let Process { mut stdin, stdout, handle } =
        guest.spawn(Command::new([BINARY, "unzip"]).cwd(HOME)).await?;
    let mut printed = Vec::new();
    let exchanged = async {
        tokio::io::copy(&mut tokio::fs::File::from_std(archive), &mut stdin).await?;
        stdin.shutdown().await?;
        stdout.take(MAX_OUTCOME_BYTES).read_to_end(&mut printed).await
    };
    let exchanged = exchanged.await;
    drop(stdin);
    if handle.wait().await? != 0 {
        let told = ApiError::new(ErrorCode::SandboxFailed, "The zip could not be unpacked.");
        return Err(Error::withheld(told, format!("unpacking a zip: {}", handle.stderr_tail().trim())));
    }
    exchanged.and_then(|_| Ok(serde_json::from_slice(&printed)?)).map_err(Error::files)
}

/// Holds a sandbox to its listing, and the listing to the limit.
struct AsListed {
    disk: GuestDisk,
    sizes: HashMap<RelPath, u64>,
}

impl AsListed {
    fn new(disk: GuestDisk, listing: &Listing) -> Result<Self> {
        let size = |(path, node): &(RelPath, _)| match *node {
            Some(Node::File { size, .. }) => Some((path.clone(), size)),
            _ => None,
        };
        let sizes: HashMap<_, _> = listing.entries.iter().filter_map(size).collect();
        if sizes.values().copied().fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES {
            return Err(refuse(Refusal::past_the_limit()));
        }
        Ok(Self { disk, sizes })
    }
}

impl Disk for AsListed {
    fn read(&mut self, paths: &[RelPath], receive: &mut Receiver) -> history::Result<()> {
        self.disk.read(paths, &mut |path, size, content| match self.sizes.get(path) == Some(&size) {
            true => receive(path, size, content),
            false => Err(history::Error::Disk(io::Error::other(format!("{path} is not as it was listed")))),
        })
    }
}

fn refuse(refusal: Refusal) -> Error {
    let (code, reason) = match refusal {
        Refusal::Unfit(reason) => (ErrorCode::BadRequest, reason),
        Refusal::TooLarge(reason) => (ErrorCode::TooLarge, reason),
    };
    Error::new(code, format!("The zip was not imported. {reason}"))
}
