//! Limits on memory and processes, and a share of the CPU, through cgroups below the server's own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use takeback_proto::guest::layout::watchdog;

use super::folders;
use crate::error::Context;
use crate::{Limits, Result};

const MOUNT: &str = "/sys/fs/cgroup";
const PREFIX: &str = "takeback-";
/// In v2, a cgroup that enables controllers for its children may hold no process. So the server moves itself
/// into this child.
const SERVER_LEAF: &str = "takeback.server";
/// A server in another pid namespace looks dead, and a cgroup that it has just made is still empty.
const JOINED_WITHIN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controller {
    Memory,
    Pids,
    Cpu,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V1 = 1,
    V2 = 2,
}

/// One cgroup for one controller. In v2, all controllers share a folder.
#[derive(Clone)]
pub struct Cgroup {
    controller: Controller,
    pub version: Version,
    pub folder: PathBuf,
}

/// A cgroup for each controller that we may use: the server's own, or a sandbox's below it.
#[derive(Clone, Default)]
pub struct Cgroups(Vec<Cgroup>);

impl Controller {
    fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Pids => "pids",
            Self::Cpu => "cpu",
        }
    }
}

impl Cgroups {
    pub fn detect() -> Self {
        let own = [Controller::Memory, Controller::Pids, Controller::Cpu].into_iter().filter_map(Cgroup::own);
        Self(own.filter(Cgroup::allows_children).collect())
    }

    pub fn version_of(&self, controller: Controller) -> Option<Version> {
        self.0.iter().find(|cgroup| cgroup.controller == controller).map(|cgroup| cgroup.version)
    }

    /// A name for a new cgroup. It includes the server's pid, so that a later server can tell whether the
    /// cgroup is stale.
    pub fn new_name() -> String {
        format!("{PREFIX}{}-{}", std::process::id(), folders::unique_name())
    }

    pub fn named(&self, name: &str) -> Self {
        Self(self.0.iter().map(|parent| Cgroup { folder: parent.folder.join(name), ..*parent }).collect())
    }

    /// Creates the cgroups, and returns their membership files. A single-threaded process joins by writing
    /// `0` to each.
    pub fn create(&self, limits: &Limits) -> Result<Vec<File>> {
        self.0.iter().map(|cgroup| cgroup.create(limits)).collect()
    }

    /// The files that count breaches of a limit, and where the guest looks for each.
    pub fn event_files(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        self.0.iter().filter_map(|cgroup| {
            let (file, place) = match (cgroup.controller, cgroup.version) {
                (Controller::Memory, Version::V1) => ("memory.oom_control", watchdog::MEMORY_EVENTS),
                (Controller::Memory, Version::V2) => ("memory.events", watchdog::MEMORY_EVENTS),
                (Controller::Pids, _) => ("pids.events", watchdog::PIDS_EVENTS),
                (Controller::Cpu, _) => return None,
            };
            Some((cgroup.folder.join(file), place))
        })
    }

    pub fn set_background(&self, background: bool) {
        for cgroup in self.0.iter().filter(|cgroup| cgroup.controller == Controller::Cpu) {
            let (file, normal) = match cgroup.version {
                Version::V1 => ("cpu.shares", 1024),
                Version::V2 => ("cpu.weight", 100),
            };
            // This fails only if the sandbox has just ended.
            let _ = cgroup.set(file, if background { normal / 10 } else { normal });
        }
    }

    /// Removes the cgroups. The kernel refuses while one still holds a process.
    pub fn remove(&self) {
        self.0.iter().for_each(|cgroup| drop(fs::remove_dir(&cgroup.folder)));
    }

    /// Removes the cgroups of servers that were killed.
    pub fn remove_stale(&self) {
        for entry in self.0.iter().flat_map(|cgroup| fs::read_dir(&cgroup.folder)).flatten().flatten() {
            let name = entry.file_name();
            let server = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split_once('-'));
            let server = server.and_then(|(pid, _)| pid.parse::<u32>().ok());
            let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(JOINED_WITHIN)
                && server.is_some_and(|pid| !Path::new(&format!("/proc/{pid}")).exists())
            {
                let _ = fs::remove_dir(entry.path());
            }
        }
    }
}

