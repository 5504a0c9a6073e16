//! The engine on real sandboxes, with the time and the memory pressure in the test's hands.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use takeback::features::{SCHEMA, features};
use takeback_app::create_from_template;
use takeback_app::{Config, Engine};
use takeback_proto::{RelPath, SandboxId, UserId, api::AppState::*};
use takeback_record::DataDir;
use takeback_sandbox::{Backend, Guest, LocalBackend, LocalConfig, OnOutbound, Result, Started};
use takeback_sandbox::{Sandboxes, Template};
use takeback_testkit::harness::eventually;

use super::disks;
use crate::unstarted;

const MINUTE: Duration = Duration::from_secs(60);

struct Squeezed {
    local: LocalBackend,
    is_short_of_memory: AtomicBool,
    fails_to_destroy: AtomicBool,
}

#[async_trait]
impl Backend for Squeezed {
    async fn create(&self, id: &SandboxId, base: Option<&str>) -> Result<()> {
        self.local.create(id, base).await
    }
    async fn start(&self, id: &SandboxId, base: Option<&str>, on_outbound: OnOutbound) -> Result<Started> {
        self.local.start(id, base, on_outbound).await
    }
    async fn stop(&self, id: &SandboxId) -> Result<()> {
        self.local.stop(id).await
    }
    async fn destroy(&self, id: &SandboxId) -> Result<()> {
        if self.fails_to_destroy.load(Ordering::Relaxed) {
            return Err(std::io::Error::other("it is busy").into());
        }
        self.local.destroy(id).await
    }
    async fn list(&self) -> Result<Vec<SandboxId>> {
        self.local.list().await
    }
    async fn has_disk(&self, id: &SandboxId) -> bool {
        self.local.has_disk(id).await
    }
    async fn lost_power(&self, id: &SandboxId) -> Result<bool> {
        self.local.lost_power(id).await
    }
    async fn has_base(&self, key: &str) -> bool {
        self.local.has_base(key).await
    }
    async fn make_base(&self, from: &SandboxId, key: &str) -> Result<()> {
        self.local.make_base(from, key).await
    }
    async fn show_base(&self, guest: &Guest, key: &str) -> Result<()> {
        self.local.show_base(guest, key).await
    }
    async fn lend_npm_cache(&self, guest: &Guest, base: &str) -> Result<()> {
        self.local.lend_npm_cache(guest, base).await
    }
    async fn set_background(&self, _: &SandboxId, _: bool) {}
    fn memory_pressure(&self) -> bool {
        self.is_short_of_memory.load(Ordering::Relaxed)
    }
}

/// The files that name the real template's packages, so that those in the cache serve.
fn template() -> Template {
    let read = |name: &str| {
        let path = format!("{}/../../templates/react/{name}", env!("CARGO_MANIFEST_DIR"));
        (RelPath::new(name.as_bytes()).unwrap(), fs::read(path).unwrap())
    };
    Template::new(["package.json", "package-lock.json", "vite.config.ts"].map(read).into())
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_apps_sleep_by_the_clock_and_the_longest_idle_yield_memory_first() {
    let server = unstarted().await;
    assert!(server.run(&["prepare"]).await.status.success());
    let data = DataDir::claim(&server.data_dir(), &SCHEMA).unwrap();
    let local = LocalConfig {
        sandboxes_dir: data.sandboxes(),
        cache_dir: server.env.iter().find(|(name, _)| name == "TAKEBACK_CACHE_DIR").unwrap().1.clone().into(),
        binary: env!("CARGO_BIN_EXE_takeback").into(),
        limits: Default::default(),
        overlay: true,
    };
    let backend = Arc::new(Squeezed {
        local: LocalBackend::new(local).unwrap(),
        is_short_of_memory: false.into(),
        fails_to_destroy: false.into(),
    });
    let config = Config {
        published_snapshot_every: 60 * MINUTE,
        site_url: Box::new(str::to_owned),
        pause_after: 5 * MINUTE,
        stop_after: 60 * MINUTE,
        pool_size: 0,
        pool_max_age: 45 * MINUTE,
        data_limit: 1 << 30,
        neon: None,

        secret_key: None,
        secret_timeout: Duration::ZERO,
        tour: Default::default(),
        proxy: Box::new(drop),
        preview_url: Box::new(str::to_owned),
    };
    let sandboxes = Sandboxes::new(backend.clone(), template(), Arc::new(|_, _, _| ()));
    let engine = Engine::open(config, data, None, sandboxes, features()).unwrap();
    let mut apps = Vec::new();
    for _ in 0..3 {
        let place = engine.quotas.reserve_new_app(&engine, UserId::owner()).await.unwrap();
        let id = create_from_template(&engine, place, "App".into(), "takeback".into(), false).unwrap();
        apps.push(engine.app(&id).await.unwrap());
        apps.last().unwrap().wake().await.unwrap();
    }
    let states_after = async |minutes: u32| {
        engine.tick(Instant::now() + minutes * MINUTE, false).await;
        apps.iter().map(|app| app.describe().unwrap().state).collect::<Vec<_>>()
    };

    let in_use = apps[0].wake().await.unwrap();
    assert_eq!(states_after(0).await, [Running; 3]);
    assert_eq!(states_after(5).await, [Running, Paused, Paused]);
    backend.is_short_of_memory.store(true, Ordering::Relaxed);
    assert_eq!(states_after(0).await, [Running, Stopped, Paused]);
    backend.is_short_of_memory.store(false, Ordering::Relaxed);
    assert_eq!(states_after(60).await, [Running, Stopped, Stopped]);
    drop(in_use);
    assert_eq!(states_after(60).await, [Stopped; 3]);

    backend.fails_to_destroy.store(true, Ordering::Relaxed);
    apps[0].rebuild(None).await.unwrap();
    assert_eq!(disks(&server).len(), 3);
    backend.fails_to_destroy.store(false, Ordering::Relaxed);
    engine.tick(Instant::now(), true).await;
    eventually("it is tried again", async || (disks(&server).len() == 2).then_some(())).await;
}
