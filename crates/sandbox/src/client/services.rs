//! Starting services, and following their state.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use takeback_guest::wire;
use takeback_proto::guest::{Request, Service, ServiceState};
use tokio::sync::watch;

use super::Guest;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Services {
    by_name: Mutex<HashMap<String, Arc<Slot>>>,
}

struct Slot {
    state: watch::Sender<ServiceState>,
    /// Held while a request is on its way, so that the host and the guest see them in one order.
    ordering: tokio::sync::Mutex<()>,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    service: Option<Service>,
    /// Counts starts and stops. What the guest still says about an earlier one is stale.
    order: u64,
}

impl Guest {
    /// Replaces the service of that name. On return its state is no longer that of the one before.
    pub async fn start_service(&self, service: Service) -> Result<()> {
        let slot = self.slot(&service.name);
        let _turn = slot.ordering.lock().await;
        let mut states = self.open(&Request::StartService(service.clone())).await?;
        slot.latest.lock().service = Some(service);
        let order = slot.begin(ServiceState::Starting);
        let (accepted, on_accepted) = tokio::sync::oneshot::channel();
        let follower = slot.clone();
        tokio::spawn(async move {
            let first = wire::recv::<ServiceState>(&mut states).await;
            let _ = accepted.send(first.map(drop));
            follower.follow(order, states).await;
        });
        on_accepted.await.map_err(std::io::Error::other)?.map_err(|error| self.explain(error))
    }

    pub async fn restart_service(&self, name: &str) -> Result<()> {
        let service = self.slot(name).latest.lock().service.clone();
        self.start_service(service.ok_or_else(|| Error::Refused(format!("No service is called `{name}`.")))?)
            .await
    }

    /// Returns once its processes are gone.
    pub async fn stop_service(&self, name: &str) -> Result<()> {
        let slot = self.slot(name);
        let _turn = slot.ordering.lock().await;
        slot.begin(ServiceState::Stopped);
        self.call(&Request::StopService(name.into())).await
    }

    /// The end of what it has printed since the host last started it.
    pub async fn service_log(&self, name: &str) -> Result<String> {
        self.call(&Request::ServiceLog(name.into())).await
    }

    /// The receiver follows the name through stops and starts, and may be taken before the first.
    pub fn watch_service(&self, name: &str) -> watch::Receiver<ServiceState> {
        self.slot(name).state.subscribe()
    }

    fn slot(&self, name: &str) -> Arc<Slot> {
        let mut by_name = self.inner.services.by_name.lock();
        let slot = by_name.entry(name.into()).or_insert_with(|| {
            let state = watch::Sender::new(ServiceState::Stopped);
            Arc::new(Slot { state, ordering: Default::default(), latest: Mutex::default() })
        });
        slot.clone()
    }
}

impl Slot {
    fn begin(&self, state: ServiceState) -> u64 {
        let mut latest = self.latest.lock();
        latest.order += 1;
        self.state.send_replace(state);
        latest.order
    }

    async fn follow(&self, order: u64, mut states: wire::Stream) {
        loop {
            let state = wire::recv(&mut states).await.unwrap_or(ServiceState::Stopped);
            let last = matches!(state, ServiceState::Stopped | ServiceState::Failed { .. });
            let latest = self.latest.lock();
            if latest.order == order {
                self.state.send_replace(state);
            }
            if last {
                return;
            }
        }
    }
}
