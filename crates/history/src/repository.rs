//! A bare git repository: its files, its commits and the refs that mirror a [`Timeline`].

use std::{
    fmt::Write,
    fs::{self, File},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    process::Command,
};

use gix_object::{CommitRefIter, Kind, WriteTo};
use jiff::Timestamp;
use takeback_fault::step;
use takeback_proto::{Sha, api::Version};

use crate::{
    Objects, PackWriter, Timeline, Trees,
    error::{Error, IoContext, Result},
    git,
    objects::{Blobs, oid, sha, sync_dir},
};

const MAIN: &str = "refs/heads/main";
/// One ref for each version with no child keeps every version reachable.
const LEAVES: &str = "refs/versions";

/// `git fsck` checks the content of these files because git acts on them. We only store them, so the checks
/// are off.
const CONTENT_CHECKS: [&str; 9] = [
    "gitattributesLarge",
    "gitattributesLineLength",
    "gitattributesBlob",
    "gitmodulesBlob",
    "gitmodulesLarge",
    "gitmodulesName",
    "gitmodulesPath",
    "gitmodulesUpdate",
    "gitmodulesUrl",
];

/// Formatting errors that old tools wrote. Many repositories have them deep in their history, so `git fsck`
/// ignores them.
pub(crate) const IGNORED_FSCK_ERRORS: [&str; 9] = [
    "badEmail",
    "badName",
    "badTimezone",
    "missingEmail",
    "missingNameBeforeEmail",
    "missingSpaceBeforeDate",
    "missingSpaceBeforeEmail",
    "zeroPaddedDate",
    "zeroPaddedFilemode",
];

pub fn is_branch_name(name: &str) -> bool {
    let is_valid = gix_validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_ok();
    is_valid && name.len() <= 200 && !name.starts_with('-') && name != "HEAD"
}

pub struct Repository {
    pub(crate) dir: PathBuf,
    objects: Objects,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Versions,
    /// No ref points to snapshots, so git is configured never to prune here, in case somebody runs `git gc`.
    Snapshots,
}

pub struct NewCommit<'a> {
    pub tree: Sha,
    pub parent: Option<Sha>,
    pub message: &'a str,
    pub time: Timestamp,
}

impl Repository {
    /// Makes an empty repository, durably. The folder above `dir` must exist.
    pub fn create(dir: &Path, holds: Holds) -> Result<Self> {
        Self::create_on(None, dir, holds)
    }

    /// As [`create`](Self::create), with its packs kept in `blobs` too. Packs that are in `dir` already stay.
    pub fn create_on(blobs: Option<Box<dyn Blobs>>, dir: &Path, holds: Holds) -> Result<Self> {
        let packs = dir.join("objects/pack");
        fs::create_dir_all(&packs).doing("making", &packs)?;
        packs.ancestors().skip(1).take(3).try_for_each(sync_dir)?;
        Self::open_on(blobs, dir, holds)
    }

    /// Opens a repository as its only writer. It rewrites the config and repairs what a crash left behind.
    pub fn open(dir: &Path, holds: Holds) -> Result<Self> {
        Self::open_on(None, dir, holds)
    }

    pub fn open_on(blobs: Option<Box<dyn Blobs>>, dir: &Path, holds: Holds) -> Result<Self> {
        let repository = Self { dir: dir.to_owned(), objects: Objects::open(dir, blobs)? };
        let mut config = String::from("[core]\n\trepositoryformatversion = 0\n\tbare = true\n");
        config += &Objects::git_config();
        if holds == Holds::Snapshots {
            config += "[extensions]\n\tpreciousObjects = true\n";
        }
        config += "[fsck]\n";
        CONTENT_CHECKS
            .iter()
            .chain(&IGNORED_FSCK_ERRORS)
            .for_each(|check| config += &format!("\t{check} = ignore\n"));
        repository.write_if_different("config", &config)?;
        repository.write_if_different("HEAD", &format!("ref: {MAIN}\n"))?;
        for folder in ["refs/heads", LEAVES].map(|folder| dir.join(folder)) {
            fs::create_dir_all(&folder).doing("making", &folder)?;
        }
        repository.objects.remove_temporary_files()?;
        if let Err(error) = repository.objects.repair_packs() {
            tracing::warn!("{error}");
        }
        Ok(repository)
    }

