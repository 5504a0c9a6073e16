//! Watching the data stores around the maker's requests, to tell the maker's changes from the open turn's.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use takeback_proto::{RelPath, guest::layout::DATA};
use takeback_sandbox::Command;
use takeback_workspace::{AppSandbox, Mark, Observed};

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// Who has changed the data stores in the open turn.
pub(crate) struct Authors {
    pub sandbox: Arc<AppSandbox>,
    /// How many of the maker's requests are under way.
    pub requests: usize,
    /// The files of `/data` when they were last looked at.
    files: Listing,
    /// Those that the maker has written. They stay the maker's unless the turn deletes them.
    pub makers_files: BTreeSet<RelPath>,
    /// `None` while the database's own log says who wrote.
    pub database: Option<WatchedDatabase>,
}

pub(crate) struct WatchedDatabase {
    /// `None` if it did not answer.
    pub mark: Option<Mark>,
    pub observed: Observed,
}

/// A text for each file that changes whenever the file does. `None` if the sandbox did not answer.
type Listing = Option<BTreeMap<String, String>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    Turn,
    Maker,
}

impl Authors {
    pub async fn new(sandbox: Arc<AppSandbox>, may_have_files: bool) -> Self {
        let files = if may_have_files { list_files(&sandbox).await } else { Some(BTreeMap::new()) };
        Self { sandbox, requests: 0, files, makers_files: BTreeSet::new(), database: None }
    }

    /// For a database with no log. `has_changed` says whether the turn has changed it so far.
    pub async fn watch_database(&mut self, has_changed: bool) {
        let observed = Observed { changed_in_between: has_changed, around_requests: Vec::new() };
        self.database = Some(WatchedDatabase { mark: self.sandbox.database.mark().await, observed });
    }

    /// Puts down to `author` whatever has changed since the last look.
    pub async fn look(&mut self, author: Author) {
        let before = std::mem::replace(&mut self.files, list_files(&self.sandbox).await);
        if let Some((before, now)) = before.as_ref().zip(self.files.as_ref()) {
            let changed = before.keys().chain(now.keys()).filter(|&path| before.get(path) != now.get(path));
            for (name, path) in changed.filter_map(|name| Some((name, RelPath::new(name.clone()).ok()?))) {
                if author == Author::Maker {
                    self.makers_files.insert(path);
                } else if !now.contains_key(name) {
                    self.makers_files.remove(&path);
                }
            }
        }
        self.look_at_database(author).await;
    }

    pub async fn look_at_database(&mut self, author: Author) {
        if let Some(WatchedDatabase { mark, observed }) = &mut self.database {
            let before = std::mem::replace(mark, self.sandbox.database.mark().await);
            observed.changed_in_between |= author == Author::Turn && before != *mark;
        }
    }
}

async fn list_files(sandbox: &AppSandbox) -> Listing {
    let find = Command::new(["find", DATA, "-mindepth", "1", "!", "-type", "d", "-printf", "%s %C@\t%P\\0"]);
    let listing = sandbox.guest.exec(find, LISTING_TIMEOUT, 16 << 20).await.ok()?.stdout;
    let files = listing.split('\0').filter_map(|file| file.split_once('\t'));
    Some(files.map(|(stamp, path)| (path.into(), stamp.into())).collect())
}
