//! One app: what can be read of it at any time, and the way to its one writer.

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize},
    },
    time::Instant,
};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use takeback_error::Result;
use takeback_history::{Repository, Timeline};
use takeback_proto::{AppId, ChangeHint, Sha, Topic, api};
use takeback_record::{Survives, Tables};
use takeback_sandbox::blocking;
use takeback_store::{AppFiles, Lease};
use takeback_workspace::{Authors, DataGate, GeneratedFiles, Owner, Workspace};
use tokio::sync::watch;

use crate::{
    data::browser::signals::Browsers,
    engine::{Engine, Permit, end_interrupted_work},
    error::no_such_app,
    life::{pace, state::Life},
    service::environment::Environment,
    state::States,
    tables::{
        apps::{AppRecord, AppRows},
        attempt_apps::AttemptAppRows,
        published_copies::PublishedCopyRows,
        turns::TurnRows,
        versions::VersionRows,
    },
    turn_slot::TurnSlot,
    versions::history_cache::HistoryCache,
};

pub struct App {
    pub id: AppId,
    pub engine: Arc<Engine>,
    /// Each write of the app's rows goes through this. A published copy shares its original's.
    pub lease: Lease,
    /// The object store of the app's versions.
    pub history: Repository,
    /// The object store of what is in no version: data, unsaved work and the agent's memory.
    pub snapshots: Repository,
    /// `record` and `timeline` are copies of stored rows, and change only after those have.
    record: RwLock<AppRecord>,
    timeline: RwLock<Timeline>,
    pub(crate) history_cache: Mutex<Option<HistoryCache>>,
    /// Held from reading `record` until its change is stored and the copies are updated.
    pub(crate) transaction_lock: Mutex<()>,
    /// Whoever holds this is the app's one writer.
    pub(crate) writer_lock: Arc<tokio::sync::Mutex<WriterState>>,
    pub(crate) life: watch::Sender<Life>,
    pub turn: TurnSlot,
    /// Turns that have ended, but whose end could not be stored yet, as on a full disk.
    pub(crate) unstored_turn_ends: Mutex<Vec<api::Turn>>,
    /// Signalled after each transaction that may have added events.
    pub(crate) new_events: Arc<watch::Sender<()>>,
    /// These are sent once the transaction that is under way has been stored.
    pub(crate) pending_hints: Mutex<Vec<ChangeHint>>,
    /// Set if this is the hidden app that runs another's published server.
    pub published: Option<PublishedCopy>,
    /// Set if this is the hidden app that runs an attempt of another's.
    pub attempt_of: Option<AppId>,
    /// The maker lets that attempt reach the web with the app's secrets.
    pub(crate) may_use_secrets: bool,
    /// What the services give the app's programs.
    pub(crate) environment: RwLock<Environment>,
    /// How many rounds of checks are under way.
    pub(crate) checks_running: AtomicUsize,
    pub(crate) compacting: AtomicBool,
    pub generated: GeneratedFiles,
    /// Somebody has typed in a terminal since the files were last saved or moved.
    pub(crate) has_terminal_input: AtomicBool,
    /// Set only while the app runs a dev command of its own.
    pub(crate) pace: Mutex<Option<pace::Pace>>,
    pub data_gate: DataGate,
    pub browsers: Browsers,
    pub authors: Arc<Authors>,
    states: States,
}

/// What only a published copy has.
pub struct PublishedCopy {
    /// The app that it was published from.
    pub original: AppId,
    /// The copy's head after the last switch of releases that was completed, as in the record.
    pub settled: Mutex<Sha>,
    /// When its data was last added to the list of snapshots.
    pub(crate) data_kept_at: Mutex<Instant>,
}

/// What the writer's lock guards.
#[derive(Default)]
pub(crate) struct WriterState {
    /// `None` while the app has no sandbox.
    pub workspace: Option<Workspace>,
    /// The sandbox's place in the maker's quota. `None` if it was started over quota, for one change.
    pub permit: Option<Permit>,
}

impl App {
    pub fn load(engine: Arc<Engine>, id: &AppId) -> Result<Self> {
        let lease = engine.lease_of(id)?;
        if engine.leases.is_some() {
            lease
                .write(Survives::Crash, |tables| end_interrupted_work(tables, &engine.services, Some(id)))?;
        }
        let (record, timeline) = engine.record.read(|tables| {
            let record = tables.app(id)?.ok_or_else(no_such_app)?;
            tables.timeline(&record).map(|timeline| (record, timeline))
        })?;
        let dir = engine.data_dir.app(id);
        let published = engine.record.read(|tables| tables.published_copy(id))?.map(|(original, settled)| {
            PublishedCopy { original, settled: Mutex::new(settled), data_kept_at: Mutex::new(Instant::now()) }
        });
        let (attempt_of, may_use_secrets) = engine.record.read(|tables| {
            let Some(row) = tables.attempt_app(id)? else { return Ok((None, false)) };
            let attempts =
                tables.turn(&row.original, &row.turn)?.map(|it| it.turn.attempts).unwrap_or_default();
            Ok((Some(row.original), attempts.get(row.index).is_some_and(|it| it.use_secrets)))
        })?;
        let new_events = engine.event_signals.of(published.as_ref().map_or(id, |copy| &copy.original));
        let [history, snapshots] =
            AppFiles::new(lease.clone(), id.clone(), engine.data_dir.app(id)).open_repositories()?;
        let app = Self {
            id: id.clone(),
            lease,
            history,
            snapshots,
            published,
            attempt_of,
            may_use_secrets,
            pending_hints: Mutex::default(),
            environment: RwLock::default(),
            checks_running: AtomicUsize::new(0),
            engine,
            record: RwLock::new(record),
            timeline: RwLock::new(timeline),
            history_cache: Mutex::default(),
            transaction_lock: Mutex::default(),
            writer_lock: Arc::default(),
            life: watch::Sender::new(Life::default()),
            turn: TurnSlot::default(),
            unstored_turn_ends: Mutex::default(),
            new_events,
            compacting: AtomicBool::new(false),
            generated: GeneratedFiles::new(dir.generated()),
            has_terminal_input: AtomicBool::new(false),
            pace: Mutex::default(),
            states: States::default(),
            data_gate: DataGate::default(),
            browsers: Browsers::default(),
            authors: Default::default(),
        };
        app.load_environment()?;
        app.rebuild_refs();
        Ok(app)
    }

