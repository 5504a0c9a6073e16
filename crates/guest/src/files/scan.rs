//! Finds the paths that may have changed. It may name too many, and never too few.
//!
//! A small tree is walked. A large one is watched, so that a scan costs what changed; whenever the watcher
//! is in doubt, the tree is walked after all. Either way, a file that something holds open or mapped for
//! writing is named by every scan until one finds it closed.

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
    apply::STAGE,
    file_error,
    folder::{Folder, names_in},
    watch::{Events, Hint, WatchId, Watcher},
};

/// Below this a walk takes under a millisecond, and inotify instances are scarce: 128 a user by default.
const WATCH_FROM: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    /// Unlike mtime, a program cannot set it.
    changed: Duration,
    modified: (i64, u64),
}

struct Known {
    node: Node,
    /// Absent where an equal stamp would prove nothing.
    stamp: Option<Stamp>,
    watch: Option<WatchId>,
}

/// Why a path is being looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Walk,
    /// A walk after the watcher lost track: watches and writers must be found afresh.
    Rearm,
    Changed,
}

pub struct Scanner {
    root: Folder,
    /// Where `root` is an overlay, the folder with its real files. Only those know that they are mapped.
    upper: Option<Folder>,
    /// tmpfs does not stamp a write through a mapping.
    stamps_see_mappings: bool,
    known: BTreeMap<RelPath, Known>,
    being_written: BTreeSet<RelPath>,
    unreported: BTreeSet<RelPath>,
    cursor: u64,
    watcher: Option<Watcher>,
    tried_watching: bool,
}

impl Scanner {
    pub fn new(root: Folder, upper: Option<Folder>) -> Self {
        let file_system = fs::fstatfs(upper.as_ref().unwrap_or(&root));
        Self {
            stamps_see_mappings: file_system.is_ok_and(|stat| stat.f_type != libc::TMPFS_MAGIC),
            root,
            upper,
            known: BTreeMap::new(),
            being_written: BTreeSet::new(),
            unreported: BTreeSet::new(),
            cursor: 0,
            watcher: None,
            tried_watching: false,
        }
    }

