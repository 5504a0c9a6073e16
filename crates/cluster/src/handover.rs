//! Giving apps up: in good order when the server is asked to stop, and at once when a lease is lost.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use takeback_app::App;
use takeback_proto::ErrorCode;
use takeback_store::Lease;
use tokio::{
    sync::watch,
    task::spawn_blocking,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::cluster::Cluster;

/// How long the requests that are under way may take. New ones wait meanwhile, so it must be short.
const REQUESTS_MAY_TAKE: Duration = Duration::from_secs(10);
/// A request that was passed on may have to wait there until a new sandbox has installed its packages.
const FORWARDED_MAY_TAKE: Duration = Duration::from_secs(120);
const CHECK_LEASES_EVERY: Duration = Duration::from_millis(200);

/// A server that is stopping waits until this is dropped.
pub struct UnderWay(watch::Sender<usize>);

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.send_modify(|requests| *requests -= 1);
    }
}

impl Cluster {
    pub fn count_request(&self) -> UnderWay {
        self.requests.send_modify(|requests| *requests += 1);
        UnderWay(self.requests.clone())
    }

    /// Hands each app over as soon as its turn has ended, or once it is `too_late` to wait for that. Then it goes
    /// on forwarding until the load balancer has stopped sending requests.
    pub(crate) async fn hand_over(&self, too_late: &CancellationToken) {
        let hand_over = async |lease: Lease| {
            let until_idle = async |app: Arc<App>| app.turn.until(|slot| slot.running().is_none()).await;
            let apps = self.engine.apps_under(&lease);
            too_late.run_until_cancelled(join_all(apps.into_iter().map(until_idle))).await;
            lease.close(REQUESTS_MAY_TAKE).await;
            let closed = join_all(self.engine.apps_under(&lease).iter().map(App::close)).await;
            for error in
                closed.into_iter().filter_map(Result::err).filter(|it| it.code() != ErrorCode::NotFound)
            {
                tracing::warn!("an app is handed over without its latest work: {error}");
            }
            self.give_up(lease).await;
        };
        join_all(self.leases.all().into_iter().map(hand_over)).await;

        let mut requests = self.requests.subscribe();
        let until_quiet =
            async { while timeout(self.lease_timeout() / 5, requests.changed()).await.is_ok() {} };
        timeout(self.lease_timeout(), until_quiet).await.ok();
    }

    /// Call this once no more connections are accepted.
    pub async fn finish_requests(&self) {
        if self.member().is_draining() {
            drop(
                timeout(FORWARDED_MAY_TAKE, self.requests.subscribe().wait_for(|&requests| requests == 0))
                    .await,
            );
        }
    }

    /// Another server may be running these apps by now, so their sandboxes must end.
    pub(crate) async fn keep_giving_up_lost_apps(self: Arc<Self>) {
        loop {
            sleep(CHECK_LEASES_EVERY).await;
            // An app that was still loading when its lease was given up is known only to the engine.
            let of_apps = self.engine.loaded_apps().into_iter().map(|app| app.lease.clone());
            let mut lost: Vec<Lease> = Vec::new();
            for lease in self.leases.all().into_iter().chain(of_apps).filter(Lease::has_ended) {
                lost.extend((!lost.iter().any(|it| it.is(&lease))).then_some(lease));
            }
            join_all(lost.into_iter().map(|lease| self.give_up(lease))).await;
        }
    }

    async fn give_up(&self, lease: Lease) {
        self.engine.evict(&lease).await;
        let leases = self.leases.clone();
        spawn_blocking(move || leases.release(&lease)).await.ok();
    }
}
