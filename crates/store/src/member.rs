//! A server's membership of a store: its heartbeat, and its view of the other servers.

use std::{
    collections::HashSet,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Instant,
};

use parking_lot::{Mutex, RwLock};
use takeback_error::{Error, Result};
use takeback_proto::random_name;
use takeback_record::{DataDir, Row, RowResult, Survives, Tables};
use tokio::sync::watch;

use crate::{shared::SharedStore, term::Term};

const HEARTBEATS_PER_TIMEOUT: u32 = 5;
pub(crate) const IS_ALIVE: &str = "seen_at + lease_timeout > now()";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peer {
    pub id: String,
    pub url: String,
    pub is_draining: bool,
}

/// What the last heartbeat found.
#[derive(Clone, Default)]
pub struct Roster {
    /// This server too, in the order of their ids.
    pub servers: Vec<Peer>,
    /// It grows whenever a message to this server may have been lost.
    pub gaps: u64,
}

pub struct Member {
    pub store: Arc<SharedStore>,
    /// Empty for a command, which holds leases but is given no apps and no messages.
    pub url: String,
    pub(crate) disk: String,
    term: RwLock<Arc<Term>>,
    is_draining: AtomicBool,
    /// Held during a heartbeat, and false once the member has left.
    is_present: Mutex<bool>,
    /// The epochs of the leases that the next heartbeat gives back.
    pub(crate) dropped_leases: Mutex<Vec<i64>>,
    missed_by: Mutex<HashSet<Option<String>>>,
    roster: watch::Sender<Roster>,
}

impl Member {
    /// Joins as a server that the others reach at `url`.
    pub fn join(store: Arc<SharedStore>, url: &str, cache: &DataDir) -> Result<Arc<Self>> {
        Self::start(store, url.into(), cache.id()?)
    }

    /// For a command that needs a lease.
    pub fn while_joined<T>(
        store: &Arc<SharedStore>,
        work: impl FnOnce(&Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        let member = Self::start(store.clone(), String::new(), random_name(10))?;
        let done = work(&member);
        // If this fails, its row times out.
        member.leave().ok();
        done
    }

    fn start(store: Arc<SharedStore>, url: String, disk: String) -> Result<Arc<Self>> {
        let member = Arc::new(Self {
            store,
            url,
            disk,
            term: RwLock::new(Arc::new(Term::until(Instant::now()))),
            is_draining: AtomicBool::new(false),
            is_present: Mutex::new(true),
            dropped_leases: Mutex::default(),
            missed_by: Mutex::default(),
            roster: watch::Sender::default(),
        });
        member.beat()?;
        let weak = Arc::downgrade(&member);
        // A thread of its own, so that no amount of work makes a heartbeat late.
        let thread = thread::Builder::new().name("heartbeat".into()).spawn(move || keep_beating(&weak));
        thread.map(|_| member).map_err(Error::io("the heartbeat's thread"))
    }

    pub fn id(&self) -> String {
        self.term().server_id.clone()
    }

    /// The receiver is signalled after each heartbeat.
    pub fn roster(&self) -> watch::Receiver<Roster> {
        self.roster.subscribe()
    }

    /// The other servers, including those that have joined since the last heartbeat.
    pub fn read_peers(&self) -> Result<Vec<Peer>> {
        let (mut servers, own) = (self.store.record.read(servers)?, self.id());
        servers.retain(|server| server.id != own);
        Ok(servers)
    }

    /// Has that server or, with `None`, every server read again all that it keeps in memory. The next heartbeat
    /// that reaches the store notes it there.
    pub fn note_missed_message(&self, server: Option<&Peer>) {
        self.missed_by.lock().insert(server.map(|server| server.id.clone()));
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::SeqCst)
    }

    /// From now on this server takes no more apps.
    pub fn begin_draining(&self) -> Result<()> {
        self.is_draining.store(true, Ordering::SeqCst);
        self.beat()
    }

    /// Frees every lease that is left, and ends the heartbeat.
    pub fn leave(&self) -> Result<()> {
        *self.is_present.lock() = false;
        self.term().end();
        let leave = |tables: Tables| tables.run("DELETE FROM servers WHERE id = ?", [self.id()]);
        self.store.heartbeats.write_concurrently(Survives::PowerCut, leave)
    }

    pub(crate) fn term(&self) -> Arc<Term> {
        self.term.read().clone()
    }

    /// A thread calls this by itself. Call it too for a fresh roster.
    pub fn beat(&self) -> Result<()> {
        let is_present = self.is_present.lock();
        if !*is_present {
            return Ok(());
        }
        let mut has_gap = false;
        if self.term().is_over() || !self.renew(&mut has_gap)? {
            self.begin_term()?;
            has_gap = true;
        }
        self.store_missed_messages();
        self.remove_dead_servers();
        self.roster.send_if_modified(|roster| {
            roster.gaps += u64::from(has_gap);
            false
        });
        let servers = self.store.heartbeats.read(servers)?;
        self.roster.send_modify(|roster| roster.servers = servers);
        Ok(())
    }

