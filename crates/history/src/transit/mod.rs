//! A scratch repository for one fetch, push or import.
//!
//! It can read an app's objects, and has its own refs. Incoming objects are deleted with it, unless
//! [`Transit::adopt`] copies them to the app.

mod filter;

use std::{
    collections::HashSet,
    fs::{self, File},
    path::Path,
    process::Command,
};

use bstr::ByteSlice;
use gix_object::Kind;
use jiff::Timestamp;
use takeback_proto::{ErrorCode, Sha, limits::MAX_COMMITS_IN};
use tempfile::TempDir;

pub use self::filter::{ExcludedEntry, TreeFilter};
use crate::{
    Holds, Objects, PackWriter, Repository,
    commit::RawCommit,
    error::{Error, IoContext, Result},
    git,
    repository::IGNORED_FSCK_ERRORS,
};

/// Limits git's memory: a small delta can expand to any size, and git would hold all of it.
const MAX_ALLOCATION: &str = "512m";

pub struct Transit {
    repository: Repository,
    dir: TempDir,
}

/// A commit that was made elsewhere.
#[derive(Clone)]
pub struct Incoming {
    pub sha: Sha,
    pub tree: Sha,
    pub parents: Vec<Sha>,
    pub time: Timestamp,
    pub subject: String,
}

impl Transit {
    pub fn new(inside: &Path, lender: Option<&Repository>) -> Result<Self> {
        let dir = TempDir::new_in(inside).doing("making a folder in", inside)?;
        for folder in ["objects/pack", "objects/info"].map(|folder| dir.path().join(folder)) {
            fs::create_dir_all(&folder).doing("making", &folder)?;
        }
        let repository = Repository::open(dir.path(), Holds::Versions)?;
        if let Some(lender) = lender {
            let (file, objects) = (dir.path().join("objects/info/alternates"), lender.dir.join("objects"));
            fs::write(&file, objects.as_os_str().as_encoded_bytes()).doing("writing", &file)?;
            repository.objects().borrow_from(lender.objects());
        }
        Ok(Self { repository, dir })
    }

    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn set_branches(&self, branches: &[(String, Sha)]) -> Result<()> {
        let refs: String = branches.iter().map(|(name, sha)| format!("{sha} refs/heads/{name}\n")).collect();
        let file = self.dir.path().join("packed-refs");
        fs::write(&file, refs).doing("writing", &file)
    }

    /// A `git` command for this repository. It gets its own `HOME`, or curl would read the host's `.netrc`.
    pub fn git(&self) -> Command {
        let mut git = self.repository.git();
        git.current_dir(self.dir.path()).env("HOME", self.dir.path()).env("GIT_ALLOC_LIMIT", MAX_ALLOCATION);
        git
    }

    /// Reads a pack from the file's position on. Git hashes every object, and checks its form and its links.
    pub fn take_pack(&self, pack: File) -> Result<()> {
        let strict =
            format!("--strict={}", IGNORED_FSCK_ERRORS.map(|flaw| format!("{flaw}=ignore")).join(","));
        let mut git = self.git();
        git.args(["index-pack", "--stdin", "--fix-thin", "--threads=1", &strict]).stdin(pack);
        let output = git.output().doing("running git on", self.dir.path())?;
        if output.status.success() {
            return self.repository.objects().load_packs();
        }
        let message: String = output.stderr.trim().chars().take(500).collect();
        let refusal = format!("Git found the commits damaged or unsafe: {message}");
        let failure = Error::Git { command: "index-pack".into(), message };
        Err(if failure.is_disk_full() { failure } else { Error::refused(ErrorCode::BadRequest, refusal) })
    }

    /// The first-parent line from the first commit to `tip`.
    pub fn first_parents(&self, tip: Sha) -> Result<Vec<Incoming>> {
        self.log(tip, "--first-parent")
    }

    /// The commits that are reachable from `tip` and not from `base`, parents first.
    pub fn commits_between(&self, base: Sha, tip: Sha) -> Result<Vec<Incoming>> {
        self.log(tip, &format!("^{base}"))
    }

    pub fn leads_to(&self, ancestor: Sha, commit: Sha) -> Result<bool> {
        let args = ["rev-list", "--max-count=1", &ancestor.to_string(), &format!("^{commit}")];
        Ok(git::run(self.dir.path(), &args, b"")?.is_empty())
    }

