//! Keeps services running, and tells the host when they are ready or have failed.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use takeback_proto::guest::{Service, ServiceState};
use tokio_util::sync::CancellationToken;

use crate::freezer::Freezer;
use crate::process::{Child, Job, Spawner, Stdin, Tail, read_until};
use crate::wire::{self, Stream};
use crate::{port_forward, relay};

const LOG_BYTES: usize = 64 << 10;
const READY_WITHIN: Duration = Duration::from_secs(90);
/// A service that stayed ready for this long started successfully, so a later exit does not count as a failed
/// start.
const STABLE_AFTER: Duration = Duration::from_secs(1);
/// The delay after each consecutive failed start. After one more, the service has failed.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

pub struct Services {
    spawner: Arc<Spawner>,
    freezer: Arc<Freezer>,
    by_name: Mutex<HashMap<String, Arc<Instance>>>,
}

/// One instance of a service, from its start by the host until it is stopped or replaced.
struct Instance {
    log: Mutex<Tail>,
    stop: CancellationToken,
    gone: CancellationToken,
}

enum Exit {
    Stopped,
    Exited { code: i32, was_stable: bool },
    NeverReady,
}

impl Services {
    pub fn new(spawner: Arc<Spawner>, freezer: Arc<Freezer>) -> Self {
        Self { spawner, freezer, by_name: Mutex::default() }
    }

    pub async fn start_and_supervise(&self, service: Service, host: Stream) -> io::Result<()> {
        let instance = Arc::new(Instance {
            log: Mutex::new(Tail::new(LOG_BYTES)),
            stop: CancellationToken::new(),
            gone: CancellationToken::new(),
        });
        let _gone = instance.gone.drop_guard_ref();
        let replaced = self.by_name.lock().insert(service.name.clone(), instance.clone());
        if let Some(replaced) = replaced {
            replaced.end().await;
        }
        let mut supervisor = Supervisor {
            freezer: &self.freezer,
            service: &service,
            instance: &instance,
            host,
            ready_at: None,
        };
        if let Err(message) = supervisor.keep_running(&self.spawner).await {
            let log = instance.log.lock().text();
            supervisor.report(ServiceState::Failed { message, log }).await;
        }
        Ok(())
    }

    pub async fn stop(&self, name: &str) {
        let instance = self.by_name.lock().get(name).cloned();
        if let Some(instance) = instance {
            instance.end().await;
        }
    }

    pub fn log(&self, name: &str) -> String {
        self.by_name.lock().get(name).map(|instance| instance.log.lock().text()).unwrap_or_default()
    }
}

impl Instance {
    async fn end(&self) {
        self.stop.cancel();
        self.gone.cancelled().await;
    }
}

struct Supervisor<'a> {
    freezer: &'a Freezer,
    service: &'a Service,
    instance: &'a Instance,
    host: Stream,
    /// When the current process first answered.
    ready_at: Option<Duration>,
}

impl Supervisor<'_> {
    /// Returns when the host stops the service, or with why it has failed.
    async fn keep_running(&mut self, spawner: &Spawner) -> Result<(), String> {
        let Service { name, command, port, may_use_another_port } = self.service;
        let mut back_off = BACK_OFF.iter();
        let mut pause = Duration::ZERO;
        self.report(ServiceState::Starting).await;
        loop {
            let spawn = async {
                self.freezer.sleep(pause).await;
                spawner.spawn(command, Stdin::Empty).await
            };
            let Some(spawned) = self.instance.stop.run_until_cancelled(spawn).await else { return Ok(()) };
            let child = spawned.map_err(|error| format!("`{name}` could not be started: {error}"))?;
            pause = match self.supervise(child).await {
                Exit::Stopped => return Ok(()),
                Exit::NeverReady => {
                    let seconds = READY_WITHIN.as_secs();
                    let place =
                        if *may_use_another_port { "any port".into() } else { format!("port {port}") };
                    return Err(format!("`{name}` did not answer on {place} within {seconds} seconds."));
                }
                Exit::Exited { was_stable: true, .. } => {
                    back_off = BACK_OFF.iter();
                    Duration::ZERO
                }
                Exit::Exited { code, was_stable: false } => *back_off
                    .next()
                    .ok_or_else(|| format!("`{name}` keeps exiting as it starts, with code {code}."))?,
            };
        }
    }

    /// Logs one process's output until it and its descendants are gone.
    async fn supervise(&mut self, child: Child) -> Exit {
        let Child { job, mut stdout, mut stderr, .. } = child;
        let instance = self.instance;
        let log = |bytes: &[u8]| instance.log.lock().push(bytes);
        let logs = (read_until(&mut stdout, job.wait(), log), read_until(&mut stderr, job.wait(), log));
        tokio::join!(self.wait_for_exit(&job), logs.0, logs.1).0
    }

    async fn wait_for_exit(&mut self, job: &Job) -> Exit {
        let (instance, freezer, service) = (self.instance, self.freezer, self.service);
        let exit = tokio::select! {
            biased;
            () = instance.stop.cancelled() => Exit::Stopped,
            code = job.wait() => {
                let was_stable = self.ready_at.is_some_and(|ready_at| freezer.now() - ready_at >= STABLE_AFTER);
                Exit::Exited { code, was_stable }
            }
            () = self.probe() => Exit::NeverReady,
            never = port_forward::forward(service.port, job, freezer), if service.may_use_another_port => match never {},
        };
        if self.ready_at.take().is_some() {
            self.report(ServiceState::Starting).await;
        }
        job.kill_all().await;
        exit
    }

    /// Reports whether the port accepts connections, at the start and after each thaw. Returns if it stays
    /// closed for too long.
    async fn probe(&mut self) {
        while self.port_opens().await {
            self.ready_at.get_or_insert(self.freezer.now());
            self.report(ServiceState::Ready).await;
            loop {
                self.freezer.next_thaw().await;
                if relay::connect(self.service.port).await.is_err() {
                    break;
                }
            }
            self.report(ServiceState::Starting).await;
        }
    }

    async fn port_opens(&self) -> bool {
        let began = self.freezer.now();
        while relay::connect(self.service.port).await.is_err() {
            let waited = self.freezer.now() - began;
            if waited > READY_WITHIN {
                return false;
            }
            // Polling adds about 1% to the wait, and a slow start costs few probes.
            self.freezer.sleep((waited / 100).max(Duration::from_millis(3))).await;
        }
        true
    }

    async fn report(&mut self, state: ServiceState) {
        // The service runs on whether or not the host listens.
        let _ = wire::send(&mut self.host, &state).await;
    }
}