    /// Opens a repository and changes nothing in it.
    pub fn inspect(dir: &Path) -> Result<Self> {
        Ok(Self { dir: dir.to_owned(), objects: Objects::open(dir, None)? })
    }

    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    pub fn trees(&self) -> Trees<'_> {
        Trees::new(&self.objects)
    }

    pub fn tree_of(&self, commit: Sha) -> Result<Sha> {
        let bytes = self.objects.read(commit, Kind::Commit)?;
        let tree = CommitRefIter::from_bytes(&bytes, gix_hash::Kind::Sha1).tree_id();
        tree.map(|id| sha(&id)).map_err(|error| Error::corrupt(commit, error))
    }

    /// The `git` program, set up to work on this repository alone.
    pub fn git(&self) -> Command {
        git::command(&self.dir)
    }

    pub fn verify_parent(&self, commit: Sha, parent: Option<Sha>) -> Result<()> {
        let bytes = self.objects.read(commit, Kind::Commit)?;
        // A merge that was pushed may go on from any of its parents.
        let parents: Vec<_> = CommitRefIter::from_bytes(&bytes, gix_hash::Kind::Sha1).parent_ids().collect();
        if !parent.map_or(parents.is_empty(), |parent| parents.contains(&oid(parent))) {
            return Err(Error::corrupt(commit, "its parent is not the one that the store names"));
        }
        Ok(())
    }

    /// Runs git to verify every object's hash, and that everything reachable from `tips` exists.
    pub fn verify(&self, tips: &[Sha]) -> Result<()> {
        git::run(&self.dir, &["fsck", "--strict", "--no-dangling", "--no-progress"], b"")?;
        let tips: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        git::run(&self.dir, &["rev-list", "--objects", "--quiet", "--stdin"], tips.as_bytes()).map(drop)
    }

    /// Updates the refs after a commit or a move. `added` are the versions that it made. Refs are not synced,
    /// because [`rebuild_refs`](Self::rebuild_refs) can always recreate them.
    pub fn update_refs(&self, timeline: &Timeline, added: &[Version]) -> Result<()> {
        let leaf = |version: &Version| self.dir.join(format!("{LEAVES}/{}", version.number));
        for version in added {
            if let Some(parent) = version.parent.and_then(|parent| timeline.get(parent)) {
                // The parent has no ref if it has another child.
                fs::rename(leaf(parent), leaf(version)).ok();
            }
            self.write_ref(&leaf(version), version.sha)?;
        }
        self.write_ref(&self.dir.join(MAIN), timeline.head().sha)
    }

    /// Overwrites the ref in place if it exists. Every ref has the same length, and renaming over a file
    /// would make ext4 flush it.
    fn write_ref(&self, name: &Path, to: Sha) -> Result<()> {
        let line = format!("{to}\n");
        match File::options().write(true).open(name) {
            Ok(file) => {
                step("ref opened").and_then(|()| file.write_all_at(line.as_bytes(), 0)).doing("writing", name)
            }
            Err(_) => self.replace(name, &line),
        }
    }

    pub fn rebuild_refs(&self, timeline: &Timeline) -> Result<()> {
        let mut packed = format!("{} {MAIN}\n", timeline.head().sha);
        for leaf in timeline.leaves() {
            writeln!(packed, "{} {LEAVES}/{}", leaf.sha, leaf.number).expect("a string takes any text");
        }
        self.write_if_different("packed-refs", &packed)?;
        for folder in ["refs/heads", LEAVES].map(|folder| self.dir.join(folder)) {
            for loose in fs::read_dir(&folder).doing("listing", &folder)?.flatten() {
                fs::remove_file(loose.path()).doing("removing", &loose.path())?;
            }
        }
        Ok(())
    }

    fn write_if_different(&self, name: &str, text: &str) -> Result<()> {
        if fs::read(self.dir.join(name)).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        self.replace(&self.dir.join(name), text)
    }

    fn replace(&self, path: &Path, text: &str) -> Result<()> {
        let temporary = self.dir.join("draft");
        let write = || {
            fs::write(&temporary, text)?;
            step("ref drafted")?;
            fs::rename(&temporary, path)
        };
        write().doing("writing", path)
    }
}

impl PackWriter<'_> {
    /// Writes a commit that the repository does not have yet.
    pub fn write_commit(&mut self, commit: &NewCommit) -> Result<Sha> {
        let message = commit.message.replace('\0', "\u{fffd}");
        // The same change made twice in one second must give two versions, so the time advances until the
        // commit is new.
        for second in commit.time.as_second().. {
            let author = gix_actor::Signature {
                name: "Takeback".into(),
                email: "takeback@localhost".into(),
                time: gix_date::Time::new(second, 0),
            };
            let object = gix_object::Commit {
                tree: oid(commit.tree),
                parents: commit.parent.map(oid).into_iter().collect(),
                committer: author.clone(),
                author,
                encoding: None,
                message: format!("{}\n", message.trim()).into(),
                extra_headers: Vec::new(),
            };
            let mut bytes = Vec::new();
            object.write_to(&mut bytes).expect("the signature is valid and a vector takes any bytes");
            if let Some(sha) = self.write_new(Kind::Commit, &bytes)? {
                return Ok(sha);
            }
        }
        unreachable!("a repository has fewer commits than there are seconds")
    }
}
