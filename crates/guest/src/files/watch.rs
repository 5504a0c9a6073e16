//! Turns inotify events into a list of paths to examine.
//!
//! Every file has a watch of its own. A watch on its folder would miss a write through a hard link.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    mem::MaybeUninit,
    os::fd::OwnedFd,
    path::Path,
    sync::{Arc, Weak},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
    io::Errno,
};
use takeback_proto::RelPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    /// The file was opened, perhaps for writing. Writes through a mapping raise no event of their own.
    Opened,
    Changed,
}

pub type WatchId = i32;

pub struct Watcher {
    fd: Arc<OwnedFd>,
    /// The paths of each watch. Hard links share one. `None` is the root.
    paths: HashMap<WatchId, Vec<Option<RelPath>>>,
    pub hints: BTreeMap<RelPath, Hint>,
    /// Events were lost or have not been watched yet, so the whole tree must be walked.
    pub lost_track: bool,
}

impl Watcher {
    pub fn new() -> io::Result<(Self, Events)> {
        let fd = Arc::new(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?);
        let events = Events(Arc::downgrade(&fd));
        Ok((Self { fd, paths: HashMap::new(), hints: BTreeMap::new(), lost_track: true }, events))
    }

    /// Adds a watch. `None` if the path has just been deleted, which its folder's watch will report.
    pub fn add(
        &mut self,
        absolute: &Path,
        path: Option<&RelPath>,
        is_folder: bool,
    ) -> io::Result<Option<WatchId>> {
        let events = if is_folder {
            WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE
        } else {
            WatchFlags::OPEN | WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE
        };
        let id = match inotify::add_watch(&self.fd, absolute, events | WatchFlags::DONT_FOLLOW) {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(None),
            other => other?,
        };
        let paths = self.paths.entry(id).or_default();
        if !paths.iter().any(|known| known.as_ref() == path) {
            paths.push(path.cloned());
        }
        Ok(Some(id))
    }

    pub fn remove(&mut self, id: WatchId, path: &RelPath) {
        let Some(paths) = self.paths.get_mut(&id) else { return };
        paths.retain(|known| known.as_ref() != Some(path));
        if paths.is_empty() {
            self.paths.remove(&id);
            // The kernel has dropped it already if the file is gone.
            inotify::remove_watch(&self.fd, id).ok();
        }
    }

    /// Turns the queued events into hints. The kernel queues an event before the system call that caused it
    /// returns, so afterwards every finished change has a hint.
    pub fn drain(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.fd, &mut buffer);
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::INTR) => continue,
                Err(error) => return self.lost_track |= error != Errno::AGAIN,
            };
            self.lost_track |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            let hint = if event.events().contains(ReadFlags::OPEN) { Hint::Opened } else { Hint::Changed };
            for watched in self.paths.get(&event.wd()).into_iter().flatten() {
                let path = match event.file_name() {
                    // If the name makes the path too long, the hint goes to its folder.
                    Some(name) => RelPath::inside(watched.as_ref(), name.to_bytes()).ok().or(watched.clone()),
                    None => watched.clone(),
                };
                if let Some(path) = path {
                    self.hints.entry(path).and_modify(|old| *old = hint.max(*old)).or_insert(hint);
                }
            }
        }
    }

    /// Forgets that the file was opened, under any of its names.
    pub fn dismiss_opens(&mut self, id: WatchId) {
        self.drain();
        for path in self.paths.get(&id).into_iter().flatten().flatten() {
            if self.hints.get(path) == Some(&Hint::Opened) {
                self.hints.remove(path);
            }
        }
    }

    /// All names of a watched file.
    pub fn aliases(&self, id: WatchId) -> impl Iterator<Item = &RelPath> {
        self.paths.get(&id).into_iter().flatten().flatten()
    }
}

/// Lets another thread sleep until there is something to drain.
pub struct Events(Weak<OwnedFd>);

impl Events {
    /// Returns false once the watcher is gone.
    pub fn wait(&self) -> bool {
        // The poll holds the descriptor open, so it must time out now and then to release a dropped watcher's
        // watches.
        const RECHECK: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };
        while let Some(fd) = self.0.upgrade() {
            if poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&RECHECK)).is_ok_and(|ready| ready > 0) {
                return true;
            }
        }
        false
    }
}
