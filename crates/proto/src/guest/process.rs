//! Commands, long-lived processes and services.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::layout;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<String>,
    /// Added to the sandbox's base environment.
    pub env: Vec<(String, String)>,
    pub cwd: String,
}

impl Command {
    /// A command that runs in the app's folder.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), env: Vec::new(), cwd: layout::APP.into() }
    }

    pub fn shell(script: impl Into<String>) -> Self {
        Self::new(["bash".into(), "-c".into(), script.into()])
    }

    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn cwd(mut self, cwd: impl Into<String>) -> Self {
        self.cwd = cwd.into();
        self
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Exec {
    pub command: Command,
    /// Time spent frozen does not count.
    pub timeout: Duration,
    /// The most bytes kept of stdout, and of stderr.
    pub max_output: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// As a shell reports it: 124 after a time-out, 126 or 127 if it could not start, 128 plus a fatal signal.
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
    /// The middle of stdout or stderr was left out.
    pub truncated: bool,
}

/// Identifies a process and its descendants. Unlike a pid, it is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JobId(pub u64);

#[derive(Debug, Serialize, Deserialize)]
pub enum ProcessEvent {
    /// The last lines of stderr so far.
    Stderr(String),
    Exited(i32),
}

/// A process that the guest keeps running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Service {
    pub name: String,
    pub command: Command,
    /// The service is ready once this loopback port accepts connections.
    pub port: u16,
    /// If set, and the service serves HTTP on a different port, the guest forwards `port` to that one.
    pub may_use_another_port: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ServiceState {
    /// Never started, stopped by the host, or its sandbox is gone.
    Stopped,
    Starting,
    Ready,
    /// The guest has stopped restarting the service. The host can start it again.
    Failed {
        message: String,
        log: String,
    },
}

/// The resource limit that a sandbox exceeded. It displays as a message for the maker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Runaway {
    Memory { limit: u64 },
    Processes { limit: u64 },
    Disk { limit: u64 },
}

impl fmt::Display for Runaway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (excess, advice) = match *self {
            Self::Memory { limit } => (
                format!("used more than {} MB of memory", limit >> 20),
                "Undo the last change, or ask for a fix.",
            ),
            Self::Processes { limit } => (
                format!("ran more than {limit} processes and threads"),
                "Undo the last change, or ask for a fix.",
            ),
            Self::Disk { limit } => (
                format!("filled more than {} MB of disk", limit >> 20),
                "Open it again and delete the files that it doesn't need.",
            ),
        };
        write!(f, "The app was stopped because it {excess}. {advice}")
    }
}
