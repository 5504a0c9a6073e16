//! Identifies a process in a way that stays valid across restarts of the server.

use std::{fs, io};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, Signal};
use serde::{Deserialize, Serialize};

const EXIT_TIMEOUT: Timespec = Timespec { tv_sec: 120, tv_nsec: 0 };

/// Pids are reused, but never twice within one clock tick of one boot.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessIdentity {
    boot: String,
    pid: i32,
    started_at: u64,
}

impl ProcessIdentity {
    pub fn of(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let started_at =
            String::from_utf8_lossy(&stat).rsplit(')').next()?.split_whitespace().nth(19)?.parse();
        Some(Self { boot: boot_id(), pid, started_at: started_at.ok()? })
    }

    pub fn is_of_this_boot(&self) -> bool {
        self.boot == boot_id()
    }

    /// Kills the process and waits for its exit. The first process of a pid namespace exits only after all
    /// the others.
    pub fn kill(&self) -> io::Result<()> {
        // Opened before the check, so the process that is checked is the one that is signalled.
        let opened = Pid::from_raw(self.pid).map(|pid| rustix::process::pidfd_open(pid, PidfdFlags::empty()));
        if Self::of(self.pid).as_ref() != Some(self) {
            return Ok(());
        }
        let Some(process) = opened.transpose()? else { return Ok(()) };
        match rustix::process::pidfd_send_signal(&process, Signal::KILL) {
            Ok(()) | Err(Errno::SRCH) => {}
            Err(error) => return Err(error.into()),
        }
        let exit = || rustix::event::poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&EXIT_TIMEOUT));
        match rustix::io::retry_on_intr(exit)? {
            0 => Err(io::ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }
}

fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into()
}
