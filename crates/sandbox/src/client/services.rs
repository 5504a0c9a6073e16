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
    /// Held while a start or stop is in flight, so that the host and the guest see them in the same order.
    ordering: tokio::sync::Mutex<()>,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    service: Option<Service>,
    /// Incremented by each start and stop. States that the guest reports for an earlier generation are
    /// ignored.
    generation: u64,
}

impl Guest {
    /// Starts a service, replacing any with the same name. On return, the watched state is the new
    /// instance's.
    pub async fn start_service(&self, service: Service) -> Result<()> {
        let slot = self.slot(&service.name);
        let _exclusive = slot.ordering.lock().await;
        let mut states = self.open(&Request::StartService(service.clone())).await?;
        slot.latest.lock().service = Some(service);
        let generation = slot.begin(ServiceState::Starting);
        let (accepted, on_accepted) = tokio::sync::oneshot::channel();
        let follower = slot.clone();
        tokio::spawn(async move {
            let first = wire::recv::<ServiceState>(&mut states).await;
            let _ = accepted.send(first.map(drop));
            follower.follow(generation, states).await;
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
        let _exclusive = slot.ordering.lock().await;
        slot.begin(ServiceState::Stopped);
        self.call(&Request::StopService(name.into())).await
    }

    /// The end of the service's output since the host last started it.
    pub async fn service_log(&self, name: &str) -> Result<String> {
        self.call(&Request::ServiceLog(name.into())).await
    }

    /// Watches a service's state across stops and starts. It may be called before the first start.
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
        latest.generation += 1;
        self.state.send_replace(state);
        latest.generation
    }

    async fn follow(&self, generation: u64, mut states: wire::Stream) {
        loop {
            let state = wire::recv(&mut states).await.unwrap_or(ServiceState::Stopped);
            let last = matches!(state, ServiceState::Stopped | ServiceState::Failed { .. });
            let latest = self.latest.lock();
            if latest.generation == generation {
                self.state.send_replace(state);
            }
            if last {
                return;
            }
        }
    }
}
