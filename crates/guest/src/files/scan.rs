//! Finds the paths that may have changed. A scan may report too many paths, but never too few.
//!
//! A small tree is walked in full. A large one is watched with inotify, so that a scan costs only what
//! changed; if events may have been lost, the tree is walked after all. Either way, a file that is open or
//! mapped for writing is reported by every scan until one finds it closed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io,
    os::fd::AsRawFd,
    time::{Duration, SystemTime},
};

use rustix::{
    fs::{self, AtFlags, FileType, Stat},
    io::Errno,
};
use takeback_proto::{
    RelPath,
    guest::files::{FileError, Listing, Node, is_opaque},
    limits::MAX_LISTED,
};

use super::{
    apply::STAGING_FOLDER,
    file_error,
    folder::{Folder, names_in},
    watch::{Events, Hint, WatchId, Watcher},
};

/// Trees with fewer entries are not watched. A walk of one takes under a millisecond, and inotify instances
/// are scarce: 128 per user by default.
const MIN_ENTRIES_TO_WATCH: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    inode: u64,
    /// The ctime. Unlike the mtime, a program cannot set it.
    changed: Duration,
    modified: (i64, u64),
}

struct Entry {
    node: Node,
    /// `None` if an unchanged fingerprint would not prove that the file is unchanged.
    fingerprint: Option<Fingerprint>,
    watch: Option<WatchId>,
}

/// Why a path is being examined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Walk,
    /// A walk after the watcher lost track: watches and writers must be found afresh.
    Rewatch,
    Changed,
}

pub struct Scanner {
    root: Folder,
    /// If `root` is an overlay, its upper folder. Only the files there reveal that they are memory-mapped.
    upper: Option<Folder>,
    /// False on tmpfs, which does not update a file's times when it is written through a mapping.
    times_show_mapped_writes: bool,
    known: BTreeMap<RelPath, Entry>,
    being_written: BTreeSet<RelPath>,
    unreported: BTreeSet<RelPath>,
    cursor: u64,
    watching: Watching,
}

enum Watching {
    /// The tree is walked until it is seen to be large.
    NotYet,
    Active(Watcher),
    /// inotify failed, so the tree is walked from now on.
    GivenUp,
}

impl Watching {
    fn watcher(&mut self) -> Option<&mut Watcher> {
        if let Self::Active(watcher) = self { Some(watcher) } else { None }
    }
}

impl Scanner {
    pub fn new(root: Folder, upper: Option<Folder>) -> Self {
        let file_system = fs::fstatfs(upper.as_ref().unwrap_or(&root));
        Self {
            times_show_mapped_writes: file_system.is_ok_and(|stat| stat.f_type != libc::TMPFS_MAGIC),
            root,
            upper,
            known: BTreeMap::new(),
            being_written: BTreeSet::new(),
            unreported: BTreeSet::new(),
            cursor: 0,
            watching: Watching::NotYet,
        }
    }

    /// Starts the watcher once the tree has been seen to be large.
    pub fn watch_if_large(&mut self) -> Option<Events> {
        if self.known.len() < MIN_ENTRIES_TO_WATCH || !matches!(self.watching, Watching::NotYet) {
            return None;
        }
        let Ok((watcher, events)) = Watcher::new() else {
            self.watching = Watching::GivenUp;
            return None;
        };
        self.watching = Watching::Active(watcher);
        Some(events)
    }

    pub fn scan(&mut self, since: Option<u64>) -> Result<Listing, FileError> {
        self.refresh()?;
        let whole = since != Some(self.cursor);
        let changed = std::mem::take(&mut self.unreported);
        let entries = if whole {
            self.known.iter().map(|(path, known)| (path.clone(), Some(known.node.clone()))).collect()
        } else {
            changed
                .into_iter()
                .map(|path| (self.node(&path).cloned(), path))
                .map(|(node, path)| (path, node))
                .collect()
        };
        self.cursor += 1;
        Ok(Listing { entries, cursor: self.cursor, whole })
    }

    /// Does the next scan's work early. An error is ignored here, because that scan will hit it too.
    pub fn prescan(&mut self) {
        self.refresh().ok();
    }

    fn refresh(&mut self) -> Result<(), FileError> {
        let was_watching = self.watching.watcher().is_some();
        let mut outcome = self.follow_hints();
        if outcome.is_err() && was_watching {
            // The likely cause is the limit on watches. The dev server needs them more than we do, so stop
            // watching.
            // If the tree had too many files instead, watching is tried again once it has shrunk.
            self.watching = if self.known.len() > MAX_LISTED { Watching::NotYet } else { Watching::GivenUp };
            outcome = self.follow_hints();
        }
        if self.known.len() > MAX_LISTED {
            let folder = self.fullest_folder();
            (self.known, self.unreported) = Default::default();
            self.cursor += 1;
            return Err(FileError::TooMany { folder });
        }
        outcome.map_err(file_error)
    }

