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
use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, MakerRows, Permit, SandboxFor};
use takeback_cluster::{Message, ask_holder, gather};
use takeback_error::Result;
use takeback_proto::AppId;

use crate::{error::QuotaError, policy::quota_of};

/// How long to wait for an idle app's upkeep, which holds its lock, before the next app is asked to stop.
const UPKEEP_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
struct LiveSandboxes {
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

/// A sandbox that counts against a quota.
#[derive(Serialize, Deserialize)]
pub(crate) struct Live {
    app: AppId,
    /// Set if it is idle, and stopping its app would free its slot.
    idle_for: Option<Duration>,
}

impl LiveSandboxes {
    fn of(&self, apps: &HashSet<AppId>) -> Vec<Live> {
        let all = self.admitted.lock();
        let theirs = all.iter().filter(|it| apps.contains(&it.app_id));
        let theirs: Vec<_> = theirs.map(|it| (it.app_id.clone(), it.stoppable.clone())).collect();
        // Dropping the last reference to an app gives its slot back, which takes the lock.
        drop(all);
        let idle_for = |app: Option<Weak<App>>| app?.upgrade()?.idle_for(Instant::now());
        theirs.into_iter().map(|(app, stoppable)| Live { app, idle_for: idle_for(stoppable) }).collect()
    }

    /// `apps` are the maker's. It counts only this server's sandboxes.
    fn try_admit(
        &self,
        app: &Arc<App>,
        purpose: SandboxFor,
        apps: &HashSet<AppId>,
        limit: u64,
    ) -> Option<Slot> {
        let mut all = self.admitted.lock();
        if all.iter().filter(|it| apps.contains(&it.app_id)).count() as u64 >= limit {
            return None;
        }
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let stoppable = (purpose == SandboxFor::App).then(|| Arc::downgrade(app));
        all.push(Admitted { number, app_id: app.id.clone(), stoppable });
        Some(Slot { engine: app.engine.clone(), number })
    }
}

/// The live sandboxes of these apps, on all servers.
pub(crate) async fn live_sandboxes_of(engine: &Engine, apps: &HashSet<AppId>) -> Vec<Live> {
    let elsewhere = gather(engine, &ListLive(apps.clone())).await.into_iter().flatten();
    elsewhere.chain(engine.state::<LiveSandboxes>().of(apps)).collect()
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
    let (engine, (limit, apps), mut asked) = (&app.engine, quota.await?, HashSet::new());
    loop {
        // The slot is taken before the others are asked, so that two servers cannot both miss the other's.
        let slot = engine.state::<LiveSandboxes>().try_admit(app, purpose, &apps, limit);
        let live = if apps.is_empty() { Vec::new() } else { live_sandboxes_of(engine, &apps).await };
        if let Some(slot) = slot.filter(|_| live.len() as u64 <= limit) {
            return Ok(Box::new(slot));
        }
        let idle = live.into_iter().filter(|it| it.idle_for.is_some() && !asked.contains(&it.app));
        let Some(Live { app: longest_idle, .. }) = idle.max_by_key(|it| it.idle_for) else {
            return Err(QuotaError::TooManySandboxes { limit }.into());
        };
        // If it fails to stop, the next one is asked.
        ask_holder(engine, &longest_idle, StopIfIdle(longest_idle.clone())).await.ok();
        asked.insert(longest_idle);
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ListLive(HashSet<AppId>);

impl Message for ListLive {
    const NAME: &str = "list-live";
    type Reply = Vec<Live>;

    async fn handle(self, engine: &Arc<Engine>) -> Result<Vec<Live>> {
        Ok(engine.state::<LiveSandboxes>().of(&self.0))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StopIfIdle(AppId);

impl Message for StopIfIdle {
    const NAME: &str = "stop-if-idle";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        let Some(app) = engine.loaded_app(&self.0) else { return Ok(()) };
        app.stop_if_idle(UPKEEP_TIMEOUT).await
    }
}