impl Cgroup {
    pub fn own(controller: Controller) -> Option<Self> {
        Self::from_membership(&fs::read_to_string("/proc/self/cgroup").ok()?, controller)
    }

    fn from_membership(membership: &str, controller: Controller) -> Option<Self> {
        let mut lines = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
        let v1 = lines.clone().find(|(names, _)| names.split(',').any(|name| name == controller.name()));
        let (names, path) = v1.or_else(|| lines.find(|(names, _)| names.is_empty()))?;
        let version = if v1.is_some() { Version::V1 } else { Version::V2 };
        let folder = Path::new(MOUNT).join(names).join(path.strip_suffix(SERVER_LEAF).unwrap_or(path));
        Some(Self { controller, version, folder })
    }

    fn allows_children(&self) -> bool {
        let trial = self.folder.join(Cgroups::new_name());
        self.folder.join("cgroup.procs").exists()
            && fs::create_dir(&trial).and_then(|()| fs::remove_dir(&trial)).is_ok()
            && (self.version == Version::V1 || self.enable_for_children())
    }

    fn enable_for_children(&self) -> bool {
        // The server moves only within a cgroup that is its alone, as systemd's `Delegate=yes` makes one.
        let members = fs::read_to_string(self.folder.join("cgroup.procs")).unwrap_or_default();
        if members.trim() == std::process::id().to_string() {
            let leaf = self.folder.join(SERVER_LEAF);
            let _ = fs::create_dir_all(&leaf).and_then(|()| fs::write(leaf.join("cgroup.procs"), "0"));
        } else if !members.is_empty() && self.folder.join("cgroup.type").exists() {
            // Only the root cgroup, which has no `cgroup.type`, may both hold processes and enable
            // controllers.
            return false;
        }
        fs::write(self.folder.join("cgroup.subtree_control"), format!("+{}", self.controller.name())).is_ok()
    }

    fn create(&self, limits: &Limits) -> Result<File> {
        fs::create_dir_all(&self.folder).context("create", &self.folder)?;
        // The swap files are missing where the kernel does not account for swap.
        match (self.controller, self.version) {
            (Controller::Memory, Version::V1) => {
                self.set("memory.limit_in_bytes", limits.memory_bytes)?;
                let _ = self.set("memory.memsw.limit_in_bytes", limits.memory_bytes);
            }
            (Controller::Memory, Version::V2) => {
                self.set("memory.max", limits.memory_bytes)?;
                let _ = self.set("memory.swap.max", 0);
            }
            (Controller::Pids, _) => self.set("pids.max", limits.processes)?,
            (Controller::Cpu, _) => {}
        }
        // Moving one thread through `tasks` avoids a machine-wide lock that takes milliseconds.
        let membership_file =
            self.folder.join(if self.version == Version::V1 { "tasks" } else { "cgroup.procs" });
        File::options().write(true).open(&membership_file).context("open", &membership_file)
    }

    fn set(&self, file: &str, value: u64) -> Result<()> {
        let path = self.folder.join(file);
        fs::write(&path, value.to_string()).context("write", &path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_cgroup_is_found_in_each_layout() {
        let hybrid = "4:memory:/a/b\n1:cpu,cpuacct:/\n0::/c\n";
        for (membership, controller, version, folder) in [
            (hybrid, Controller::Memory, Version::V1, "memory/a/b"),
            (hybrid, Controller::Cpu, Version::V1, "cpu,cpuacct"),
            ("0::/system.slice/x.service\n", Controller::Pids, Version::V2, "system.slice/x.service"),
            ("0::/x.service/takeback.server\n", Controller::Pids, Version::V2, "x.service"),
        ] {
            let cgroup = Cgroup::from_membership(membership, controller).unwrap();
            assert!(cgroup.version == version);
            assert_eq!(cgroup.folder, Path::new(MOUNT).join(folder));
        }
    }
}