    fn follow_hints(&mut self) -> io::Result<()> {
        for path in std::mem::take(&mut self.being_written) {
            self.visit(path, Reason::Changed)?;
        }
        let Some(watcher) = self.watching.watcher() else { return self.walk(None, Reason::Walk) };
        watcher.drain();
        let hints = std::mem::take(&mut watcher.hints);
        let lost_track = std::mem::take(&mut watcher.lost_track);
        for (path, hint) in hints {
            match hint {
                Hint::Changed => self.visit(path, Reason::Changed)?,
                Hint::Opened => self.check_for_writer(&path),
            }
        }
        // Events can also be lost while the hints above are followed.
        let watcher = self.watching.watcher().expect("it was there a moment ago");
        watcher.drain();
        if lost_track | std::mem::take(&mut watcher.lost_track) {
            return self.walk(None, Reason::Rewatch);
        }
        // A writer that closed between the first drain and its probe has left only an event.
        let late: Vec<_> =
            watcher.hints.iter().filter(|(_, hint)| **hint == Hint::Changed).map(|h| h.0.clone()).collect();
        late.into_iter().try_for_each(|path| self.visit(path, Reason::Changed))
    }

    /// Examines one path, and everything inside it.
    fn visit(&mut self, path: RelPath, reason: Reason) -> io::Result<()> {
        let in_folder =
            path.parent().is_none_or(|up| matches!(self.node(&up), Some(Node::Folder | Node::TooDeep)));
        if in_folder && self.examine(&path, reason)? {
            self.walk(Some(path), Reason::Rewatch)?;
        }
        Ok(())
    }

    fn walk(&mut self, from: Option<RelPath>, reason: Reason) -> io::Result<()> {
        let mut unseen: BTreeSet<_> = match &from {
            Some(folder) => folder.descendants_in(&self.known).map(|(path, _)| path.clone()).collect(),
            None => self.known.keys().cloned().collect(),
        };
        let mut folders = vec![from];
        while let Some(folder) = folders.pop() {
            // Watch the folder before listing it, so that no change falls between the two.
            self.add_watch(folder.as_ref(), true)?;
            let names = self.root.open_folder(folder.as_ref())?.map_or(Ok(Vec::new()), names_in)?;
            let mut node = Node::Folder;
            for name in names {
                let Ok(path) = RelPath::inside(folder.as_ref(), &name) else {
                    node = Node::TooDeep;
                    continue;
                };
                unseen.remove(&path);
                if self.examine(&path, reason)? {
                    folders.push(Some(path));
                }
                if self.known.len() > MAX_LISTED {
                    return Err(io::ErrorKind::OutOfMemory.into());
                }
            }
            if let Some(folder) = folder {
                self.update_entry(&folder, node, None, false);
            }
        }
        unseen.iter().for_each(|path| self.forget(path));
        Ok(())
    }

    /// Updates the entry for one path. Returns whether it is a folder to descend into.
    fn examine(&mut self, path: &RelPath, reason: Reason) -> io::Result<bool> {
        let Some(stat) = self.stat(path)?.filter(|_| path.as_bytes() != STAGING_FOLDER.as_bytes()) else {
            self.forget(path);
            return Ok(false);
        };
        let node = match FileType::from_raw_mode(stat.st_mode) {
            _ if is_opaque(path.name()) => Node::Opaque,
            FileType::Directory => {
                if !matches!(self.node(path), Some(Node::Folder | Node::TooDeep)) {
                    self.update_entry(path, Node::Folder, None, true);
                }
                return Ok(true);
            }
            FileType::RegularFile => return self.examine_file(path, &stat, reason).map(|()| false),
            FileType::Symlink => match fs::readlinkat(&self.root, path.as_bytes(), Vec::new()) {
                Ok(target) => Node::Link { target: target.into_bytes() },
                // The link was replaced just now. The next scan will see what replaced it.
                Err(_) => Node::Opaque,
            },
            _ => Node::Opaque,
        };
        self.update_entry(path, node, None, false);
        Ok(false)
    }

    fn examine_file(&mut self, path: &RelPath, first_stat: &Stat, reason: Reason) -> io::Result<()> {
        let old_fingerprint = self.known.get(path).and_then(|known| known.fingerprint);
        if reason == Reason::Walk && old_fingerprint == Some(fingerprint(first_stat)) {
            return Ok(());
        }
        if !matches!(self.node(path), Some(Node::File { .. })) {
            self.update_entry(path, file_node(first_stat), None, true);
        }
        // A write after this point raises an event or changes the fingerprint. An earlier one shows in the
        // stat below.
        self.add_watch(Some(path), false)?;
        self.check_for_writer(path);
        let stat = self.stat(path)?.unwrap_or(*first_stat);
        let changed = reason == Reason::Changed || old_fingerprint != Some(fingerprint(&stat));
        let trusted = Some(fingerprint(&stat))
            .filter(|fingerprint| self.times_show_mapped_writes && !fingerprint.is_too_fresh());
        self.update_entry(path, file_node(&stat), trusted, changed);
        Ok(())
    }