    /// Starts the watcher once the tree has been seen to be large.
    pub fn watch_if_large(&mut self) -> Option<Events> {
        if self.known.len() < WATCH_FROM || std::mem::replace(&mut self.tried_watching, true) {
            return None;
        }
        let (watcher, events) = Watcher::new().ok()?;
        self.watcher = Some(watcher);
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

    /// Does the next scan's work early. If it fails, so will that scan.
    pub fn settle(&mut self) {
        self.refresh().ok();
    }

    fn refresh(&mut self) -> Result<(), FileError> {
        let was_watching = self.watcher.is_some();
        let mut outcome = self.follow_hints();
        if outcome.is_err() && was_watching {
            // Most likely out of watches. The dev server needs them more than we do.
            self.watcher = None;
            self.tried_watching = self.known.len() <= MAX_LISTED;
            outcome = self.follow_hints();
        }
        if self.known.len() > MAX_LISTED {
            let folder = self.most_crowded_folder();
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
        let Some(watcher) = &mut self.watcher else { return self.walk(None, Reason::Walk) };
        watcher.drain();
        let hints = std::mem::take(&mut watcher.hints);
        let lost_track = std::mem::take(&mut watcher.lost_track);
        for (path, hint) in hints {
            match hint {
                Hint::Changed => self.visit(path, Reason::Changed)?,
                Hint::Opened => self.look_for_writer(&path),
            }
        }
        // Events can also be lost while the hints above are followed.
        let watcher = self.watcher.as_mut().expect("it was there a moment ago");
        watcher.drain();
        if lost_track | std::mem::take(&mut watcher.lost_track) {
            return self.walk(None, Reason::Rearm);
        }
        // A writer that closed between the first drain and its probe has left only an event.
        let late: Vec<_> =
            watcher.hints.iter().filter(|(_, hint)| **hint == Hint::Changed).map(|h| h.0.clone()).collect();
        late.into_iter().try_for_each(|path| self.visit(path, Reason::Changed))
    }

    /// Looks at one path, and at all that is inside it.
    fn visit(&mut self, path: RelPath, reason: Reason) -> io::Result<()> {
        let in_folder =
            path.parent().is_none_or(|up| matches!(self.node(&up), Some(Node::Folder | Node::TooDeep)));
        if in_folder && self.examine(&path, reason)? {
            self.walk(Some(path), Reason::Rearm)?;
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
            // The watch comes before the listing, so that nothing falls between them.
            self.arm(folder.as_ref(), true)?;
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
                self.record(&folder, node, None, false);
            }
        }
        unseen.iter().for_each(|path| self.forget(path));
        Ok(())
    }

    /// Brings what is known of one path up to date. Returns whether it is a folder to look into.
    fn examine(&mut self, path: &RelPath, reason: Reason) -> io::Result<bool> {
        let Some(stat) = self.stat(path)?.filter(|_| path.as_bytes() != STAGE.as_bytes()) else {
            self.forget(path);
            return Ok(false);
        };
        let node = match FileType::from_raw_mode(stat.st_mode) {
            _ if is_opaque(path.name()) => Node::Opaque,
            FileType::Directory => {
                if !matches!(self.node(path), Some(Node::Folder | Node::TooDeep)) {
                    self.record(path, Node::Folder, None, true);
                }
                return Ok(true);
            }
            FileType::RegularFile => return self.examine_file(path, &stat, reason).map(|()| false),
            FileType::Symlink => match fs::readlinkat(&self.root, path.as_bytes(), Vec::new()) {
                Ok(target) => Node::Link { target: target.into_bytes() },
                // Replaced just now; the next scan sees by what.
                Err(_) => Node::Opaque,
            },
            _ => Node::Opaque,
        };
        self.record(path, node, None, false);
        Ok(false)
    }

    fn examine_file(&mut self, path: &RelPath, first_look: &Stat, reason: Reason) -> io::Result<()> {
        let old_stamp = self.known.get(path).and_then(|known| known.stamp);
        if reason == Reason::Walk && old_stamp == Some(stamp(first_look)) {
            return Ok(());
        }
        if !matches!(self.node(path), Some(Node::File { .. })) {
            self.record(path, file_node(first_look), None, true);
        }
        // A write after this point raises an event or a new stamp. One before it shows in the stat below.
        self.arm(Some(path), false)?;
        self.look_for_writer(path);
        let stat = self.stat(path)?.unwrap_or(*first_look);
        let changed = reason == Reason::Changed || old_stamp != Some(stamp(&stat));
        let trusted = Some(stamp(&stat)).filter(|stamp| self.stamps_see_mappings && !stamp.is_too_fresh());
        self.record(path, file_node(&stat), trusted, changed);
        Ok(())
    }

    /// The kernel grants a read lease only on a file that nobody has open or mapped for writing.
    fn look_for_writer(&mut self, path: &RelPath) {
        let Some(&Known { node: Node::File { .. }, watch, .. }) = self.known.get(path) else { return };
        let file = self.upper.as_ref().unwrap_or(&self.root).open_file(path).ok().flatten();
        let leased = file.as_ref().is_some_and(|(file, _)| take_read_lease(file));
        let mut names = vec![path.clone()];
        if let (Some(watcher), Some(watch)) = (&mut self.watcher, watch) {
            // The lease holds writers off, so every open so far, ours too, was harmless.
            watcher.dismiss_opens(watch);
            names.extend(watcher.aliases(watch).cloned());
        }
        if !leased {
            self.unreported.extend(names.iter().cloned());
            self.being_written.extend(names);
        }
    }

    fn arm(&mut self, path: Option<&RelPath>, is_folder: bool) -> io::Result<()> {
        let Some(watcher) = &mut self.watcher else { return Ok(()) };
        let watch = watcher.add(&self.root.absolute(path), path, is_folder)?;
        if let Some((path, known)) = path.and_then(|path| Some((path, self.known.get_mut(path)?)))
            && let Some(old) = std::mem::replace(&mut known.watch, watch).filter(|&old| Some(old) != watch)
        {
            watcher.remove(old, path);
        }
        Ok(())
    }

    fn record(&mut self, path: &RelPath, node: Node, stamp: Option<Stamp>, changed: bool) {
        let kind =
            |node: &Node| std::mem::discriminant(if *node == Node::TooDeep { &Node::Folder } else { node });
        if self.node(path).is_some_and(|old| kind(old) != kind(&node)) {
            self.forget(path);
        }
        if changed || self.node(path) != Some(&node) {
            self.unreported.insert(path.clone());
        }
        match self.known.get_mut(path) {
            Some(known) => (known.node, known.stamp) = (node, stamp),
            None => _ = self.known.insert(path.clone(), Known { node, stamp, watch: None }),
        }
    }

    fn forget(&mut self, path: &RelPath) {
        let inside: Vec<_> = path.descendants_in(&self.known).map(|(path, _)| path.clone()).collect();
        for path in inside.into_iter().chain([path.clone()]) {
            let Some(known) = self.known.remove(&path) else { continue };
            if let (Some(watcher), Some(watch)) = (&mut self.watcher, known.watch) {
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

    fn most_crowded_folder(&self) -> String {
        let mut counts = HashMap::<_, usize>::new();
        for top in self.known.keys().filter_map(|path| path.ancestors().next()) {
            *counts.entry(top).or_default() += 1;
        }
        let top =
            counts.into_iter().max_by_key(|&(_, count)| count).filter(|&(_, count)| count > MAX_LISTED / 10);
        top.map_or("the app's folder".into(), |(name, _)| format!("{}/", String::from_utf8_lossy(name)))
    }
}

impl Stamp {
    /// A second write within the same tick of the file system's clock would leave the stamp as it is.
    fn is_too_fresh(&self) -> bool {
        let whole_seconds = self.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if whole_seconds { 2_000 } else { 20 });
        SystemTime::now() < SystemTime::UNIX_EPOCH + self.changed + tick
    }
}

fn stamp(stat: &Stat) -> Stamp {
    let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
    Stamp { inode: stat.st_ino, changed, modified: (stat.st_mtime, stat.st_mtime_nsec) }
}

fn file_node(stat: &Stat) -> Node {
    Node::File { executable: stat.st_mode & 0o100 != 0, size: stat.st_size as u64 }
}

/// The lease ends when the file is closed.
fn take_read_lease(file: &File) -> bool {
    // SAFETY: F_SETLEASE takes an integer and touches no memory, and `file` keeps the descriptor open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) == 0 }
}
