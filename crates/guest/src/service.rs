//! Keeps services running, and tells the host when they are ready or beyond help.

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
/// A service that was ready for this long has started well, whatever ends it later.
const STEADY_AFTER: Duration = Duration::from_secs(1);
/// The pause after each false start in a row. One more, and the service has failed.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

pub struct Services {
    spawner: Arc<Spawner>,
    freezer: Arc<Freezer>,
    by_name: Mutex<HashMap<String, Arc<Run>>>,
}

/// A service from one start by the host until its stop or replacement.
struct Run {
    log: Mutex<Tail>,
    stop: CancellationToken,
    gone: CancellationToken,
}

enum Ending {
    Stopped,
    Exited { code: i32, steady: bool },
    NeverReady,
}

impl Services {
    pub fn new(spawner: Arc<Spawner>, freezer: Arc<Freezer>) -> Self {
        Self { spawner, freezer, by_name: Mutex::default() }
    }

    pub async fn run(&self, service: Service, host: Stream) -> io::Result<()> {
        let run = Arc::new(Run {
            log: Mutex::new(Tail::new(LOG_BYTES)),
            stop: CancellationToken::new(),
            gone: CancellationToken::new(),
        });
        let _gone = run.gone.drop_guard_ref();
        let replaced = self.by_name.lock().insert(service.name.clone(), run.clone());
        if let Some(replaced) = replaced {
            replaced.end().await;
        }
        let mut supervisor =
            Supervisor { freezer: &self.freezer, service: &service, run: &run, host, ready_at: None };
        if let Err(message) = supervisor.keep_running(&self.spawner).await {
            let log = run.log.lock().text();
            supervisor.report(ServiceState::Failed { message, log }).await;
        }
        Ok(())
    }

    pub async fn stop(&self, name: &str) {
        let run = self.by_name.lock().get(name).cloned();
        if let Some(run) = run {
            run.end().await;
        }
    }

    pub fn log(&self, name: &str) -> String {
        self.by_name.lock().get(name).map(|run| run.log.lock().text()).unwrap_or_default()
    }
}

impl Run {
    async fn end(&self) {
        self.stop.cancel();
        self.gone.cancelled().await;
    }
}

struct Supervisor<'a> {
    freezer: &'a Freezer,
    service: &'a Service,
    run: &'a Run,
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
            let Some(spawned) = self.run.stop.run_until_cancelled(spawn).await else { return Ok(()) };
            let child = spawned.map_err(|error| format!("`{name}` could not be started: {error}"))?;
            pause = match self.attend(child).await {
                Ending::Stopped => return Ok(()),
                Ending::NeverReady => {
                    let seconds = READY_WITHIN.as_secs();
                    let place =
                        if *may_use_another_port { "any port".into() } else { format!("port {port}") };
                    return Err(format!("`{name}` did not answer on {place} within {seconds} seconds."));
                }
                Ending::Exited { steady: true, .. } => {
                    back_off = BACK_OFF.iter();
                    Duration::ZERO
                }
                Ending::Exited { code, steady: false } => *back_off
                    .next()
                    .ok_or_else(|| format!("`{name}` keeps exiting as it starts, with code {code}."))?,
            };
        }
    }

    /// Follows one process until it and its descendants are gone.
    async fn attend(&mut self, child: Child) -> Ending {
        let Child { job, mut stdout, mut stderr, .. } = child;
        let run = self.run;
        let log = |bytes: &[u8]| run.log.lock().push(bytes);
        let logs = (read_until(&mut stdout, job.wait(), log), read_until(&mut stderr, job.wait(), log));
        tokio::join!(self.await_ending(&job), logs.0, logs.1).0
    }

    async fn await_ending(&mut self, job: &Job) -> Ending {
        let (run, freezer, service) = (self.run, self.freezer, self.service);
        let ending = tokio::select! {
            biased;
            () = run.stop.cancelled() => Ending::Stopped,
            code = job.wait() => {
                let steady = self.ready_at.is_some_and(|ready_at| freezer.now() - ready_at >= STEADY_AFTER);
                Ending::Exited { code, steady }
            }
            () = self.probe() => Ending::NeverReady,
            never = port_forward::forward(service.port, job, freezer), if service.may_use_another_port => match never {},
        };
        if self.ready_at.take().is_some() {
            self.report(ServiceState::Starting).await;
        }
        job.kill_all().await;
        ending
    }

    /// Reports whether the port answers, at the start and after each thaw. Returns if it stays shut.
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