    pub fn id(&self) -> &AppId {
        &self.id
    }

    /// The app's packs and releases.
    pub fn stored_files(&self) -> AppFiles {
        AppFiles::new(self.lease.clone(), self.id.clone(), self.engine.data_dir.app(&self.id))
    }

    /// Whether the app has been deleted, or is no longer this server's.
    pub fn is_gone(&self) -> bool {
        self.record().deleted || self.lease.has_ended()
    }

    /// Runs `restore`, which takes the app out of the bin in the record, and updates the copy in memory.
    pub(crate) fn undelete(&self, restore: impl FnOnce() -> Result<()>) -> Result<()> {
        let _in_order = self.transaction_lock.lock();
        restore().map(|()| self.record.write().deleted = false)
    }

    pub fn record(&self) -> RwLockReadGuard<'_, AppRecord> {
        self.record.read_recursive()
    }

    pub fn timeline(&self) -> RwLockReadGuard<'_, Timeline> {
        self.timeline.read_recursive()
    }

    pub fn is_published_copy(&self) -> bool {
        self.published.is_some()
    }

    /// The app's one value of this type, for a feature's own use. It lasts as long as the app stays loaded.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> &T {
        self.states.get()
    }

    /// Waits while `holds` is true of the app's record. It also returns when the app is gone.
    pub async fn wait_while(&self, holds: impl Fn(&AppRecord) -> bool) {
        drop(self.new_events.subscribe().wait_for(|()| self.is_gone() || !holds(&self.record())).await);
    }

    /// The receiver is signalled after each of the app's transactions.
    pub fn watch_transactions(&self) -> watch::Receiver<()> {
        self.new_events.subscribe()
    }

    /// Reads the record from async code.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(Tables, &AppId) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        blocking(move || app.engine.record.read(|tables| read(tables, &app.id))).await
    }

    /// Changes the app's record and other rows in one transaction.
    pub fn transact<T>(
        &self,
        survives: Survives,
        change: impl FnOnce(&mut AppRecord, Tables) -> Result<T>,
    ) -> Result<T> {
        self.transact_then(survives, change, |_, _| ())
    }

    /// As [`transact`](Self::transact), for a change that gives versions new shas.
    pub fn transact_rewriting_history(
        &self,
        change: impl FnOnce(&mut AppRecord, Tables) -> Result<()>,
    ) -> Result<()> {
        let change = |record: &mut AppRecord, tables: Tables| {
            change(record, tables).and_then(|()| tables.timeline(record)).map(RefCell::new)
        };
        let mirror = |rewritten: &RefCell<Timeline>, timeline: &mut Timeline| {
            std::mem::swap(timeline, &mut rewritten.borrow_mut());
            self.history_cache.lock().take();
        };
        self.transact_then(Survives::PowerCut, change, mirror).map(drop)
    }

    /// `mirror` updates the timeline once the transaction is stored, and before anybody is told of it.
    pub(crate) fn transact_then<T>(
        &self,
        survives: Survives,
        change: impl FnOnce(&mut AppRecord, Tables) -> Result<T>,
        mirror: impl FnOnce(&T, &mut Timeline),
    ) -> Result<T> {
        let _in_order = self.transaction_lock.lock();
        let mut record = self.record().clone();
        if record.deleted {
            return Err(no_such_app());
        }
        // A published copy's data is trusted after a power cut, so its record has to be as well.
        let survives = if self.role().has_durable_data() { Survives::PowerCut } else { survives };
        let value = self.lease.write(survives, |tables| {
            let value = change(&mut record, tables)?;
            if record != *self.record() {
                tables.put_app(&record)?;
            }
            Ok(value)
        })?;
        mirror(&value, &mut self.timeline.write());
        let old = std::mem::replace(&mut *self.record.write(), record);
        if (old.position.head, old.updated_at) != (self.record().position.head, self.record().updated_at) {
            self.hint(Topic::App);
        }
        self.pending_hints.lock().drain(..).for_each(|hint| self.engine.changes.send(hint));
        self.new_events.send_replace(());
        Ok(value)
    }
}
