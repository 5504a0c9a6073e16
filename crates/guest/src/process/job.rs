//! A job is a child process and all its descendants.

use std::collections::HashSet;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use takeback_proto::guest::JobId;
use tokio::sync::watch;

use crate::procfs;

/// The environment variable that holds the job's id. It identifies a daemon that has left both its parent and
/// its session.
pub const ID_VARIABLE: &str = "SANDBOX_JOB";

pub struct Job {
    pub id: JobId,
    /// The first process. Its pid is also the id of the job's session and process group.
    leader: Pid,
    exit: watch::Receiver<Option<i32>>,
}

impl Job {
    pub(super) fn new(id: JobId, leader: Pid, exit: watch::Receiver<Option<i32>>) -> Self {
        Self { id, leader, exit }
    }

    /// The exit code of the first process.
    pub async fn wait(&self) -> i32 {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|code| *code).unwrap_or(1)
    }

    /// Kills the process group. Processes that have detached from it keep running.
    pub fn kill_group(&self) {
        let _ = rustix::process::kill_process_group(self.leader, Signal::KILL);
    }

    /// Returns once no process of the job is left. It works on a frozen sandbox too.
    pub async fn kill_all(&self) {
        loop {
            let members = self.members();
            if members.is_empty() {
                return;
            }
            for pid in members.into_iter().filter_map(Pid::from_raw) {
                let _ = rustix::process::kill_process(pid, Signal::KILL);
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn members(&self) -> HashSet<i32> {
        let variable = format!("{ID_VARIABLE}={}", self.id.0);
        let mut living = procfs::processes();
        living.retain(|process| process.state != procfs::State::Dead && process.pid != 1);
        let mut members: HashSet<i32> = living
            .iter()
            .filter(|process| process.session == self.leader.as_raw_pid() || process.started_with(&variable))
            .map(|process| process.pid)
            .collect();
        loop {
            let known = members.len();
            for process in &living {
                if members.contains(&process.parent) {
                    members.insert(process.pid);
                }
            }
            if members.len() == known {
                return members;
            }
        }
    }
}