    /// Copies the objects that are reachable from `tip` and not from `base` into an app's history.
    pub fn adopt(&self, base: Option<Sha>, tip: Sha, to: &Objects) -> Result<()> {
        let range = base.map(|base| format!("^{base}\n")).unwrap_or_default() + &format!("{tip}\n");
        self.repository.objects().pack_into(to, &["--revs", "--local"], &range).map(drop)
    }

    /// The commit as git stores it: its headers and its whole message.
    pub fn text_of(&self, commit: Sha) -> Result<Vec<u8>> {
        self.repository.objects().read(commit, Kind::Commit)
    }

    /// Writes a copy of the commit with another tree and parent, and the same authors, dates and message.
    pub fn rewrite(&self, commit: Sha, tree: Sha, parent: Option<Sha>, pack: &mut PackWriter) -> Result<Sha> {
        let bytes = self.text_of(commit)?;
        let old = RawCommit::parse(&bytes);
        pack.write(Kind::Commit, &old.copy_with(tree, parent, old.message))
    }

    /// Writes a commit that is only pushed to a remote, and never becomes a version.
    pub fn commit(&self, tree: Sha, parents: &[Sha], message: &str) -> Result<Sha> {
        let identity = ["-c", "user.name=Takeback", "-c", "user.email=takeback@localhost"];
        let mut args: Vec<_> = identity.into_iter().chain(["commit-tree"]).map(String::from).collect();
        args.push(tree.to_string());
        args.extend(parents.iter().flat_map(|parent| ["-p".into(), parent.to_string()]));
        self.sha_from(&args, &format!("{}\n", message.replace('\0', "")))
    }

    /// The object that a revision, such as `FETCH_HEAD^{tree}`, names.
    pub fn resolve(&self, revision: &str) -> Result<Sha> {
        self.sha_from(&["rev-parse".into(), "--verify".into(), revision.into()], "")
    }

    fn sha_from(&self, args: &[String], input: &str) -> Result<Sha> {
        let printed = git::run(self.dir.path(), args, input.as_bytes())?;
        printed.trim().parse().map_err(|_| unreadable(&printed))
    }

    fn log(&self, tip: Sha, limit: &str) -> Result<Vec<Incoming>> {
        if self.repository.objects().read(tip, Kind::Commit).is_err() {
            return Err(Error::refused(ErrorCode::BadRequest, format!("{tip} is not a commit.")));
        }
        let (most, format) =
            (format!("--max-count={}", MAX_COMMITS_IN + 1), "--format=%H %T %P%n%ct%n%<(500,trunc)%s");
        let args = ["log", "-z", "--topo-order", "--reverse", &most, format, &tip.to_string(), limit, "--"];
        let printed = git::run(self.dir.path(), &args, b"")?;
        let commits: Vec<_> = (printed.split_terminator('\0'))
            .map(|record| Incoming::parse(record).ok_or_else(|| unreadable(record)))
            .collect::<Result<_>>()?;
        if commits.len() > MAX_COMMITS_IN {
            let message =
                format!("At most {MAX_COMMITS_IN} commits can come in at once. Bring the files as a zip.");
            return Err(Error::refused(ErrorCode::TooLarge, message));
        }
        Ok(commits)
    }
}

impl Incoming {
    fn parse(record: &str) -> Option<Self> {
        let mut lines = record.splitn(3, '\n');
        let mut shas = lines.next()?.split_whitespace().flat_map(str::parse);
        let (sha, tree) = (shas.next()?, shas.next()?);
        let time = lines.next()?.parse().ok().and_then(|second| Timestamp::from_second(second).ok());
        let subject = lines.next()?.trim().into();
        Some(Self { sha, tree, parents: shas.collect(), time: time.unwrap_or_default(), subject })
    }

    /// The line of commits from `base` to the last of `commits`, or `None` if that is not a fast-forward. At
    /// a merge it follows the first parent that descends from `base`, so undo leads back there whichever way
    /// round the merge was made.
    pub fn line(base: Sha, commits: &[Self]) -> Option<Vec<Self>> {
        let mut descendants = HashSet::from([base]);
        for commit in commits {
            if commit.parents.iter().any(|parent| descendants.contains(parent)) {
                descendants.insert(commit.sha);
            }
        }
        let (mut line, mut next) = (Vec::new(), commits.last()?.sha);
        for commit in commits.iter().rev() {
            if commit.sha == next {
                next = *commit.parents.iter().find(|parent| descendants.contains(parent))?;
                line.push(commit.clone());
            }
        }
        line.reverse();
        Some(line)
    }
}

fn unreadable(printed: &str) -> Error {
    Error::Git { command: "output".into(), message: format!("{printed:.200}") }
}