    /// `false` if the others have taken this server for dead.
    fn renew(&self, has_gap: &mut bool) -> Result<bool> {
        let (term, deadline) = (self.term(), Instant::now() + self.store.lease_timeout);
        let dropped = self.dropped_leases.lock().clone();
        let is_member = self.store.heartbeats.write_concurrently(Survives::PowerCut, |tables| {
            for epoch in &dropped {
                tables.run("UPDATE leases SET server = NULL WHERE epoch = ?", [epoch])?;
            }
            let id = &term.server_id;
            *has_gap = tables.count("DELETE FROM missed_messages WHERE server = ? RETURNING 1", [id])? > 0;
            let sql = "UPDATE servers SET seen_at = now(), is_draining = ? WHERE id = ? RETURNING 1";
            Ok(tables.count(sql, (self.takes_no_apps(), id))? > 0)
        })?;
        self.dropped_leases.lock().drain(..dropped.len());
        if is_member {
            term.extend(deadline)
        } else {
            term.end()
        }
        Ok(is_member)
    }

    fn begin_term(&self) -> Result<()> {
        let term = Term::until(Instant::now() + self.store.lease_timeout);
        self.store.heartbeats.write_concurrently(Survives::PowerCut, |tables| {
            // This process has locked the data folder, so whoever had it before is gone.
            remove_servers(tables, "disk = ?", &[&self.disk])?;
            let sql = "INSERT INTO servers VALUES (?, ?, ?, ?, now(), CAST(? AS BIGINT) * interval '1 ms')";
            let timeout = self.store.lease_timeout.as_millis() as i64;
            tables.run(sql, (&term.server_id, &self.url, &self.disk, self.takes_no_apps(), timeout))
        })?;
        *self.term.write() = Arc::new(term);
        Ok(())
    }

    fn store_missed_messages(&self) {
        let sql = "INSERT INTO missed_messages SELECT id FROM servers WHERE id = coalesce(?, id) ON CONFLICT DO NOTHING";
        let missed_by = std::mem::take(&mut *self.missed_by.lock());
        for server in missed_by {
            let note = |tables: Tables| {
                tables.run("SET LOCAL lock_timeout = 100", ()).and_then(|()| tables.run(sql, [&server]))
            };
            if self.store.heartbeats.write_concurrently(Survives::Crash, note).is_err() {
                self.missed_by.lock().insert(server);
            }
        }
    }

    fn takes_no_apps(&self) -> bool {
        self.is_draining() || self.url.is_empty()
    }

    fn remove_dead_servers(&self) {
        // After an outage of the database every server looks dead, and the others need a moment to come back.
        if self.term().began.elapsed() < self.store.lease_timeout / 2 {
            return;
        }
        let removed = self.store.heartbeats.write_concurrently(Survives::PowerCut, |tables| {
            // A frozen server may have a row locked, until PostgreSQL ends its transaction.
            tables.run("SET LOCAL lock_timeout = 100", ())?;
            remove_servers(tables, &format!("NOT ({IS_ALIVE})"), &[])
        });
        if let Err(error) = removed {
            tracing::debug!("dead servers were not removed: {error}");
        }
    }
}

fn keep_beating(member: &Weak<Member>) {
    let mut is_failing = false;
    while let Some(pause) = member.upgrade().map(|it| it.store.lease_timeout / HEARTBEATS_PER_TIMEOUT) {
        thread::sleep(pause);
        match (member.upgrade().map_or(Ok(()), |member| member.beat()), is_failing) {
            (Err(error), false) => tracing::warn!("the heartbeat failed, and will be tried again: {error}"),
            (Ok(()), true) => tracing::info!("The store answers again"),
            _ => continue,
        }
        is_failing = !is_failing;
    }
}

/// A server that died may have made a change and not told the others of it.
fn remove_servers(tables: Tables, condition: &str, values: &[&String]) -> Result<()> {
    let sql = format!(
        "WITH removed AS (DELETE FROM servers WHERE {condition} RETURNING id)
         INSERT INTO missed_messages
         SELECT id FROM servers WHERE EXISTS (SELECT FROM removed) AND id NOT IN (SELECT id FROM removed)
         ON CONFLICT DO NOTHING"
    );
    tables.run(&sql, values)
}

fn servers(tables: Tables) -> Result<Vec<Peer>> {
    tables.all("SELECT id, url, is_draining FROM servers WHERE url != '' ORDER BY id", (), peer)
}

pub(crate) fn peer(row: &Row) -> RowResult<Peer> {
    Ok(Peer { id: row.get("id")?, url: row.get("url")?, is_draining: row.get("is_draining")? })
}
