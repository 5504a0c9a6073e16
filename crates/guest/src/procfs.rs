//! The sandbox's processes, as `/proc` lists them.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    pub threads: u64,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Running, or asleep in a way that a signal interrupts.
    Running,
    Stopped,
    /// Waiting for something, such as a disk or its `vfork`. It handles signals only afterwards.
    Blocked,
    /// Exited, and not yet reaped.
    Dead,
}

pub fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?)).collect()
}

/// The TCP ports that these processes listen on, lowest first.
pub fn listening_ports(pids: &HashSet<i32>) -> Vec<u16> {
    const LISTEN: &str = "0A";
    ports_of(pids, |state| state == LISTEN)
}

/// The local ports of every TCP socket that these processes hold, lowest first.
pub fn local_ports(pids: &HashSet<i32>) -> Vec<u16> {
    ports_of(pids, |_| true)
}

fn ports_of(pids: &HashSet<i32>, is_wanted_state: impl Fn(&str) -> bool) -> Vec<u16> {
    let descriptors =
        pids.iter().filter_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).ok()).flatten().flatten();
    let open: HashSet<_> = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()).collect();
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| fs::read_to_string(path).unwrap_or_default());
    let port = |line: &str| {
        let [_, address, _, state, _, _, _, _, _, inode, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let is_theirs = is_wanted_state(state) && open.contains(Path::new(&format!("socket:[{inode}]")));
        u16::from_str_radix(address.rsplit(':').next()?, 16).ok().filter(|_| is_theirs)
    };
    let mut ports: Vec<_> = tables.iter().flat_map(|table| table.lines()).filter_map(port).collect();
    ports.sort_unstable();
    ports
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before the last bracket may hold any bytes.
        let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        let threads = fields.get(17)?.parse().ok()?;
        Some(Self {
            pid,
            parent: fields[1].parse().ok()?,
            group: fields[2].parse().ok()?,
            session: fields[3].parse().ok()?,
            threads,
            state: match fields[0] {
                "T" => State::Stopped,
                "D" => State::Blocked,
                // A process whose main thread has exited shows as a zombie while its other threads run.
                "Z" | "X" if threads <= 1 => State::Dead,
                _ => State::Running,
            },
        })
    }

    pub fn started_with(&self, variable: &str) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes())
    }

    /// Chromium rewrites its arguments as one line, so spaces separate them too.
    pub fn has_argument(&self, argument: &str) -> bool {
        let line = fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        line.split(|byte| matches!(byte, 0 | b' ')).any(|word| word == argument.as_bytes())
    }

    /// Resident memory that no file backs.
    pub fn private_bytes(&self) -> u64 {
        let statm = fs::read_to_string(format!("/proc/{}/statm", self.pid)).unwrap_or_default();
        let pages = |index| statm.split(' ').nth(index).and_then(|field| field.parse().ok()).unwrap_or(0_u64);
        pages(1).saturating_sub(pages(2)) * rustix::param::page_size() as u64
    }
}
