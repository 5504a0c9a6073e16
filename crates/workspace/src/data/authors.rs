//! Who changes `/data`, or a database with no log, while a turn runs: the turn, or people who use the app.
//!
//! The stores are looked at whenever somebody else goes to work on them. That is the maker, for as long as a request
//! lasts, or the turn, for as long as one of its commands is connected to a hosted database.

use std::{collections::BTreeSet, sync::Arc};

use futures::future::BoxFuture;
use takeback_error::Result;
use takeback_proto::{RelPath, Sha};
use takeback_sandbox::Guest;
use tokio::sync::Mutex;

use super::{commands::Commands, file_authors::FileAuthors};

/// It watches only while a turn is open.
#[derive(Default)]
pub struct Authors {
    pub commands: Commands,
    watch: Mutex<Option<Watch>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Turn,
    People,
}

/// While this is the newest that is held, what happens to the data is its author's doing.
pub struct AtWork(Option<(Arc<Authors>, Arc<Author>)>);

struct Watch {
    guest: Guest,
    /// The newest last.
    at_work: Vec<Arc<Author>>,
    files: FileAuthors,
    /// `None` while the database's own log says who wrote.
    database: Option<WatchedDatabase>,
}

pub(crate) struct WatchedDatabase {
    pub capture: Box<dyn Fn() -> BoxFuture<'static, Result<Option<Sha>>> + Send + Sync>,
    /// Whose a write is while nobody is known to be at work.
    pub otherwise: Author,
    pub observed: Observed,
}

/// What people did to a database with no log.
#[derive(Clone, Default)]
pub(crate) struct Observed {
    /// Their changes from before the database was last swapped.
    pub earlier: Option<Sha>,
    /// The stretches of time since then in which only they wrote.
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy)]
pub(crate) enum Span {
    Between(Option<Sha>, Option<Sha>),
    Since(Option<Sha>),
}

impl Authors {
    pub(crate) async fn begin(&self, guest: &Guest, may_have_files: bool, database: Option<WatchedDatabase>) {
        self.commands.clear();
        let files = FileAuthors::new(guest, may_have_files).await;
        *self.watch.lock().await = Some(Watch { guest: guest.clone(), at_work: Vec::new(), files, database });
    }

    pub(crate) async fn watch_database(&self, database: WatchedDatabase) {
        if let Some(watch) = self.watch.lock().await.as_mut() {
            watch.database = Some(database);
        }
    }

    /// Returns whether a turn was being watched.
    pub async fn end(&self) -> bool {
        self.watch.lock().await.take().is_some()
    }

    pub async fn at_work(self: &Arc<Self>, author: Author) -> AtWork {
        let (mut watch, author) = (self.watch.lock().await, Arc::new(author));
        let Some(watch) = watch.as_mut() else { return AtWork(None) };
        watch.change(&self.commands, *author, |at_work| at_work.push(author.clone())).await;
        AtWork(Some((self.clone(), author)))
    }

    /// People's work so far: on the database, and the files that they wrote.
    pub(crate) async fn peoples_work(&self) -> (Observed, BTreeSet<RelPath>) {
        let mut watch = self.watch.lock().await;
        let Some(watch) = watch.as_mut() else { return Default::default() };
        watch.look_at_files(&self.commands).await;
        let observed = watch.database.as_ref().map(|database| database.observed.clone());
        (observed.unwrap_or_default(), watch.files.peoples.clone())
    }
}

impl Drop for AtWork {
    fn drop(&mut self) {
        let Some((authors, author)) = self.0.take() else { return };
        tokio::spawn(async move {
            let is_this = |other: &Arc<Author>| Arc::ptr_eq(other, &author);
            // The turn that it began in may have ended, and another begun.
            if let Some(watch) =
                authors.watch.lock().await.as_mut().filter(|it| it.at_work.iter().any(is_this))
            {
                watch.change(&authors.commands, *author, |at_work| at_work.retain(|it| !is_this(it))).await;
            }
        });
    }
}

impl Watch {
    /// `author` begins or ends some work.
    async fn change(
        &mut self,
        commands: &Commands,
        author: Author,
        change: impl FnOnce(&mut Vec<Arc<Author>>),
    ) {
        if author == Author::People {
            self.look_at_files(commands).await;
        }
        let newest = |at_work: &[Arc<Author>]| at_work.last().map(|author| **author);
        let before = newest(&self.at_work);
        change(&mut self.at_work);
        let Some(database) = &mut self.database else { return };
        let [before, now] = [before, newest(&self.at_work)].map(|it| it.unwrap_or(database.otherwise));
        if before != now {
            // Where there is no snapshot there is no span, and so the changes count as the turn's.
            let (snapshot, spans) = ((database.capture)().await.ok(), &mut database.observed.spans);
            let span = match spans.pop_if(|span| matches!(span, Span::Since(_))) {
                Some(Span::Since(from)) => snapshot.map(|to| Span::Between(from, to)),
                _ => snapshot.filter(|_| now == Author::People).map(Span::Since),
            };
            spans.extend(span);
        }
    }

    async fn look_at_files(&mut self, commands: &Commands) {
        let in_request = self.at_work.iter().any(|author| **author == Author::People);
        self.files.look(&self.guest, commands, in_request).await;
    }
}

impl Observed {
    /// The snapshots at the two ends of each span, where the database now holds `now`.
    pub fn spans_until(&self, now: Option<Sha>) -> impl Iterator<Item = (Option<Sha>, Option<Sha>)> {
        self.spans.iter().map(move |&span| match span {
            Span::Between(from, to) => (from, to),
            Span::Since(from) => (from, now),
        })
    }

    /// Whether the database changed outside the spans, on its way from `before` to `now`.
    pub fn has_other_changes(&self, before: Option<Sha>, now: Option<Sha>) -> bool {
        let mut last = before;
        self.spans_until(now).any(|(from, to)| std::mem::replace(&mut last, to) != from) || last != now
    }
}
