//! The engine's [`Quotas`], implemented with the users' accounts.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, Permit, Quotas, Reservation, SandboxFor};
use takeback_cluster::{Message, gather};
use takeback_error::Result;
use takeback_proto::{
    UserId,
    api::{Quota, Role},
};
use takeback_record::Tables;
use takeback_sandbox::blocking;
use tokio::time::sleep;

use crate::{
    error::QuotaError,
    live_sandboxes::admit_sandbox,
    policy::{find_user, quota_of},
    quota::disk_left,
    tables::members::MemberRows,
};

/// Two servers that want a maker's last place see each other's claim and both step back, so each tries again.
const ATTEMPTS: usize = 4;
const LONGEST_PAUSE_MS: u64 = 400;

pub struct AccountQuotas;

/// The maker of each app that is being created and is not in the record yet.
#[derive(Default)]
struct PendingApps(Mutex<Vec<UserId>>);

struct PendingApp {
    engine: Arc<Engine>,
    maker: UserId,
}

impl Drop for PendingApp {
    fn drop(&mut self) {
        let mut pending = self.engine.state::<PendingApps>().0.lock();
        pending.iter().position(|maker| *maker == self.maker).map(|at| pending.swap_remove(at));
    }
}

#[async_trait]
impl Quotas for AccountQuotas {
    fn quota_of(&self, tables: Tables, user: &UserId) -> Result<Quota> {
        quota_of(tables, user)
    }

    fn is_anonymous(&self, tables: Tables, user: &UserId) -> Result<bool> {
        Ok(find_user(tables, user)?.role == Role::Guest)
    }

    async fn reserve_app(&self, engine: &Arc<Engine>, maker: UserId) -> Result<Reservation> {
        let mut attempts = 1;
        loop {
            let (claim, limit) = claim_place(engine, maker.clone()).await?;
            let Some(limit) = limit.filter(|_| engine.leases.is_some()) else { return Ok(claim) };
            // An app goes from pending to stored, so it is counted in that order.
            let elsewhere: u64 = gather(engine, &CountPendingApps(maker.clone())).await.into_iter().sum();
            let (here, whose) = (count_pending(engine, &maker), maker.clone());
            if elsewhere + here + engine.read(move |tables| tables.count_apps(Some(&whose))).await? <= limit {
                return Ok(claim);
            } else if attempts == ATTEMPTS {
                return Err(QuotaError::TooManyApps { limit }.into());
            }
            drop(claim);
            attempts += 1;
            sleep(Duration::from_millis(fastrand::u64(..LONGEST_PAUSE_MS))).await;
        }
    }

    async fn reserve_new_app(&self, engine: &Arc<Engine>, maker: UserId) -> Result<Reservation> {
        let reservation = self.reserve_app(engine, maker.clone()).await?;
        Ok(Reservation { disk_left: disk_left(engine, maker).await?, ..reservation })
    }

    async fn admit_sandbox(&self, app: &Arc<App>, purpose: SandboxFor) -> Result<Permit> {
        admit_sandbox(app, purpose).await
    }
}

/// Counts only this server's pending apps. Gives the maker's limit too.
async fn claim_place(engine: &Arc<Engine>, maker: UserId) -> Result<(Reservation, Option<u64>)> {
    let engine = engine.clone();
    blocking(move || {
        let mut pending = engine.state::<PendingApps>().0.lock();
        let (limit, stored) = engine
            .record
            .read(|tables| Ok((quota_of(tables, &maker)?.apps, tables.count_apps(Some(&maker))?)))?;
        let being_created = pending.iter().filter(|other| **other == maker).count() as u64;
        if let Some(limit) = limit.filter(|&limit| stored + being_created >= limit) {
            return Err(QuotaError::TooManyApps { limit }.into());
        }
        pending.push(maker.clone());
        let permit = Box::new(PendingApp { engine: engine.clone(), maker: maker.clone() });
        Ok((Reservation { maker, disk_left: u64::MAX, permit }, limit))
    })
    .await
}

fn count_pending(engine: &Engine, maker: &UserId) -> u64 {
    engine.state::<PendingApps>().0.lock().iter().filter(|other| *other == maker).count() as u64
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CountPendingApps(UserId);

impl Message for CountPendingApps {
    const NAME: &str = "count-pending-apps";
    type Reply = u64;

    async fn handle(self, engine: &Arc<Engine>) -> Result<u64> {
        Ok(count_pending(engine, &self.0))
    }
}
