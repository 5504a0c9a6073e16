//! The leases that this server holds, and finding or choosing the holder of any other app.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, Weak},
};

use parking_lot::{Mutex, MutexGuard};
use takeback_error::{Error, Result};
use takeback_proto::AppId;
use takeback_record::{AppDir, Survives, Tables, Text};

use crate::{
    error::StoreError,
    lease::{Held, Lease, LeaseUse},
    member::{IS_ALIVE, Member, Peer, peer},
    objects::ObjectRows,
};

pub struct Leases {
    pub member: Arc<Member>,
    held: Mutex<HashMap<AppId, Weak<Held>>>,
    /// One of these, chosen by the app, is held while its lease is taken, so that this server never has two.
    taking: [Mutex<()>; 32],
}

/// Where an app's requests go.
pub enum Place {
    Here(LeaseUse),
    There(Peer),
    /// The app is between two holders. Ask again in a moment.
    Moving,
    /// Nobody holds the app, and every server is stopping.
    Nowhere,
}

/// Who gets an app that nobody holds.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenFree {
    /// The server whose disk last had it, or else the one with the fewest apps.
    BestServer,
    /// Another server has chosen this one already.
    ThisServer,
}

impl Leases {
    pub fn new(member: Arc<Member>) -> Arc<Self> {
        Arc::new(Self { member, held: Mutex::default(), taking: Default::default() })
    }

    /// Fails if another server holds the app.
    pub fn take(&self, app: &AppId) -> Result<Lease> {
        if let Some(lease) = self.get(app) {
            return Ok(lease.check().map(|()| lease)?);
        }
        let (_taking, member) = (self.lock_taking(app), &self.member);
        if let Some(lease) = self.get(app) {
            return Ok(lease.check().map(|()| lease)?);
        }
        let term = member.term();
        if term.is_over() {
            return Err(StoreError::OutOfTouch.into());
        } else if member.is_draining() {
            return Err(StoreError::AppMoving.into());
        }
        let sql = "INSERT INTO leases VALUES (?1, ?2, nextval('epochs'), ?3)
                   ON CONFLICT (app) DO UPDATE SET server = ?2, epoch = nextval('epochs'), disk = ?3
                   WHERE leases.server IS NULL OR leases.server = ?2 RETURNING epoch";
        let take =
            |tables: Tables| tables.one(sql, (Text(app), &term.server_id, &member.disk), |row| row.get(0));
        let epoch = member.store.record.write_concurrently(Survives::PowerCut, take)?;
        let lease = Lease::new(member.clone(), term, epoch.ok_or(StoreError::AppMoving)?);
        self.held.lock().extend(lease.held.as_ref().map(|held| (app.clone(), Arc::downgrade(held))));
        Ok(lease)
    }

    /// Where the app is, if this server holds it. It does not block.
    pub fn place_here(&self, app: &AppId) -> Option<Place> {
        Some(self.get(app)?.begin_use().map_or(Place::Moving, Place::Here))
    }

    /// Takes the lease if that falls to this server.
    pub fn place(&self, app: &AppId, when_free: WhenFree) -> Result<Place> {
        if let Some(place) = self.place_here(app) {
            return Ok(place);
        }
        let takes_it = when_free == WhenFree::ThisServer && !self.member.is_draining();
        let server = self.member.store.record.read(|tables| {
            let sql = "SELECT id, url, is_draining FROM leases JOIN servers ON id = server WHERE app = ?";
            match tables.one(sql, [Text(app)], peer)? {
                None if !takes_it => best_server(tables, app.as_str()),
                holder => Ok(holder),
            }
        })?;
        match server {
            Some(server) if server.id != self.member.id() => Ok(Place::There(server)),
            None if !takes_it => Ok(Place::Nowhere),
            _ => match self.take(app) {
                Err(error) if matches!(error.downcast_ref(), Some(StoreError::AppMoving)) => {
                    Ok(Place::Moving)
                }
                taken => Ok(taken?.begin_use().map_or(Place::Moving, Place::Here)),
            },
        }
    }

    /// The server that a new app should be made on. `None` if all are stopping.
    pub fn least_busy_server(&self) -> Result<Option<Peer>> {
        self.member.store.record.read(|tables| best_server(tables, AppId::random().as_str()))
    }

    pub fn all(&self) -> Vec<Lease> {
        let mut held = self.held.lock();
        held.retain(|_, held| held.strong_count() > 0);
        held.values().filter_map(Weak::upgrade).map(Lease::from).collect()
    }

    /// Gives the lease back at once, though clones of it may linger. Its apps must be out of memory by now.
    pub fn release(&self, lease: &Lease) {
        lease.end();
        let Some(held) = &lease.held else { return };
        let release =
            |tables: Tables| tables.run("UPDATE leases SET server = NULL WHERE epoch = ?", [held.epoch]);
        if self.member.store.record.write_concurrently(Survives::Crash, release).is_err() {
            self.member.dropped_leases.lock().push(held.epoch);
        }
        self.held.lock().retain(|_, other| other.as_ptr() != Arc::as_ptr(held));
    }

    /// Drops what this server has cached of an app and no longer needs: files that are gone from the store, and
    /// the whole history if the app has moved away. `original` is the app whose lease covers it.
    pub fn tidy_cache(&self, app: &AppId, original: &AppId, dir: &AppDir) -> Result<()> {
        let (_taking, store) = (self.lock_taking(original), &self.member.store);
        if self.get(original).is_some() {
            return Ok(());
        }
        let (is_stored, is_home) = store.record.read(|tables| {
            let sql = "SELECT count(*) FROM leases WHERE app = ? AND disk = ?";
            Ok((
                !tables.objects(app)?.is_empty(),
                tables.count(sql, (Text(original), &self.member.disk))? > 0,
            ))
        })?;
        if !is_stored {
            return dir.remove();
        }
        for repository in [dir.history(), dir.private()].iter().filter(|it| !is_home && it.exists()) {
            fs::remove_dir_all(repository).map_err(Error::io(repository))?;
        }
        store.prune(app, &dir.0)
    }

    fn lock_taking(&self, app: &AppId) -> MutexGuard<'_, ()> {
        self.taking[app.as_str().bytes().map(usize::from).sum::<usize>() % self.taking.len()].lock()
    }

    fn get(&self, app: &AppId) -> Option<Lease> {
        self.held.lock().get(app)?.upgrade().map(Lease::from)
    }
}

/// Ties are broken by a hash, so that all servers choose alike.
fn best_server(tables: Tables, app: &str) -> Result<Option<Peer>> {
    let sql = format!(
        "SELECT id, url, is_draining FROM servers WHERE NOT is_draining AND {IS_ALIVE}
         ORDER BY disk IS DISTINCT FROM (SELECT disk FROM leases WHERE app = ?1),
                  (SELECT count(*) FROM leases WHERE server = id), hashtext(id || ?1)
         LIMIT 1"
    );
    tables.one(&sql, [app], peer)
}
