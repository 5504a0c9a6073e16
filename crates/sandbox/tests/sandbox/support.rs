//! A back end in a folder of its own, and short ways to use its sandboxes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use takeback_proto::SandboxId;
use takeback_sandbox::{Backend, Command, Guest, Limits, LocalBackend, LocalConfig, Output, ServiceState};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

pub const PATIENCE: Duration = Duration::from_secs(120);
pub const GUEST: &str = env!("CARGO_BIN_EXE_test-guest");

pub struct Machine {
    pub backend: Box<dyn Backend>,
    pub config: LocalConfig,
    folder: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        Self::with(LocalBackend::new, |_| {})
    }

    pub fn with(
        backend: fn(LocalConfig) -> takeback_sandbox::Result<LocalBackend>,
        adjust: impl FnOnce(&mut LocalConfig),
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut config = LocalConfig {
            sandboxes_dir: folder.path().join("sandboxes"),
            cache_dir: folder.path().join("cache"),
            binary: GUEST.into(),
            limits: Limits::default(),
            overlay: true,
        };
        adjust(&mut config);
        Self { backend: Box::new(backend(config.clone()).unwrap()), config, folder }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn disk(&self, id: &SandboxId) -> PathBuf {
        self.config.sandboxes_dir.join(id.as_str())
    }

    pub async fn create(&self, base: Option<&str>) -> SandboxId {
        let id = SandboxId::random();
        self.backend.create(&id, base).await.unwrap();
        id
    }

    pub async fn start(&self, id: &SandboxId, base: Option<&str>) -> Guest {
        self.backend.start(id, base, Box::new(drop)).await.unwrap().guest
    }

    /// Another server on the same folders, which runs a script in a sandbox and then freezes it.
    pub fn server(&self, id: &SandboxId, script: &str) -> tokio::process::Command {
        let mut server = tokio::process::Command::new(GUEST);
        server.arg("serve").arg(self.folder()).args([id.as_str(), script]).kill_on_drop(true);
        server
    }

    pub async fn boot(&self, base: Option<&str>) -> (SandboxId, Guest) {
        let id = self.create(base).await;
        let guest = self.start(&id, base).await;
        (id, guest)
    }
}

impl Drop for Machine {
    /// Without this, an ordinary user could not delete an overlay's work folder.
    fn drop(&mut self) {
        let _ = std::process::Command::new("chmod").args(["-Rf", "u+rwx"]).arg(self.folder()).status();
    }
}

pub async fn until_frozen(mut server: tokio::process::Command) -> tokio::process::Child {
    let mut server = server.stdout(std::process::Stdio::piped()).spawn().unwrap();
    soon(server.stdout.as_mut().unwrap().read_u8()).await.unwrap();
    server
}

pub async fn run(guest: &Guest, script: &str) -> Output {
    guest.exec(Command::shell(script), PATIENCE, 1 << 20).await.unwrap()
}

/// The trimmed stdout of a script that must succeed.
pub async fn sh(guest: &Guest, script: &str) -> String {
    let output = run(guest, script).await;
    assert_eq!(output.exit_code, 0, "{script}: {output:?}");
    output.stdout.trim().into()
}

pub async fn succeeds(guest: &Guest, script: &str) -> bool {
    run(guest, script).await.exit_code == 0
}

pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it happens in time")
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    soon(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// The first state of a service that is not `Starting`.
pub async fn settled(guest: &Guest, name: &str) -> ServiceState {
    soon(guest.watch_service(name).wait_for(|state| *state != ServiceState::Starting)).await.unwrap().clone()
}

/// A process with a name of its own, which the host can look for.
pub struct Sleeper(String);

impl Sleeper {
    pub fn new() -> Self {
        Self(format!("sleeper-{}", SandboxId::random()))
    }

    pub fn script(&self) -> String {
        format!("bash -c 'exec -a {} sleep 1000'", self.0)
    }

    /// Starts it as a daemon, in its own session and with no parent, and waits until it runs.
    pub fn detach(&self) -> String {
        let (name, script) = (&self.0, self.script());
        format!("(setsid {script} &); until grep -qsz ^{name} /proc/*/cmdline; do :; done")
    }

    /// The letter by which the kernel gives its state, if it exists.
    pub fn state(&self) -> Option<char> {
        std::fs::read_dir("/proc").unwrap().flatten().find_map(|entry| {
            std::fs::read(entry.path().join("cmdline"))
                .ok()
                .filter(|line| line.starts_with(self.0.as_bytes()))?;
            std::fs::read_to_string(entry.path().join("stat")).ok()?.rsplit(") ").next()?.chars().next()
        })
    }

    pub fn exists(&self) -> bool {
        self.state().is_some()
    }
}
