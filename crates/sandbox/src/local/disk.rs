//! One sandbox's folder on the host.
//!
//! The sandbox can write only inside `app`, `home` and `data`. The files beside them belong to the host.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use takeback_proto::SandboxId;

use super::base::Base;
use super::folders::{self, Trash};
use super::pid::ProcessIdentity;
use crate::error::Context;
use crate::{Error, Result};

/// The file that names the disk's base. It is written last, so a folder without it is not a complete disk.
const BASE: &str = "base";
/// Holds a [`RunningGuest`], from a start until a clean stop.
const RUN: &str = "run.json";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Disk {
    folder: PathBuf,
}

/// A base, and how a disk gets it.
pub struct Packages {
    pub base: Base,
    pub sharing: Sharing,
}

pub enum Sharing {
    /// The base is the lower folder of an overlay at `/app`.
    Overlay,
    Copy,
}

#[derive(Serialize, Deserialize)]
pub struct RunningGuest {
    pub guest: ProcessIdentity,
    pub cgroup: String,
}

impl Disk {
    pub fn new(sandboxes_dir: &Path, id: &SandboxId) -> Self {
        Self { folder: sandboxes_dir.join(id.as_str()) }
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// All of `/app`, or its upper folder when it is an overlay.
    pub fn app(&self) -> PathBuf {
        self.folder.join("app")
    }

    pub fn overlay_work(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    pub fn exists(&self) -> bool {
        let gone = |path: PathBuf| matches!(path.try_exists(), Ok(false));
        ![self.folder.join(BASE), self.app(), self.home(), self.data()].into_iter().any(gone)
    }

    pub fn create(&self, packages: Option<&Packages>) -> Result<()> {
        self.prepare_folders()?;
        self.attach(packages)
    }

    /// Creates the disk's folders. It also restores access for an app that has removed its own permissions
    /// from one.
    pub fn prepare_folders(&self) -> Result<()> {
        let all = [self.app(), self.overlay_work(), self.home(), self.data()];
        all.iter().try_for_each(|folder| folders::private(folder).map(drop))
    }

    /// The guest holds this lock until it exits, which keeps out even a server that can't see its process.
    pub fn lock(&self) -> Result<File> {
        if !self.exists() {
            return Err(Error::Lost);
        }
        let path = self.folder.join("lock");
        let lock = File::create(&path).context("create", &path)?;
        let began = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::Error(error)) => return Err(error).context("lock", &path),
                Err(TryLockError::WouldBlock) if began.elapsed() > LOCK_TIMEOUT => {
                    return Err(Error::Start(format!("another process is using {}", self.folder.display())));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    /// Switches a stopped disk to these packages. Returns whether it had different ones.
    pub fn switch_base(&self, packages: Option<&Packages>, trash: &Trash) -> Result<bool> {
        let path = self.folder.join(BASE);
        if fs::read(&path).context("read", &path)? == describe(packages).as_bytes() {
            return Ok(false);
        }
        folders::write_durably(&path, b"changing")?;
        // Changes and deletions recorded against one base make no sense on top of another.
        trash.remove(&self.app().join("node_modules"))?;
        self.attach(packages)?;
        Ok(true)
    }

    pub fn has_own_packages(&self) -> bool {
        fs::read(self.folder.join(BASE)).is_ok_and(|base| base == describe(None).as_bytes())
    }

    fn attach(&self, packages: Option<&Packages>) -> Result<()> {
        if let Some(Packages { base, sharing: Sharing::Copy }) = packages {
            folders::copy(&base.app().join("node_modules"), &self.app().join("node_modules"))?;
        }
        folders::write_durably(&self.folder.join(BASE), describe(packages).as_bytes())
    }

    pub fn last_guest(&self) -> Option<RunningGuest> {
        serde_json::from_slice(&fs::read(self.folder.join(RUN)).ok()?).ok()
    }

    pub fn mark_running(&self, run: &RunningGuest) -> Result<()> {
        folders::write_durably(&self.folder.join(RUN), &serde_json::to_vec(run).expect("plain data"))
    }

    pub fn lost_power(&self) -> bool {
        self.folder.join(RUN).exists() && !self.last_guest().is_some_and(|run| run.guest.is_of_this_boot())
    }

    /// After a power cut this does nothing, so that [`Self::lost_power`] stays true until the next start.
    pub fn mark_stopped(&self) -> Result<()> {
        let path = self.folder.join(RUN);
        if !path.exists() || self.lost_power() {
            return Ok(());
        }
        folders::sync_file_system(&self.folder)?;
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error).context("delete", &path),
            _ => Ok(()),
        }
    }
}

fn describe(packages: Option<&Packages>) -> String {
    match packages {
        None => "none".into(),
        Some(Packages { base, sharing: Sharing::Overlay }) => format!("overlay of {}", base.stamp),
        Some(Packages { base, sharing: Sharing::Copy }) => format!("copy of {}", base.stamp),
    }
}
