//! A process that starts when it is first needed, is replaced if it fails, and stops when idle.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedRwLockReadGuard, RwLock};

use crate::error::Result;

/// Shorter than an app's default idle time, so that a paused app holds no browser in memory.
const IDLE: Duration = Duration::from_secs(4 * 60);
/// Idle time is counted in ticks, so a freeze of any length counts as one tick at most.
const TICK: Duration = Duration::from_secs(5);

pub trait Process: Send + Sync + Sized + 'static {
    fn start() -> impl Future<Output = Result<Self>> + Send;
    /// Whether it can take more work.
    fn is_healthy(&self) -> bool;
    fn stop(&self) -> impl Future<Output = ()> + Send;
}

pub struct OnDemand<P> {
    running: Mutex<Option<Arc<P>>>,
    /// Each [`Lease`] holds it for reading, so it can be locked for writing only while there is none.
    leases: Arc<RwLock<()>>,
    /// Whether a lease was taken since the last tick, which may be over already.
    used: AtomicBool,
}

/// Access to the process, which does not count as idle while this is held.
pub struct Lease<P> {
    process: Arc<P>,
    _in_use: OwnedRwLockReadGuard<()>,
}

impl<P> Deref for Lease<P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.process
    }
}

impl<P: Process> OnDemand<P> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { running: Mutex::new(None), leases: Arc::default(), used: AtomicBool::new(false) })
    }

    /// Starts the process, unless it is running and healthy.
    pub async fn get(self: &Arc<Self>) -> Result<Lease<P>> {
        Ok(Lease { _in_use: self.leases.clone().read_owned().await, process: self.ensure_running().await? })
    }

    async fn ensure_running(self: &Arc<Self>) -> Result<Arc<P>> {
        let mut running = self.running.lock().await;
        self.used.store(true, Relaxed);
        match running.take() {
            Some(process) if process.is_healthy() => return Ok(running.insert(process).clone()),
            Some(process) => process.stop().await,
            None => {}
        }
        let process = Arc::new(P::start().await?);
        tokio::spawn(self.clone().stop_when_idle(Arc::downgrade(&process)));
        Ok(running.insert(process).clone())
    }

    /// Stops the process. The next use starts it again.
    pub async fn stop(&self) {
        if let Some(process) = self.running.lock().await.take() {
            process.stop().await;
        }
    }

    async fn stop_when_idle(self: Arc<Self>, process: Weak<P>) {
        let mut idle = Duration::ZERO;
        loop {
            tokio::time::sleep(TICK).await;
            let mut running = self.running.lock().await;
            let Some(current) = running.as_ref().filter(|&it| Arc::as_ptr(it) == process.as_ptr()) else {
                return;
            };
            let in_use = self.used.swap(false, Relaxed) || self.leases.try_write().is_err();
            idle = if in_use { Duration::ZERO } else { idle + TICK };
            if idle >= IDLE {
                current.stop().await;
                *running = None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    struct Switch(AtomicBool);

    impl Process for Switch {
        async fn start() -> Result<Self> {
            Ok(Self(AtomicBool::new(true)))
        }

        fn is_healthy(&self) -> bool {
            self.0.load(Relaxed)
        }

        async fn stop(&self) {
            self.0.store(false, Relaxed);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn it_stays_while_in_use_and_is_replaced_once_it_fails() {
        let on_demand = OnDemand::<Switch>::new();
        let first = on_demand.get().await.unwrap();
        sleep(2 * IDLE).await;
        assert!(Arc::ptr_eq(&first.process, &on_demand.get().await.unwrap().process));

        first.stop().await;
        drop(first);
        let second = Arc::downgrade(&on_demand.get().await.unwrap().process);
        sleep(IDLE / 2).await;
        assert!(second.upgrade().unwrap().is_healthy());
        sleep(IDLE).await;
        assert!(second.upgrade().is_none());
    }
}
