//! The quota of live sandboxes. An app, its published server and each of its runs take a seat while awake.

use std::{
    collections::HashSet,
    sync::{Arc, Weak},
    time::Instant,
};

use parking_lot::Mutex;
use takeback_proto::{AppId, ErrorCode};

use crate::{App, Error, Result};

/// Given up when it is dropped.
pub struct Seat {
    _taken: Arc<()>,
}

struct Taken {
    by: AppId,
    /// Set if stopping this app frees the seat.
    sleeper: Option<Weak<App>>,
    seat: Weak<()>,
}

#[derive(Default)]
pub(super) struct Seats(Mutex<Vec<Taken>>);

impl Seats {
    pub fn count(&self, apps: &HashSet<AppId>) -> u64 {
        self.0.lock().iter().filter(|taken| taken.seat.strong_count() > 0 && apps.contains(&taken.by)).count()
            as u64
    }

    /// The error holds those of `apps` that could give up a seat.
    fn take(&self, mut wanted: Taken, apps: &HashSet<AppId>, limit: u64) -> Result<Seat, Vec<Arc<App>>> {
        let mut all = self.0.lock();
        all.retain(|taken| taken.seat.strong_count() > 0);
        let theirs = || all.iter().filter(|taken| apps.contains(&taken.by));
        if theirs().count() as u64 >= limit {
            return Err(theirs().filter_map(|taken| taken.sleeper.as_ref()?.upgrade()).collect());
        }
        let seat = Arc::new(());
        wanted.seat = Arc::downgrade(&seat);
        all.push(wanted);
        Ok(Seat { _taken: seat })
    }
}

impl App {
    pub(crate) async fn take_seat(self: &Arc<Self>) -> Result<Seat> {
        self.find_seat(Some(Arc::downgrade(self))).await
    }

    pub(crate) async fn take_seat_for_run(self: &Arc<Self>) -> Result<Seat> {
        self.find_seat(None).await
    }

    /// At the limit, the maker's longest idle sandboxes are stopped until there is room.
    async fn find_seat(self: &Arc<Self>, sleeper: Option<Weak<Self>>) -> Result<Seat> {
        let quota = self.read(|tables, app| {
            let maker = tables.maker_of(app)?;
            match tables.quota(&maker)?.sandboxes {
                Some(limit) => Ok((limit, tables.made_by(&maker)?)),
                None => Ok((u64::MAX, HashSet::new())),
            }
        });
        let ((limit, apps), mut asked) = (quota.await?, HashSet::new());
        loop {
            let wanted = Taken { by: self.id.clone(), sleeper: sleeper.clone(), seat: Weak::new() };
            let sleepers = match self.shared.people.seats.take(wanted, &apps, limit) {
                Ok(seat) => return Ok(seat),
                Err(sleepers) => sleepers.into_iter().filter(|app| !asked.contains(&app.id)),
            };
            let idle = sleepers.filter_map(|app| Some((app.idle_for(Instant::now())?, app)));
            let Some((_, longest_idle)) = idle.max_by_key(|(idle, _)| *idle) else {
                let message = format!(
                    "The maker's quota of live sandboxes is {limit}, and none is idle. Try again when the \
                     other work has ended, or ask the server's owner for more."
                );
                return Err(Error::new(ErrorCode::OverQuota, message));
            };
            asked.insert(longest_idle.id.clone());
            // Should it fail, the next is asked.
            longest_idle.stop_when_free().await.ok();
        }
    }
}