    /// The kernel grants a read lease only on a file that nobody has open or mapped for writing.
    fn check_for_writer(&mut self, path: &RelPath) {
        let Some(&Entry { node: Node::File { .. }, watch, .. }) = self.known.get(path) else { return };
        let file = self.upper.as_ref().unwrap_or(&self.root).open_file(path).ok().flatten();
        let leased = file.as_ref().is_some_and(|(file, _)| take_read_lease(file));
        let mut names = vec![path.clone()];
        if let (Some(watcher), Some(watch)) = (self.watching.watcher(), watch) {
            // The lease blocks writers, so every open so far, including ours, was read-only.
            watcher.dismiss_opens(watch);
            names.extend(watcher.aliases(watch).cloned());
        }
        if !leased {
            self.unreported.extend(names.iter().cloned());
            self.being_written.extend(names);
        }
    }

    fn add_watch(&mut self, path: Option<&RelPath>, is_folder: bool) -> io::Result<()> {
        let Some(watcher) = self.watching.watcher() else { return Ok(()) };
        let watch = watcher.add(&self.root.absolute(path), path, is_folder)?;
        if let Some((path, known)) = path.and_then(|path| Some((path, self.known.get_mut(path)?)))
            && let Some(old) = std::mem::replace(&mut known.watch, watch).filter(|&old| Some(old) != watch)
        {
            watcher.remove(old, path);
        }
        Ok(())
    }

    fn update_entry(&mut self, path: &RelPath, node: Node, fingerprint: Option<Fingerprint>, changed: bool) {
        let kind =
            |node: &Node| std::mem::discriminant(if *node == Node::TooDeep { &Node::Folder } else { node });
        if self.node(path).is_some_and(|old| kind(old) != kind(&node)) {
            self.forget(path);
        }
        if changed || self.node(path) != Some(&node) {
            self.unreported.insert(path.clone());
        }
        match self.known.get_mut(path) {
            Some(known) => (known.node, known.fingerprint) = (node, fingerprint),
            None => _ = self.known.insert(path.clone(), Entry { node, fingerprint, watch: None }),
        }
    }

    fn forget(&mut self, path: &RelPath) {
        let inside: Vec<_> = path.descendants_in(&self.known).map(|(path, _)| path.clone()).collect();
        for path in inside.into_iter().chain([path.clone()]) {
            let Some(known) = self.known.remove(&path) else { continue };
            if let (Some(watcher), Some(watch)) = (self.watching.watcher(), known.watch) {
                watcher.remove(watch, &path);
            }
            self.unreported.insert(path);
        }
    }

    fn node(&self, path: &RelPath) -> Option<&Node> {
        self.known.get(path).map(|known| &known.node)
    }

    fn stat(&self, path: &RelPath) -> io::Result<Option<Stat>> {
        match fs::statat(&self.root, path.as_bytes(), AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            stat => Ok(Some(stat?)),
        }
    }

    fn fullest_folder(&self) -> String {
        let mut counts = HashMap::<_, usize>::new();
        for top in self.known.keys().filter_map(|path| path.ancestors().next()) {
            *counts.entry(top).or_default() += 1;
        }
        let top =
            counts.into_iter().max_by_key(|&(_, count)| count).filter(|&(_, count)| count > MAX_LISTED / 10);
        top.map_or("the app's folder".into(), |(name, _)| format!("{}/", String::from_utf8_lossy(name)))
    }
}

impl Fingerprint {
    /// A second write within the same tick of the file system's clock would not change the fingerprint.
    fn is_too_fresh(&self) -> bool {
        let whole_seconds = self.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if whole_seconds { 2_000 } else { 20 });
        SystemTime::now() < SystemTime::UNIX_EPOCH + self.changed + tick
    }
}

fn fingerprint(stat: &Stat) -> Fingerprint {
    let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
    Fingerprint { inode: stat.st_ino, changed, modified: (stat.st_mtime, stat.st_mtime_nsec) }
}

fn file_node(stat: &Stat) -> Node {
    Node::File { executable: stat.st_mode & 0o100 != 0, size: stat.st_size as u64 }
}

/// The lease ends when the file is closed.
fn take_read_lease(file: &File) -> bool {
    // SAFETY: F_SETLEASE takes an integer and touches no memory, and `file` keeps the descriptor open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) == 0 }
}
