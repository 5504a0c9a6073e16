//! The quota of live sandboxes. An app, its published copy and each preview of one of its versions count while
//! they are awake.

use std::{
    collections::HashSet,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use takeback_app::{App, Engine, MakerRows, Permit, SandboxFor};
use takeback_error::Result;
use takeback_proto::AppId;

use crate::{error::QuotaError, policy::quota_of};

/// How long to wait for an idle app's upkeep, which holds its lock, before the next app is asked to stop.
const UPKEEP_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct LiveSandboxes {
    admitted: Mutex<Vec<Admitted>>,
    next_number: AtomicU64,
}

struct Admitted {
    number: u64,
    app_id: AppId,
    /// Set if stopping this app frees the slot.
    stoppable: Option<Weak<App>>,
}

/// Gives the slot back when it is dropped.
struct Slot {
    engine: Arc<Engine>,
    number: u64,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.engine.state::<LiveSandboxes>().admitted.lock().retain(|it| it.number != self.number);
    }
}

impl LiveSandboxes {
    pub fn count(&self, apps: &HashSet<AppId>) -> u64 {
        self.admitted.lock().iter().filter(|it| apps.contains(&it.app_id)).count() as u64
    }

    /// `apps` are the maker's. The error holds those of them that could be stopped to free a slot.
    fn try_admit(
        &self,
        app: &Arc<App>,
        purpose: SandboxFor,
        apps: &HashSet<AppId>,
        limit: u64,
    ) -> Result<Slot, Vec<Arc<App>>> {
        let mut all = self.admitted.lock();
        let theirs = || all.iter().filter(|it| apps.contains(&it.app_id));
        if theirs().count() as u64 >= limit {
            return Err(theirs().filter_map(|it| it.stoppable.as_ref()?.upgrade()).collect());
        }
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let stoppable = (purpose == SandboxFor::App).then(|| Arc::downgrade(app));
        all.push(Admitted { number, app_id: app.id.clone(), stoppable });
        Ok(Slot { engine: app.engine.clone(), number })
    }
}

/// At the limit, the maker's longest idle sandboxes are stopped until there is room.
pub async fn admit_sandbox(app: &Arc<App>, purpose: SandboxFor) -> Result<Permit> {
    let quota = app.read(|tables, app| {
        let maker = tables.maker_of(app)?;
        match quota_of(tables, &maker)?.sandboxes {
            Some(limit) => Ok((limit, tables.made_by(&maker)?)),
            None => Ok((u64::MAX, HashSet::new())),
        }
    });
    let ((limit, apps), mut asked) = (quota.await?, HashSet::new());
    loop {
        let stoppable = match app.engine.state::<LiveSandboxes>().try_admit(app, purpose, &apps, limit) {
            Ok(slot) => return Ok(Box::new(slot)),
            Err(stoppable) => stoppable.into_iter().filter(|app| !asked.contains(&app.id)),
        };
        let idle = stoppable.filter_map(|app| Some((app.idle_for(Instant::now())?, app)));
        let Some((_, longest_idle)) = idle.max_by_key(|(idle, _)| *idle) else {
            return Err(QuotaError::TooManySandboxes { limit }.into());
        };
        asked.insert(longest_idle.id.clone());
        // If it fails to stop, the next one is asked.
        longest_idle.stop_if_idle(UPKEEP_TIMEOUT).await.ok();
    }
}
