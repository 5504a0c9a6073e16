//! Stops and continues every process in an order that no shell notices.
//!
//! When an interactive shell sees its job stop, it takes the terminal back, as after Ctrl-Z. It sees nothing
//! if it stops before the job and continues after it. One signal to all processes cannot guarantee that
//! order.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::procfs::{self, Process, State};

/// Processes that keep forking, or continuing each other, hold up a freeze for no longer than this.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

/// Job control needs a terminal. Without one, the order does not matter.
pub fn is_possible() -> bool {
    fs::read_dir("/dev/pts").into_iter().flatten().flatten().any(|entry| entry.file_name() != "ptmx")
}

/// Process groups that have been stopped.
pub struct Stopped {
    /// The groups that this freeze stopped, parents first.
    by_us: Vec<i32>,
    /// The groups that were already stopped, such as by Ctrl-Z. They stay stopped.
    by_others: HashSet<i32>,
}

impl Stopped {
    /// Blocks the guest's thread until all have stopped, so that the guest starts no process meanwhile.
    pub fn parents_first() -> Self {
        let (mut by_us, deadline) = (Vec::new(), Instant::now() + STOP_TIMEOUT);
        loop {
            let (stopped, running): (Vec<_>, Vec<_>) = others().partition(|process| match process.state {
                State::Stopped => true,
                State::Blocked => by_us.contains(&process.group),
                State::Running | State::Dead => false,
            });
            if running.is_empty() || Instant::now() > deadline {
                let mut by_others: HashSet<_> = stopped.iter().map(|process| process.group).collect();
                by_others.retain(|group| !by_us.contains(group));
                return Self { by_us, by_others };
            }
            let pids: HashSet<_> = running.iter().map(|process| process.pid).collect();
            for process in running.iter().filter(|process| !pids.contains(&process.parent)) {
                signal(process.group, Signal::STOP);
                if !by_us.contains(&process.group) {
                    by_us.push(process.group);
                }
            }
            thread::sleep(Duration::from_micros(100));
        }
    }

    pub fn continue_children_first(self) {
        let not_reached = others()
            .map(|process| process.group)
            .filter(|group| !self.by_us.contains(group) && !self.by_others.contains(group));
        for group in not_reached.chain(self.by_us.iter().rev().copied()) {
            signal(group, Signal::CONT);
        }
    }
}

/// The sandbox's other live processes. One with no parent was started from outside, like the bridge, and is
/// skipped.
fn others() -> impl Iterator<Item = Process> {
    procfs::processes()
        .into_iter()
        .filter(|process| process.group > 1 && process.parent != 0 && process.state != State::Dead)
}

fn signal(group: i32, signal: Signal) {
    // It fails only if the group has ended.
    let _ = Pid::from_raw(group).map(|group| kill_process_group(group, signal));
}
